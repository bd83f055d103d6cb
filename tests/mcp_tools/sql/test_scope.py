from contextlib import contextmanager

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet
from django.db.models.sql import Query

import mcp_tools
from mcp_tools.sql import scoping
from mcp_tools.sql.checks import check_databases
from mcp_tools.testing import call_tool, caller_for, temporary_registry, tool_names
from tests.mcp_tools.sql.asking import column, refusal, result, rows
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Payroll

pytestmark = pytest.mark.usefixtures("shop")
NAMES = "SELECT name FROM shop_customer ORDER BY 1"


@pytest.fixture
def statements(monkeypatch):
    """The SQL that is sent to the database."""
    sent, build = [], scoping.BoundSql.__init__

    def record(statement, *arguments):
        build(statement, *arguments)
        sent.append(statement.sql)

    monkeypatch.setattr(scoping.BoundSql, "__init__", record)
    return sent


@contextmanager
def scoped_by(model, scope, **options):
    with temporary_registry(replacing=[model]):
        options = {"fields": "__all__", "get_queryset": lambda *_: scope(), **options}
        mcp_tools.register(model)(type("Tools", (mcp_tools.ModelTools,), options))
        yield


def test_each_user_and_tenant_has_its_own_rows(ana, bruno):
    assert column(ana, NAMES) == ["Acme", "Birch & Son"]
    assert column(bruno, NAMES) == ["Cobalt"]
    assert column(caller_for(ana, "east"), NAMES) == ["Delta"]


def test_a_user_who_may_list_nothing_is_told_so(olga):
    assert not {"query_db", "db_schema"} & set(tool_names(olga))
    assert refusal(olga, NAMES)["error"] == "not_permitted"


def test_a_star_gives_the_visible_columns_with_their_masks(ana, shop):
    answer = result(ana, "SELECT * FROM shop_customer WHERE name = 'Acme'")
    assert dict(zip(answer["columns"], answer["rows"][0], strict=True)) == {
        **{"id": shop.acme.pk, "name": "Acme", "country": "Brazil", "email": "ana@***"},
        **{"phone": "***", "owner_id": ana.pk, "referrer_id": None},
    }


def test_a_shared_table_leads_to_no_other_users_rows(ana):
    sql = """SELECT sum(l.quantity) FROM shop_product p
             JOIN shop_invoiceline l ON l.product_id = p.id WHERE p.name = 'Gear'"""
    assert column(ana, sql) == [5]


@pytest.mark.parametrize(
    "tables",
    [
        "{0} a WHERE a.{1} = a.{1}",
        "{0} a JOIN {0} b ON a.{1} = b.{1}",
        "{0} a LEFT JOIN {0} b ON b.{1} = a.{1} WHERE a.{1} = b.{1}",
        "{0} a, {0} b, {0} c WHERE a.{1} = b.{1} AND b.{1} = c.{1} AND c.{1} = a.{1}",
    ],
)
def test_tables_that_are_joined_in_a_circle_do_not_all_lose_their_scopes(ana, shop, tables):
    sql = "SELECT DISTINCT a.number FROM " + tables.format("shop_invoice", "customer_id")
    assert sorted(column(ana, sql)) == ["A-1", "A-2", "B-1"]


def test_a_key_to_a_hidden_row_keeps_its_value_and_joins_to_nothing(ana, shop):
    sql = """SELECT n.customer_id, c.name FROM shop_note n
             LEFT JOIN shop_customer c ON c.id = n.customer_id"""
    assert rows(ana, sql) == [[shop.cobalt.pk, None]]


def test_a_many_to_many_table_holds_the_pairs_whose_ends_are_visible(ana, shop):
    pairs = rows(ana, "SELECT customer_id, tag_id FROM shop_customer_tags")
    assert pairs == [[shop.acme.pk, shop.key_account.pk]]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT name FROM shop_customer WHERE name IN ('Grant Date', 'delete;', 'Acme')",
            ["Acme"],
        ),
        (
            "SELECT REPLACE(name, 'A', 'a') FROM shop_customer WHERE country = 'Brazil' -- ;",
            ["acme"],
        ),
        ("SELECT name FROM shop_customer WHERE name LIKE '%Son%'", ["Birch & Son"]),
        (
            "WITH shop_customer AS (SELECT * FROM shop_customer) "
            "SELECT count(*) FROM shop_customer",
            [2],
        ),
        ("WITH shop_tag AS (SELECT 1) SELECT count(*) FROM public./* x */shop_customer", [2]),
        ("WITH shop_customer AS (SELECT 1) SELECT count(*) FROM main/**/.shop_customer", [2]),
        (
            "SELECT count(*) FROM shop_invoice, "
            "(WITH shop_invoice AS (SELECT 1) SELECT * FROM shop_invoice) x",
            [3],
        ),
        ('SELECT count(*) FROM shop_invoice AS "x"") --%s"', [3]),
    ],
)
def test_queries_that_fool_a_check_on_text(ana, sql, expected):
    assert column(ana, sql) == expected


def test_a_cte_cannot_stand_in_for_a_table_that_a_scope_reads(ana, shop):
    sql = f"""WITH shop_customer AS
              (SELECT {shop.cobalt.pk} AS id, {ana.pk} AS owner_id, '' AS tenant)
              SELECT number FROM shop_invoice ORDER BY 1"""
    assert column(ana, sql) == ["A-1", "A-2", "B-1"]


def test_a_filter_never_fails_on_a_hidden_row(ana, shop):
    for test in ("text::int = 1", "abs(-9223372036854775807 - least(length(text), 1)) = 1"):
        sql = f"SELECT id FROM shop_note WHERE id = :id AND {test}"
        assert rows(ana, sql, id=shop.brunos_note.pk) == []
    assert refusal(ana, sql, id=shop.anas_note.pk)["error"] == "query_failed"


FAR = "CASE WHEN total > 500 THEN DATE '5000000-01-01' END"
HUGE = "CASE WHEN total > 500 THEN {} END"
FAIL_ON_A_LARGE_TOTAL = {
    "postgresql": [
        f"date_trunc('month', {FAR}) > created_at",
        f"date_part('year', {FAR}) > 0",
        f"substr(number, 1, {HUGE.format(-1)}) = ''",
        f"split_part({HUGE.format('number')}, '-', 0) = ''",
        f"to_char({FAR}, 'YYYY') = ''",
        f"strftime('%Y', {FAR}) = ''",
        f"coalesce({FAR}, created_at) < created_at",
        f"({HUGE.format('1e299 * 1e299')}, 1) > (random(), 1)",
        f"{HUGE.format('(ARRAY[1e299 * 1e299])[1]')} > random()",
        f"{HUGE.format('1e299 * 1e299 + log(2, 8)')} > pi()",
        f"{HUGE.format('gcd(1e299 * 1e299, 0)')}::float IS NOT NULL",
    ],
    "sqlite": [
        f"greatest(1, {HUGE.format('number')}) = 0",
        f"{HUGE.format('number')} = id",
        "round(CASE WHEN total > 500 THEN 9223372036854775807 ELSE total END, -1) < 0",
        f"INTERVAL '1 day' + {HUGE.format('number')} IS NOT NULL",
    ],
}


def test_no_conversion_fails_on_a_hidden_row(ana, root, shop, statements):
    for test in FAIL_ON_A_LARGE_TOTAL[connection.vendor]:
        sql = f"SELECT id FROM shop_invoice WHERE id = {shop.brunos.pk} AND {test}"
        fails = not call_tool(root, "query_db", {"sql": sql}).ok
        statements.clear()
        assert rows(ana, sql) == []
        # Whichever filter this planner happens to try first.
        assert not fails or 'OFFSET 0) AS "' in "".join(statements), test


@pytest.mark.parametrize("test", ["text = 'x'", "text LIKE 'x%'", "text LIKE 'x\\'"])
def test_neither_a_huge_hidden_text_nor_a_broken_pattern_raises_an_error(ana, shop, test):
    Note.objects.filter(pk=shop.brunos_note.pk).update(text="x" * 2_000_000)
    sql = f"SELECT id FROM shop_note WHERE id = :id AND {test}"
    assert rows(ana, sql, id=shop.brunos_note.pk) == []


def test_a_huge_hidden_text_does_not_fail_a_join(ana, shop):
    Customer.objects.filter(pk=shop.cobalt.pk).update(risk_note="x" * 2_000_000)
    with scoped_by(
        Customer,
        lambda: Customer.objects.filter(
            ~Exists(User.objects.filter(pk=OuterRef("owner"), last_name=""))
        ),
    ):
        sql = "SELECT c.risk_note FROM shop_product p LEFT JOIN shop_customer c ON c.name = p.name"
        assert column(ana, sql) == [None, None]


def test_an_endless_sub_query_never_starts_on_a_hidden_row(ana, shop, settings, statements):
    settings.MCP_TOOLS_TIMEOUT_MS = 3000
    sql = """SELECT 1 FROM shop_note n WHERE id = :id AND EXISTS
             (WITH RECURSIVE r(k) AS (SELECT n.id UNION ALL SELECT k FROM r)
              SELECT 1 FROM r WHERE k < 0)"""
    assert rows(ana, sql, id=shop.brunos_note.pk) == []
    assert 'OFFSET 0) AS "' in statements[0]  # whichever filter this planner happens to try first


def test_a_filter_that_is_added_while_compiling_is_fenced_too(ana, statements):
    class SoftDeleting(Query):
        def get_compiler(self, *arguments, **options):
            self.add_q(Q(author=ana))
            return super().get_compiler(*arguments, **options)

    with scoped_by(Note, lambda: QuerySet(Note, SoftDeleting(Note))):
        assert column(ana, "SELECT count(*) FROM shop_note WHERE abs(id) > 0") == [1]
    assert 'OFFSET 0) AS "' in statements[0]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM shop_invoice",
        "SELECT id, number FROM shop_invoice LIMIT 2",
        "SELECT id, row_number() OVER () FROM shop_invoice WHERE number <> '' ORDER BY 1",
        "SELECT string_agg(id || number, ',') FROM shop_invoice",
    ],
)
def test_rows_do_not_come_in_the_order_of_a_hidden_index(ana, shop, sql):
    with scoped_by(Invoice, lambda: Invoice.objects.filter(number__gt=""), masked=["number"]):
        before = rows(ana, sql)
        Invoice.objects.filter(pk=shop.paid.pk).update(number="Z")
        assert rows(ana, sql) == before


def test_an_index_on_the_hidden_owner_costs_no_sorting(ana, statements):
    assert len(rows(ana, "SELECT id FROM shop_note")) == 1
    assert "ORDER BY" not in statements[0]


def test_a_constant_that_fails_does_so_whether_or_not_a_hidden_row_exists(ana, shop):
    sql = "SELECT 1 FROM shop_note WHERE id = :id AND id > abs(-9223372036854775807 - length('x'))"
    for key in (shop.brunos_note.pk, 0):
        assert refusal(ana, sql, id=key)["error"] == "query_failed"


@pytest.mark.parametrize(
    "test",
    [
        "lower(i.status) = 'paid' AND i.total * 1.2 > 10",
        "i.created_at >= date_trunc('month', CURRENT_DATE) - INTERVAL '3 months'",
        "substr(i.number, 1, 2) = left(i.status, 2) AND strpos(i.number, '-') > 0",
        "round(i.total, 1) > floor(i.total) AND i.total / 3 > 1",
        "coalesce(i.due_on, CURRENT_DATE) < CURRENT_DATE - 30",
        "i.total > (SELECT avg(total) FROM shop_invoice WHERE customer_id = c.id)",
    ],
)
def test_the_usual_anti_join_needs_no_fence(ana, statements, test):
    inner = f"SELECT 1 FROM shop_invoice i WHERE i.customer_id = c.id AND {test}"
    rows(ana, f"SELECT name FROM shop_customer c WHERE NOT EXISTS ({inner})")
    assert 'OFFSET 0) AS "' not in statements[-1]


LINES = "FROM shop_invoiceline l JOIN shop_invoice i ON i.id = l.invoice_id"


def test_a_scope_that_repeats_its_parents_is_checked_once(ana, statements):
    sql = f"SELECT sum(quantity) {LINES} JOIN shop_customer c ON c.id = i.customer_id"
    assert column(ana, sql) == [26]
    assert statements[0].count('"owner_id"') == 1


def test_a_scope_follows_from_a_siblings_only_as_far_as_their_parent(ana, statements):
    notes = "JOIN shop_note n ON n.customer_id = i.customer_id"
    sql = f"SELECT count(*) FROM shop_invoice i {notes}"
    of_customers = Note.objects.filter(customer__tenant="", customer__owner=ana)
    with scoped_by(Note, lambda: of_customers):
        assert column(ana, sql) == [of_customers.aggregate(n=Count("customer__invoices"))["n"]]
    assert statements[-1].count('"owner_id"') == 1
    visible = Invoice.objects.filter(customer__tenant="", customer__owner=ana)
    with scoped_by(Note, Note.objects.all):
        assert column(ana, sql) == [Note.objects.filter(customer__invoices__in=visible).count()]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (lambda own: own.filter(quantity=5), 5),
        (lambda own: own.filter(quantity__gt=1), 25),
        (lambda own: own.filter(invoice__status="sent"), 1),
        (lambda own: own.filter(product__name="Gear"), 5),
        (lambda own: own.exclude(invoice__status="sent"), 25),
        (lambda own: own.filter(invoice__in=Invoice.objects.order_by("total")[:2]), 1),
        (lambda own: own.filter(invoice__customer__in=Customer.objects.filter(name="Delta")), None),
        (lambda own: own.filter(invoice__customer__referrer__isnull=False), None),
    ],
)
def test_a_scope_that_says_more_than_its_parents_is_kept(ana, scope, expected):
    customers = Customer.objects.filter(tenant="").filter(owner=ana)
    own = InvoiceLine.objects.filter(invoice__customer__in=customers)
    with scoped_by(InvoiceLine, lambda: scope(own)):
        assert column(ana, f"SELECT sum(quantity) {LINES}") == [expected]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT sum(quantity) FROM shop_invoiceline LEFT JOIN shop_invoice i ON i.id = invoice_id",
        "SELECT sum(quantity) FROM shop_invoice i FULL JOIN shop_invoiceline ON i.id = invoice_id",
        "SELECT sum(quantity) FROM shop_invoiceline l WHERE 1 = 1 OR EXISTS "
        "(SELECT 1 FROM shop_invoice i WHERE i.id = l.invoice_id)",
        "SELECT sum(DISTINCT quantity) FROM shop_invoiceline l, shop_invoice i "
        "WHERE i.id = l.invoice_id OR l.quantity > 0",
    ],
)
def test_a_join_that_keeps_other_rows_too_spares_no_scope(ana, sql):
    assert column(ana, sql) == [26]


def test_only_harmless_comparisons_are_copied_inside_the_fence(ana, statements):
    rows(
        ana,
        """SELECT 1 FROM shop_customer c LEFT JOIN shop_invoice i ON i.customer_id = c.id
           WHERE c.id = 5 AND c.name LIKE 'A%' AND c.email = '' AND i.total > 7
           AND (c.country = 'Chile' OR c.id = 6)""",
    )
    copied = [
        part.split(" OFFSET 0")[0] for part in statements[0].split('"scoped rows" WHERE ')[1:]
    ]
    assert [test.removesuffix(" LIMIT -1") for test in copied] == ['"scoped rows".mcp_0 = 5']


def test_a_query_in_which_nothing_can_fail_has_no_fence_and_no_spare_columns(ana, statements):
    sql = """SELECT upper(c.name), sum(i.total * 2) FROM shop_customer c
             JOIN shop_invoice i ON i.customer_id = c.id WHERE i.status = 'paid' GROUP BY 1"""
    assert rows(ana, sql) == [["ACME", "200.00"]]
    assert 'OFFSET 0) AS "' not in statements[0] and "due_on" not in statements[0]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (lambda: Invoice.objects.filter(lines__quantity__gte=5), "1000.00"),
        (lambda: Invoice.objects, "1060.50"),
        (
            lambda: Invoice.objects.filter(total=10).union(Invoice.objects.filter(total=100)),
            "110.00",
        ),
        (lambda: Invoice.objects.filter(total=10).values("number").distinct(), "10.00"),
        (lambda: Invoice.objects.none(), None),
        (lambda: Invoice.objects.filter(pk__in=[]), None),
        (lambda: Invoice.objects.annotate(n=Count("lines")).filter(n=2), "100.00"),
        (lambda: Invoice.objects.order_by("total")[:2], "60.50"),
        (lambda: Invoice.objects.filter(number__contains="A-").exclude(number="100%s"), "150.50"),
        (lambda: Invoice.objects.filter(created_at__month=3, number__regex="^B"), "10.00"),
    ],
)
def test_any_queryset_can_be_a_scope(ana, scope, expected):
    with scoped_by(Invoice, scope, masked=["number"], annotations={"double": F("total") * 2}):
        sql = "SELECT sum(total), sum(double) = 2 * sum(total), count(number) > 0 FROM shop_invoice"
        assert rows(ana, sql) == [[expected, expected and True, bool(expected)]]


@pytest.mark.parametrize("scope", [lambda: None, lambda: Payroll.objects.all()])
def test_a_scope_that_is_not_of_its_model_shows_nothing_and_is_logged(ana, scope, caplog):
    with scoped_by(Note, scope):
        assert refusal(ana, "SELECT id FROM shop_note")["error"] == "tool_failed"
    assert "must return a queryset of shop.Note" in caplog.text


def test_the_full_schema_is_for_superusers_and_holds_no_secret(ana, root, settings):
    Payroll.objects.create(employee="Eve", salary=1, password="hunter2")
    sql = "SELECT * FROM shop_payroll"
    assert refusal(root, sql)["error"] == "unknown_table"
    settings.MCP_TOOLS_FULL_SCHEMA = True
    assert result(root, sql)["columns"] == ["id", "employee", "salary"]
    assert refusal(ana, sql)["error"] == "unknown_table"
    assert refusal(root, "SELECT * FROM django_session")["error"] == "unknown_table"


def test_another_kind_of_database_gets_no_sql(ana, monkeypatch):
    caller = caller_for(ana)
    assert check_databases() == []
    monkeypatch.setattr(connection, "vendor", "mysql")
    assert "query_db" not in [tool.name for tool in caller.access.tools]
    assert [message.id for message in check_databases()] == ["mcp_tools.W101"]
