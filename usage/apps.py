from django.apps import AppConfig, apps
from django.conf import settings
from django.db.models.signals import pre_delete
from django.utils.translation import gettext_lazy as _


class UsageConfig(AppConfig):
    name = "usage"
    label = "copilot_usage"
    verbose_name = _("Copilot usage")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from usage import anonymity, conf  # noqa: F401 (importing `conf` declares the settings)

        user_model = apps.get_model(settings.AUTH_USER_MODEL)
        for model in apps.get_models():
            if model._meta.concrete_model is user_model:  # a proxy sends under its own name
                pre_delete.connect(anonymity.user_deleted, sender=model)
