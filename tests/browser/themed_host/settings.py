import os
from pathlib import Path

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS, MIDDLEWARE, STATICFILES_DIRS

INSTALLED_APPS = [INSTALLED_APPS[0], "unfold", *INSTALLED_APPS[1:]]
MIDDLEWARE = [
    "django.middleware.gzip.GZipMiddleware",
    *MIDDLEWARE,
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
]
ROOT_URLCONF = "tests.browser.themed_host.urls"

STATIC_URL = os.environ["ASSETS_URL"]
STATIC_ROOT = os.environ["ASSETS_ROOT"]
STATICFILES_DIRS = [*STATICFILES_DIRS, Path(__file__).parent / "static"]
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.ManifestStaticFilesStorage"},
}

COPILOT_SUGGESTIONS_ENABLED = True
COPILOT_EXTRA_SCRIPTS = ["host/renderer.js"]
