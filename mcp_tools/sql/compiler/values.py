"""What compiling gives: expressions, the columns of a query, and the entries of a FROM clause."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mcp_tools.files import FileColumn, FileTable
from mcp_tools.sql import errors
from mcp_tools.sql.types import Type
from mcp_tools.tables.columns import Column
from mcp_tools.tables.table import Table

VARIES: Any = object()
# Aliases and lists are written out at each use, so a short query can compile to a huge one.
MAX_COMPILED_CHARS = 500_000
# What a value may depend on besides columns.
GROUP, ANYTHING = "its group", "anything"
ROW_NUMBER = '"row number"'  # no name in a query has a space


@dataclass(frozen=True)
class Origin:
    """A table's column."""

    table: Table
    column: Column


@dataclass(frozen=True)
class Currency:
    """What says which currency an amount is in."""

    key: str  # the `key` of a column or a constant, or empty if nothing says it
    amount: Column = field(compare=False)
    place: str = ""  # with no key, the sub-query that the amount comes from


@dataclass(frozen=True)
class Repetition:
    """A sub-query's column has one row's value in several of its rows."""

    join: str
    # Adds a column to the sub-query that tells those rows from others, and gives its name.
    identify: Callable[[], str] | None = None


@dataclass(frozen=True)
class Grain:
    """The rows that a value belongs to: a source's, or those of a table inside it."""

    source: Source
    repetition: Repetition | None = None


@dataclass(frozen=True)
class Lineage:
    """What a value is made of."""

    reads: frozenset[str] = frozenset()  # the columns' SQL, GROUP or ANYTHING
    opaque: Origin | None = None  # it shows a mask, or is stored in another form than it is shown
    currencies: frozenset[Currency] = frozenset()
    # For each term of a sum, the rows that it takes its figures from.
    addends: frozenset[frozenset[Grain]] = frozenset()
    # Of a condition: the columns that equal a constant wherever it holds, both by `key`.
    pins: frozenset[tuple[str, str]] = frozenset()

    @property
    def as_one_term(self) -> frozenset[frozenset[Grain]]:
        """The addends of a value that there is one of for each combination of all these rows."""
        return frozenset([frozenset().union(*self.addends)] if self.addends else [])

    @classmethod
    def of(cls, operands: Sequence[Sql]) -> Lineage:
        parts = [operand.lineage for operand in operands]
        return cls(
            frozenset().union(*(part.reads for part in parts)),
            next((part.opaque for part in parts if part.opaque), None),
            frozenset().union(*(part.currencies for part in parts)),
            frozenset().union(*(part.addends for part in parts)),
        )


NOTHING = Lineage()


@dataclass(frozen=True)
class Sql:
    """A compiled expression. Its text needs no brackets, wherever it is put."""

    text: str
    type: Type
    value: Any = VARIES  # if it is a constant
    is_safe: bool = False  # its own operation raises no error, whatever the operands hold
    lineage: Lineage = NOTHING  # by default it is worked out from the operands
    source: Source | None = None  # if it is a column
    output: Output | None = None
    is_parameter: bool = False
    terms: str = ""  # if it is a sum: `a + b`, to which more can be added without brackets

    def __post_init__(self) -> None:
        if len(self.text) > MAX_COMPILED_CHARS:
            raise errors.too_complex()

    def __str__(self) -> str:
        return self.text

    @property
    def kind(self) -> str:
        return self.type.kind

    @property
    def is_constant(self) -> bool:
        return self.value is not VARIES

    @property
    def is_fixed(self) -> bool:
        """Whether it is the same for every row, as `CURRENT_DATE - 7` is."""
        return not self.lineage.reads

    @property
    def is_stored(self) -> bool:
        return bool(self.output and self.output.is_stored)

    @property
    def is_plain(self) -> bool:
        """Whether it is certainly in the range of Django's fields, as no computed value is."""
        return self.is_stored or self.is_constant

    @property
    def key(self) -> str:
        """The same for two values that are certainly equal."""
        return f"={self.value}" if self.is_constant else self.text

    def traced(self, lineage: Lineage, **changes: Any) -> Sql:
        return replace(self, lineage=replace(lineage, **changes))


@dataclass(frozen=True)
class Output:
    """A column of a table or of a query."""

    name: str  # as a query can refer to it
    sql_name: str  # quoted, and distinct within its table
    type: Type
    label: str = ""  # in a result
    origin: Origin | None = None  # the table's column that it repeats unchanged
    is_stored: bool = False  # a stored value of an ordinary type, which no comparison can fail on
    value: Any = VARIES  # if it is a constant
    opaque: Origin | None = None
    currency: Currency | None = None  # here its key may be a neighbour's `sql_name`
    repetition: Repetition | None = None
    weight: int = 0  # the nodes of its expression, which a planner copies wherever it is used
    file_column: FileColumn | None = None  # the attached file's column that it repeats unchanged


@dataclass(frozen=True)
class Relation:
    """A compiled query, or the name of one."""

    text: str
    outputs: list[Output]
    # Whether no two rows are alike in these columns, given by `sql_name`.
    is_unique: Callable[[frozenset[str]], bool] = lambda names: False
    has_one_row: bool = False  # at most
    weight: int = 0  # a CTE's nodes, which SQLite copies wherever it is named

    def lineage_of(self, output: Output) -> Lineage:
        """The lineage of a column's values, when the query is a part of an expression."""
        found = [output.currency] if output.currency else []
        currencies = frozenset(c if c.key else replace(c, place=self.text) for c in found)
        return Lineage(frozenset([ANYTHING]), output.opaque, currencies)


@dataclass(eq=False)
class Source:
    """One entry of a FROM clause."""

    name: str
    alias: str
    relation: Relation
    table: Table | None = None
    is_lateral: bool = False
    inputs: Lineage = NOTHING  # if it is lateral, of the neighbours' columns that it reads
    file: FileTable | None = None
    is_optional: bool = False  # an outer join may fill it with nulls
    is_numbered: bool = False  # it needs the column ROW_NUMBER
    order_shows: bool = True  # the result may depend on the order in which its rows are read
    used: dict[str, Output] = field(default_factory=dict)
    # Comparisons that are safe to repeat inside the fence: a column, and the rest of the text.
    narrowings: list[tuple[Output, str]] = field(default_factory=list)
    # The same for comparisons with another table's column. They make it a look-up for each row.
    probes: list[tuple[Output, str]] = field(default_factory=list)
    # Its rows are of use only where one of its columns equals this column of another table.
    ties: list[tuple[Output, Sql]] = field(default_factory=list)
    # Of a file: the SQL of each value of its rows that the query compares for equality.
    equated: list[str] = field(default_factory=list)
    is_searched: bool = False  # for a file's values, in a column that may have no index

    @property
    def outputs(self) -> list[Output]:
        return self.relation.outputs

    @property
    def title(self) -> str:
        if self.table and self.table.db_name.lower() != self.name.lower():
            return f"{self.table.db_name} ({self.name})"
        if self.file and self.file.name != self.name.lower():
            return f"{self.file.name} ({self.name})"
        return self.name

    def grains(self, repetition: Repetition | None = None) -> frozenset[Grain]:
        """A lateral source has its rows anew for each row of the neighbours that it reads."""
        return frozenset([Grain(self, repetition)]).union(*self.inputs.addends)

    def find(self, name: str) -> Output | None:
        found = [output for output in self.outputs if output.name.lower() == name.lower()]
        return next((o for o in found if o.name == name), found[0]) if found else None

    def key_of(self, sql_name: str) -> str:
        return f"{self.alias}.{sql_name}"

    def read(self, output: Output) -> Sql:
        self.used[output.sql_name] = output
        text, currency = self.key_of(output.sql_name), output.currency
        if currency and any(other.sql_name == currency.key for other in self.outputs):
            currency = replace(currency, key=self.key_of(currency.key))
        elif currency and not currency.key:
            currency = replace(currency, place=self.alias)
        lineage = Lineage(
            frozenset([text]),
            output.opaque,
            frozenset([currency] if currency else []),
            frozenset([self.grains(output.repetition)]),
        )
        return Sql(text, output.type, is_safe=True, lineage=lineage, source=self, output=output)


@dataclass(eq=False)
class ExtraColumns:
    """Columns that are added to a sub-query after it has been compiled."""

    values: list[str] = field(default_factory=list)

    def add(self, value: str) -> str:
        if value not in self.values:
            self.values.append(value)
        return f'"extra {self.values.index(value)}"'

    def __str__(self) -> str:
        return "".join(f", {value} AS {self.add(value)}" for value in self.values)
