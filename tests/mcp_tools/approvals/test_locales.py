"""What a person types on a card is read in their language, and what a program sends is not."""

from datetime import date, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

import mcp_tools
from mcp_tools.approvals.links import approval_url
from mcp_tools.testing import caller_for, decide
from tests.support.writing import card_for, fields_of, fresh

SAO_PAULO = ZoneInfo("America/Sao_Paulo")
PROPOSED = {
    "amount": "2.125",
    "rate": 0.5,
    "count": 3,
    "day": "2026-01-02",
    "at": "2026-01-02T12:00:00Z",
    "took": "PT8H",
    "loose": 7,
    "note": "1.500",
}


@pytest.fixture
def received(registry):
    received = {}

    @mcp_tools.tool(name="shop.book")
    def book(
        caller,
        amount: Decimal | None,
        rate: float,
        count: int,
        day: date,
        at: datetime,
        took: timedelta,
        loose,
        note: str,
    ):
        received.update(locals())

    return received


def speaking(user, language):
    caller = caller_for(user)
    caller.language, caller.time_zone = language, SAO_PAULO
    return caller


@pytest.mark.parametrize(
    ("language", "name", "sent", "meant"),
    [
        ("pt-br", "amount", "1500,50", Decimal("1500.50")),
        ("pt-br", "amount", " -1.234.567,5 ", Decimal("-1234567.5")),
        ("pt-br", "amount", "1\xa0500", 1500),
        ("pt-br", "amount", "1,500", Decimal("1.5")),
        ("pt-br", "amount", "", None),
        ("pt-br", "rate", "0,25", 0.25),
        ("pt-br", "count", "1.000", 1000),
        ("pt-br", "loose", "2,5", 2.5),
        ("pt-br", "note", "2.500", "2.500"),
        ("pt-br", "day", "05/03/2026", date(2026, 3, 5)),
        ("pt-br", "at", "05/03/2026 14:30", datetime(2026, 3, 5, 14, 30, tzinfo=SAO_PAULO)),
        ("pt-br", "took", "1,5 h", timedelta(minutes=90)),
        ("en", "amount", "1,500", 1500),
        ("en", "amount", "1.500", Decimal("1.5")),
        ("en", "day", "03/31/2026", date(2026, 3, 31)),
        ("en-gb", "day", "05/03/2026", date(2026, 3, 5)),
        ("en", "took", "1d 2h 30min", timedelta(days=1, hours=2, minutes=30)),
        # A program's own notation.
        ("pt-br", "amount", 1.125, Decimal("1.125")),
        ("pt-br", "amount", "1500.50", Decimal("1500.50")),
        ("pt-br", "amount", "0.250", Decimal("0.25")),
        ("pt-br", "amount", PROPOSED["amount"], Decimal("2.125")),
        ("pt-br", "day", "2026-03-05", date(2026, 3, 5)),
        ("pt-br", "at", "2026-03-05T17:30:00Z", datetime(2026, 3, 5, 14, 30, tzinfo=SAO_PAULO)),
        ("pt-br", "took", "PT1.5H", timedelta(minutes=90)),
    ],
)
def test_an_edit_is_read_in_the_users_language(ana, received, language, name, sent, meant):
    caller = speaking(ana, language)
    decision = decide(caller, card_for(caller, "shop.book", **PROPOSED), values={name: sent})
    assert decision.status == "applied", decision.message
    assert received[name] == meant


@pytest.mark.parametrize(
    ("language", "name", "sent", "advice"),
    [
        ("pt-br", "amount", "1.500", "1500 ou 1,500"),
        ("pt-br", "rate", "1.500", "1500 ou 1,500"),
        ("pt-br", "amount", "1,234.50", "1234,5"),
        ("pt-br", "amount", "1.23,5", "1234,5"),
        ("pt-br", "count", "1,5", "inteiro"),
        ("pt-br", "day", "03/31/2026", "31/03/2026"),
        ("en", "amount", "1500,50", "1234.5"),
        ("en", "amount", "NaN", "1234.5"),
        ("en", "amount", "9" * 500, "120 characters"),
        ("en", "rate", "1e999", "1234.5"),
        ("en", "day", "05/03/2026", "2026-05-03 or 2026-03-05"),
        ("en", "day", "2026-02-30", "2026-03-31"),
        ("en", "at", "05/03/2026 14:30", "2026-05-03 or 2026-03-05"),
        ("en", "took", "8:30", "8 h 30 min"),
        ("en", "took", "8", "8 h 30 min"),
        ("en", "took", "9" * 30 + " d", "8 h 30 min"),
    ],
)
def test_an_edit_without_one_clear_reading_is_refused(ana, received, language, name, sent, advice):
    caller = speaking(ana, language)
    decision = decide(caller, card_for(caller, "shop.book", **PROPOSED), values={name: sent})
    assert (decision.status, received) == ("pending", {})
    assert advice in decision.errors[name][0]


def test_a_functions_card_tells_the_chat_each_type(ana, received):
    types = [field["type"] for field in card_for(ana, "shop.book", **PROPOSED)["fields"]]
    assert types == ["decimal", "float", "integer", "date", "datetime", "duration", "float", "text"]


def test_a_models_card_is_read_in_the_same_way(ana, shop):
    caller = speaking(ana, "pt-br")
    card = card_for(caller, "shop.update_invoice", id=shop.unpaid.pk, total="1.50")
    assert decide(caller, card, values={"total": "1.500"}).status == "pending"
    decision = decide(caller, card, values={"total": "1.500,50"})
    assert fresh(shop.unpaid).total == Decimal("1500.50")
    assert fields_of(decision.proposal.as_card())["total"]["v"] == "1500.50"


@pytest.mark.django_db(transaction=True)
def test_the_page_shows_and_reads_values_in_the_users_language(client, ana, received, settings):
    client.force_login(ana)
    client.cookies[settings.LANGUAGE_COOKIE_NAME] = "pt-br"
    url = approval_url(card_for(speaking(ana, "pt-br"), "shop.book", **PROPOSED)["id"])
    inputs = {field.html_name: field.value() for field in client.get(url).context["form"]}
    shown = ["2,125", "0,5", "3", "02/01/2026", "02/01/2026 09:00:00", "8 h", "7", "1.500"]
    assert list(inputs.values()) == shown

    # The amount is typed as the card stores it, and means a thousand times more.
    typed = {"value-amount": "2.125", "value-day": "05/03/2026", "decision": "approve"}
    assert client.post(url, inputs | typed).status_code == 302
    assert (received["amount"], received["day"]) == (2125, date(2026, 3, 5))
    assert (received["rate"], received["took"]) == (0.5, timedelta(hours=8))
    assert received["at"] == datetime(2026, 1, 2, 9, tzinfo=SAO_PAULO)
