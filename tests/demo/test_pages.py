"""The site and the admin keep to the same scopes and masks as the copilot."""

import pytest
from django.contrib import admin
from django.urls import reverse

from demo.adapter import DemoAdapter
from demo.models import Contact, Customer, Invoice, Note, Rep, Task
from mcp_tools.testing import caller_for


def customer_of(username):
    return Customer.objects.filter(rep__user__username=username).earliest("pk")


def test_a_rep_who_is_not_staff_signs_in_and_out(crm, client):
    assert client.get("/").url == "/login/?next=/"
    page = client.post("/login/", {"username": "carla", "password": "demo"}, follow=True).text
    assert customer_of("carla").name in page
    assert "Acme" not in page
    assert client.get("/admin/").status_code == 302
    client.post("/logout/")
    assert client.get("/").status_code == 302


@pytest.mark.parametrize(("username", "status"), [("ana", 200), ("bruno", 404), ("manager", 200)])
def test_record_pages_are_for_the_owner_and_the_manager(crm, client, username, status):
    client.force_login(crm[username])
    acme = customer_of("ana")
    for record in (acme, acme.invoices.first()):
        assert client.get(record.get_absolute_url()).status_code == status


@pytest.mark.parametrize(("username", "shown"), [("ana", False), ("manager", True)])
def test_contact_details_need_their_permission(crm, client, username, shown):
    client.force_login(crm[username])
    acme = customer_of("ana")
    for url in (
        acme.get_absolute_url(),
        "/admin/demo/customer/",
        "/admin/demo/contact/",
        f"/admin/demo/customer/{acme.pk}/change/",
        f"/admin/demo/contact/{acme.contacts.first().pk}/change/",
    ):
        response = client.get(url)
        assert response.status_code == 200
        assert ("acme.example" in response.text, " 555 01" in response.text) == (shown, shown), url


def test_a_rep_cannot_find_contact_details_by_filter_or_search(crm, client):
    client.force_login(crm["ana"])
    assert client.get("/admin/demo/customer/?email__startswith=b").status_code == 400
    assert client.get("/admin/demo/contact/?q=acme.example").context["cl"].result_count == 0


def test_no_list_in_the_admin_names_another_reps_customer(crm, client):
    client.force_login(crm["bruno"])
    models = [model for model in admin.site._registry if model._meta.app_label == "demo"]
    assert Invoice in models
    for model in models:
        response = client.get(reverse(f"admin:demo_{model._meta.model_name}_changelist"))
        assert response.context["cl"].result_count
        assert "Acme" not in response.text


def test_a_rep_writes_only_on_their_own_accounts(crm, client):
    client.force_login(crm["bruno"])
    for owner, saved in (("ana", False), ("bruno", True)):
        client.post("/admin/demo/note/add/", {"customer": customer_of(owner).pk, "text": owner})
        assert Note.objects.filter(text=owner).exists() == saved
    form = client.get("/admin/demo/customer/add/").context["adminform"].form
    assert list(form.fields["rep"].queryset) == [Rep.objects.get(user=crm["bruno"])]


def test_a_reps_edit_keeps_the_details_that_they_cannot_see(crm, client):
    client.force_login(crm["ana"])
    before = customer_of("ana").contacts.first()
    values = {"customer": before.customer_id, "name": "Renamed", "email": "x@y.example"}
    client.post(f"/admin/demo/contact/{before.pk}/change/", values)
    after = Contact.objects.get(pk=before.pk)
    assert (after.name, after.email) == ("Renamed", before.email)


def test_an_invoice_entered_in_the_admin_gets_its_total_and_status(crm, client):
    client.force_login(crm["manager"])
    acme = customer_of("ana")
    values = {
        "number": "INV-1",
        "customer": acme.pk,
        "status": "open",
        "issue_date": "2020-01-01",
        "due_date": "2020-01-31",
        "lines-TOTAL_FORMS": 1,
        "lines-INITIAL_FORMS": 0,
        "lines-0-product": acme.invoices.first().lines.first().product_id,
        "lines-0-quantity": 3,
        "lines-0-unit_price": "0.10",
        "payments-TOTAL_FORMS": 0,
        "payments-INITIAL_FORMS": 0,
    }
    client.post("/admin/demo/invoice/add/", values)
    invoice = Invoice.objects.get(number="INV-1")
    assert (str(invoice.total), invoice.status) == ("0.30", "overdue")


def test_what_users_type_stays_text(crm, client):
    acme = customer_of("ana")
    Task.objects.create(customer=acme, title="<b>bold</b>", due_date="2020-01-01")
    client.force_login(crm["ana"])
    assert "&lt;b&gt;bold" in client.get("/").text


def test_the_site_offers_the_copilot_and_tells_it_the_record(crm, client):
    assert "launcher.js" not in client.get("/login/").text
    client.force_login(crm["carla"])
    assert "launcher.js" in client.get("/").text
    assert "demo.customer" in client.get(customer_of("carla").get_absolute_url()).text


def test_a_record_links_to_a_page_that_the_user_can_open(crm, client):
    for username in ("ana", "carla"):
        client.force_login(crm[username])
        customer = customer_of(username)
        url = DemoAdapter().get_record_url(caller_for(crm[username]), Customer, customer.pk)
        assert url.startswith("/admin/") == crm[username].is_staff
        assert customer.name in client.get(url).text
