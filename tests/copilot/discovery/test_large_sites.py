import json
from collections import Counter

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission

import mcp_tools
from copilot.discovery.search import MAX_INDEX_BYTES, Catalogue, index_for, spec_of
from copilot.testing import ask, call, scripted_model
from copilot.turns.offer import offer_for
from mcp_tools.audit.models import AuditEntry
from mcp_tools.testing import caller_for, temporary_registry
from mcp_tools.tools.base import ModelTool, Tool
from tests.mcp_tools.derived.hosts import Host
from tests.shop.models import Customer

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def little_room(large_site, settings):
    """So that even a rep, who may use few of the site's tools, has to look for them."""
    settings.COPILOT_FIRST_REQUEST_BYTES = 16_000


def offered_to(user):
    with scripted_model("Hello.") as model:
        ask(user, "Hi")
    return {tool.name for tool in model.requests[0].tools}


@pytest.mark.parametrize(
    ("count", "verbs"),
    [
        (1, {"list", "get", "create", "update", "delete"}),
        (6, {"update"}),
        (30, set()),
    ],
)
def test_a_site_of_any_size_is_offered_whole_verbs_within_the_bound(
    settings, hundred_models, root, fake_provider, count, verbs
):
    settings.MCP_TOOLS_ADMIN = "write"
    Host(settings).register(hundred_models[:count])
    fake_provider.queue("Hello.")
    with temporary_registry(replacing=apps.get_models()):
        ask(root, "Hi")
    [request] = fake_provider.requests
    assert int(request.headers["content-length"]) < (30_000 if count < 30 else 24_000)
    offered = Counter(
        name.removeprefix("shop__").partition("_")[0]
        for name in request.tool_names
        if name.startswith("shop__") and name != "shop__refund_invoice"
    )
    assert verbs <= offered.keys() and set(offered.values()) <= {count}
    assert ("find_tools" in request.tool_names) == (count > 1)


def test_a_higher_bound_offers_every_tool_up_to_the_providers_count(settings, root, request):
    settings.COPILOT_FIRST_REQUEST_BYTES = 1_000_000
    permitted = {tool.wire_name for tool in caller_for(root).access.tools}
    assert permitted - offered_to(root) == {"find_models"}  # since the map is whole
    request.getfixturevalue("large_site")
    assert len(offered_to(root)) <= 128


def test_a_wordy_outside_tool_does_not_crowd_out_the_sites_own(registry, ana):
    class Wordy(Tool):
        name, lane, description = "outside.wordy.read", "outside.wordy", "word " * 4000

        def denial_reason(self, caller):
            return None

    mcp_tools.registry.registry.add_tool(Wordy())
    offered = offered_to(ana)
    assert "shop__update_invoice" in offered and "outside__wordy__read" not in offered


def test_a_turn_asks_about_few_more_tools_than_there_are_models(large_site, root):
    caller = caller_for(root)
    offer_for(caller)
    known = caller.access.known.values()
    assert sum(map(caller.access.has_judged, known)) < 150 < 500 < len(known)


def test_the_first_request_is_small_and_starts_the_same_each_turn(large_site, root, fake_provider):
    fake_provider.queue("Hello.", "Goodbye.")
    ask(root, "Compare tax entries, vendor reports, invoices, customers and payments by country")
    ask(root, "Any overdue purchase orders?")
    first, second = fake_provider.requests
    assert len(caller_for(root).access.tools) > 500
    assert int(first.headers["content-length"]) < 24_000
    assert len(first.tool_names) <= 128
    assert first.body["tools"] == second.body["tools"]
    assert first.messages == second.messages[: len(first.messages)]
    assert "taxentry" in json.dumps(first.messages[0])


def test_every_permitted_tool_is_found_by_its_name_and_by_plain_words(large_site, root):
    catalogue = Catalogue(caller_for(root))
    assert len(catalogue.tools) > 500
    for tool in catalogue.tools:
        assert catalogue.search(tool.wire_name)[0] is tool
        if isinstance(tool, ModelTool):
            words = f"{tool.verb} {tool.manifest.model._meta.verbose_name_plural}"
            assert tool in catalogue.search(words)[:5], words


def test_paging_names_every_tool(large_site, root):
    names = [tool.wire_name for tool in caller_for(root).access.tools]
    pages = [call("find_tools", offset=offset) for offset in range(0, len(names), 50)]
    with scripted_model(pages, "Done."):
        results = ask(root, "What can you do?").results
    assert [n for r in results for n in (*(t["name"] for t in r["tools"]), *r["others"])] == names


def test_the_model_finds_a_tool_and_calls_it_under_the_policy(little_room, ana, shop):
    steps = [
        call("find_tools", query="shop customers"),
        call("use_tool", name="shop__list_customer", args='{"fields": ["name"]}'),
        call("shop__get_customer", id=shop.acme.pk),
        call("use_tool", name="shop__list_taxentry"),
    ]
    with scripted_model(*steps, "Two.") as model:
        answer = ask(ana, "Who are my customers?")
    found, listed, got, refused = answer.results
    shown = [
        (step["tool"], step["label"], step["params"]) for step in answer.data("tool_use_start")
    ]
    assert shown[1] == ("shop.list_customer", "Looking up customers", {"fields": ["name"]})
    assert shown[3] == ("shop__list_taxentry", "Trying a tool", {})
    assert "shop__list_customer" not in [tool.name for tool in model.requests[0].tools]
    caller = caller_for(ana)
    assert vars(spec_of(caller.access.find("shop.list_customer"), caller)) in found["tools"]
    assert listed["rows"] == [{"name": "Acme"}, {"name": "Birch & Son"}]
    assert (got["name"], refused["error"]) == ("Acme", "not_permitted")
    assert AuditEntry.objects.filter(tool="shop.list_customer", outcome="ok").count() == 1


def test_a_write_through_use_tool_gets_its_card(little_room, ana, shop):
    write = call("use_tool", name="shop__update_customer", args={"id": shop.acme.pk, "name": "X"})
    with scripted_model(write, "Please approve."):
        answer = ask(ana, "Rename Acme")
    assert [block["tool"] for block in answer.blocks] == ["shop.update_customer"]
    assert Customer.objects.filter(name="Acme").exists()


def test_a_forbidden_tool_is_neither_indexed_nor_found(little_room, ana):
    with scripted_model(call("find_tools", query="shop__list_taxentry"), "No.") as model:
        answer = ask(ana, "Taxes?")
    assert "taxentry" not in json.dumps(answer.results) + model.requests[0].system


def test_a_user_with_few_tools_gets_them_directly_on_a_large_site(large_site, olga):
    olga.user_permissions.set(Permission.objects.filter(codename="view_tag"))
    offered = offered_to(olga)
    assert "shop__list_tag" in offered and "find_tools" not in offered


def test_the_index_is_bounded_and_keeps_every_namespace(registry, olga):
    for number in range(400):
        name = f"function_{number}"
        mcp_tools.tool(name=name, namespace=f"app{number % 20}")(lambda caller: None)
    index = index_for(caller_for(olga))
    assert len(index) <= MAX_INDEX_BYTES
    assert [line.endswith(" more") for line in index.splitlines()] == [True] * 20
