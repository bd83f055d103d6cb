"""Walks every route that Django knows, so a new one is tested without being named here."""

import re
import uuid

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from copilot.privacy.export import export
from copilot.privacy.subjects import Subject
from tests.copilot.privacy.belongings import belongings

pytestmark = pytest.mark.django_db(transaction=True)

PUBLIC = {
    "/admin/login/",
    "/admin/logout/",
    "/login/",
    "/logout/",
    "/api/readiness",
    # Empty shells and their loader. They get a token from the page that frames them.
    "/embed/chat/",
    "/embed/dashboards/",
    "/embed/launcher.js",
    "/embed/subscriptions/stop/<key>",  # The key in a mail's link is its credential.
    # An OAuth client calls these before it has a token.
    "/.well-known/oauth-authorization-server/<prefix>mcp",
    "/.well-known/oauth-protected-resource/<prefix>mcp",
    "/mcp/.well-known/oauth-protected-resource",
    "/mcp/.well-known/openid-configuration",
    "/mcp/oauth/register",
    "/mcp/oauth/revoke",
    "/mcp/oauth/token",
}
FOR_ALL_STAFF = {
    "/admin/",
    "/admin/copilot_dashboards/mydashboards/",
    "/admin/jsi18n/",
    "/admin/password_change/",
    "/admin/password_change/done/",
    "/admin/r/<content_type_id>/<object_id>/",  # Django's own "view on site".
    "/admin/taggit/tag/merge-tags/",  # It is django-taggit's, which the test host installs.
}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
MARK = "private"


@pytest.fixture(autouse=True)
def _optional_routes_are_on(settings):
    """A route that is off says 404, which would show nothing of its guard."""
    settings.COPILOT_GATEWAY_ENABLED = True
    settings.MCP_TOOLS_OAUTH_HOSTS = ["localhost"]


@pytest.fixture
def shared_id(transactional_db):
    """An unused id. Every id is tried on every route, so rows that share one shorten the walk."""
    unused = 1_000_000
    if connection.vendor != "sqlite":
        yield unused
        return
    # SQLite would go on counting from there in later tests.
    before = dict(connection.cursor().execute("SELECT name, seq FROM sqlite_sequence"))
    yield unused
    with connection.cursor() as cursor:
        cursor.execute("SELECT name FROM sqlite_sequence WHERE seq >= %s", [unused])
        restored = [(before.get(name, 0), name) for [name] in cursor.fetchall()]
        cursor.executemany("UPDATE sqlite_sequence SET seq = %s WHERE name = %s", restored)


class Route:
    def __init__(self, regex, view):
        self.template, self.parameters = normalize(regex)[0]
        self.regex, self.path = regex, "/" + re.sub(r"%\((\w+)\)s", r"<\1>", self.template)
        self.is_for_operators = self.path.startswith(("/admin/", "/api/admin/"))
        if view_class := getattr(view, "view_class", None):
            self.methods = [method for method in METHODS if hasattr(view_class, method.lower())]
        else:
            self.methods = ("GET", "POST") if self.path.startswith("/admin/") else METHODS

    def urls(self, values):
        filled = (self.template % dict.fromkeys(self.parameters, value) for value in values)
        return [f"/{url}" for url in dict.fromkeys(filled) if re.match(self.regex, url)]

    @property
    def any_url(self):
        choices = re.findall(r"\(\?P<\w+>(\w+)\|", self.regex)
        return self.urls([1, uuid.UUID(int=1), "confirm-1", *choices])[0]


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        regex = prefix + entry.pattern.regex.pattern.removeprefix("^")
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, regex)
        else:
            yield Route(regex, entry.callback)


def send(client, method, url):
    return client.generic(method, url, "{}", "application/json")


def verdict(response):
    """The status, with a redirect to a sign-in page counting as 401."""
    return 401 if "login/" in response.get("Location", "") else response.status_code


def unguarded(client, chosen, allowed):
    found = {}
    for route in chosen:
        verdicts = {m: verdict(send(client, m, route.any_url)) for m in route.methods}
        if not set() < set(verdicts.values()) - {405} <= allowed:
            found[route.path] = verdicts
    return found


def signed_in(user, api, **token_options):
    """A client with both a session and a token, so that every kind of route knows the user."""
    client = Client(headers={"Authorization": f"Bearer {api(user, **token_options).token}"})
    client.raise_request_exception = False
    client.force_login(user)
    return client


def test_without_credentials_only_the_public_routes_answer(client):
    assert unguarded(client, [r for r in routes() if r.path not in PUBLIC], {401, 403}) == {}


def test_the_walk_notices_a_route_without_a_guard(client):
    public = [route for route in routes() if route.path in PUBLIC]
    assert "/api/readiness" in unguarded(client, public, {401, 403})


def test_a_staff_member_without_permissions_gets_into_no_operators_route(api):
    clerk = User.objects.create_user("clerk", is_staff=True)
    belongings(clerk, MARK)
    client = signed_in(clerk, api, scopes=["read", "write", "approve", "admin"])
    chosen = [r for r in routes() if r.is_for_operators and r.path not in PUBLIC | FOR_ALL_STAFF]
    assert unguarded(client, [r for r in chosen if r.path.startswith("/api/")], {403}) == {}
    # The admin's own views redirect, or say 404, before they look at permissions.
    assert unguarded(client, chosen, {302, 403, 404}) == {}


def test_an_operators_api_needs_the_admin_scope_even_of_a_superuser(api, root):
    chosen = [route for route in routes() if route.path.startswith("/api/admin/")]
    assert chosen
    assert unguarded(signed_in(root, api), chosen, {403}) == {}


def identifiers(rows):
    names = ("pk", "key", "public_id", "stop_key")
    found = [str(getattr(row, n)) for row in rows.values() for n in names if hasattr(row, n)]
    # An attachment's `key` is its cipher's, and identifies nothing.
    return [each for each in found if each and not each.endswith("=")]


@pytest.mark.parametrize("stranger", ["another user", "the same user in another tenant"])
def test_a_stranger_neither_reads_nor_changes_what_a_user_has(api, ana, bruno, stranger, shared_id):
    user, home = (bruno, "") if stranger == "another user" else (ana, "east")
    ids = identifiers(belongings(ana, MARK, home, shared_id))
    client = signed_in(user, api)
    before = "".join(export(Subject(ana, home)))
    for route in routes():
        if route.is_for_operators or route.path in PUBLIC:
            continue
        for url in route.urls(ids):
            for method in route.methods:
                response = send(client, method, url)
                assert MARK.encode() not in response.getvalue(), (method, url)
                if route.parameters and route.path.startswith(("/embed/", "/api/")):
                    assert response.status_code in (400, 403, 404, 405), (method, url)
    assert "".join(export(Subject(ana, home))) == before


def test_the_ids_that_a_stranger_tries_are_ones_that_the_owner_can_use(api, shared_id):
    """Or the test above would pass on a route whose objects it cannot name."""
    for number, route in enumerate(routes()):
        if route.parameters and route.path.startswith(("/embed/", "/api/copilot")):
            owner = User.objects.create_user(f"owner{number}")
            rows = belongings(owner, MARK, id=shared_id * (number + 1))
            urls = route.urls(identifiers(rows))
            client = signed_in(owner, api)
            statuses = (send(client, m, url).status_code for m in route.methods for url in urls)
            assert any(status not in (404, 405) for status in statuses), route.path
