"""PostgreSQL's grammar, with functions left as they were written, and SQLite's departures from it.

This is the only module that builds on the inside of sqlglot's parser.
"""

import sys
from functools import lru_cache
from typing import Any

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.postgres import Postgres
from sqlglot.errors import ParseError, TokenError
from sqlglot.parsers.postgres import PostgresParser
from sqlglot.tokenizer_core import Token, TokenType

from mcp_tools import conf
from mcp_tools.sql import errors

FRAMES_PER_LEVEL = 40
MAX_CACHED_CHARS = 2000  # a tree takes some hundred times the memory of its text
MAX_REREAD_TOKENS = 20_000
_OPENING = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.CASE}
_CLOSING = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.END}
_STARTS = {TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.VALUES}
_FIELDS = ("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND")
_OWN_SYNTAX = ("EXTRACT", "GROUP_CONCAT", "POSITION", "STRING_AGG", "SUBSTRING", "TRIM")
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.BitwiseAnd, exp.BitwiseOr)
_TESTS = (
    exp.EQ,
    exp.NEQ,
    exp.GT,
    exp.GTE,
    exp.LT,
    exp.LTE,
    exp.Like,
    exp.Glob,
    exp.Between,
    exp.In,
)
_MATCHES = (exp.RegexpLike, exp.RegexpILike, exp.ArrayContainsAll, exp.ArrayContainedBy)
# The operators that a database binds otherwise than this grammar, when one is the other's operand.
_MISREAD: dict[str, list[tuple[Any, Any]]] = {
    "sqlite": [(exp.DPipe, _ARITHMETIC), (_ARITHMETIC, exp.DPipe), (_TESTS, _TESTS)],
    "postgresql": [((*_MATCHES, exp.ArrayOverlaps), (exp.DPipe, exp.JSONExtractScalar))],
}
# sqlglot would read a key as a path, and so lose what the database makes of it.
_ARROWS: dict[TokenType, Any] = {
    TokenType.ARROW: lambda parser, this, key: exp.JSONExtract(this=this, expression=key),
    TokenType.DARROW: lambda parser, this, key: exp.JSONExtractScalar(this=this, expression=key),
}


def _standard_cast(self: Any) -> exp.Expr:
    cast: exp.Expr = PostgresParser.FUNCTION_PARSERS["CAST"](self)
    cast.meta["is_standard"] = True
    return cast


class PostgresqlSql(Postgres):
    class Tokenizer(Postgres.Tokenizer):
        IDENTIFIERS = ['"', "`"]

    class Parser(PostgresParser):
        FUNCTIONS = {}
        FUNCTION_PARSERS = {
            name: PostgresParser.FUNCTION_PARSERS[name.replace("GROUP_CONCAT", "STRING_AGG")]
            for name in _OWN_SYNTAX
        }
        FUNCTION_PARSERS["CAST"] = _standard_cast
        JSON_OPERATORS = PostgresParser.JSON_OPERATORS | _ARROWS
        # As an argument, `details -> 'size'` would be taken for a lambda.
        LAMBDAS = {TokenType.FARROW: PostgresParser.LAMBDAS[TokenType.FARROW]}
        reread = 0

        def _retreat(self, index: int) -> None:
            # `date(…)` is first tried as a type, so each level of nesting doubles the work.
            self.reread += max(self._index - index, 0)
            if self.reread > MAX_REREAD_TOKENS:
                raise errors.too_intricate()
            super()._retreat(index)


class SqliteSql(PostgresqlSql):
    NULL_ORDERING = "nulls_are_small"
    INTERSECT_BINDS_TIGHTER_THAN_UNION_AND_EXCEPT = False

    class Parser(PostgresqlSql.Parser):
        COLUMN_OPERATORS = PostgresParser.COLUMN_OPERATORS | _ARROWS  # they bind most tightly


DIALECTS = {"postgresql": PostgresqlSql, "sqlite": SqliteSql}


def parse(sql: str, vendor: str = "postgresql") -> exp.Expr:
    """The tree of a single query. It is shared between calls, so nothing may change it."""
    if len(sql) > conf.SQL_MAX_CHARS.get():
        raise errors.too_long()
    parser = _parse_cached if len(sql) <= MAX_CACHED_CHARS else _parse
    return parser(sql, vendor, conf.SQL_MAX_DEPTH.get())


def as_written(node: exp.Expr) -> str:
    """It also names a result's column that has no alias, so saved blocks depend on its form."""
    dialect = DIALECTS[node.root().meta.get("vendor", "postgresql")]
    return node.sql(dialect, unsupported_level=ErrorLevel.IGNORE).strip()[:100]


def is_standard_cast(node: exp.Expr) -> bool:
    """True for `CAST(x AS date)`, and false for `x::date` and `DATE 'x'`."""
    return bool(node.meta.get("is_standard"))


def misread(tree: exp.Expr, vendor: str) -> list[exp.Expr]:
    """The operands that need brackets for the database to take them as this tree does."""
    return [
        node
        for node in tree.walk()
        for outer, inner in _MISREAD[vendor]
        if isinstance(node, inner) and isinstance(node.parent, outer)
        if node.arg_key in ("this", "expression")
    ]


def _parse(sql: str, vendor: str, max_depth: int) -> exp.Expr:
    dialect = DIALECTS[vendor]()
    try:
        tokens = _one_query(dialect.tokenize(sql))
        _check_depth(tokens, max_depth)
        _check_intervals(tokens)
        [tree] = dialect.parser().parse(tokens, sql)
    except TokenError:
        raise errors.invalid("A quote or a comment is not closed.") from None
    except ParseError as error:
        if "recursion depth" in str(error):
            raise errors.too_deep() from None
        raise errors.invalid(_describe(error)) from None
    except (AttributeError, IndexError, TypeError, ValueError):
        # The parser trips over some malformed input before it can say what is wrong with it.
        raise errors.invalid("The query has a syntax error.") from None
    assert tree
    tree.meta["vendor"] = vendor
    return tree


_parse_cached = lru_cache(maxsize=256)(_parse)


def _one_query(tokens: list[Token]) -> list[Token]:
    while tokens and tokens[-1].token_type == TokenType.SEMICOLON:
        tokens.pop()
    if not tokens:
        raise errors.invalid("The query is empty.")
    if any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise errors.not_allowed("More than one statement", "Send a single SELECT.")
    if tokens[0].token_type not in _STARTS:
        raise errors.not_allowed(tokens[0].text.upper(), "Only a SELECT can be run.")
    for token in tokens:
        token.comments = []  # sqlglot reads directives from comments
    return tokens


def _check_depth(tokens: list[Token], max_depth: int) -> None:
    depth = 0
    for token in tokens:
        depth = max(depth + (token.token_type in _OPENING) - (token.token_type in _CLOSING), 0)
        if depth > max_depth:
            raise errors.too_deep()
        # The parser is recursive, and Python's default limit lets it go about 35 levels down.
        if depth * FRAMES_PER_LEVEL > sys.getrecursionlimit():
            sys.setrecursionlimit(max_depth * FRAMES_PER_LEVEL)


def _check_intervals(tokens: list[Token]) -> None:
    """sqlglot and PostgreSQL differ on whether the word after an interval is a unit or an alias."""
    for keyword, text, word in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if (keyword.token_type, text.token_type) == (TokenType.INTERVAL, TokenType.STRING):
            is_number = text.text.lstrip("+-").isdecimal()
            is_quoted = word.token_type == TokenType.IDENTIFIER
            if is_quoted if is_number else word.text.upper() in _FIELDS and not is_quoted:
                hint = "Put every unit inside the quotes, and AS before an alias."
                raise errors.not_allowed(f"INTERVAL '{text.text}' {word.text}", hint)


def _describe(error: ParseError) -> str:
    if not error.errors:
        return "The query has a syntax error."
    found = error.errors[0]
    place = f"{found['start_context'][-40:]}{found['highlight'][:40]}"
    reason = found["description"]
    reason = "Something is missing or out of place" if "<" in reason else reason
    return f"Syntax error on line {found['line']}, at the end of “{place}”: {reason[:100]}."
