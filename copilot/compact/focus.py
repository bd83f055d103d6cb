"""Choosing the few tables that the model is shown."""

from __future__ import annotations

from typing import TYPE_CHECKING

from copilot.compact import cues
from copilot.compact.catalog import Entity
from copilot.compact.words import COMMON, stems

if TYPE_CHECKING:
    from copilot.compact.reading import Reading

MAX_TABLES = 5


def tables_for(reading: Reading) -> list[Entity]:
    """The likeliest first. None, if the message is off topic."""
    chosen = [*reading.entities, *reading.earlier_entities, *(e for e, _term in reading.glossary)]
    chosen += [group[0].attribute.entity for group in reading.mentions]
    for at in reading.attributes.values():
        chosen += _owners(at, chosen, reading)
    chosen += _hinted_at(chosen, reading)
    chosen += _with_figures(chosen, reading)
    periods = {word for name in reading.periods for word in stems(name)}
    if not (chosen or reading.open_words - periods):
        entities = reading.catalog.entities.values()
        chosen = sorted(entities, key=lambda entity: -_importance(entity, reading))
    return list(dict.fromkeys(chosen))[:MAX_TABLES]


def vocabulary(entity: Entity) -> set[str]:
    """The words of a table's names, description, glossary and examples."""
    manifest = entity.table.manifest
    texts = [entity.name, entity.table.description, *getattr(manifest, "glossary", {}).values()]
    texts += [question for question, _sql in getattr(manifest, "examples", ())]
    texts += [a.name for a in entity.attributes.values() if not a.is_key]
    words = {word for text in texts for word in stems(str(text))}
    return words | {word.removesuffix("ment") for word in words}  # "pay" hints at payments


def _owners(at: set[int], chosen: list[Entity], reading: Reading) -> list[Entity]:
    """The tables with the column that these words name, unless a chosen one has it."""
    rivals = {a: len(other) for a, other in reading.attributes.items() if other & at}
    if at <= reading.table_words or any(a.entity in chosen for a in rivals):
        return []
    # "The total of the fees" asks for no other table's column `total`.
    is_everyday = all(reading.words[i] in COMMON for i in at)
    brings_figures = any(a.is_measure for a in rivals) and not any(e.measures for e in chosen)
    if is_everyday and chosen and not brings_figures:
        return []
    owners = [a.entity for a, length in rivals.items() if length == max(rivals.values())]
    return _nearest(owners, chosen, reading)


def _hinted_at(chosen: list[Entity], reading: Reading) -> list[Entity]:
    """The tables that have a word which the chosen ones lack."""
    lacking = reading.open_words - {word for entity in chosen for word in vocabulary(entity)}
    hinted = [e for e in reading.catalog.entities.values() if lacking & vocabulary(e)]
    return _nearest(hinted, chosen, reading)


def _with_figures(chosen: list[Entity], reading: Reading) -> list[Entity]:
    """Asked which member spent the most, the model needs a table that was not named."""
    is_needed = reading.open_words and (reading.says(cues.MOST) or reading.says(cues.SUM))
    if not is_needed or reading.entities_after(cues.MOST_OF) or any(e.measures for e in chosen):
        return []
    return [n for entity in chosen for n in reading.catalog.neighbours(entity) if n.measures][:1]


def _nearest(entities: list[Entity], chosen: list[Entity], reading: Reading) -> list[Entity]:
    return sorted(entities, key=lambda entity: reading.catalog.distance(chosen, entity))[:2]


def _importance(entity: Entity, reading: Reading) -> int:
    kinds = bool(entity.measures) + any(a.is_date for a in entity.attributes.values())
    return kinds * 2 + len(reading.catalog.neighbours(entity))
