import mcp_tools
from tests.tenancy.schemas.crm.models import Lead


@mcp_tools.register(Lead)
class LeadTools(mcp_tools.ModelTools):
    fields = "__all__"
    verbs = ["list", "update"]
