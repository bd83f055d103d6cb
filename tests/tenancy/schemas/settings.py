from config.settings import *  # noqa: F403
from config.settings import DATABASES, INSTALLED_APPS, MIDDLEWARE

SHARED_APPS = [
    "django_tenants",
    "tests.tenancy.schemas.orgs",
    *(app for app in INSTALLED_APPS if app != "demo"),
]
TENANT_APPS = ["tests.tenancy.schemas.crm"]
INSTALLED_APPS = [*SHARED_APPS, *TENANT_APPS]
TENANT_MODEL, TENANT_DOMAIN_MODEL = "orgs.Org", "orgs.Domain"

MIDDLEWARE = ["django_tenants.middleware.main.TenantMainMiddleware", *MIDDLEWARE]
DATABASES["default"]["ENGINE"] = "django_tenants.postgresql_backend"
DATABASE_ROUTERS = ["django_tenants.routers.TenantSyncRouter"]
ALLOWED_HOSTS = ["*"]
ROOT_URLCONF = "tests.tenancy.schemas.urls"
MCP_TOOLS_ADAPTER = "tests.tenancy.schemas.adapter.SchemaAdapter"
