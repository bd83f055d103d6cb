from django_tenants.models import DomainMixin, TenantMixin


class Org(TenantMixin):
    auto_create_schema = False  # `set_up` does it, since these apps have no migrations


class Domain(DomainMixin):
    pass
