import os

FOLDER = os.environ["VAR_DIR"]

SECRET_KEY = "odd"
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = "tests.odd_host.urls"
AUTH_USER_MODEL = "odd_host.Member"
USE_TZ = False
STATIC_URL = "/static/"
INSTALLED_APPS = [
    "copilot",
    "usage",
    "mcp_tools",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "tests.odd_host",
]
MIDDLEWARE = [
    "django.middleware.gzip.GZipMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
]
TEMPLATES = [{"BACKEND": "django.template.backends.django.DjangoTemplates", "APP_DIRS": True}]
DATABASES = {
    alias: {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": f"{FOLDER}/{alias}.sqlite3",
        "ATOMIC_REQUESTS": True,
    }
    for alias in ("default", "depot")
}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
REST_FRAMEWORK = {
    "COERCE_DECIMAL_TO_STRING": False,
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAdminUser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.BrowsableAPIRenderer"],
    "DEFAULT_THROTTLE_CLASSES": ["rest_framework.throttling.AnonRateThrottle"],
    "DEFAULT_THROTTLE_RATES": {"anon": "0/day"},
    "DEFAULT_VERSIONING_CLASS": "rest_framework.versioning.AcceptHeaderVersioning",
    "ALLOWED_VERSIONS": ["9"],
}


class DepotRouter:
    def db_for_read(self, model, **hints):
        return "depot" if model._meta.model_name == "stock" else None

    db_for_write = db_for_read

    def allow_migrate(self, db, app_label, model_name=None, **hints):
        return (db == "depot") == (model_name == "stock")


DATABASE_ROUTERS = [DepotRouter()]
MCP_TOOLS_ADAPTER = "tests.odd_host.adapter.MemberAdapter"
