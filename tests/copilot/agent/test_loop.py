import json

import pytest

from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage, ToolCall
from copilot.agent.model import Completion, ModelError
from copilot.testing import ask, call, scripted_model
from tests.shop.models import Product
from usage.models import ModelCall

pytestmark = pytest.mark.django_db(transaction=True)


def codes(answer, event_type):
    return [data["code"] for data in answer.data(event_type)]


def test_the_last_step_has_no_tools_so_a_turn_ends_in_an_answer(ana):
    lookups = [call("shop.list_product", offset=page) for page in range(2)]
    with scripted_model(*lookups, "Nothing so far.", max_steps=3) as model:
        answer = ask(ana, "Look everywhere")
    assert [request.may_call_tools for request in model.requests] == [True, True, False]
    assert (answer.text, codes(answer, "warning")) == ("Nothing so far.", ["step_limit"])


def test_a_call_on_the_last_step_is_not_run_and_the_user_still_gets_words(ana):
    with scripted_model(call("shop.list_product"), "Hello.", max_steps=1) as model:
        answer = ask(ana, "Hi")
        ask(ana, "Again")
    assert (answer.results, answer.text[:11]) == ([], "I could not")
    assert not any(getattr(message, "calls", ()) for message in model.requests[1].messages)


def test_the_same_failing_call_ends_the_loop_with_a_visible_message(ana):
    with scripted_model(*(call("shop.get_product", id="x") for _ in range(8))) as model:
        answer = ask(ana, "Try")
    assert (len(answer.results), len(model.requests)) == (3, 4)
    assert codes(answer, "warning") == ["repeated_failure"]
    assert answer.text


def test_a_tool_that_does_not_exist_gets_an_error_result(ana):
    with scripted_model(call("shop__list_custmer"), "Sorry.") as model:
        answer = ask(ana, "Who?")
    result = model.requests[1].messages[-1]
    assert result.is_error
    assert "shop__list_customer" in result.content
    assert answer.text == "Sorry."


def test_a_refusal_tells_the_model_of_permission_and_not_of_no_data(olga, shop):
    with scripted_model(call("shop__list_invoice"), "You may not.") as model:
        answer = ask(olga, "Invoices?")
    assert "do not have permission" in model.requests[1].messages[-1].content
    assert "invoice" not in answer.data("tool_use_start")[0]["label"]
    assert not any("shop" in tool.name for tool in model.requests[0].tools)


def test_no_rows_is_a_result_and_not_an_error(ana):
    with scripted_model(call("shop.list_invoice"), "None."):
        [step] = ask(ana, "Invoices?").data("tool_use_end")
    assert (step["ok"], step["result"]) == (True, {"total": 0, "rows": []})


@pytest.mark.parametrize(("text", "ok"), [("", True), ('{"limit": ', False), ("[1]", False)])
def test_empty_arguments_run_and_broken_ones_do_not(ana, text, ok):
    with scripted_model(ToolCall("1", "shop__list_product", text), "Done."):
        assert ask(ana, "List").data("tool_use_end")[0]["ok"] is ok


def test_calls_past_the_limit_of_a_step_are_answered_but_not_run(ana, settings):
    settings.COPILOT_MAX_CALLS_PER_STEP = 2
    with scripted_model([call("shop.list_product") for _ in range(3)], "Done.") as model:
        answer = ask(ana, "List")
    assert [step["ok"] for step in answer.data("tool_use_end")] == [True, True, False]
    assert "COPILOT_MAX_CALLS_PER_STEP" in model.requests[1].messages[-1].content


def test_the_model_gets_the_first_records_of_a_long_result_marked_as_a_part(ana, settings):
    settings.COPILOT_TOOL_RESULT_MAX_CHARS = 1000
    Product.objects.bulk_create(Product(name=f"P{n:02}", price=1) for n in range(40))
    with scripted_model(call("shop.list_product", order_by="name"), "Many.") as model:
        ask(ana, "List")
    content = model.requests[1].messages[-1].content
    result = json.loads(content)
    assert len(content) <= 1000
    assert (result["total"], result["rows"][0]["name"]) == (40, "P00")
    assert (result["_truncated"]["shown"], result["_truncated"]["of"]) == (len(result["rows"]), 40)


def test_an_answer_cut_at_its_length_limit_says_so(ana):
    async def cut(request):
        yield TextDelta("The total is")
        yield Completion(AssistantMessage("The total is"), "length")

    with scripted_model(cut):
        assert codes(ask(ana, "Total?"), "warning") == ["answer_cut"]


async def breaks_off(request):
    yield TextDelta("The total is")


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (ModelError("provider_error", "The provider is down."), "provider_error"),
        (breaks_off, "provider_error"),
        ("", "empty_answer"),
        (KeyError("sk-secret"), "server_error"),
    ],
)
def test_a_failure_is_an_event_and_is_counted_and_the_next_turn_works(ana, reply, code):
    with scripted_model(reply, "Hello."):
        answer = ask(ana, "Hi")
        assert ask(ana, "Again").text == "Hello."
    assert answer.types[-3:] == ["error", "usage", "message_end"]
    assert codes(answer, "error") == [code]
    assert "sk-secret" not in str(answer.events)
    calls = ModelCall.objects.exclude(outcome="open")
    assert calls.count() == 2
    # A call that the provider declined is recorded, and costs nothing.
    assert calls.filter(prompt_tokens__gt=0).count() == (1 if isinstance(reply, ModelError) else 2)


@pytest.mark.parametrize(
    ("figure", "warnings"), [("160.50", []), ("740.25", ["unsupported_figure"])]
)
def test_a_figure_that_no_result_supports_gets_a_warning(ana, shop, figure, warnings):
    with scripted_model(call("shop.list_invoice", fields=["total"]), f"They come to {figure}."):
        assert codes(ask(ana, "My invoices?"), "warning") == warnings
