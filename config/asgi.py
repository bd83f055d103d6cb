import os

from django.contrib.staticfiles.handlers import ASGIStaticFilesHandler
from django.core.asgi import get_asgi_application

from copilot.asgi import wrap

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

# Static files are answered ahead of the middleware, with no `collectstatic` step.
application = wrap(ASGIStaticFilesHandler(get_asgi_application()))
