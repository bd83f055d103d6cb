"""Queries that give the same on both databases, by their own meaning or with help."""

import pytest

from tests.mcp_tools.sql.asking import column, result, rows

pytestmark = pytest.mark.usefixtures("shop")

# On invoice A-2: 50.50, due on 28 February 2026, made at 01:00 UTC on the 1st.
VALUES = [
    ("total", "decimal", "50.50"),
    ("total * 3", "decimal", "151.50"),
    ("total * 1.1", "decimal", "55.550"),
    ("total / 4", "decimal", "12.625"),
    ("total % 7", "decimal", "1.50"),
    ("-total", "decimal", "-50.50"),
    ("2.7::int + total::int", "integer", 54),
    ("'abcdefghij'::varchar(7)", "text", "abcdefg"),
    ("extract(day FROM DATE '2026-03-05') / 2", "decimal", "2.5"),
    ("7 / 2", "integer", 3),
    ("1 / 0", "integer", None),
    ("9007199254740993", "integer", "9007199254740993"),
    ("round(total)", "decimal", "51"),
    ("total::numeric(10, 1)", "decimal", "50.5"),
    ("floor(total) + ceil(total) + abs(-1) + sign(total) + 7 % 4", "integer", 106),
    ("power(2, 3) + sqrt(4) + log(100) + 2 ^ 2", "float", 16.0),
    ("greatest(1, NULL, 3) + least(1, 2) + max(1, 2)", "integer", 6),
    ("coalesce(NULL, total, 0)", "decimal", "50.50"),
    ("coalesce(due_on, 'never')", "text", "2026-02-28"),
    ("nullif(status, 'sent')", "text", None),
    ("iif(total > 50, 'big', 'small') || if(false, 1, 2)", "text", "big2"),
    ("CASE status WHEN 'sent' THEN total ELSE 0 END", "decimal", "50.50"),
    ("number || ': ' || total", "text", "A-2: 50.50"),
    ("concat(number, NULL, 1) || concat_ws('-', 'a', NULL, 'b')", "text", "A-21a-b"),
    ("upper('e') || lower('E') || initcap('ab cd')", "text", "EeAb Cd"),
    ("substr(number, 1, 1) || substring(number FROM 3 FOR 1)", "text", "A2"),
    ("left(number, 1) || right(number, 1) || lpad('7', 3, '0')", "text", "A2007"),
    ("trim(' a ') || trim(LEADING 'x' FROM 'xb') || rtrim('cx', 'x')", "text", "abc"),
    ("instr(number, '-') + position('2' IN number) + length(number)", "integer", 8),
    ("split_part(number, '-', 2) || replace(number, '-', '%s')", "text", "2A%s2"),
    ("'É' ILIKE 'é' AND number ILIKE 'a%' AND number NOT LIKE 'A!_2' ESCAPE '!'", "boolean", True),
    ("due_on IS NOT NULL AND status IS DISTINCT FROM 'paid'", "boolean", True),
    ("status = ANY(ARRAY['sent']) AND status <> ALL(ARRAY['paid'])", "boolean", True),
    ("due_on", "date", "2026-02-28"),
    ("created_at", "datetime", "2026-02-01T01:00:00+00:00"),
    ("due_on + 1", "date", "2026-03-01"),
    ("due_on - DATE '2026-01-31'", "integer", 28),
    ("due_on - '2026-01-31'", "integer", 28),
    ("created_at - INTERVAL '90 minutes'", "datetime", "2026-01-31T23:30:00+00:00"),
    ("due_on - created_at", "duration", "P26DT23H00M00S"),
    ("extract(day FROM due_on - created_at)", "integer", 26),
    ("date(due_on, 'start of month', '-1 day')", "date", "2026-01-31"),
    ("date(due_on, 'weekday 1')", "date", "2026-03-02"),
    ("date_trunc('week', created_at)", "datetime", "2026-01-26T00:00:00+00:00"),
    ("extract(year FROM due_on) + date_part('dow', due_on) + month(due_on)", "integer", 2034),
    ("strftime('%Y-%m', due_on)", "text", "2026-02"),
    ("strftime('%Y-W%W %w', due_on)", "text", "2026-W08 6"),
    ("to_char(due_on, 'Mon YYYY \"Q\"Q')", "text", "Feb 2026 Q1"),
    ("julianday(due_on) - julianday('2026-02-27')", "float", 1.0),
    ("'Q' || ((strftime('%m', due_on) + 2) / 3)", "text", "Q1"),
    ("to_char(created_at, 'FMMonth FMDD, YYYY')", "text", "February 1, 2026"),
    ("extract(year FROM age(due_on, '2000-03-01'))", "integer", 25),
    ("date_part('month', age('2000-03-01', due_on))", "integer", -11),
    ("due_on - DATE '2026-01-31' > INTERVAL '30 days'", "boolean", False),
    ("extract(day FROM due_on - DATE '2026-01-31')", "integer", 28),
    ("'today'::date - 'yesterday'::date", "integer", 1),
    (
        "number ILIKE ANY(ARRAY['x%', 'a%']) AND number NOT LIKE ALL(ARRAY['x', 'y'])",
        "boolean",
        True,
    ),
    ("time(created_at)", "text", "01:00:00"),
    ("created_at = '2026-01-31T22:00:00-03:00' AND created_at < due_on", "boolean", True),
    ("make_date(2026, 2, 28) = due_on", "boolean", True),
    ("""'{"a": {"b": [true, 7]}}' -> 'a'""", "json", {"b": [True, 7]}),
    ("""json_extract('{"a": [100]}', '$.a[0]') > 20""", "boolean", True),
]
# On Ana's invoices: 100.00, 50.50 and 10.00.
AGGREGATES = [
    ("count(*)", "integer", 3),
    ("count(DISTINCT customer_id)", "integer", 2),
    ("sum(total)", "decimal", "160.50"),
    ("sum(total) FILTER (WHERE status = 'paid')", "decimal", "100.00"),
    ("sum(status = 'paid')", "integer", 1),
    ("avg(total)", "decimal", "53.50"),
    ("mode() WITHIN GROUP (ORDER BY customer_id) = min(customer_id)", "boolean", True),
    ("percentile_cont(0.25) WITHIN GROUP (ORDER BY total) = 30.25", "boolean", True),
    ("percentile_disc(0.1) WITHIN GROUP (ORDER BY total DESC)", "decimal", "100.00"),
    ("median(units) = 13 AND stddev_pop(units) = 12", "boolean", True),
    ("max(due_on)", "date", "2026-03-31"),
    ("bool_or(total > 99) AND NOT min(total > 99)", "boolean", True),
    ("string_agg(number, ', ' ORDER BY total DESC)", "text", "A-1, A-2, B-1"),
    ("group_concat(DISTINCT substr(number, 1, 1))", "text", "A,B"),
]
QUERIES = {
    "SELECT NAME FROM Shop_Customer C ORDER BY c.Name DESC LIMIT 1;": ["Birch & Son"],
    'SELECT `name` FROM "shop_customer" WHERE country = "Brazil"': ["Acme"],
    "SELECT number FROM shop_invoice ORDER BY 1 OFFSET 2": ["B-1"],
    "SELECT number FROM shop_invoice ORDER BY 1 FETCH FIRST 1 ROWS ONLY": ["A-1"],
    "SELECT sum(total) AS t FROM shop_invoice GROUP BY customer_id HAVING t > 20": ["150.50"],
    "SELECT upper(status) AS s FROM shop_invoice WHERE s = 'PAID' GROUP BY s": ["PAID"],
    "SELECT c.name FROM shop_customer c JOIN shop_invoice i ON i.customer_id = c.id "
    "GROUP BY c.id ORDER BY count(*) DESC": ["Acme", "Birch & Son"],
    "SELECT sum(total) OVER (ORDER BY number ROWS BETWEEN 1 PRECEDING AND CURRENT ROW) "
    "FROM shop_invoice ORDER BY number": ["100.00", "150.50", "60.50"],
    "SELECT lag(total, 1, 0) OVER w FROM shop_invoice WINDOW w AS (ORDER BY number) "
    "ORDER BY number": ["0.00", "100.00", "50.50"],
    "SELECT rank() OVER (ORDER BY sum(total)) FROM shop_invoice GROUP BY customer_id ORDER BY 1": [
        1,
        2,
    ],
    "WITH RECURSIVE days(day) AS (SELECT DATE '2026-02-28' UNION ALL SELECT day + 1 FROM days "
    "WHERE day < '2026-03-01') SELECT day FROM days": ["2026-02-28", "2026-03-01"],
    "SELECT count(i.id) FROM generate_series('2026-03-01', '2026-04-01', '1 month') AS m "
    "LEFT JOIN shop_invoice i ON date_trunc('month', i.due_on) = m GROUP BY m ORDER BY m": [1, 0],
    "SELECT generate_series((SELECT min(due_on) FROM shop_invoice), '2026-02-01', "
    "INTERVAL '1 day')::date AS day": ["2026-01-31", "2026-02-01"],
    "SELECT n FROM generate_series(5, 1, -2) AS s(n) LIMIT ALL": [5, 3, 1],
    "SELECT * FROM generate_series(0, 1, 0.5) LIMIT -1": ["0.0", "0.5", "1.0"],
    "SELECT * FROM generate_series(2, 1)": [],
    "WITH RECURSIVE p(path) AS (SELECT name FROM shop_tag UNION ALL SELECT path || '>' FROM p "
    "WHERE length(path) < 12) SELECT path FROM p": ["key account", "key account>"],
    "WITH RECURSIVE m(d) AS (SELECT '2026-01-01' UNION ALL SELECT date(d, '+1 month') FROM m "
    "WHERE d < '2026-02-01') SELECT d FROM m": ["2026-01-01", "2026-02-01"],
    "SELECT max(due_on) FROM shop_invoice UNION ALL SELECT 'Total'": ["2026-03-31", "Total"],
    "SELECT NULL UNION ALL SELECT NULL UNION ALL SELECT 1": [None, None, 1],
    "WITH a AS (SELECT 1 AS n), b AS (SELECT n + 1 AS n FROM a) SELECT * FROM b": [2],
    "SELECT name FROM shop_customer UNION SELECT name FROM shop_tag "
    "EXCEPT SELECT 'Acme' ORDER BY name": ["Birch & Son", "key account"],
    "(SELECT total FROM shop_invoice ORDER BY 1 LIMIT 1) UNION ALL (SELECT 1) ORDER BY 1": [
        "1.00",
        "10.00",
    ],
    "SELECT n FROM (VALUES (1), (2)) AS v(n) JOIN (SELECT 2 AS n) w USING (n)": [2],
    "SELECT name FROM shop_customer c WHERE NOT EXISTS (SELECT 1 FROM shop_invoice i "
    "WHERE i.customer_id = c.id AND lower(status) = 'paid')": ["Birch & Son"],
    "SELECT (SELECT max(total) FROM shop_invoice WHERE customer_id = c.id) "
    "FROM shop_customer c ORDER BY name": ["100.00", "10.00"],
    "SELECT number FROM shop_invoice WHERE (customer_id, total) IN "
    "(SELECT customer_id, min(total) FROM shop_invoice GROUP BY 1) ORDER BY 1": ["A-2", "B-1"],
    "SELECT name FROM shop_product WHERE is_active = 1 AND price BETWEEN 2 AND '3'": ["Bolt"],
    "SELECT count(*) FROM shop_customer, shop_product": [4],
}


def answers(user, cases, tail=""):
    found = []
    for expression, *_expected in cases:
        answer = result(user, f"SELECT {expression} FROM shop_invoice {tail}")
        found.append((expression, answer["types"][0], answer["rows"][0][0]))
    return found


def test_values(ana):
    assert answers(ana, VALUES, "WHERE number = 'A-2'") == VALUES


def test_aggregates(ana):
    assert answers(ana, AGGREGATES) == AGGREGATES


def test_queries(ana):
    assert {sql: column(ana, sql) for sql in QUERIES} == QUERIES


@pytest.mark.skipif("config.getoption('database') != 'postgresql'", reason="SQLite has no LATERAL")
def test_a_lateral_sub_query_and_a_series_see_their_neighbours(ana):
    sql = """SELECT last.number, n FROM shop_customer c LEFT JOIN LATERAL
             (SELECT number, units FROM shop_invoice WHERE customer_id = c.id
              ORDER BY due_on DESC LIMIT 1) last ON true, generate_series(0, last.units) n"""
    assert rows(ana, sql) == [["A-2", 0], ["A-2", 1]]


def test_a_result_names_and_types_its_columns_even_without_rows(ana):
    sql = 'SELECT NUMBER, total AS "Owed %s", count(*) FROM shop_invoice WHERE id < 0 GROUP BY id'
    assert result(ana, sql) == {
        "columns": ["number", "Owed %s", "COUNT(*)"],
        "types": ["text", "decimal", "integer"],
        "rows": [],
        "truncated": False,
    }


def test_uuids_have_their_dashes(ana, shop):
    key = str(shop.bolt.pk)
    sql = "SELECT id, CAST(id AS text), is_active FROM shop_product WHERE id = :id"
    assert rows(ana, sql, id=key.upper()) == [[key, key, True]]


@pytest.mark.parametrize("least", [150.4, "150.40", 150])
def test_a_parameter_is_compared_as_a_number(ana, least):
    sql = "SELECT sum(total) FROM shop_invoice GROUP BY customer_id HAVING sum(total) > :least"
    assert column(ana, sql, least=least) == ["150.50"]


def test_parameters_may_be_lists_or_null_and_stay_values(ana):
    sql = "SELECT number FROM shop_invoice WHERE status IN :statuses ORDER BY 1 LIMIT :most"
    assert column(ana, sql, statuses=["paid", "draft"], most=5) == ["A-1", "B-1"]
    assert column(ana, sql, statuses=[], most=5) == []
    sql = "SELECT count(*) FROM shop_invoice WHERE :day IS NULL OR due_on >= :day"
    assert [column(ana, sql, day=day) for day in (None, "2026-03-01")] == [[3], [1]]
    text = "'; DROP TABLE shop_tag; -- %s \\ :other"
    assert rows(ana, "SELECT :text, ':text'", text=text) == [[text, ":text"]]
