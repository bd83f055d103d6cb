"""A new table or column fails these until export and erasure can deal with it."""

import json
import re

from django.apps import apps
from django.contrib.auth.models import User

from copilot.privacy.export import export
from copilot.privacy.inventory import NAMES
from copilot.privacy.subjects import Subject, querysets_of
from mcp_tools.tables.secrets import is_secret_field
from tests.copilot.privacy.belongings import belongings

PACKAGES = {"copilot", "dashboards", "mcp_tools", "usage"}
TABLES = {
    model._meta.label: model
    for model in apps.get_models(include_auto_created=True)
    if model._meta.app_config.name in PACKAGES and not model._meta.proxy
}

OF_NOBODY = {"copilot.Cooldown", "copilot.ListedModel", "copilot_mcp.ToolRule"}
OF_NOBODY |= {"copilot_mcp.FieldRule", "copilot_usage.Lock", "copilot_usage.ModelPrice"}
OF_NOBODY |= {"copilot_dashboards.SenderRun"}
OF_A_TENANT_ALONE = {"copilot.McpServer", "copilot.Preferences", "copilot_mcp.MetricDefinition"}
OF_A_USER_ALONE = {"copilot.JwtAccount", "copilot_usage.RateWindow"}
# Named like secrets: the id of a token and of a conversation, and a hash of a rule and a day.
NOT_SECRET = {"token", "copilot.Conversation.key", "copilot_usage.QuotaAlert.digest"}


def tables_of(subject):
    return {rows.model._meta.label for rows in querysets_of(subject)}


def test_every_table_leads_to_its_user():
    assert TABLES.keys() - tables_of(Subject(User(pk=1))) <= OF_NOBODY | OF_A_TENANT_ALONE


def test_every_table_leads_to_its_tenant():
    assert TABLES.keys() - tables_of(Subject(tenant="east")) <= OF_NOBODY | OF_A_USER_ALONE


def test_the_confirmation_of_an_erasure_names_every_table_but_parts_and_counters():
    unnamed = TABLES.keys() - NAMES.keys() - OF_NOBODY
    assert {label.partition(".")[2] for label in unnamed} == {
        *("Placement", "Home", "Subscription_groups", "LastLocale", "VerifierMention"),
        *("JwtAccount", "Connection", "QuotaAlert", "RateWindow", "Tally"),
    }


def test_a_table_that_is_said_to_be_no_users_names_none():
    for label in TABLES.keys() & (OF_NOBODY | OF_A_TENANT_ALONE):
        names = [field.name for field in TABLES[label]._meta.get_fields()]
        assert not [name for name in names if re.search("user|owner|author|email|_by$", name)]


def test_an_export_leaves_out_every_column_that_looks_like_a_secret(ana):
    belongings(ana, "hers")
    exported = json.loads("".join(export(Subject(ana))))
    doubtful = [
        f"{label}.{field.name}"
        for label, rows in exported.items()
        for field in TABLES[label]._meta.fields
        if rows and field.name in rows[0] and not field.is_relation
        if is_secret_field(field) or re.search("digest|hash|sealed|encrypted|login", field.name)
    ]
    assert [c for c in doubtful if not {c, c.rpartition(".")[2]} & NOT_SECRET] == []
