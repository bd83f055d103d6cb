import pytest

from copilot.testing import Answer, scripted_model

pytestmark = pytest.mark.django_db(transaction=True)

ORIGIN = "https://intranet.test"
ALLOWED = "Access-Control-Allow-Origin"


@pytest.fixture(autouse=True, params=["with CorsMiddleware", "without"])
def _either_host(request, settings):
    if request.param == "without":
        settings.MIDDLEWARE = [name for name in settings.MIDDLEWARE if "Cors" not in name]


def preflight(client, path):
    return client.options(path, headers={"Origin": ORIGIN, "Access-Control-Request-Method": "POST"})


@pytest.mark.parametrize(
    "path", ["/embed/v1/chat", "/embed/v1/conversations/a", "/api/copilot", "/api/admin/settings"]
)
def test_any_origin_may_call_a_bearer_route(client, path, settings):
    settings.CORS_URLS_REGEX = r"^/the-hosts-own-api/"
    response = preflight(client, path)
    assert response.status_code in (200, 204)
    assert response[ALLOWED] in (ORIGIN, "*")
    assert "authorization" in response["Access-Control-Allow-Headers"].lower()
    assert "OPTIONS" in response["Access-Control-Allow-Methods"]


@pytest.mark.parametrize(
    "path", ["/embed/session", "/admin/", "/", "/login/", "/embed/chat/", "/embed/v1/nothing"]
)
def test_no_other_route_is_opened(client, ana, path):
    client.force_login(ana)
    assert ALLOWED not in preflight(client, path)
    assert ALLOWED not in client.get(path, headers={"Origin": ORIGIN})


def test_a_page_can_read_a_stream_and_its_conversations_id(api, ana):
    with scripted_model("Hello."):
        response = api(ana).post("/embed/v1/chat", {"message": "Hi"}, headers={"Origin": ORIGIN})
        assert Answer.from_response(response).text == "Hello."
    assert response[ALLOWED] in (ORIGIN, "*")
    exposed = set(response["Access-Control-Expose-Headers"].split(", "))
    assert exposed == {
        "X-Conversation-Id",
        "Retry-After",
        "Content-Disposition",
        "X-Truncated",
        "WWW-Authenticate",
    }


def test_a_cookie_gets_another_origin_only_a_refusal(client, ana):
    client.force_login(ana)
    response = client.get("/embed/v1/conversations", headers={"Origin": ORIGIN})
    assert (response.status_code, ALLOWED in response) == (401, True)
