import mcp_tools
from tests.odd_host.models import Stock


@mcp_tools.register(Stock)
class StockTools(mcp_tools.ModelTools):
    namespace = "depot"
    fields = "__all__"
    verbs = ["list", "get", "update"]

    def has_permission(self, caller, verb, obj=None):
        return True

    def get_queryset(self, caller):
        return Stock.objects.filter(depot="north")
