"""The rules, and worked examples on the site's own tables, which a small model follows best.

Some are in other languages, so that the model expects those. A lesson that fits no table is left
out.
"""

from collections.abc import Iterator

from copilot.compact.catalog import Entity
from mcp_tools.metrics.catalog import time_field
from mcp_tools.metrics.measures import usable_metrics
from mcp_tools.policy.access import Access
from mcp_tools.tools.base import ModelTool

MISSING, GREETING = "MISSING", "HELLO"

RULES = f"""\
Turn each question into one short SQL statement. Never write JOIN: name any table.column, and it \
is joined for you. Add no filter that is not asked for. Compare dates with periods such as \
'today', 'this week', 'last quarter' or 'next 7 days'. If no column holds what is asked, reply \
{MISSING}.
Tables:"""

Exchange = tuple[str, str]  # a question and its reply


def lessons_on(entities: list[Entity], access: Access) -> Iterator[Exchange]:
    """The entities come with the most telling first."""
    metrics = {entity: list(usable_metrics(access, entity.table)) for entity in entities}
    entities = sorted(entities, key=lambda entity: -len(metrics[entity]))
    attributes = [a for entity in entities for a in entity.attributes.values()]
    amounts = [a for a in attributes if a.is_quantity and a.column.is_plain]
    links = [(a, a.target) for a in attributes if a.target and a.target.entity is not a.entity]

    yield f"how many {_many(entities[-1])}", f"SELECT COUNT(*) FROM {entities[-1].name}"
    yield "hi there", GREETING
    yield from _on_changes(entities, access)
    for amount in amounts[:1]:
        sql = f"SELECT * FROM {amount.entity.name} WHERE {amount.name} < 300"
        yield f"{_many(amount.entity)} with {_words(amount.name)} under three hundred", sql
        yield "and under 50?", sql.replace("< 300", "< 50")
    yield f"shoe size of each {_words(entities[0].name)}", MISSING
    for link, key in links[:1]:
        child, parent, title = link.entity, key.entity, (key.entity.titles or [key])[-1]
        sql = f"SELECT {title}, COUNT(*) FROM {child.name} GROUP BY 1 ORDER BY 2 DESC LIMIT 1"
        yield f"which {_words(parent.name)} has the most {_many(child)}", sql
        sql = f"{key.name} NOT IN (SELECT {link.name} FROM {child.name})"
        yield (
            f"{_many(parent)} with no {_many(child)}",
            f"SELECT {title.name} FROM {parent.name} WHERE {sql}",
        )
        sql = f"SELECT COUNT(*) FROM {child.name} WHERE {title} = 'Xy Z'"
        yield f"number of {_many(child)} of xy ({title} = 'Xy Z')", sql
    for entity in entities[:1]:
        day = entity.find(time_field(access, entity.table) or "")
        figures = [*metrics[entity], *(a.name for a in amounts if a.entity is entity)]
        if day and figures:
            figure, rest = figures[0], f"FROM {entity.name} WHERE {day.name}"
            yield f"{_words(figure)} no mês passado", f"SELECT SUM({figure}) {rest} = 'last month'"
            sql = f"SELECT MONTH({day.name}), COUNT(*) {rest} = 'this year' GROUP BY 1"
            yield f"{_many(entity)} por mes este año", sql
            for title in _farthest_parent(entity).titles[-1:]:
                sql = f"SELECT {title}, SUM({figure}) {rest} = 'last year' GROUP BY 1"
                question = f"top 3 {_many(title.entity)} by {_words(figure)} last year"
                yield question, f"{sql} ORDER BY 2 DESC LIMIT 3"
    for entity in (entity for entity in entities[1:2] if metrics[entity]):
        first, last = metrics[entity][0], metrics[entity][-1]
        yield f"what is our {_words(first)}", f"SELECT SUM({first}) FROM {entity.name}"
        # After a ranking alone, the model would put a limit on every grouping.
        for title in _farthest_parent(entity).titles[-1:]:
            sql = f"SELECT {title}, SUM({last}) FROM {entity.name} GROUP BY 1"
            yield f"{_words(last)} by {_words(title.entity.name)}", sql
    for amount in amounts[-1:]:
        sql = f"SELECT * FROM {amount.entity.name} ORDER BY {amount.name} DESC LIMIT 4"
        yield f"die vier {_many(amount.entity)} mit dem höchsten {_words(amount.name)}", sql
    for choice in [a for a in attributes if a.choices and a.column.type == "text"][:1]:
        value = list(choice.choices)[-1]
        sql = f"SELECT * FROM {choice.entity.name} WHERE {choice.name} = '{value}'"
        yield f"{_words(value)} {_many(choice.entity)}", sql


def _on_changes(entities: list[Entity], access: Access) -> Iterator[Exchange]:
    tools = [tool for tool in access.tools if isinstance(tool, ModelTool)]
    creatable = {tool.manifest.model for tool in tools if tool.verb == "create"}
    for entity in (e for e in reversed(entities) if e.table.model in creatable and e.titles):
        title = entity.titles[-1].name
        for link in (a for a in entity.attributes.values() if a.target):
            sql = f"INSERT INTO {entity.name} ({link.name}, {title}) VALUES ('Xy Z', 'Abc')"
            yield f"add the {_words(entity.name)} Abc for Xy Z", sql
            return


def _farthest_parent(entity: Entity) -> Entity:
    """Up to two keys away, to show that the tables between need not be named."""
    for _hop in range(2):
        parents = (a.target.entity for a in entity.attributes.values() if a.target)
        entity = next(parents, entity)
    return entity


def _words(name: str) -> str:
    return name.replace("_", " ")


def _many(entity: Entity) -> str:
    return f"{_words(entity.name).removesuffix('s')}s"
