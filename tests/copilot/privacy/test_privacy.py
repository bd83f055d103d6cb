import base64
import json
from decimal import Decimal
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

import mcp_tools
from copilot.attachments.models import Attachment, get_storage
from copilot.conversations.models import Conversation
from copilot.hosts.models import JwtAccount
from copilot.preferences.models import Preferences, ProviderConfig
from copilot.privacy.subjects import Treatment, treatments
from copilot.verified.models import VerifiedQuestion
from mcp_tools.auth.models import Token
from tests.copilot.privacy.belongings import belongings
from tests.usage.books import spend, spender
from usage import periods, reports, rollups
from usage.models import DailyUsage, ModelCall, RateWindow
from usage.quotas.sums import Spending, sums_of
from usage.spender import Account

pytestmark = pytest.mark.django_db


def run(*arguments):
    output = StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def surviving(rows):
    return {model for model, row in rows.items() if model._base_manager.filter(pk=row.pk).exists()}


def test_an_export_has_every_table_of_the_user_and_nothing_of_anothers(ana, bruno):
    own = belongings(ana, "hers")
    belongings(bruno, "theirs")
    text = run("export_copilot_data", "ana")
    exported = json.loads(text)
    assert {model._meta.label for model in own} <= {label for label in exported if exported[label]}
    assert exported["copilot.Turn"][0]["message"].startswith("hers")
    assert exported["copilot.Conversation"][0]["key"] == own[Conversation].key
    assert base64.b64decode(exported["copilot.Attachment"][0]["base64"]) == b"hers"
    assert "theirs" not in text


def test_an_export_holds_no_secret(ana):
    mcp_tools.issue_token(ana, tenant="east")
    ProviderConfig.objects.create(user=ana, tenant="east", provider="openai", sealed_key="KEY-1")
    Preferences.objects.create(tenant="east", sealed_keys="KEY-2")
    text = run("export_copilot_data", "--tenant", "east")
    assert all(json.loads(text)[f"copilot.{name}"] for name in ("ProviderConfig", "Preferences"))
    assert "KEY-" not in text
    assert Token.objects.get().digest not in text


@pytest.mark.parametrize("how", ["command", "deletion", "tenant"])
def test_erasing_leaves_only_unnamed_spend(ana, bruno, how, django_capture_on_commit_callbacks):
    own, others = belongings(ana, "hers", "east"), belongings(bruno, "theirs", "west")
    ana_id = ana.pk
    with django_capture_on_commit_callbacks(execute=True):
        if how == "deletion":
            ana.delete()
        else:
            run("erase_copilot_data", "ana" if how == "command" else "--tenant=east", "--noinput")

    spend_tables = {ModelCall, DailyUsage}
    of_no_tenant = {RateWindow} if how == "tenant" else set()
    of_the_tenant = set() if how == "tenant" else {VerifiedQuestion}
    # A JWT account goes with the user's own.
    assert surviving(own) - {JwtAccount} == spend_tables | of_no_tenant | of_the_tenant
    assert not any(model.objects.filter(user=ana_id).exists() for model in spend_tables)
    assert not get_storage().exists(own[Attachment].path)
    assert surviving(others) == set(others)
    assert get_storage().exists(others[Attachment].path)


def test_a_user_who_has_used_everything_can_be_deleted_in_the_admin(admin_client, ana):
    own = belongings(ana, "hers")
    response = admin_client.post(f"/admin/auth/user/{ana.pk}/delete/", {"post": "yes"})
    assert response.status_code == 302
    assert surviving(own) == {ModelCall, DailyUsage, VerifiedQuestion}


def test_erasing_a_tenant_keeps_the_sites_spend_and_drops_its_names(ana):
    spend(spender(ana, tenant="east", unit="East sales", token="7"), 100, Decimal(2))
    rollups.roll_up()
    spend(spender(ana, tenant="east", unit="East sales", token="7"), 10, Decimal(1))
    run("erase_copilot_data", "--tenant", "east", "--noinput")

    today = periods.today()
    everyones = Spending(Account("global"), "total")
    assert sums_of([everyones], today)[everyones].cost == 3
    assert reports.report(today, today, ["user_id", "tenant"])[None, ""].tokens == 110
    assert set(ModelCall.objects.values_list("unit", "token", "turn")) == {("", "", "")}


def test_a_user_can_be_erased_from_one_tenant_only(ana):
    for tenant in ("east", "west"):
        Conversation.objects.create(user=ana, tenant=tenant, key="k")
    run("erase_copilot_data", "ana", "--tenant", "east", "--noinput")
    assert Conversation.objects.get().tenant == "west"


def test_a_table_can_have_its_own_treatment(ana, monkeypatch):
    treatment = Treatment(omit=["key"], erase=lambda rows, subject: rows.update(title=""))
    monkeypatch.setitem(treatments, Conversation, treatment)
    Conversation.objects.create(user=ana, key="k", title="Mine")
    assert "key" not in json.loads(run("export_copilot_data", "ana"))["copilot.Conversation"][0]
    run("erase_copilot_data", "ana", "--noinput")
    assert Conversation.objects.get().title == ""


@pytest.mark.parametrize("arguments", [[], ["--tenant", ""], ["nobody"], ["ana"]])
def test_nothing_is_erased_without_a_subject_and_a_yes(ana, arguments, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda prompt: "no")
    Conversation.objects.create(user=ana, key="k")
    with pytest.raises(CommandError):
        run("erase_copilot_data", *arguments)
    assert Conversation.objects.exists()
