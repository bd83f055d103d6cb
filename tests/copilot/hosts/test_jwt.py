import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from django.contrib.auth.models import User
from django.core import checks
from django.db import connections
from django.test import Client

from copilot.conversations.models import Conversation
from copilot.hosts import claims
from copilot.preferences.models import Preferences
from copilot.privacy.erase import erase
from copilot.privacy.subjects import Subject
from copilot.testing import Answer, call, scripted_model

pytestmark = pytest.mark.django_db(transaction=True)

SECRET = "shared-with-the-host-" * 4
TOOLS = "/embed/v1/tools"


@pytest.fixture(autouse=True)
def _provider(settings):
    settings.COPILOT_JWT_ISSUER = "https://id.test/"
    settings.COPILOT_JWT_AUDIENCE = "copilot"
    settings.COPILOT_JWT_SECRET = SECRET
    settings.COPILOT_JWT_USER_FIELD = "username"


def holder(key=SECRET, algorithm="HS256", kid="one", **changes):
    usual = {"iss": "https://id.test/", "aud": "copilot", "sub": "ana", "exp": time.time() + 300}
    payload = {name: value for name, value in (usual | changes).items() if value is not None}
    token = jwt.encode(payload, key, algorithm, {"kid": kid})
    return Client(headers={"Authorization": f"Bearer {token}"})


def open_signup(**fields):
    Preferences.objects.create(allow_public_signup=True, **fields)


def test_a_jwt_holds_a_turn_as_its_subject_in_its_tenant(ana, shop, settings):
    settings.COPILOT_JWT_TENANT_CLAIM = "org"
    with scripted_model(call("shop__list_customer"), "One."):
        response = holder(org="east").post("/embed/v1/chat", {"message": "Hi"}, "application/json")
        (result,) = Answer.from_response(response).results
    assert [row["name"] for row in result["rows"]] == ["Delta"]
    assert Conversation.objects.values_list("user", "tenant").get() == (ana.pk, "east")
    assert "“org”" in holder().get(TOOLS).json()["message"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"exp": 1000}, "expired"),
        ({"exp": None}, "exp"),
        ({"nbf": 2**40}, "not yet valid"),
        ({"iss": "https://id"}, "issuer"),
        ({"iss": None}, "iss"),
        ({"aud": "billing"}, "Audience"),
        ({"aud": None}, "aud"),
        ({"sub": None}, "sub"),
        ({"sub": ["ana"]}, "sub"),
        ({"sub": "ana\0"}, "sub"),
        ({"key": "another-secret-" * 4}, "Signature"),
        ({"key": None, "algorithm": "none"}, "alg"),
    ],
)
def test_a_bad_jwt_is_refused_with_its_cause(ana, changes, cause):
    response = holder(**changes).get(TOOLS)
    assert response.status_code == 401
    assert cause in response.json()["message"]


@pytest.mark.parametrize("header", ["", "[]", '{"alg": []}', '{"kid": 1}', "[" * 5000], ids=len)
def test_a_malformed_jwt_is_a_401(client, header):
    token = f"{jwt.utils.base64url_encode(header.encode()).decode()}.e30.e30"
    assert client.get(TOOLS, headers={"Authorization": f"Bearer {token}"}).status_code == 401


@pytest.mark.parametrize("name", ["ISSUER", "AUDIENCE", "SECRET"])
def test_half_a_configuration_accepts_nothing_and_is_reported(ana, settings, name):
    assert holder().get(TOOLS).status_code == 200
    setattr(settings, f"COPILOT_JWT_{name}", "")
    assert holder().get(TOOLS).status_code == 401
    assert "copilot.E502" in [message.id for message in checks.run_checks(tags=["copilot"])]


def test_an_inactive_user_is_turned_away_and_not_signed_up_again(ana):
    open_signup()
    User.objects.update(is_active=False)
    assert (holder().get(TOOLS).status_code, User.objects.count()) == (403, 1)


def test_a_superuser_needs_a_setting_and_even_then_has_no_admin_scope(root, settings):
    assert holder(sub="root").get(TOOLS).status_code == 403
    settings.COPILOT_JWT_ALLOW_SUPERUSERS = True
    assert holder(sub="root").get(TOOLS).status_code == 200
    assert holder(sub="root", scope="admin").get("/api/admin/settings").status_code == 403


def test_a_numeric_subject_can_name_the_primary_key(ana, settings):
    settings.COPILOT_JWT_USER_FIELD = "id"
    open_signup()
    subjects = (ana.pk, ana.pk + 9, "ana", f"00{ana.pk}", f" {ana.pk}")
    assert [holder(sub=sub).get(TOOLS).status_code for sub in subjects] == [200, 403, 403, 403, 403]


def test_an_e_mail_address_must_be_verified_and_name_one_account(ana, bruno, settings):
    settings.COPILOT_JWT_USER_CLAIM = settings.COPILOT_JWT_USER_FIELD = "email"
    with_address = partial(holder, email="ana@acme.test")
    User.objects.filter(pk=ana.pk).update(email="ana@acme.test")
    assert with_address().get(TOOLS).status_code == 401
    assert with_address(email_verified=True).get(TOOLS).status_code == 200
    User.objects.update(email="ana@acme.test")
    assert with_address(email_verified=True).get(TOOLS).status_code == 403


def test_by_default_a_subject_never_becomes_an_account_of_the_same_name(ana, settings):
    del settings.COPILOT_JWT_USER_FIELD
    refusal = holder().get(TOOLS)
    assert refusal.status_code == 403
    assert "COPILOT_JWT_USER_FIELD" in refusal.json()["message"]
    open_signup()
    assert [holder(sub=sub).get(TOOLS).status_code for sub in ("ana", "Ana")] == [403, 403]
    assert User.objects.count() == 1


def test_a_subject_keeps_its_account_and_no_other_issuers_gets_it(settings):
    del settings.COPILOT_JWT_USER_FIELD
    open_signup()
    assert holder().get(TOOLS).status_code == 200
    User.objects.update(username="renamed")
    erase(Subject(User.objects.get()))
    Preferences.objects.update(allow_public_signup=False)
    assert holder().get(TOOLS).status_code == 200
    settings.COPILOT_JWT_ISSUER = "https://other.test/"
    assert holder(iss="https://other.test/").get(TOOLS).status_code == 403


class TestSignUp:
    @pytest.fixture(autouse=True, params=["", "username"])
    def _with_and_without_a_user_field(self, _provider, settings, request):
        settings.COPILOT_JWT_USER_FIELD = request.param

    def test_it_is_off_by_default(self):
        response = holder(sub="new").get(TOOLS)
        assert (response.status_code, User.objects.count()) == (403, 0)
        assert "sign-up is off" in response.json()["message"]

    def test_an_account_gets_only_the_configured_groups_and_outlasts_the_switch(
        self, api, root, reps, settings
    ):
        settings.COPILOT_JWT_SIGNUP_GROUPS = ["Reps"]
        operator = api(root, scopes=["admin"])
        operator.put("/api/admin/settings", {"allowPublicSignup": True})
        newcomer = holder(sub="auth0|42", is_staff=True, is_superuser=True, groups=["Admins"])
        assert newcomer.get(TOOLS).status_code == 200

        user = User.objects.get(username="auth0|42")
        assert not (user.is_staff or user.is_superuser or user.has_usable_password())
        assert list(user.groups.all()) == [reps]
        operator.put("/api/admin/settings", {"allowPublicSignup": False})
        assert [c.get(TOOLS).status_code for c in (newcomer, holder(sub="late"))] == [200, 403]

    def test_one_tenants_switch_opens_no_other(self, settings):
        settings.COPILOT_JWT_TENANT_CLAIM = "org"
        open_signup(tenant="east")
        assert [holder(org=org).get(TOOLS).status_code for org in ("west", "east")] == [403, 200]

    def test_first_requests_at_once_make_one_account(self):
        open_signup()

        def visit(_number):
            try:
                return holder().get(TOOLS).status_code
            finally:
                connections.close_all()

        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(visit, range(4))) == [200] * 4
        assert User.objects.count() == 1

    @pytest.mark.parametrize(("subject", "groups"), [("x" * 151, []), ("new", ["Misspelt"])])
    def test_no_account_is_half_made(self, settings, subject, groups):
        settings.COPILOT_JWT_SIGNUP_GROUPS = groups
        open_signup()
        assert (holder(sub=subject).get(TOOLS).status_code, User.objects.count()) == (403, 0)


class TestJwks:
    @pytest.fixture
    def published(self, settings):
        published = SimpleNamespace(keys=[], fetches=0, is_down=False)

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                published.fetches += 1
                self.send_response(500 if published.is_down else 200)
                self.end_headers()
                self.wfile.write(json.dumps({"keys": published.keys}).encode())

        def add(kid, algorithm, key):
            jwk = jwt.get_algorithm_by_name(algorithm).to_jwk(key, as_dict=True)
            published.keys.append({**jwk, "kid": kid})

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            settings.COPILOT_JWT_SECRET = ""
            settings.COPILOT_JWT_JWKS_URL = f"http://127.0.0.1:{server.server_port}/keys"
            claims._key_set.cache_clear()
            published.add = add
            yield published
            server.shutdown()

    def test_each_published_key_is_accepted_and_no_other(self, ana, published):
        first = rsa.generate_private_key(65537, 2048)
        second, stranger = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        published.add("one", "RS256", first.public_key())
        published.add("two", "ES256", second.public_key())
        published.add("shared", "HS256", SECRET.encode())
        attempts = [
            holder(first, "RS256", "one"),
            holder(second, "ES256", "two"),
            holder(stranger, "ES256", "two"),
            holder(stranger, "ES256", "three"),
            holder(SECRET, "HS256", "one"),
            holder(SECRET, "HS256", "shared"),
        ]
        assert [c.get(TOOLS).status_code for c in attempts] == [200, 200, 401, 401, 401, 401]
        assert published.fetches == 1

    def test_a_provider_that_is_down_is_a_503_and_is_not_hammered(self, ana, published):
        published.is_down = True
        assert [holder().get(TOOLS).status_code for _ in range(3)] == [503] * 3
        assert published.fetches == 1
