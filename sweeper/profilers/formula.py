"""Exact arithmetic over the values of metrics."""

from __future__ import annotations

import ast
import math
import operator
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Callable, Mapping

from sweeper.profilers.readings import Number

_OPERAND = re.compile(r"[a-z]\w*__[\w.]+")
_OPERATORS: dict[type[ast.operator], Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


@dataclass(frozen=True)
class Formula:
    """A metric as arithmetic over ncu's metrics, such as `a__b.sum / c__d.sum * 100`."""

    text: str
    unit: str
    caveat: str = ""  # Set when the result cannot be compared with nvprof's own.

    @property
    def operands(self) -> tuple[str, ...]:
        """The full ncu names to collect, in one attempt."""
        return tuple(dict.fromkeys(_OPERAND.findall(self.text)))

    def evaluate(self, values: Mapping[str, Number]) -> Number | None:
        """The result for operands in base units; None if one is missing or a divisor is 0."""
        try:
            result = _evaluate(_parse(self.text), values)
        except (KeyError, ZeroDivisionError):
            return None
        return result.numerator if result.denominator == 1 else float(result)


@lru_cache(maxsize=None)
def _parse(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def _evaluate(node: ast.expr, values: Mapping[str, Number]) -> Fraction:
    if isinstance(node, ast.BinOp):
        left, right = _evaluate(node.left, values), _evaluate(node.right, values)
        return _OPERATORS[type(node.op)](left, right)
    if isinstance(node, ast.Constant):
        return Fraction(str(node.value))
    name = _dotted_name(node)
    value = values[name]
    if isinstance(value, str) or not math.isfinite(value):
        raise KeyError(name)
    return Fraction(str(value))  # The decimal that was printed, so that 0.1 + 0.2 is 0.3.


def _dotted_name(node: ast.expr) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted_name(node.value)}.{node.attr}"
    if isinstance(node, ast.Name):
        return node.id
    raise ValueError(f"A formula cannot hold {ast.dump(node)}")
