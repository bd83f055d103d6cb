import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from copilot.agent.model import ModelError
from copilot.testing import call, scripted_model

pytestmark = pytest.mark.django_db(transaction=True)


def run(*args):
    output, steps = StringIO(), StringIO()
    call_command("copilot_ask", *args, stdout=output, stderr=steps)
    return output.getvalue(), steps.getvalue()


def test_prints_the_answer_and_its_steps_apart(ana):
    with scripted_model(call("shop__list_invoice"), "None \x1b[2Jyet."):
        output, steps = run("ana", "Invoices?")
    assert (output, steps) == ("None \ufffd[2Jyet.\n", "[shop.list_invoice {}]\n")


def test_prints_events_as_json_lines(ana):
    with scripted_model("Hello."):
        lines = run("ana", "Hi", "--json")[0].splitlines()
    assert [json.loads(line)["type"] for line in lines] == ["text_delta", "usage", "message_end"]


def test_fails_when_the_turn_does(ana):
    with (
        scripted_model(ModelError("down", "It is down.")),
        pytest.raises(CommandError, match="down"),
    ):
        run("ana", "Hi")
