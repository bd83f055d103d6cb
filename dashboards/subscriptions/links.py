"""A mail's links, at the address where its subscription was made."""

import json
from typing import Any
from urllib.parse import urlencode, urljoin

from dashboards import conf
from dashboards.models import Dashboard, Recipient, Subscription
from mcp_tools import Caller

# A worker does not know the prefix under which the site is served, so it cannot use `reverse`.
PAGE_PATH = "embed/dashboards/"
STOP_PATH = "embed/subscriptions/stop/"


def stop_url(recipient: Recipient) -> str:
    return f"{recipient.subscription.root_url}{STOP_PATH}{recipient.stop_key}"


def list_url(subscription: Subscription) -> str:
    return f"{_page(subscription)}#subscriptions"


def live_url(caller: Caller, subscription: Subscription) -> str:
    """The dashboard under the same filters, or nothing if there is none for this user."""
    dashboard = subscription.dashboard
    if subscription.widget_id:
        showing = Dashboard.objects.visible_to(caller).filter(
            placements__widget=subscription.widget
        )
        dashboard = showing.order_by("pk").first()
    if dashboard is None:
        return ""
    types = {each.name: each.type for each in subscription.load_filters()}
    query = urlencode({name: _encoded(types[name], v) for name, v in subscription.values.items()})
    return f"{_page(subscription)}#{dashboard.pk}{query and '?'}{query}"


def _page(subscription: Subscription) -> str:
    return urljoin(subscription.root_url, conf.DASHBOARDS_FRONTEND_URL.get() or PAGE_PATH)


def _encoded(type: str, value: Any) -> str:
    """As the page's `address.js` reads it."""
    if isinstance(value, dict):
        return f"{value.get('start') or ''}..{value.get('end') or ''}"
    if value is None:
        return ""
    return json.dumps(value, ensure_ascii=False) if type == "select" else str(value)
