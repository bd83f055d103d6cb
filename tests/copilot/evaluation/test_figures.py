import pytest

from copilot.turns.figures import figure_warning, unsupported_figures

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
        ("There are 14 customers.", "14"),
        ("That is 1.2 million.", "1.2 million"),
        ("Cobalt owes 600.", "600"),
    ],
)
def test_an_invented_figure_is_named(answer, figure):
    assert unsupported_figures(answer, RESULTS, QUESTION) == [figure]
    assert figure in figure_warning(answer, RESULTS, QUESTION).message


def test_with_no_results_only_the_question_supports_a_figure():
    assert unsupported_figures("Over 500 there are 42.", [], QUESTION) == ["42"]
    assert figure_warning("Hello!", [], QUESTION) is None


def test_records_and_totals_of_any_tool_count():
    results = [{"total": 120, "rows": [{"price": 2.5}, {"price": 4}]}]
    assert unsupported_figures("Of 120, these 2 cost 6.50.", results, []) == []
