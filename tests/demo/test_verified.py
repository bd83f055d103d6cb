from django.contrib.auth.models import User
from django.core.management import call_command

from copilot.testing import ask, scripted_model
from demo.verified import QUESTIONS


def test_every_verified_question_is_answered_for_a_rep_with_no_model(transactional_db):
    call_command("seed_demo", scale=0.1, verbosity=0)
    ana = User.objects.get(username="ana")
    with scripted_model():
        for number, (question, _is_starter, spec) in enumerate(QUESTIONS):
            [block] = ask(ana, question, conversation=str(number)).blocks
            assert (block["type"], block["verifiedBy"]) == (spec["type"], "Marta Reis")
