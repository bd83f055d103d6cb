import random
from datetime import timedelta

import pytest
from django.utils import timezone, translation

from copilot.testing import ask, call, scripted_model
from copilot.turns.figures import unsupported_figures

RESULTS = [
    {
        "columns": ["customer", "country", "owed"],
        "rows": [
            ["Acme", "Brazil", "12345.67"],
            ["Birch 24", "Brazil", "7000.00"],
            ["Cobalt", "Chile", "654.33"],
        ],
    }
]
QUESTION = ["Who owes more than 500?"]


@pytest.mark.parametrize(
    "answer",
    [
        "Acme owes $12,345.67.",
        "A Acme deve R$ 12.345,67.",
        "Acme owes about 12,346, or 12.3k, or roughly 12,000.",
        "Together they owe **20,000**, on average 6,666.67.",
        "The top two owe 19,345.67, and Acme 5,345.67 more than Birch 24.",
        "Acme has 61.7% of it, or 62 percent.",
        "3 customers owe more than 500, and 2 are in Brazil.",
        "1. Acme, due 2026-01-31 at 10:30\n2. INV-9999, since March 5, 2024, in Q4 2023",
        "See [Acme](/customers/77/) or run `LIMIT 99`.",
    ],
)
def test_a_figure_with_a_source_passes(answer):
    assert unsupported_figures(answer, RESULTS, QUESTION) == []


@pytest.mark.parametrize(
    ("answer", "figure"),
    [
        ("Acme owes $12,354.67.", "12,354.67"),
        ("Together they owe 21,500.", "21,500"),
        ("Acme has 80% of it.", "80%"),
        ("Acme has 60% of it.", "60%"),
        ("There are 14 customers.", "14"),
        ("That is 1.2 million.", "1.2 million"),
        ("Cobalt owes 900.", "900"),
    ],
)
def test_an_invented_figure_is_named(answer, figure):
    assert unsupported_figures(answer, RESULTS, QUESTION) == [figure]


def test_with_no_results_only_the_question_supports_a_figure():
    assert unsupported_figures("Over 500 there are 42.", [], QUESTION) == ["42"]
    assert unsupported_figures("Hello!", [], QUESTION) == []


def test_records_and_totals_of_any_tool_count():
    results = [{"total": 120, "rows": [{"price": 2.5}, {"price": 4}]}]
    assert unsupported_figures("Of 120, these 2 cost 6.50.", results, []) == []


def table(*rows, **more):
    return [{"rows": [list(row) for row in rows], **more}]


def compared(count):
    """Customers with this year's and last year's sales, and a count of orders."""
    numbers = random.Random(count)
    return [
        (
            f"Firm {chr(65 + n // 26)}{chr(97 + n % 26)}",
            *(numbers.randint(100_000, 999_999) / 10 for _ in "ab"),
        )
        for n in range(count)
    ]


LONG = compared(40)
NAME, NOW, BEFORE = LONG[17]
TOTAL, TOTAL_BEFORE = (sum(row[at] for row in LONG) for at in (1, 2))
LARGE = table(("Acme", "1234567.89"), ("Birch", "19400.00"), ("Cobalt", "12845.00"))
RATES = table(("Ana", 0.425), ("Bruno", 0.31), ("Carla", 1.254))
DUE = (timezone.localdate() - timedelta(days=47)).isoformat()

# Each is a result, a right sentence, and the same with an invented figure.
KINDS = {
    "rounded down": (LARGE, "Cobalt has over {}.", "12,000", "14,000"),
    "rounded up": (LARGE, "Acme has under ${} million.", "1.3", "1.1"),
    "rounded to one digit": (LARGE, "Birch has about **{}**.", "20,000", "50,000"),
    "rounded in words of no list": (LARGE, "Cobalt's exceeds {}.", "12,000", "55,000"),
    "rounded with a sign": (LARGE, "Cobalt has {}+.", "12,000", "55,000"),
    "millions in another language": (LARGE, "Acme ha {} milioni.", "1,23", "1,72"),
    "close to a round share": (RESULTS, "Acme has close to {}% of it.", "60", "250"),
    "two steps, with the first shown": (
        RESULTS, "They owe 6,666.67 on average, and Acme's 12,345.67 is {}% more.", "85.2", "58.2"
    ),
    "a rate above one": (RATES, "Carla reached {}%.", "125.4", "152.4"),
    "points": (RATES, "Ana leads Bruno by {} percentage points.", "11.5", "14.5"),
    "points between shares": (
        RESULTS, "Acme has 61.7% and Birch 35%, {} points less.", "26.7", "29.7"
    ),
    "a range": (RATES, "They run from {} to 42.5%.", "31", "9"),
    "a share of a total beyond the limit": (
        table(*LONG[:20], totals={"sales": TOTAL}),
        NAME + " has {}% of all.", f"{100 * NOW / TOTAL:.3f}", "77.777",
    ),
    "growth in a row": (
        table(*LONG), NAME + " changed by {}%.", f"{abs(100 * NOW / BEFORE - 100):.2f}", "333.33"
    ),
    "a difference in a row": (
        table(*LONG), NAME + " changed by {}.", f"{abs(NOW - BEFORE):,.2f}", "4,321.09"
    ),
    "a difference of totals": (
        table(*LONG), "Sales changed by {}.", f"{abs(TOTAL - TOTAL_BEFORE):,.2f}", "4,321.09"
    ),
    "a difference across zero": (
        table(("Jan", -1200.5), ("Feb", 310.25), ("Mar", 77)), "It rose {}.", "1,510.75", "1,610.75"
    ),
    "a subtotal": (
        table(("a", 11.5), ("b", 400), ("a", 7000), ("b", 90), ("a", 230), ("b", 5)),
        "Those of a come to {}.", "7,241.50", "7,341.50",
    ),
    "a product": (table(("Bolt", 37, "12.45")), "That line is worth {}.", "460.65", "470.65"),
    "days since a date": (table(("INV-1", DUE)), "It is {} days overdue.", "47", "74"),
    "a recent year": (RESULTS, "That is all for {}.", str(timezone.localdate().year - 2), "1850"),
    "French groups": (RESULTS, "Acme doit {} €.", "12 345,67", "12 354,67"),
    "Swiss groups": (RESULTS, "Acme schuldet CHF {}.", "12'345.67", "12'354.67"),
    "Indian groups": (LARGE, "Acme has ₹{}.", "12,34,567.89", "12,43,567.89"),
    "German millions": (LARGE, "Acme hat {} Mio. €.", "1,23", "1,32"),
    "Spanish millions": (LARGE, "Acme tiene {} millones.", "1,23", "1,32"),
    "a fixed space before the sign": (RESULTS, "Acme a {}\u202f%.", "61,7", "71,6"),
}  # fmt: skip


@pytest.mark.parametrize("kind", KINDS)
def test_a_right_figure_passes_and_an_invented_one_in_its_place_does_not(kind):
    results, sentence, right, invented = KINDS[kind]
    assert unsupported_figures(sentence.format(right), results, []) == []
    [named] = unsupported_figures(sentence.format(invented), results, [])
    assert named.startswith(invented)


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("How far are we from 27,500?", "You are 7,500 short, at 72.7% of it."),
        ("What if it all grew by 15%?", "It would be 23,000."),
        ("Who owes over 6.5k?", "2 of them owe 6,500 or more."),
    ],
)
def test_the_questions_own_numbers_can_be_worked_with(question, answer):
    assert unsupported_figures(answer, RESULTS, [question]) == []


@pytest.mark.parametrize(
    ("language", "sentence", "right", "invented"),
    [
        ("it", "Acme deve {} mila euro.", "12", "87"),
        ("it", "Acme ha oltre il {}%.", "61", "84"),
        ("nl", "Acme heeft {} procent.", "61,7", "84,7"),
        ("pl", "Acme ma {} tys. zł.", "12,3", "87,3"),
    ],
)
def test_a_language_whose_words_are_not_listed_gets_no_false_alarm(
    language, sentence, right, invented
):
    with translation.override(language):
        assert unsupported_figures(sentence.format(right), RESULTS, []) == []
        assert unsupported_figures(sentence.format(invented), RESULTS, [])


def test_the_parts_of_a_date_support_no_percentage():
    results = table(("2026-07-01", 1000), ("2026-08-01", 1300))
    assert unsupported_figures("It rose 30%, and then 8%.", results, []) == ["8%"]


def test_a_date_in_the_users_language_is_no_figure():
    with translation.override("de"):
        assert unsupported_figures("Fällig am 17. März.", RESULTS, []) == []


@pytest.mark.parametrize("rows", [3, 12, 40, 500])
def test_invented_amounts_are_caught_however_long_the_result(rows):
    numbers, results = random.Random(1), table(*compared(rows))
    invented = [f"{numbers.uniform(10_000, 99_999):,.2f}" for _ in range(20)]
    assert all(unsupported_figures(f"It is {each}.", results, []) for each in invented)


@pytest.mark.django_db(transaction=True)
class TestInATurn:
    def warnings(self, user, question, *replies):
        with scripted_model(*replies):
            return [w["message"] for w in ask(user, question, conversation="c").data("warning")]

    def test_a_follow_up_may_repeat_an_earlier_result(self, ana):
        query = call("query_db", sql="SELECT 1200 + 34.5 AS total")
        assert self.warnings(ana, "Total?", query, "It is 1,234.50.") == []
        assert self.warnings(ana, "Again?", "Still 1,234.50.") == []

    def test_an_invented_figure_gains_nothing_by_being_repeated(self, ana):
        assert "9,876" in self.warnings(ana, "Total?", "It is 9,876.")[0]
        assert "9,876" in self.warnings(ana, "Sure?", "Yes, 9,876.")[0]

    def test_a_number_that_was_asked_in_words_is_found_in_the_query(self, ana, shop):
        query = call("query_db", sql="SELECT count(*) FROM shop_invoice WHERE total > 7300")
        assert self.warnings(ana, "Any over seventy-three hundred?", query, "None is 7,300.") == []

    def test_the_models_own_title_supports_nothing(self, ana):
        show = call("show_kpis", title="Total of 9,876", sql="SELECT 5 AS total")
        assert "9,876" in self.warnings(ana, "Total?", show, "It is 9,876.")[0]
