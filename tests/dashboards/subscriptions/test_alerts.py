import pytest
from django.contrib.auth.models import User

from copilot.testing import Answer, call, scripted_model
from dashboards.models import Recipient, Share, Subscription, Widget
from mcp_tools.policy.models import ToolRule
from tests.dashboards.conftest import ok, save_dashboard, save_widget
from tests.dashboards.subscriptions.conftest import (
    DAILY,
    URL,
    next_mails,
    outcomes,
    send,
    share,
    subscribe,
)
from tests.shop.models import Invoice, Product
from tests.support.smtp import text_of

CHEAP = {"column": "price", "op": "lt", "value": 5}
PRICES = {"type": "table", "title": "Prices", "sql": "SELECT name, price FROM shop_product"}
BY_PRODUCT = {"model": "shop.product", "measures": [{"as": "price", "measure": "price__sum"}]}


def set_price(name, price):
    Product.objects.filter(name=name).update(price=price)


def reported(smtp):
    """The products in Ana's next mail, or None if there is no mail."""
    mail = next_mails(smtp).get("ana")
    return mail and [name for name in ("Bolt", "Gear") if name in text_of(mail)]


@pytest.mark.parametrize(
    ("source", "condition"),
    [
        ({"sql": PRICES["sql"]}, CHEAP),
        ({"query": {**BY_PRODUCT, "by": ["name"]}}, CHEAP),
        ({"source": {"tool": "shop.list_product", "args": {"limit": 1}}}, CHEAP),
        ({"sql": f"{PRICES['sql']} WHERE price < 5"}, {"op": "rows"}),
    ],
)
def test_a_row_alerts_when_it_turns_true_and_again_only_after_being_false(
    hers, smtp, source, condition
):
    widget = save_widget(hers, {"type": "table", "title": "Prices", **source})
    subscribe(hers, widgetId=widget, condition=condition)
    assert reported(smtp) == ["Bolt"]
    set_price("Bolt", 1)
    assert reported(smtp) is None
    assert outcomes(hers) == {"quiet": 1}
    set_price("Gear", 4)
    assert reported(smtp) == ["Gear"]
    set_price("Bolt", 5)
    assert reported(smtp) is None
    set_price("Bolt", 2)
    assert reported(smtp) == ["Bolt"]


def test_a_second_row_of_the_same_name_alerts_too(hers, smtp):
    namesakes = {**PRICES, "sql": "SELECT 'Bolt' AS name, price FROM shop_product ORDER BY 2"}
    subscribe(hers, block=namesakes, condition=CHEAP)
    assert reported(smtp) == ["Bolt"]
    set_price("Gear", "0.07")
    assert "Bolt | 0.07" in text_of(next_mails(smtp)["ana"])


@pytest.mark.parametrize(
    ("source", "is_sent"),
    [
        (
            {
                "query": {
                    "model": "shop.invoice",
                    "measures": [{"as": "n", "measure": "total__sum"}],
                }
            },
            True,
        ),
        (
            {
                "query": {
                    "model": "shop.invoice",
                    "measures": [{"as": "n", "measure": "total__avg"}],
                }
            },
            False,
        ),
        ({"sql": "SELECT SUM(total) AS n, COUNT(*) AS invoices FROM shop_invoice"}, True),
        ({"sql": "SELECT AVG(total) AS n FROM shop_invoice"}, False),
    ],
)
def test_a_sum_of_nothing_is_below_a_threshold_and_an_average_is_not(hers, smtp, source, is_sent):
    subscribe(hers, block={"type": "kpis", **source}, condition={**CHEAP, "column": "n"})
    Invoice.objects.all().delete()
    subjects = [mail["Subject"] for mail in next_mails(smtp).values()]
    assert subjects == ["Alert: Untitled"] * is_sent


def test_an_alert_starts_afresh_when_its_widget_asks_something_else(hers, smtp):
    lowest = "SELECT MIN(price) AS price FROM shop_product WHERE name = '{}'"
    widget = save_widget(hers, {"type": "kpis", "sql": lowest.format("Bolt")})
    subscribe(hers, widgetId=widget, condition=CHEAP)
    set_price("Gear", 3)
    assert next_mails(smtp)
    ok(hers.patch(f"/embed/v1/widgets/{widget}", {"title": "Lowest"}))
    assert not next_mails(smtp)
    ok(hers.patch(f"/embed/v1/widgets/{widget}", {"sql": lowest.format("Gear")}))
    assert "3.00" in text_of(next_mails(smtp)["ana"])


def test_a_wide_alert_shows_the_figure_that_it_watches(hers, smtp):
    names = ", ".join(f"name AS name{number}" for number in range(9))
    wide = {**PRICES, "sql": f"SELECT {names}, price FROM shop_product"}
    subscribe(hers, block=wide, condition=CHEAP)
    assert "Name6 | Price" in text_of(next_mails(smtp)["ana"])


def test_rows_that_nothing_tells_apart_are_refused(hers):
    amounts = {**PRICES, "sql": "SELECT price FROM shop_product"}
    response = hers.post(URL, {"block": amounts, "schedule": DAILY, "condition": CHEAP})
    assert "cannot tell them apart" in response.json()["message"]


def test_an_alert_is_not_spent_by_send_now_or_by_an_outage(hers, smtp):
    url = subscribe(hers, block=PRICES, condition=CHEAP)
    ok(hers.post(f"{url}/send"))
    assert [mail["Subject"] for mail in smtp.take()] == ["Alert: Prices"]
    smtp.stop()
    assert reported(smtp) is None
    smtp.start()
    send()
    assert "Price is below 5." in text_of(*smtp.take())


@pytest.fixture
def large_sums(hers, reps, smtp):
    """An alert for all reps, on revenue above 500."""
    spec = {"type": "kpis", "query": {"model": "shop.invoice", "measures": ["total__sum"]}}
    share(hers, save_dashboard(hers, spec), groups=[reps.pk])
    condition = {"column": "total__sum", "op": "gt", "value": 500}
    return subscribe(hers, widgetId=Widget.objects.get().pk, groups=[reps.pk], condition=condition)


def test_each_recipient_is_alerted_by_their_own_rows(large_sums, smtp, shop):
    assert next_mails(smtp).keys() == {"bruno"}
    Invoice.objects.filter(pk=shop.paid.pk).update(total=600)
    mails = next_mails(smtp)
    assert mails.keys() == {"ana"} and "660.50" in text_of(mails["ana"])


def test_the_owner_does_not_learn_whether_it_was_true_for_others(large_sums, hers, his, smtp):
    assert next_mails(smtp).keys() == {"bruno"}
    assert outcomes(his) == {"sent": 1}
    assert outcomes(hers) == {"quiet": 1, "checked": 1}
    assert next_mails(smtp) == {}
    assert outcomes(hers) == {"quiet": 1, "checked": 1}


@pytest.mark.parametrize("has_lost_share", [False, True])
def test_a_viewer_is_told_that_the_widget_was_taken_off(his, shared, smtp, has_lost_share):
    widget = Widget.objects.get()
    subscribe(his, widgetId=widget.pk, condition={**CHEAP, "column": "sum"})
    if has_lost_share:
        Share.objects.all().delete()
    assert next_mails(smtp) == {}
    widget.placements.all().delete()
    Widget.objects.update(spec={**widget.spec, "title": "Private"})
    subjects = [mail["Subject"] for mail in next_mails(smtp).values()]
    assert subjects == ([] if has_lost_share else ["Could not be computed: Revenue"])
    assert next_mails(smtp) == {}


def test_an_alert_that_is_paused_says_so_once(large_sums, smtp, reps):
    ToolRule.objects.create(pattern="subscribe", effect="deny", group=reps)
    mails = next_mails(smtp)
    assert mails.keys() == {"ana"} and "It is paused" in text_of(mails["ana"])
    assert next_mails(smtp) == {}


def test_every_recipient_is_told_if_the_owner_cannot_be(large_sums, smtp, ana, cleo):
    User.objects.filter(pk=cleo.pk).update(email="cleo@shop.test", is_staff=True)
    User.objects.filter(pk=ana.pk).update(is_active=False)
    Widget.objects.all().delete()
    mails = next_mails(smtp)
    assert mails.keys() == {"bruno", "cleo"}
    assert all(mail["List-Unsubscribe"] for mail in mails.values())
    assert next_mails(smtp) == {}


def test_a_failure_is_told_after_an_outage_even_if_the_first_to_fail_has_gone(
    large_sums, smtp, ana
):
    Widget.objects.all().delete()
    smtp.stop()
    next_mails(smtp)
    smtp.start()
    Recipient.objects.filter(user=ana).delete()
    send()
    assert "It failed for bruno" in text_of(*smtp.take())


def test_an_alert_that_breaks_tells_its_owner_once_until_it_has_worked(large_sums, hers, smtp):
    working = Widget.objects.get().spec
    broken = {
        **working,
        "source": {"tool": "query_db", "args": {"sql": "SELECT 1 AS one"}},
        "map": {},
    }
    for alerted in ({"bruno"}, set()):
        Widget.objects.update(spec=broken)
        mails = next_mails(smtp)
        assert mails.keys() == {"ana"} and "no column “total__sum”" in text_of(mails["ana"])
        assert next_mails(smtp) == {}
        assert outcomes(hers) == {"failed": 2}
        Widget.objects.update(spec=working)
        assert next_mails(smtp).keys() == alerted
    Widget.objects.all().delete()
    assert "has been deleted" in text_of(next_mails(smtp)["ana"])


def test_the_owner_is_not_shown_a_recipients_error(large_sums, smtp, ana, reps):
    ana.user_permissions.set(reps.permissions.all())
    reps.permissions.clear()
    mails = next_mails(smtp)
    assert mails.keys() == {"ana"}
    assert "It failed for bruno" in text_of(mails["ana"])
    assert "permission" not in text_of(mails["ana"])


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ({**CHEAP, "column": "prize"}, "Did you mean “price”?"),
        ({**CHEAP, "column": "name"}, "does not hold numbers"),
        ({"op": "lt", "column": "price"}, "need a column and a value"),
    ],
)
def test_a_condition_that_cannot_work_is_refused(hers, condition, cause):
    response = hers.post(URL, {"block": PRICES, "schedule": DAILY, "condition": condition})
    assert response.status_code == 400 and cause in response.json()["message"]


def test_an_alert_never_watches_only_a_part_of_its_rows(hers, monkeypatch):
    monkeypatch.setattr("dashboards.subscriptions.reports.MAX_ROWS", 1)
    response = hers.post(URL, {"block": PRICES, "schedule": DAILY, "condition": CHEAP})
    assert response.json()["error"] == "too_large"


@pytest.mark.parametrize(
    ("measure", "column", "words"),
    [
        ("price__sum", "price__sum", "Sum of price is above 0.25"),
        ({"as": "part", "measure": "count", "show": "share"}, "part", "Part is above 25%"),
    ],
)
def test_the_list_words_a_condition_as_its_mail_does(hers, smtp, measure, column, words):
    query = {"model": "shop.product", "measures": [measure], "by": ["name"]}
    widget = save_widget(hers, {"type": "table", "title": "Products", "query": query})
    subscribe(hers, widgetId=widget, condition={"column": column, "op": "gt", "value": "0.25"})
    [listed] = ok(hers.get(URL))["subscriptions"]
    assert listed["words"]["condition"] == words
    assert words in text_of(next_mails(smtp)["ana"])


def chat(client, **body):
    context = {"timeZone": "America/Sao_Paulo"}
    response = client.post("/embed/v1/chat", {"conversationId": "c", "context": context, **body})
    return Answer.from_response(response)


def test_the_model_proposes_an_alert_and_the_user_decides(hers, smtp):
    proposal = call("subscribe", every="week", weekday=5, title="Cheap", condition=CHEAP)
    with scripted_model(call("query_db", sql=PRICES["sql"]), proposal, "See the card."):
        [card] = chat(hers, message="Tell me when a price falls below five.").blocks
    shown = {field["k"]: field["v"] for field in card["fields"]}
    assert shown["schedule"] == "Every Friday at 08:00 (America/Sao_Paulo)."
    assert (shown["condition"], shown["to"]) == ("Price is below 5", "ana@shop.test")
    assert "undoHours" not in card  # it has no Undo, but neither is it final
    assert not Subscription.objects.exists()
    chat(hers, confirm={"id": card["id"], "approved": True})
    mail = next_mails(smtp)["ana"]
    assert "Bolt" in text_of(mail) and "http://testserver/embed/" in text_of(mail)


def test_the_model_finds_a_shared_dashboard_by_its_title(his, shared):
    calls = [call("subscribe", every="day", dashboard=title) for title in ("Sails", "sales")]
    with scripted_model(*calls, "See the card."):
        answer = chat(his, message="Send me Sales daily.")
    assert "The titles are: Sales." in answer.results[0]["message"]
    chat(his, confirm={"id": answer.blocks[0]["id"], "approved": True})
    assert Subscription.objects.get().dashboard_id == shared
