"""What we rely on in libraries that do not promise it. A failure names the module to mend."""

import ast
import re
from pathlib import Path

import pytest
from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.contrib.auth.models import Group
from django.db import connection
from django.db.models import Count, F, OuterRef, Q, Subquery, Value
from django.http import HttpRequest
from django.utils.module_loading import import_string
from rest_framework import serializers
from rest_framework.request import Request
from sqlglot.parsers.postgres import PostgresParser

from mcp_tools.internals import django, drf, queries, row_facts
from mcp_tools.sql import parsing
from tests.shop.models import Customer, Invoice, InvoiceLine

ROOT = Path(settings.BASE_DIR)
GATHERED_IN = (
    "mcp_tools/internals/",
    "mcp_tools/sql/parsing.py",
)
DOCUMENTED = {"_meta", "_base_manager", "_default_manager", "_state", "_asdict", "_replace"}
OF_A_QUERY = {"alias_map", "alias_refcount", "annotation_select", "get_compiler", "is_sliced"}
field = Invoice._meta.get_field


def private_names(tree):
    """Those that the module uses on other objects than `self`, and does not define itself."""
    nodes = list(ast.walk(tree))
    own = {node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    for node in nodes:
        match node:
            case ast.Attribute(value=ast.Name(id="self" | "cls")):
                continue
            case ast.Attribute(attr=name) if name in OF_A_QUERY:
                yield name
            case ast.ImportFrom(module=str(module)) if module.startswith("django.db.models.sql"):
                yield module
            case (
                ast.Attribute(attr=name)
                | ast.alias(name=name)
                | ast.keyword(arg=str(name))
                | ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=str(name)), *_])
            ) if re.match("_[a-zA-Z]", name) and name not in own | DOCUMENTED:
                yield name


def test_private_names_are_used_only_where_they_are_gathered():
    found = {
        (name, private)
        for app in ("copilot", "dashboards", "mcp_tools", "usage")
        for path in (ROOT / app).rglob("*.py")
        if not (name := path.relative_to(ROOT).as_posix()).startswith(GATHERED_IN)
        if "migrations" not in path.parts
        for private in private_names(ast.parse(path.read_bytes()))
    }
    assert found == set()


def test_that_search_finds_a_private_name():
    source = "from a import _b; c._d; getattr(e, '_f', None); g.alias_map; h._meta; self._i"
    assert set(private_names(ast.parse(source))) == {"_b", "_d", "_f", "alias_map"}


@pytest.mark.parametrize(
    "path",
    [
        "django.contrib.admin.helpers.ACTION_CHECKBOX_NAME",
        "django.contrib.admin.utils.NestedObjects",
        "django.contrib.admin.utils.flatten_fieldsets",
        "django.contrib.admin.utils.model_format_dict",
        "django.contrib.admin.utils.quote",
        "django.core.handlers.asgi.get_script_prefix",
        "django.core.handlers.base.BaseHandler",
        "django.http.request.split_domain_port",
        "django.utils.choices.BaseChoiceIterator",
        "django.utils.choices.flatten_choices",
        "django.utils.log.log_response",
    ],
)
def test_django_still_has_the_undocumented_helpers_that_we_import(path):
    assert import_string(path)


def test_a_connection_still_has_the_undocumented_attributes_that_we_read():
    names = ("connection", "in_atomic_block", "timezone_name", "features", "ops")
    assert [name for name in names if not hasattr(connection, name)] == []


class TestInternalsDjango:
    def test_a_site_lists_its_admins(self):
        site = admin.AdminSite(name="listing")
        site.register(Group)
        assert django.admins_of(site) == [site.get_model_admin(Group)]

    def test_an_inline_has_a_key_to_its_parent(self):
        class Lines(admin.TabularInline):
            model = InvoiceLine

        assert django.key_to_parent(Lines, Invoice) == InvoiceLine._meta.get_field("invoice")

    def test_only_a_list_of_choices_is_fixed(self):
        choices = [("a", "A")]
        assert django.fixed_choices(forms.ChoiceField(choices=choices)) == choices
        assert django.fixed_choices(forms.ChoiceField(choices=lambda: choices)) == []
        assert django.fixed_choices(forms.ModelChoiceField(Group.objects.all())) == []

    def test_an_empty_row_is_saved_and_deferred(self):
        row = django.empty_row(Group)
        assert (row._state.adding, row.get_deferred_fields()) == (False, {"id", "name"})

    def test_a_bare_request_takes_messages_and_a_body(self):
        request = HttpRequest()
        django.start_messages(request)
        django.set_body(request, b"{}")
        messages.error(request, "No.")
        assert [str(each) for each in messages.get_messages(request)] == ["No."]
        assert request.body == b"{}"


class TestInternalsDrf:
    def test_a_request_wraps_djangos_and_can_be_given_a_user(self):
        request, user = HttpRequest(), object()
        drf.force_user(request, user)
        assert drf.http_request(Request(request)) is request
        assert Request(request).user is user

    def test_a_serializer_tells_its_declared_fields(self):
        class Groups(serializers.ModelSerializer):
            size = serializers.IntegerField()

            class Meta:
                model, fields = Group, ["name", "size"]

        assert list(drf.declared_fields(Groups())) == ["size"]


class TestInternalsQueries:
    every = Invoice.objects.all()
    mine = Invoice.objects.filter(customer__owner=1, status="paid")

    def test_it_tells_what_may_hide_or_repeat_rows(self):
        assert not queries.may_hide_rows(self.every)
        assert queries.may_hide_rows(self.mine) and queries.may_hide_rows(self.every[:1])
        assert queries.has_conditions(self.mine) and not queries.has_conditions(self.every)
        assert queries.is_sliced(self.every[:1]) and not queries.is_sliced(self.every)
        assert not queries.groups_or_repeats_rows(self.mine)
        assert queries.groups_or_repeats_rows(self.every.filter(lines__product=1))
        assert queries.groups_or_repeats_rows(self.every.annotate(n=Count("pk")))

    def test_it_tells_what_is_read(self):
        owner = Customer._meta.get_field("owner")
        assert queries.fields_read(self.mine) == {owner, field("status")}
        lines = Subquery(InvoiceLine.objects.filter(invoice=OuterRef("pk")).values("pk")[:1])
        [annotation] = queries.annotations_of(self.every.annotate(line=lines)).values()
        assert InvoiceLine in queries.models_in(annotation, Invoice)

    def test_it_takes_conditions_apart(self):
        assert queries.fixes_value(self.mine, field("status"))
        assert not queries.fixes_value(self.mine, field("total"))
        rows, read = queries.only_conditions_on(self.mine, {field("customer")})
        assert read == {field("customer")}
        assert field("status") not in queries.fields_read(rows)
        assert queries.any_of([("a", 1), ("b", 2)]) == Q(a=1) | Q(b=2)

    def test_it_compiles(self):
        sql, params = queries.select_sql(self.mine.order_by("pk"), [F("total")], connection)
        assert '"total" AS "mcp_0"' in sql and "ORDER BY" not in sql
        assert set(params) == {1, "paid"}
        expression = queries.resolved(F("one") + 2, one=Value(1))
        assert list(queries.expression_sql(expression, connection)[1]) == [1, 2]

    def test_a_join_and_a_sub_query_that_mean_the_same_compare_equal(self):
        joined = Invoice.objects.filter(customer__owner=1)
        nested, another = (
            Invoice.objects.filter(customer__in=Customer.objects.filter(owner=n).values("pk"))
            for n in (1, 2)
        )
        facts = [row_facts.facts_of(rows, Invoice, ()) for rows in (joined, nested, another)]
        assert facts[0] == facts[1] != facts[2]


class TestSqlParsing:
    def test_sqlglots_parser_still_has_the_tables_that_we_replace(self):
        names = ("FUNCTIONS", "FUNCTION_PARSERS", "JSON_OPERATORS", "COLUMN_OPERATORS", "LAMBDAS")
        assert [name for name in names if not hasattr(PostgresParser, name)] == []

    def test_sqlglots_parser_still_steps_back_through_our_counter(self):
        dialect, sql = parsing.PostgresqlSql(), "SELECT date(date(x))"
        parser = dialect.parser()
        parser.parse(dialect.tokenize(sql), sql)
        assert parser.reread > 0
