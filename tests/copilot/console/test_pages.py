import csv
import re
from decimal import Decimal

import pytest
from django.contrib.auth.models import User
from django.http import HttpResponse

from copilot.console import registry
from mcp_tools.testing import call_tool
from tests.copilot.privacy.belongings import belongings
from tests.usage.books import spend, spender
from usage.models import QuotaRule

pytestmark = pytest.mark.django_db
ROOT = "/admin/copilot/console/"


@pytest.fixture
def get(client, operator):
    client.force_login(operator)
    return lambda slug, **query: client.get(f"{ROOT}{slug}/", query)


def test_the_admins_index_leads_to_the_console(get, client):
    assert f'href="{ROOT}"' in client.get("/admin/").text
    assert client.get(ROOT).status_code == 200


@pytest.mark.parametrize("slug", registry.pages)
def test_a_page_works_empty_and_needs_the_permission(get, client, ana, slug):
    assert get(slug).status_code == 200
    client.force_login(ana)
    assert get(slug).status_code == 403


@pytest.mark.parametrize("slug", registry.pages)
def test_a_page_shows_no_key_and_nothing_that_was_written(get, ana, slug):
    rows = {model._meta.label: row for model, row in belongings(ana, "text").items()}
    call_tool(ana, "my_divorce", {"note": "my divorce"})
    page = get(slug, user="ana").text
    turn, config = rows["copilot.Turn"], rows["copilot.ProviderConfig"]
    title = rows["copilot.Conversation"].title
    for private in ("divorce", turn.message, turn.answer, title, config.sealed_key):
        assert private not in page


def test_the_overview_marks_a_cost_that_leaves_calls_out(get, spending):
    page = get("overview").text
    assert "≥ $3.50" in page
    assert "1 call had no known price" in page
    assert len(re.findall(r"<title>[^<]*: \$(2\.00|1\.50)</title>", page)) == 2


def test_charts_keep_their_geometry_in_a_language_with_decimal_commas(get, client, spending):
    client.cookies["django_language"] = "pt-br"
    lengths = re.findall(r'(?:x|y|width|height)="([^"]*)%"', get("overview").text)
    assert lengths
    assert all(0 <= float(length) <= 100 for length in lengths)


def test_a_long_range_is_drawn_in_fewer_columns(get, spending):
    assert get("usage", **{"from": "1970-01-01"}).text.count('<rect role="img"') <= 2 * 92


def test_the_csv_has_every_row_and_keeps_a_formula_as_text(get, spending):
    spend(spender(User.objects.create_user("@sum")), 5)
    text = get("usage", format="csv", limit=1).content.decode("utf-8-sig")
    rows = [(r["user"], r["totalTokens"], r["cost"][:3]) for r in csv.DictReader(text.splitlines())]
    assert rows == [("ana", "1100", "3.0"), ("bruno", "230", "0.5"), ("'@sum", "5", "")]


def test_the_csv_has_the_decimal_mark_of_the_operators_language(get, client, spending):
    client.cookies["django_language"] = "pt-br"
    [first, *_] = csv.DictReader(get("usage", format="csv").text.splitlines(), delimiter=";")
    assert first["cost"].startswith("3,0")


def test_what_users_pay_themselves_is_told_apart(get, api, operator, spending, ana):
    spend(spender(ana), 5, Decimal(9), key_owner="user")
    assert "$9.00 of it on users' own keys" in get("overview").text
    rows = get("usage", by="key").context["rows"]
    assert [row["cost"] for row in rows] == ["$9.00", "≥ $3.50"]
    usage = api(operator, scopes=["admin"]).get("/api/admin/copilot/usage", {"by": "key"}).json()
    assert [row["keyOwner"] for row in usage["rows"]] == ["user", "server"]


def test_usage_can_be_narrowed_to_free_models(get, spending):
    rows = get("usage", free="true").context["rows"]
    assert [(row["label"], row["tokens"]) for row in rows] == [("bruno", "20")]


def test_the_overview_counts_what_was_learned(get, api, ana):
    for _ in range(3):
        api(ana).post("/api/copilot/feedback", {"action": "crm.close", "outcome": "approved"})
    assert "<dt>Learned memories</dt><dd>1</dd><dd>Decisions: 3</dd>" in get("overview").text


def test_a_bad_date_is_explained(get):
    response = get("usage", to="31/02/2026")
    assert response.status_code == 400
    assert "to: Input should be a valid date" in response.text


def test_observability_counts_tool_refusals(get, olga, shop):
    call_tool(olga, "shop.list_customer")
    call_tool(olga, "shop.list_customer")
    [row] = get("observability").context["tools"]
    assert (row["tool"], row["outcome"], row["count"]) == ("shop.list_customer", "refused", 2)


def test_it_explains_which_rule_applies(get, ana, reps, spending):
    QuotaRule.objects.create(max_tokens=10)
    QuotaRule.objects.create(scope="group", group=reps, max_tokens=100)
    QuotaRule.objects.create(scope="group", group=reps, max_tokens=400)
    QuotaRule.objects.create(period="total", pooled=True, max_cost=100)
    response = get("rules", user=" ANA ")
    assert [str(row["verdict"]) for row in response.context["rules"]] == [
        "A higher limit wins",
        "Applies",
        "A more specific rule wins",
        "Applies on top",
    ]
    assert "100 tokens used of 400 tokens" in response.text
    assert "$73.50 used of $100.00" in response.text
    assert "Several users match" in get("rules", user="n").text
    assert "No user matches" in get("rules", user="zed").text


def test_another_module_can_add_a_page(get, monkeypatch):
    monkeypatch.setattr(registry, "pages", dict(registry.pages))
    registry.page("extra", "Extra")(lambda request, selection: HttpResponse("Mine"))
    assert f'href="{ROOT}extra/' in get("overview").text
    assert get("extra").text == "Mine"


def test_the_overview_shows_the_default_budgets_and_what_is_spent(admin_client, ana, olga):
    def overview():
        return " ".join(admin_client.get("/admin/copilot/console/").text.split())

    spend(spender(ana), 200_000)
    assert "5,000,000 tokens a day on the site's key if they are staff, and 200,000" in overview()
    assert "0 tokens used of 10,000,000 tokens" in overview()
    assert "is spent" not in overview()
    spend(spender(olga), 200_000)
    assert "1 budget is spent" in overview()
    assert "olga · Daily limit" in overview()

    QuotaRule.objects.bulk_create(QuotaRule(pooled=True, max_tokens=10**n) for n in [5, *[9] * 300])
    assert "1 budget is spent" in overview()
    assert "400,000 tokens used of 100,000 tokens" in overview()
    assert "if they are staff" not in overview()
