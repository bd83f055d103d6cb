"""One grammar for both databases: PostgreSQL's, with functions left as they were written."""

import sys
from functools import lru_cache

from sqlglot import exp
from sqlglot.dialects.postgres import Postgres
from sqlglot.errors import ParseError, TokenError
from sqlglot.parsers.postgres import PostgresParser
from sqlglot.tokenizer_core import Token, TokenType

from mcp_tools.sql import conf, errors

FRAMES_PER_LEVEL = 40
MAX_CACHED_CHARS = 2000  # a tree takes some hundred times the memory of its text
MAX_REREAD_TOKENS = 20_000
_OPENING = {TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.CASE}
_CLOSING = {TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.END}
_STARTS = {TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN, TokenType.VALUES}
_OWN_SYNTAX = ("CAST", "EXTRACT", "GROUP_CONCAT", "POSITION", "STRING_AGG", "SUBSTRING", "TRIM")


class ScopedSql(Postgres):
    NULL_ORDERING = "nulls_are_small"

    class Tokenizer(Postgres.Tokenizer):
        IDENTIFIERS = ['"', "`"]

    class Parser(PostgresParser):
        FUNCTIONS = {}
        FUNCTION_PARSERS = {
            name: PostgresParser.FUNCTION_PARSERS[name.replace("GROUP_CONCAT", "STRING_AGG")]
            for name in _OWN_SYNTAX
        }
        reread = 0

        def _retreat(self, index: int) -> None:
            # `date(…)` is first tried as a type, so each level of nesting doubles the work.
            self.reread += max(self._index - index, 0)
            if self.reread > MAX_REREAD_TOKENS:
                raise errors.too_intricate()
            super()._retreat(index)


def parse(sql: str) -> exp.Expr:
    """The tree of a single query. It is shared between calls, so nothing may change it."""
    if len(sql) > conf.MAX_CHARS.get():
        raise errors.too_long()
    parser = _parse_cached if len(sql) <= MAX_CACHED_CHARS else _parse
    return parser(sql, conf.MAX_DEPTH.get())


def _parse(sql: str, max_depth: int) -> exp.Expr:
    dialect = ScopedSql()
    try:
        tokens = _one_query(dialect.tokenize(sql))
        _check_depth(tokens, max_depth)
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


def _describe(error: ParseError) -> str:
    if not error.errors:
        return "The query has a syntax error."
    found = error.errors[0]
    place = f"{found['start_context'][-40:]}{found['highlight'][:40]}"
    reason = found["description"]
    reason = "Something is missing or out of place" if "<" in reason else reason
    return f"Syntax error on line {found['line']}, at the end of “{place}”: {reason[:100]}."
