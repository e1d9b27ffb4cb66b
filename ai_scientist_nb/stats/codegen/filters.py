"""A plan's `where` as a condition in pandas or R, for the filters that compare columns with values."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.stats.codegen.writer import NoForm
from ai_scientist_nb.stats.expressions import parsed

# Each comparison, and its opposite.
SIGNS: dict[type, tuple[str, str]] = {
    ast.Eq: ("==", "!="),
    ast.NotEq: ("!=", "=="),
    ast.Lt: ("<", ">="),
    ast.LtE: ("<=", ">"),
    ast.Gt: (">", "<="),
    ast.GtE: (">=", "<"),
}


@dataclass
class FilterSyntax:
    """How a language writes a filter. The patterns take a column, and for two of them a list of values."""

    literal: Callable[[Any], str]
    column: str
    missing: str
    present: str
    among: str
    not_among: str

    def condition(self, text: str, table: pd.DataFrame) -> str:
        """Return the condition, which a missing value never meets. Raise NoForm if it calls for more than these."""
        self._table = table
        tree, self._backticked = parsed(text)
        return self._holds(tree, True)

    def _holds(self, node: ast.expr, wanted: bool) -> str:
        """A negation is taken down to the comparisons, since a missing value meets neither one nor its opposite."""
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return self._holds(part, not wanted)
            case ast.BoolOp(op=op, values=parts):
                return joined([self._holds(part, wanted) for part in parts], isinstance(op, ast.And) == wanted)
            case ast.Compare(left=left, ops=ops, comparators=rights):
                each = zip([left, *rights], ops, rights, strict=False)
                return joined([self._compared(*parts, wanted) for parts in each], wanted)
            case ast.Call(func=ast.Name(id="missing"), args=[ast.Name() as part]):
                return (self.missing if wanted else self.present).format(self._operand(part))
            case ast.Name() if is_numeric_dtype(self._table[self._name(node)]):
                return f"{self._operand(node)} == {int(wanted)}"
        raise NoForm("its filter does more than compare columns with values")

    def _comparison(self, left: str, op: ast.cmpop, right: ast.expr, wanted: bool) -> tuple[str, bool]:
        """The code of one comparison, and whether it is negative, which a missing value would pass."""
        if type(op) in SIGNS:
            sign = SIGNS[type(op)][not wanted]
            return f"{left} {sign} {self._operand(right)}", sign == "!="
        is_negative = isinstance(op, ast.NotIn) == wanted
        values = self.literal([constant(each) for each in getattr(right, "elts", [right])])
        return (self.not_among if is_negative else self.among).format(left, values), is_negative

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr, wanted: bool) -> str:
        test, is_negative = self._comparison(self._operand(left), op, right, wanted)
        columns = [side for side in (left, right) if isinstance(side, ast.Name | ast.Attribute)]
        if not columns or (type(op) not in SIGNS and left not in columns):
            raise NoForm("its filter compares values with no column")
        gaps = [side for side in columns if is_negative and self._table[self._name(side)].isna().any()]
        return joined([test, *(self.present.format(self._operand(side)) for side in gaps)], True)

    def _name(self, node: ast.expr) -> str:
        return self._backticked.get(spelt := ast.unparse(node), spelt)

    def _operand(self, node: ast.expr) -> str:
        if isinstance(node, ast.Name | ast.Attribute):
            return self.column.format(self.literal(self._name(node)))
        return self.literal(constant(node))


def constant(node: ast.expr) -> str | float:
    """Return the text or number that a node is. Raise NoForm if it is more."""
    match node:
        case ast.Constant(value=str() | int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
    raise NoForm("its filter does more than compare columns with values")


def joined(parts: list[str], all_hold: bool) -> str:
    """Return the condition that all of these hold, or else that any does."""
    return parts[0] if len(parts) == 1 else (" & " if all_hold else " | ").join(f"({part})" for part in parts)
