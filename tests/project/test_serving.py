"""The runnable project under each of its servers."""

from urllib.request import Request, urlopen

import pytest
from django.conf import settings
from django.utils.module_loading import import_string


@pytest.fixture(scope="module")
def site(new_module_site):
    return new_module_site()


@pytest.mark.parametrize("kind", ["daphne", "gunicorn"])
def test_pages_and_static_files_are_served_with_no_set_up(site, kind):
    server = site.serve(kind)
    with urlopen(f"{server.url}/static/admin/css/base.css") as response:
        assert response.headers.get_content_type() == "text/css"
    with urlopen(Request(f"{server.url}/admin/", headers={"Accept-Language": "pt-BR"})) as response:
        assert "Usuário" in response.read().decode()


def test_each_site_has_a_seeded_database_of_its_own(site, new_site):
    new_site().python("Note.objects.all().delete()")
    assert site.python("print(Note.objects.exists())") == "True"


def test_no_middleware_would_tie_a_thread_to_a_stream():
    assert [path for path in settings.MIDDLEWARE if not import_string(path).async_capable] == []
