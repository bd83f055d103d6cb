from contextlib import contextmanager
from contextvars import ContextVar

import pytest

import mcp_tools
from mcp_tools.testing import temporary_registry
from tests.shop.models import Customer

pytestmark = pytest.mark.django_db(transaction=True)
current_tenant = ContextVar("current_tenant")


class HostAdapter(mcp_tools.Adapter):
    def can_use(self, caller):
        return caller.user.username != "bruno"

    @contextmanager
    def activate(self, caller):
        token = current_tenant.set(caller.tenant)
        yield
        current_tenant.reset(token)


@pytest.fixture(autouse=True)
def _adapter(settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.HostAdapter"


@pytest.mark.parametrize("route", ["tools", "tool-call", "chat", "conversations"])
def test_can_use_gates_every_entrance(api, bruno, route):
    assert api(bruno).get(f"/embed/v1/{route}").status_code == 403


def test_host_code_runs_in_the_tokens_tenant(api, ana, shop):
    with temporary_registry(replacing=[Customer]):

        @mcp_tools.register(Customer)
        class FromMiddleware(mcp_tools.ModelTools):
            fields = ["id", "name"]

            def get_queryset(self, caller):
                return Customer.objects.filter(tenant=current_tenant.get())

        response = api(ana, tenant="east").post(
            "/embed/v1/tool-call", {"name": "shop.list_customer"}
        )
    assert response.json()["result"]["rows"] == [{"id": shop.delta.pk, "name": "Delta"}]
