import pytest
from django.contrib.auth.models import User
from django.core.management import call_command

from copilot.testing import Answer
from demo.access import SEE_ALL_CUSTOMERS
from demo.models import Customer
from demo.seed.logins import LOGINS

pytestmark = pytest.mark.django_db(transaction=True)


def test_every_login_can_ask_a_small_model_from_the_launcher(client, fake_provider, settings):
    call_command("seed_demo", scale=0.1, verbosity=0)
    settings.COPILOT_PROFILE = "compact"
    fake_provider.answer = "SELECT COUNT(*) FROM customer"
    for login in LOGINS:
        user = User.objects.get(username=login.username)
        client.force_login(user)
        token = client.post("/embed/session").json()["token"]
        response = client.post(
            "/embed/v1/chat",
            {"message": "How many customers do I have?"},
            content_type="application/json",
            headers={"Authorization": f"Bearer {token}"},
        )
        customers = Customer.objects.all()
        if not user.has_perm(SEE_ALL_CUSTOMERS):
            customers = customers.filter(rep__user=user)
        assert Answer.from_response(response).blocks[0]["rows"] == [[customers.count()]]
