from django.template import RequestContext, Template

from tests.dashboards.conftest import ok, save_dashboard


def rendered(rf, user, tag):
    request = rf.get("/")
    request.user = user
    return Template(f"{{% load copilot_dashboards %}}{{% {tag} %}}").render(RequestContext(request))


def test_the_home_tag_shows_nothing_until_there_is_a_home(rf, hers, ana, bruno):
    url = save_dashboard(hers)
    assert rendered(rf, ana, "copilot_home_dashboard") == ""
    ok(hers.post(f"{url}/home"))
    assert "/embed/dashboards/?fit&amp;home" in rendered(rf, ana, "copilot_home_dashboard")
    assert rendered(rf, bruno, "copilot_home_dashboard") == ""


def test_the_tag_frames_a_hosts_own_page_and_nothing_when_switched_off(rf, ana, settings):
    settings.COPILOT_DASHBOARDS_FRONTEND_URL = "https://boards.example.com/?v=2"
    assert "https://boards.example.com/?v=2&amp;fit" in rendered(rf, ana, "copilot_dashboards")
    settings.COPILOT_WIDGETS_ENABLED = False
    assert rendered(rf, ana, "copilot_dashboards") == ""
