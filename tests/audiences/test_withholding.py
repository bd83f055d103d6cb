"""What a turn read is withheld while its user may no longer read it."""

import json

import pytest
from django.contrib.auth.models import Permission
from rest_framework import permissions, serializers, viewsets

import mcp_tools
from copilot.conversations.models import Turn
from copilot.testing import Answer, call, scripted_model
from mcp_tools.policy.models import FieldRule, ToolRule
from mcp_tools.registry import registry as live_registry
from mcp_tools.testing import decide
from tests.shop.models import Customer

pytestmark = pytest.mark.django_db(transaction=True)

EMAIL = "ana@acme.com"
EMAILS = "SELECT name, email FROM shop_customer ORDER BY name"


class Chat:
    """One conversation of Ana's, who may see e-mail addresses unmasked."""

    def __init__(self, client):
        self.client = client

    def ask(self, *replies, message="Tell me", **body):
        body = {"message": message, "conversationId": "c", **body}
        with scripted_model(*replies) as self.model:
            answer = Answer.from_response(self.client.post("/embed/v1/chat", body))
        assert answer.data("error") == []
        return answer

    @property
    def turns(self):
        transcript = self.client.get("/embed/v1/conversations/c").json()["transcript"]
        return [Answer(turn["events"]) for turn in transcript]

    def shows(self, text):
        """Whether the transcript, search and the model have it. They must agree."""
        found = self.client.get("/embed/v1/conversations", {"q": text}).json()["conversations"]
        in_transcript = text in json.dumps([turn.events for turn in self.turns])
        self.ask("Fine.")
        places = [in_transcript, bool(found), text in repr(self.model.requests[0].messages)]
        assert len(set(places)) == 1, places
        return places[0]


@pytest.fixture
def unmask(ana):
    permission = Permission.objects.get(codename="unmask_customer")
    ana.user_permissions.add(permission)
    return permission


@pytest.fixture
def chat(api, ana, shop, unmask):
    return Chat(api(ana))


@pytest.fixture(params=["recorded", "stored by 0.1.0"])
def age(request):
    """Call it after the turns. Version 0.1.0 stored the same events, and no reads."""
    return lambda: request.param == "recorded" or Turn.objects.update(reads="")


def permission(codename):
    return Permission.objects.get(content_type__app_label="shop", codename=codename)


def test_every_page_is_withheld_also_for_what_an_earlier_page_read(chat, ana, unmask, age):
    chat.ask(call("query_db", sql=EMAILS), f"Write to {EMAIL}.")
    chat.ask(f"As I said, {EMAIL}.")
    chat.ask(f"Once more, {EMAIL}.")
    age()
    ana.user_permissions.remove(unmask)
    query = {"limit": 1, "cursor": ""}
    for _page in range(3):
        response = chat.client.get("/embed/v1/conversations/c", query)
        assert EMAIL not in response.text
        assert '"withheld"' in response.text
        query["cursor"] = response.json()["next"]
    assert query["cursor"] is None


def test_every_kind_of_loss_withholds_and_the_right_brings_it_back(
    chat, ana, reps, unmask, age, monkeypatch
):
    chat.ask(call("query_db", sql=EMAILS), call("show_table"), f"Write to {EMAIL}.")
    age()
    assert chat.shows(EMAIL)

    reps.permissions.remove(permission("view_customer"))
    assert not chat.shows(EMAIL)
    assert chat.turns[0].types == ["warning", "usage", "message_end"]
    reps.permissions.add(permission("view_customer"))

    rule = ToolRule.objects.create(pattern="shop.list_customer", group=reps, effect="deny")
    assert not chat.shows(EMAIL)
    rule.delete()

    ana.user_permissions.remove(unmask)
    assert not chat.shows(EMAIL)
    ana.user_permissions.add(unmask)

    with monkeypatch.context() as patch:
        patch.setattr(live_registry.manifests[Customer], "fields", ["id", "name"])
        assert not chat.shows(EMAIL)
    assert chat.shows(EMAIL)


READS_OF_EMAILS = {
    "list": lambda shop: call("shop.list_customer"),
    "get": lambda shop: call("shop.get_customer", id=shop.acme.pk),
    "a related field": lambda shop: call("shop.list_invoice", fields=["customer__email"]),
    "a filter": lambda shop: call(
        "shop.list_customer", fields=["name"], filters={"email__endswith": "acme.com"}
    ),
    "a block's own SQL": lambda shop: call("show_table", sql="SELECT * FROM shop_customer"),
    "an expression": lambda shop: call(
        "query_db", sql="WITH c AS (SELECT upper(email) AS e FROM shop_customer) SELECT e FROM c"
    ),
}


def test_a_mask_withholds_every_way_of_reading_the_column(chat, ana, shop, unmask, age):
    for make_call in READS_OF_EMAILS.values():
        answer = chat.ask(make_call(shop), "Secret.", conversationId=f"c{Turn.objects.count()}")
        assert all(step["ok"] for step in answer.data("tool_use_end"))
    age()

    def found():
        return len(chat.client.get("/embed/v1/conversations?q=secret").json()["conversations"])

    assert found() == len(READS_OF_EMAILS)
    ana.user_permissions.remove(unmask)
    assert found() == 0


def test_a_turn_that_read_none_of_what_was_lost_stays(chat, ana, reps, shop, unmask, age):
    by_country = "SELECT country, COUNT(*) AS email FROM shop_customer GROUP BY 1 ORDER BY email"
    chat.ask(
        call("db_schema"),
        call("query_db", sql=by_country),
        call("shop.list_customer", fields=["name"], filters={"invoices__status": "paid"}),
        call(
            "show_table",
            sql="SELECT c.name FROM shop_customer c JOIN shop_invoice i ON i.customer_id = c.id",
        ),
        "Mostly Brazil.",
    )
    age()
    ana.user_permissions.remove(unmask)
    reps.permissions.remove(permission("view_product"))
    assert chat.shows("Mostly")
    schema, *others = chat.turns[0].results
    assert schema["error"] == "withheld"
    assert not any("error" in result for result in others)
    assert "shop_product" not in repr(chat.model.requests[0].messages)


def test_a_description_of_a_lost_model_is_withheld_by_itself(chat, reps):
    assert "price" in str(chat.ask(call("find_models", search="product"), "Found.").results)
    reps.permissions.remove(permission("view_product"))
    assert chat.shows("Found")
    assert chat.turns[0].results[0]["error"] == "withheld"


def test_a_search_for_tools_goes_with_the_tools_that_it_found(chat, reps, age):
    assert "price" in str(chat.ask(call("find_tools", query="product"), "Found.").results)
    age()
    assert "price" in str(chat.turns[0].results)
    reps.permissions.remove(permission("view_product"))
    assert chat.shows("Found")
    assert chat.turns[0].results[0]["error"] == "withheld"
    assert "price" not in repr(chat.model.requests[0].messages)


def test_a_value_that_a_small_model_was_told_goes_with_its_column(chat, ana, unmask):
    draft = f"SELECT name FROM customer WHERE name = '{EMAIL}'"
    with scripted_model(draft, draft, profile="compact") as model:
        body = {"message": "Who is ana acme com?", "conversationId": "c"}
        assert Answer.from_response(chat.client.post("/embed/v1/chat", body)).blocks == []
    assert EMAIL in repr(model.requests[0].messages)
    assert chat.shows("acme.com")
    ana.user_permissions.remove(unmask)
    assert not chat.shows("acme.com")


def test_what_was_read_masked_stays(chat, ana, shop, unmask, age):
    ana.user_permissions.remove(unmask)
    aliased = "SELECT email AS address FROM shop_customer WHERE phone IS NOT NULL"
    reads = [
        call("shop.list_customer"),
        call("query_db", sql=EMAILS),
        call("query_db", sql=aliased),
    ]
    chat.ask(reads, "Masked.")
    age()
    assert chat.shows("Masked")


def test_a_row_that_left_the_queryset_is_history(chat, bruno, shop, age):
    chat.ask(call("shop.get_customer", id=shop.acme.pk), f"Write to {EMAIL}.")
    age()
    Customer.objects.update(owner=bruno)
    assert chat.shows(EMAIL)


def test_losing_sql_or_holding_a_narrow_token_takes_no_data_away(api, chat, ana, reps, age):
    chat.ask(call("query_db", sql=EMAILS), call("shop.create_customer", name="Elm"), EMAIL)
    age()
    ToolRule.objects.create(pattern="write_sql", group=reps, effect="deny")
    assert Chat(api(ana, scopes=["read"])).shows(EMAIL)


def test_later_turns_lose_what_the_model_wrote_and_keep_their_own_data(
    chat, ana, shop, unmask, age
):
    chat.ask(call("query_db", sql=EMAILS), "Here.")
    chat.ask(
        call("show_table", title=f"For {EMAIL}", sql=f"SELECT name FROM shop_product -- {EMAIL}"),
        call("show_callout", text=EMAIL),
        call("shop.update_customer", id=shop.birch.pk, name=EMAIL),
        call("suggest_next", options=[EMAIL, "More"]),
        f"Offer them to {EMAIL}.",
    )
    age()
    ana.user_permissions.remove(unmask)
    assert not chat.shows(EMAIL)
    _first, second, after_the_loss = chat.turns
    assert [sorted(block["rows"]) for block in second.blocks] == [[["Bolt"], ["Gear"]]]
    assert after_the_loss.text == "Fine."


def test_a_resumed_or_repeated_stream_withholds_it_too(chat, ana, unmask, age):
    chat.ask(call("query_db", sql=EMAILS), EMAIL, requestId="r.0")
    age()
    run = {
        "threadId": "c",
        "runId": "r.0",
        "messages": [{"id": "m", "role": "user", "content": "?"}],
    }

    def streams():
        again = {"message": "Tell me", "conversationId": "c", "requestId": "r.0"}
        with scripted_model():
            return [
                chat.client.get("/embed/v1/conversations/c/events").getvalue().decode(),
                chat.client.post("/embed/v1/chat", again).getvalue().decode(),
                chat.client.post("/api/copilot", run).getvalue().decode(),
            ]

    assert all(EMAIL in stream for stream in streams())
    ana.user_permissions.remove(unmask)
    assert all(EMAIL not in stream and "withheld" in stream for stream in streams())


def test_the_record_on_the_users_page_counts_as_read(chat, ana, shop, unmask, age):
    chat.ask(EMAIL, context={"record": {"model": "shop.customer", "id": shop.acme.pk}})
    age()
    ana.user_permissions.remove(unmask)
    assert not chat.shows(EMAIL)


def test_a_card_and_its_outcome_are_withheld_on_its_page_too(chat, client, ana, shop, unmask, age):
    change = call("shop.update_customer", id=shop.acme.pk, email="new@acme.com")
    [card] = chat.ask(change, f"It was {EMAIL}.").blocks
    chat.ask(message=None, confirm={"id": card["id"], "approved": True})
    age()
    client.force_login(ana)
    assert EMAIL in client.get(f"/embed/approve/{card['id']}/").content.decode()
    ana.user_permissions.remove(unmask)
    assert not chat.shows("@acme.com")
    assert client.get(f"/embed/approve/{card['id']}/").status_code == 403


def test_the_outcome_of_a_card_decided_elsewhere_is_told_under_todays_rights(
    chat, ana, shop, unmask
):
    [card] = chat.ask(call("shop.update_customer", id=shop.acme.pk, name="Apex"), "OK?").blocks
    assert decide(ana, card).result["row"]["email"] == EMAIL
    ana.user_permissions.remove(unmask)
    assert not chat.shows(EMAIL)
    assert f"Outcome of {card['id']}: applied." in repr(chat.model.requests[0].messages)


def test_an_operators_field_rule_withholds_it_too(chat, age):
    chat.ask(call("shop.list_customer"), EMAIL)
    age()
    FieldRule.objects.create(field="shop.customer.email", effect="hide")
    assert not chat.shows(EMAIL)


def test_a_functions_result_goes_with_its_permission(chat, reps, registry, age):
    @mcp_tools.tool(permission="shop.view_tag", risk="read", namespace="shop")
    def forecast(caller) -> dict:
        """Next year's sales."""
        return {"outlook": "rosy"}

    chat.ask(call("shop.forecast"), "It is rosy.")
    age()
    assert chat.shows("rosy")
    reps.permissions.remove(permission("view_tag"))
    assert not chat.shows("rosy")


class Contact(serializers.ModelSerializer):
    class Meta:
        model = Customer
        fields = ["id", "email"]


class Contacts(viewsets.ReadOnlyModelViewSet):
    queryset = Customer.objects.all()
    serializer_class = Contact
    permission_classes = [permissions.IsAdminUser]


def test_a_viewsets_result_goes_with_its_mask_or_its_permission(chat, ana, unmask, registry, age):
    mcp_tools.register_viewset(Contacts, namespace="api")
    assert EMAIL in str(chat.ask(call("api.list_customer"), EMAIL).results)
    age()
    ana.user_permissions.remove(unmask)
    assert not chat.shows(EMAIL)
    ana.user_permissions.add(unmask)
    assert chat.shows(EMAIL)
    type(ana).objects.update(is_staff=False)
    assert not chat.shows(EMAIL)


def test_whoever_may_not_see_queries_gets_none_in_a_stream_or_a_transcript(chat, reps):
    ToolRule.objects.create(pattern="see_queries", group=reps, effect="deny")
    live = chat.ask(call("query_db", sql=EMAILS), call("show_table"), "Here.")
    for answer in (live, chat.turns[0]):
        assert "SELECT" not in json.dumps(answer.events)
        exported = chat.client.post("/embed/v1/blocks/export", {"block": answer.blocks[0]})
        assert EMAIL in exported.getvalue().decode()


def test_a_question_to_query_metrics_goes_with_the_columns_and_tables_in_it(
    chat, ana, reps, unmask
):
    def question(conversation, **arguments):
        asked = call("query_metrics", **{"model": "shop.invoice"} | arguments)
        answer = chat.ask(asked, "Secret.", conversationId=conversation)
        assert "error" not in answer.results[0]

    def found():
        listed = chat.client.get("/embed/v1/conversations?q=secret").json()["conversations"]
        return {each["id"] for each in listed}

    question("grouped", measures=["count"], by=["customer__email"])
    question("filtered", measures=["count"], filters={"customer__email": EMAIL})
    question("lines", measures=["lines__quantity__sum"], by=["customer"])
    question("plain", model="shop.customer", measures=["invoices__total__sum"], by=["country"])
    ana.user_permissions.remove(unmask)
    assert found() == {"lines", "plain"}
    reps.permissions.remove(permission("view_invoiceline"))
    assert found() == {"plain"}
