"""`db_schema` on a large site, and the check of the examples that it gives."""

import pytest
from django.db import connection, models
from django.test.utils import isolate_apps

import mcp_tools
from copilot.conf import TOOL_RESULT_MAX_CHARS
from mcp_tools.encoding import dumps
from mcp_tools.sql import schema_pages
from mcp_tools.sql.examples import check_examples, check_examples_run
from mcp_tools.testing import call_tool, caller_for
from tests.shop.models import Payroll


def page(user, **args):
    result = call_tool(user, "db_schema", args).result
    assert len(dumps(result)) < TOOL_RESULT_MAX_CHARS.get() - 100
    return result


def names(result):
    return [table["name"] for table in result["tables"]] + result.get("other_tables", [])


def glossary(result):
    described = {table["name"]: table.get("glossary") for table in result["tables"]}
    return described | result.get("glossary", {})


def register(model, **options):
    mcp_tools.register(model)(type("Tools", (mcp_tools.ModelTools,), options))


def test_a_large_sites_first_page_names_every_table_and_starts_with_its_heart(large_site, root):
    first = page(root)
    assert sorted(names(first)) == sorted(caller_for(root).access.tables)
    assert {"demo_invoice", "demo_customer"} == set(names(first)[:2])
    assert len(first["other_tables"]) > 60 and "`search`" in first["notes"][0]


def test_paging_gives_every_table_once_with_its_glossary(registry, hundred_models, root):
    terms = {}
    for model in hundred_models:
        terms[model._meta.db_table] = {f"{model.__name__} term": "long " * 40}
        register(model, fields="__all__", glossary=terms[model._meta.db_table])
    pages = [page(root)]
    while offset := pages[-1].get("next_offset"):
        pages.append(page(root, offset=offset))
    assert len(pages) > 2
    assert sorted(name for each in pages for name in names(each)) == sorted(
        caller_for(root).access.tables
    )
    given = {name: found for each in pages for name, found in glossary(each).items()}
    assert {name: given[name] for name in terms} == terms


def test_every_table_is_found_by_its_name_in_plain_words(large_site, hundred_models, root):
    tables = caller_for(root).access.tables
    for model in hundred_models:
        best = schema_pages.search_tables(tables, str(model._meta.verbose_name_plural))[0]
        assert best.model is model


@pytest.mark.parametrize(
    ("words", "table"),
    [
        ("overdue", "shop_invoice"),
        ("awaiting payment", "shop_invoice"),
        ("company", "shop_customer"),
        ("Quantities", "shop_invoiceline"),
    ],
)
def test_a_table_is_found_by_its_glossary_choices_description_or_columns(ana, words, table):
    assert page(ana, search=words)["tables"][0]["name"] == table


def test_a_search_for_what_is_hidden_is_one_for_what_is_absent(ana):
    absent = page(ana, search="zebra")
    assert absent["notes"] == ["No table matches those words."]
    assert page(ana, search="payroll") == page(ana, search="risk") == absent


def test_a_very_wide_table_keeps_every_column(registry, root):
    fields = {f"answer_{n}": models.IntegerField(help_text="word " * 20) for n in range(300)}
    with isolate_apps("tests.shop"):
        survey = type("Survey", (models.Model,), {"__module__": "tests.shop.models", **fields})
    register(survey, fields="__all__")
    [table] = page(root, tables=["shop_survey"])["tables"]
    assert len(table["columns"]) == 301 and "help texts" in table["left_out"]


@pytest.mark.parametrize(
    ("sql", "fault"),
    [
        ("SELECT salary FROM shop_payroll WHERE id = :id", None),
        ("SELECT units FROM shop_invoice, shop_customer_tags", None),
        ("SELECT salery FROM shop_payroll", "Did you mean “salary”?"),
        ("SELECT employee FROM shop_payroll", "There is no column “employee”"),
        ("SELECT 1 FROM shop_wages", "There is no table"),
        ("DELETE FROM shop_payroll", ""),
    ],
)
def test_an_example_that_does_not_run_fails_a_check(registry, sql, fault):
    register(Payroll, fields=["id", "salary"], examples=[("Who?", sql)])
    found = [(error.id, error.msg, fault in error.hint) for error in check_examples()]
    expected = ("mcp_tools.E102", "The example “Who?” does not run.", True)
    assert found == ([] if fault is None else [expected])


def test_with_a_database_the_check_runs_the_examples(registry, db):
    sql = "SELECT id FROM shop_payroll WHERE sum(salary) > 1"
    if connection.vendor == "postgresql":
        sql = "SELECT id, sum(salary) FROM shop_payroll"
    examples = [("Who?", sql), ("Found by the other check", "SELECT salery FROM shop_payroll")]
    register(Payroll, fields=["id", "salary"], examples=examples)
    found = [(error.id, error.msg) for error in check_examples_run(databases=["default"])]
    assert found == [("mcp_tools.E102", "The example “Who?” does not run.")]
