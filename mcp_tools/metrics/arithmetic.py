"""Arithmetic in a question, such as `price * quantity`, read into a Django expression."""

import ast
from decimal import Decimal
from typing import Any

from django.db.models import F, Value
from django.db.models.expressions import CombinedExpression
from django.utils.translation import gettext as _

from mcp_tools.metrics import errors

_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
MAX_OPERATORS = 20
MAX_EXPONENT = 30


def parse(text: str) -> Any:
    """Python's parser reads it, and nothing of it is ever run."""
    text = " ".join(text.split())
    if sum(map(text.count, "+-*/")) > MAX_OPERATORS:
        raise errors.too_complex()
    try:
        return _expression(ast.parse(text, mode="eval").body, text)
    except (SyntaxError, ValueError, ArithmeticError, MemoryError, RecursionError):
        message = _("“%(text)s” is not arithmetic. Use names, numbers, + - * / and brackets.")
        raise errors.invalid(message, text=text) from None


def _expression(node: ast.expr, text: str) -> Any:
    match node:
        case ast.Name(id=name):
            return F(name)
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            number = Decimal(ast.get_source_segment(text, node) or "")
            if max(abs(number.adjusted()), -int(number.as_tuple().exponent)) <= MAX_EXPONENT:
                return Value(value if isinstance(value, int) else number)
        case ast.UnaryOp(op=ast.USub()):
            return CombinedExpression(Value(-1), "*", _expression(node.operand, text))
        case ast.BinOp() if type(node.op) in _OPERATORS:
            left, right = _expression(node.left, text), _expression(node.right, text)
            return CombinedExpression(left, _OPERATORS[type(node.op)], right)
    raise ValueError(text)
