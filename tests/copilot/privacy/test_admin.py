import json

import pytest
from django.contrib.auth.models import Permission, User

import mcp_tools
from copilot.conversations.models import Conversation
from copilot.privacy.erase import erase
from copilot.privacy.inventory import NAMES, inventory
from copilot.privacy.subjects import Subject, our_models
from dashboards.models import Dashboard, Placement, Share, Widget
from mcp_tools.audit.models import AuditEntry
from tests.copilot.privacy.belongings import belongings

pytestmark = pytest.mark.django_db
PAGE = "/admin/copilot/personaldata/"


class EveryoneIsInTheEast(mcp_tools.Adapter):
    def get_tenant(self, request):
        return "east"


@pytest.fixture
def clerk(client):
    """Signs in a member of staff who has just these permissions."""

    def sign_in(*codenames):
        user = User.objects.create(username="clerk", is_staff=True)
        user.user_permissions.set(Permission.objects.filter(codename__in=codenames))
        client.force_login(user)
        return client

    return sign_in


def audited():
    entries = AuditEntry.objects.filter(entrance="admin")
    return [(e.user.username, e.tenant, e.tool, json.loads(e.arguments)) for e in entries]


def test_an_export_is_streamed_and_audited(clerk, ana, bruno, monkeypatch):
    monkeypatch.setattr("copilot.privacy.admin.CHUNK_BYTES", 500)
    belongings(ana, "hers")
    belongings(bruno, "theirs")
    client = clerk("export_personal_data")
    assert not client.get(f"{PAGE}export/?user=ana").streaming
    response = client.post(f"{PAGE}export/?user=ana")
    assert response["Content-Disposition"] == 'attachment; filename="copilot-ana.json"'
    assert "no-store" in response["Cache-Control"]
    chunks = list(response.streaming_content)
    assert len(chunks) > 2
    assert json.loads(b"".join(chunks))["copilot.Turn"][0]["message"].startswith("hers")
    assert b"theirs" not in b"".join(chunks)
    whose = {"user": str(ana.pk), "tenant": None}
    assert audited() == [("clerk", "", "export_personal_data", whose)]
    assert client.post(f"{PAGE}erase/?user=ana", {"confirmation": "ana"}).status_code == 403


def test_an_erasure_needs_the_name_and_is_audited(clerk, ana, bruno):
    belongings(ana, "hers")
    belongings(bruno, "theirs")
    client, page = clerk("erase_personal_data"), f"{PAGE}erase/?user=ana"
    assert "hers" not in client.get(page).text.replace("others", "")
    assert "nothing was erased" in client.post(page, {"confirmation": "bruno"}).text
    assert Conversation.objects.count() == 2
    assert client.post(page, {"confirmation": " Ana "}).status_code == 302
    assert Conversation.objects.get().user == bruno
    whose = {"user": str(ana.pk), "tenant": None}
    assert audited() == [("clerk", "", "erase_personal_data", whose)]
    assert client.post(f"{PAGE}export/?user=bruno").status_code == 403


def test_nobody_erases_the_record_of_what_they_did(clerk, ana):
    client = clerk("export_personal_data", "erase_personal_data")
    client.post(f"{PAGE}export/?user=ana")
    assert (
        "another operator"
        in client.post(f"{PAGE}erase/?user=clerk", {"confirmation": "clerk"}).text
    )
    assert len(audited()) == 1


def test_a_tenants_operator_reaches_only_that_tenant(clerk, ana, bruno, settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.EveryoneIsInTheEast"
    for user, tenant in [(ana, "east"), (ana, "west"), (bruno, "west")]:
        Conversation.objects.create(user=user, tenant=tenant, key="k")
    client = clerk("export_personal_data", "erase_personal_data")
    answers = [client.get(PAGE, {"user": name}).context["form"].errors for name in ("bruno", "x")]
    assert answers[0] == answers[1] != {}
    assert not client.post(f"{PAGE}export/?tenant=west").streaming
    assert b"west" not in client.post(f"{PAGE}export/?user=ana&tenant=west").getvalue()
    client.post(f"{PAGE}erase/?user=ana&tenant=west", {"confirmation": "ana"})
    assert list(Conversation.objects.values_list("tenant", flat=True)) == ["west", "west"]
    assert {entry[1] for entry in audited()} == {"east"}


def test_a_whole_tenant_is_erased_and_the_entry_stays(admin_client, ana):
    belongings(ana, "hers", "east")
    admin_client.post(f"{PAGE}erase/?tenant=east", {"confirmation": "east"})
    assert inventory(Subject(tenant="east")) == []
    assert audited() == [("admin", "", "erase_personal_data", {"user": None, "tenant": "east"})]


def test_a_user_is_found_as_people_type_them_or_not_at_all(admin_client):
    dora = User.objects.create(username="dora", email="desk@example.com")
    User.objects.create(username="Dora", email="desk@example.com")
    eve = User.objects.create(username="eve", email="eve@example.com")
    for typed, user in {"dora": dora, " EVE ": eve, "Eve@Example.com": eve}.items():
        assert admin_client.get(PAGE, {"user": typed}).context["subject"].user == user
    for typed, problem in {"desk@example.com": "Several", "ev": "no user", "": "Name a"}.items():
        assert problem in admin_client.get(PAGE, {"user": typed}).text


@pytest.mark.parametrize("whole_tenant", [False, True])
def test_the_confirmation_counts_what_an_erasure_really_deletes(ana, bruno, whole_tenant):
    belongings(ana, "hers", "east")
    belongings(bruno, "theirs", "west")
    shared = belongings(User.objects.create(username="cleo"), "cleos", "east")
    for model in (Dashboard, Widget):
        model.objects.filter(pk=shared[model].pk).update(user=ana)
    assert Placement.objects.filter(dashboard__shares__in=Share.objects.exclude(user=ana))
    subject = Subject(tenant="east") if whole_tenant else Subject(ana)
    tables = {str(NAMES[m._meta.label]): m for m in our_models() if m._meta.label in NAMES}
    before = {name: model._base_manager.count() for name, model in tables.items()}
    listed = {line.name: line.deleted for line in inventory(subject) if line.deleted}
    erase(subject)
    gone = {name: before[name] - model._base_manager.count() for name, model in tables.items()}
    assert listed == {name: count for name, count in gone.items() if count}


@pytest.mark.parametrize("in_bulk", [False, True])
def test_deleting_a_user_needs_no_permission_for_their_rows(clerk, ana, in_bulk):
    belongings(ana, "hers")
    client = clerk("view_user", "delete_user")
    page = "/admin/auth/user/" if in_bulk else f"/admin/auth/user/{ana.pk}/delete/"
    client.post(page, {"action": "delete_selected", "_selected_action": ana.pk, "post": "yes"})
    assert not User.objects.filter(pk=ana.pk).exists()


def test_that_gives_no_right_to_delete_the_rows_themselves(clerk, ana):
    rows = {model._meta.model_name: row for model, row in belongings(ana, "hers").items()}
    names = ("token", "auditentry", "quotarule", "subscription")
    client = clerk("delete_user", *(f"view_{name}" for name in names))
    for name in names:
        row, page = rows[name], f"/admin/{rows[name]._meta.app_label}/{name}/"
        assert client.post(f"{page}{row.pk}/delete/", {"post": "yes"}).status_code == 403
        client.post(page, {"action": "delete_selected", "_selected_action": row.pk, "post": "yes"})
        row.refresh_from_db()
