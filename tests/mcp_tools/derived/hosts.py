from django.contrib.admin import AdminSite, ModelAdmin
from django.urls import include, path

from mcp_tools.testing import call_tool, tool_names


class Host:
    def __init__(self, settings):
        self.settings = settings
        self.site = AdminSite()
        self.sites = [self.site]
        self.mount()

    def register(self, model, base=ModelAdmin, site=None, **options):
        (site or self.site).register(model, base, **options)
        self.mount()

    def add_site(self, site):
        self.sites.append(site)
        self.mount()
        return site

    def mount(self):
        patterns = [path(f"{site.name}/", site.urls) for site in self.sites]
        patterns.append(path("", include("copilot.urls")))
        self.settings.ROOT_URLCONF = type("Urls", (), {"urlpatterns": patterns})


class OwnCustomers(ModelAdmin):
    fields = ["name", "country", "email", "tags"]

    def get_queryset(self, request):
        return super().get_queryset(request).filter(owner=request.user, tenant="")


def result(user, tool, **args):
    outcome = call_tool(user, tool, args)
    assert outcome.ok, outcome.result
    return outcome.result


def error(user, tool, **args):
    outcome = call_tool(user, tool, args)
    assert not outcome.ok, outcome.result
    return outcome.result


def tools_for(user, model_name):
    return [name for name in tool_names(user) if name.endswith(f"_{model_name}")]
