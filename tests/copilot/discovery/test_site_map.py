"""The map of the site in the first request."""

import json

import pytest
from django.contrib.auth.models import Permission
from django.db.models import F, Max, Q, Sum

import mcp_tools
from copilot.agent.messages import UserMessage
from copilot.conversations.models import Turn
from copilot.discovery.site_map import MAP_BYTES, SiteMap
from copilot.testing import ask, call, scripted_model
from mcp_tools.testing import call_tool, caller_for, temporary_registry
from tests.shop import mcp_manifest
from tests.shop.models import Invoice


@pytest.fixture
def metrics():
    with temporary_registry(replacing=[Invoice]):

        @mcp_tools.register(Invoice)
        class InvoiceTools(mcp_manifest.InvoiceTools):
            time_field = "created_at"
            metrics = {
                "takings": mcp_tools.Metric(
                    Sum("total", filter=Q(status="paid")),
                    description="Paid invoices.",
                    synonyms=["turnover"],
                ),
                "risk": mcp_tools.Metric(Max(F("customer__risk_note")), description="Worst note."),
            }

        yield


def told(user, *questions):
    """The map in the system prompt, and what comes with each question."""
    caller = caller_for(user)
    with caller.activated():
        site_map = SiteMap(caller)
        messages = site_map.beside([UserMessage(question) for question in questions])
    return site_map.text, *(message.preamble for message in messages)


def test_a_small_site_is_mapped_whole_with_nothing_that_is_hidden(metrics, ana):
    text, preamble = told(ana, "Takings by country")
    for part in [
        "shop.invoice\n",
        "status(draft|sent|paid)",
        "date: due_on created_at*",
        "to one: customer",
        "to many: lines>invoiceline",
        "masked: email phone",
        "metric takings (turnover): Paid invoices.",
        '"overdue" means: sent, and due before today',
    ]:
        assert part in text
    for hidden in ["risk", "api_key", "tenant", "payroll", "demo.", "auth.", "is_internal"]:
        assert hidden not in text.lower()
    assert preamble == ""


def test_a_user_who_may_read_no_model_gets_no_map(olga):
    assert told(olga, "Invoices?") == ("", "")


def test_hidden_models_change_nothing_that_a_user_is_told(metrics, ana, request):
    def everything():
        found = call_tool(ana, "find_models", {"search": "tax entry invoice"}).result
        return told(ana, "Tax entries and invoices by country"), found

    before = everything()
    request.getfixturevalue("large_site")
    assert everything() == before


def test_a_question_is_told_of_no_model_that_the_user_has_lost(large_site, hundred_models, olga):
    olga.is_staff = True
    olga.save()
    content_type = Permission.objects.get(codename="view_payroll").content_type
    olga.user_permissions.set(
        Permission.objects.create(
            codename=f"view_{model._meta.model_name}", content_type=content_type
        )
        for model in hundred_models
    )
    assert "shop.vendorreport" in told(olga, "Vendor reports?")[1]
    olga.user_permissions.filter(codename="view_vendorreport").delete()
    assert "vendorreport" not in "".join(told(olga, "Vendor reports?"))


def test_any_model_of_a_large_site_comes_with_a_question_that_names_it(
    large_site, hundred_models, root
):
    questions = [f"Amount of {m._meta.verbose_name_plural} by status" for m in hundred_models]
    text, *preambles = told(root, *questions, questions[-1])
    for model, preamble in zip(hundred_models, preambles, strict=False):
        assert f"shop.{model._meta.model_name}\n text: name status(open|shut)" in text + preamble
        assert len(json.dumps(text + preamble)) <= MAP_BYTES
    assert "shop.taxentry\n" not in preambles[-1], "It came with the question before."


def test_a_part_of_a_label_is_enough_where_nothing_has_it_as_its_name(large_site, root):
    assert "shop.warehouse" in told(root, "What is in the warehouses?")[1]
    assert told(root, "Hello")[1] == ""


def test_the_rest_is_found_by_words_and_by_paging(large_site, metrics, root):
    def find(**args):
        return call_tool(root, "find_models", args).result

    assert find(search="turnover")["models"][0].startswith("shop.invoice\n")
    assert find(search="vendor policies")["models"][0].startswith("shop.vendorpolicy\n")
    pages = [find(), find(offset=100)]
    names = {name.split()[0] for page in pages for name in [*page["models"], *page["others"]]}
    assert len(names) == pages[0]["total"] > 100


@pytest.mark.django_db(transaction=True)
def test_on_a_large_site_a_metric_by_a_related_field_is_one_call(large_site, metrics, shop, root):
    query = {"model": "shop.invoice", "measures": ["takings"], "by": ["customer__country"]}
    with scripted_model(call("show_bar_chart", query=query), "Brazil leads.") as model:
        answer = ask(root, "What is our turnover by country?")
    first = model.requests[0]
    assert "metric takings (turnover)" in first.system
    assert "shop.invoice has the paths: customer__country" in first.messages[0].content
    assert {"query_metrics", "find_models", "query_db", "show_bar_chart"} <= {
        t.name for t in first.tools
    }
    [block] = answer.blocks
    assert (block["type"], block["rows"]) == (
        "bar",
        [["Brazil", "100.00"], ["Canada", "0.00"], ["Chile", "0.00"]],
    )


@pytest.mark.django_db(transaction=True)
def test_a_block_that_a_large_site_only_names_is_shown_through_use_tool(large_site, shop, root):
    args = {"query": {"model": "shop.invoice", "measures": ["count"]}}
    with scripted_model(call("use_tool", name="show_gauge", args=args), "Four.") as model:
        answer = ask(root, "A gauge of invoices")
    assert "show_gauge: One value" in model.requests[0].system
    assert "show_gauge" not in {tool.name for tool in model.requests[0].tools}
    assert [block["type"] for block in answer.blocks] == ["gauge"]
    assert answer.data("tool_use_start")[0]["tool"] == "show_gauge"
    with scripted_model(call("show_table", result=answer.blocks[0]["id"]), "There."):
        [table] = ask(root, "As a table").blocks
    assert table["source"] == answer.blocks[0]["source"]


def test_the_models_are_found_only_by_those_who_may_ask_about_them(ana, olga):
    assert call_tool(ana, "find_models").result["total"] == 6
    assert call_tool(olga, "find_models").result["error"] == "not_permitted"


@pytest.mark.django_db(transaction=True)
def test_a_question_and_its_models_start_every_later_request_unchanged(large_site, root):
    with scripted_model("None.", "None either.") as model:
        ask(root, "Any overdue vendor reports?")
        ask(root, "And tax policies?")
    first, second = model.requests
    assert "shop.vendorreport\n" in first.messages[0].content
    assert (first.system, first.tools) == (second.system, second.tools)
    assert first.messages == second.messages[:1]
    assert "shop.vendorreport" not in str(list(Turn.objects.values()))
