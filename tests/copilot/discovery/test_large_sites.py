import json

import pytest
from django.contrib.auth.models import Permission

from copilot.discovery.offer import spec_of
from copilot.discovery.search import MAX_INDEX_BYTES, Catalogue, index_of
from copilot.testing import ask, call, scripted_model
from mcp_tools.audit.models import AuditEntry
from mcp_tools.testing import caller_for, temporary_registry
from mcp_tools.tools.base import ModelTool
from mcp_tools.tools.functions import FunctionTool
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Product, Tag

pytestmark = pytest.mark.django_db(transaction=True)


def offered_to(user):
    with scripted_model("Hello.") as model:
        ask(user, "Hi")
    return {tool.name for tool in model.requests[0].tools}


def test_a_small_site_offers_every_tool_directly(root):
    # The sample CRM alone: the test project holds the shop too.
    with temporary_registry(replacing=[Customer, Invoice, InvoiceLine, Note, Product, Tag]):
        offered = offered_to(root)
        assert {tool.wire_name for tool in caller_for(root).access.tools} <= offered
    assert "find_tools" not in offered


def test_the_first_request_is_small_and_starts_the_same_each_turn(large_site, root, fake_provider):
    fake_provider.queue("Hello.", "Goodbye.")
    ask(root, "Hi")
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


def test_the_model_finds_a_tool_and_calls_it_under_the_policy(large_site, ana, shop):
    steps = [
        call("find_tools", query="shop customers"),
        call("use_tool", name="shop__list_customer", args='{"fields": ["name"]}'),
        call("shop__get_customer", id=shop.acme.pk),
        call("use_tool", name="shop__list_taxentry"),
    ]
    with scripted_model(*steps, "Two.") as model:
        found, listed, got, refused = ask(ana, "Who are my customers?").results
    assert "shop__list_customer" not in [tool.name for tool in model.requests[0].tools]
    caller = caller_for(ana)
    assert vars(spec_of(caller.access.find("shop.list_customer"), caller)) in found["tools"]
    assert listed["rows"] == [{"name": "Acme"}, {"name": "Birch & Son"}]
    assert (got["name"], refused["error"]) == ("Acme", "not_permitted")
    assert AuditEntry.objects.filter(tool="shop.list_customer", outcome="ok").count() == 1


def test_a_write_through_use_tool_gets_its_card(large_site, ana, shop):
    write = call("use_tool", name="shop__update_customer", args={"id": shop.acme.pk, "name": "X"})
    with scripted_model(write, "Please approve."):
        answer = ask(ana, "Rename Acme")
    assert [block["tool"] for block in answer.blocks] == ["shop.update_customer"]
    assert Customer.objects.filter(name="Acme").exists()


def test_a_forbidden_tool_is_neither_indexed_nor_found(large_site, ana):
    with scripted_model(call("find_tools", query="shop__list_taxentry"), "No.") as model:
        answer = ask(ana, "Taxes?")
    assert "taxentry" not in json.dumps(answer.results) + model.requests[0].system


def test_a_user_with_few_tools_gets_them_directly_on_a_large_site(large_site, olga):
    olga.user_permissions.set(Permission.objects.filter(codename="view_tag"))
    offered = offered_to(olga)
    assert "shop__list_tag" in offered and "find_tools" not in offered


def test_the_index_is_bounded_and_keeps_every_namespace():
    names = [f"app{number % 20}.function_{number}" for number in range(2000)]
    index = index_of([FunctionTool(lambda caller: None, name=name) for name in names])
    assert len(index) <= MAX_INDEX_BYTES
    assert [line.endswith(" more") for line in index.splitlines()] == [True] * 20
