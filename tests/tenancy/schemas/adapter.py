from django_tenants.utils import schema_context

import mcp_tools


class SchemaAdapter(mcp_tools.Adapter):
    def get_tenant(self, request):
        return request.tenant.schema_name

    def activate(self, caller):
        return schema_context(caller.tenant)
