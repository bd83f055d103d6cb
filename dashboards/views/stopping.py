"""The address in each mail that stops it, with no sign-in (RFC 8058)."""

from django.contrib.auth.decorators import login_not_required
from django.db import router
from django.http import HttpRequest, HttpResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_deny
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from dashboards.models import Recipient
from dashboards.subscriptions import audience
from mcp_tools.api import operation
from mcp_tools.api.http import never_atomic
from mcp_tools.api.pages import render_page

_GONE = "404 with a page, if the subscription has gone"


@operation("getStopPage", answer_type="text/html", otherwise=_GONE)
@operation("stopByLink", method="post", answer_type="text/html", otherwise=_GONE)
@never_atomic  # on SQLite, reading the row and then writing it would collide
@login_not_required
@never_cache
@xframe_options_deny
@require_http_methods(["GET", "HEAD", "POST"])
@csrf_exempt  # a mail provider posts here, and the key in the address is the only credential
def stop_page(request: HttpRequest, key: str) -> HttpResponse:
    """A POST stops it for one recipient. A GET only asks, since scanners follow links."""
    recipients = Recipient.objects.using(router.db_for_write(Recipient))
    recipient = recipients.filter(stop_key=key).first()
    is_stopped = bool(recipient and recipient.stopped_at)
    if recipient and request.method == "POST":
        audience.stop(recipient)
        is_stopped = True
    context = {"recipient": recipient, "is_stopped": is_stopped}
    return render_page(request, "dashboards/stop.html", context, 200 if recipient else 404)
