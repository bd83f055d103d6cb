"""Seeded queries with what each database has beyond plain SQL."""

from django.db import connection

from tests.mcp_tools.one_policy.calls import Queries

# `{a}` and `{b}` are any columns. `{rows}` is tables with a filter, and `{id}` is the first's.
ANALYSES = [
    "SELECT {id}, count(*) OVER (ORDER BY {id} RANGE 3 PRECEDING) {rows} ORDER BY 1, 2",
    "SELECT {a}, dense_rank() OVER (ORDER BY {b} NULLS LAST) {rows} ORDER BY 1, 2",
    "SELECT ({a}, {id}) > ({b}, 3) {rows} ORDER BY 1",
]
OWN_ANALYSES = {
    "postgresql": [
        "SELECT {a}, {b}, count(*) {rows} GROUP BY ROLLUP ({a}, {b}) ORDER BY 1, 2, 3",
        "SELECT {a}, grouping({a}), count(*) {rows} GROUP BY CUBE ({a}, {b}) ORDER BY 1, 2, 3",
        "SELECT {a}, count(*) {rows} GROUP BY GROUPING SETS (({a}), ({b}), ()) ORDER BY 1, 2",
        "SELECT array_agg({a} ORDER BY {a}), mode() WITHIN GROUP (ORDER BY {b}) {rows}",
        "SELECT regr_count({id}, {id}), round(corr({id}, length({a}::text))::numeric, 6) {rows}",
        "SELECT unnest(ARRAY[{a}::text, {b}::text]) {rows} ORDER BY 1",
        "SELECT regexp_split_to_table({a}::text, '[ @-]') {rows} ORDER BY 1",
        "SELECT regexp_replace({a}::text, '[0-9]', '#', 'g'), {b}::text ~ 'o' {rows} ORDER BY 1, 2",
        "SELECT {a}::text = ANY('{{paid,Brazil,3}}'), width_bucket({id}, 0, 40, 4) {rows} "
        "ORDER BY 1, 2",
        "SELECT {a} {rows} ORDER BY 1 FETCH FIRST 2 ROWS WITH TIES",
        "SELECT DISTINCT ON ({a}) {a}, {b} {rows} ORDER BY 1, 2",
        "SELECT ARRAY(SELECT {a} {rows} ORDER BY 1)",
        "SELECT created_at AT TIME ZONE 'Asia/Tokyo', sum(total) OVER (ORDER BY created_at "
        "RANGE INTERVAL '9 days' PRECEDING) FROM shop_invoice ORDER BY 1",
    ],
    "sqlite": [
        "SELECT {a} GLOB '*[a-e]*', printf('%s', {b}) {rows} ORDER BY 1, 2",
        "SELECT total({id}) OVER (ORDER BY {a} GROUPS 1 PRECEDING) {rows} ORDER BY 1",
    ],
}


class Analyses(Queries):
    def call(self):
        self.params, self.count = {}, 0
        sources, clause = self.tables()
        sql = self.pick(ANALYSES + OWN_ANALYSES[connection.vendor]).format(
            a=self.column(sources)[0],
            b=self.column(sources)[0],
            id=f"{sources[0][0]}.id",
            rows=f"FROM {clause} {self.where(sources)}",
        )
        return "query_db", {"sql": sql, "params": self.params}
