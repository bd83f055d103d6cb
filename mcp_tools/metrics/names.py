from mcp_tools.policy.tables import Table


def name_of(table: Table) -> str:
    """The model's name in a question, such as `shop.invoice`."""
    meta = table.model._meta
    return f"{table.manifest.namespace if table.manifest else meta.app_label}.{meta.model_name}"
