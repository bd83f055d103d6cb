"""The site outside the admin: a rep's own accounts, to read."""

from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db.models import Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from demo import mailbox
from demo.access import SEE_CONTACT_DETAILS, visible
from demo.figures import OVERDUE_BALANCE, REVENUE
from demo.models import Customer, Deal, Invoice, Task


@login_required
def overview(request: HttpRequest) -> HttpResponse:
    user = request.user
    customers = visible(Customer, user).annotate(revenue=REVENUE, overdue=OVERDUE_BALANCE)
    invoices = visible(Invoice, user)
    billed = invoices.exclude(status=Invoice.Status.VOID)
    overdue = invoices.filter(status=Invoice.Status.OVERDUE)
    open_deals = visible(Deal, user).filter(stage__in=Deal.OPEN_STAGES)
    open_tasks = visible(Task, user).filter(status=Task.Status.OPEN)
    context = {
        "customers": Paginator(customers, 15).get_page(request.GET.get("page")),
        **billed.aggregate(revenue=Sum("total", default=0)),
        **open_deals.aggregate(pipeline=Sum("amount", default=0)),
        "overdue_count": overdue.count(),
        "overdue": overdue.select_related("customer").order_by("due_date")[:5],
        "tasks": open_tasks.select_related("customer")[:5],
    }
    return render(request, "demo/overview.html", context)


@login_required
def customer(request: HttpRequest, pk: int) -> HttpResponse:
    customers = visible(Customer, request.user).annotate(revenue=REVENUE, overdue=OVERDUE_BALANCE)
    context = {
        "customer": get_object_or_404(customers, pk=pk),
        "show_details": request.user.has_perm(SEE_CONTACT_DETAILS),
    }
    return render(request, "demo/customer.html", context)


@login_required
def invoice(request: HttpRequest, pk: int) -> HttpResponse:
    invoices = visible(Invoice, request.user).prefetch_related("lines__product", "payments")
    return render(request, "demo/invoice.html", {"invoice": get_object_or_404(invoices, pk=pk)})


@login_required
def dashboards(request: HttpRequest) -> HttpResponse:
    return render(request, "demo/dashboards.html")


@login_required
def mail(request: HttpRequest) -> HttpResponse:
    found = {file.stem: mailbox.read(file) for file in mailbox.files_of(_address(request))}
    mails = [(name, each["Subject"], each["Date"].datetime) for name, each in found.items()]
    return render(request, "demo/mail.html", {"mails": mails})


@login_required
def one_mail(request: HttpRequest, name: int) -> HttpResponse:
    file = mailbox.folder_of(_address(request)) / f"{name}.eml"
    if not file.exists():
        raise Http404
    if "download" in request.GET:
        headers = {"Content-Disposition": f'attachment; filename="{file.name}"'}
        return HttpResponse(file.read_bytes(), "message/rfc822", headers=headers)
    headers = {
        "Content-Security-Policy": "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    }
    return HttpResponse(mailbox.as_page(mailbox.read(file)), headers=headers)


def _address(request: HttpRequest) -> str:
    return str(getattr(request.user, "email", ""))
