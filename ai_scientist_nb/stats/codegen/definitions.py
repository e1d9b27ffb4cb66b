"""A plan's definitions and exclusions in pandas, where that gives just what `stats/expressions.py` does."""

import ast
from collections.abc import Sequence
from typing import TypeGuard

import numpy as np
import pandas as pd
from pandas.api.types import is_bool_dtype, is_float_dtype

from ai_scientist_nb.stats.codegen.filters import SIGNS, FilterSyntax, constant, joined
from ai_scientist_nb.stats.codegen.python import python_literal
from ai_scientist_nb.stats.codegen.writer import NoForm
from ai_scientist_nb.stats.expressions import (
    ARITHMETIC,
    OF_NUMBERS,
    OVER_ROWS,
    SUMMARIES,
    SUMMARIES_OF_ANYTHING,
    parts_of,
)

# Each operation's sign, and how tightly it binds.
OPERATORS: dict[type, tuple[str, int]] = {
    ast.Add: ("+", 1),
    ast.Sub: ("-", 1),
    ast.Mult: ("*", 2),
    ast.Div: ("/", 2),
    ast.FloorDiv: ("//", 2),
    ast.Mod: ("%", 2),
    ast.Pow: ("**", 3),
}
METHODS = SUMMARIES | SUMMARIES_OF_ANYTHING
# Over a whole column, pandas adds these up in another order than the preparer does.
ROUNDED = ("mean", "sd", "sum", "z")
NO_FORM = "pandas has no short form of it"


class PandasExpression(FilterSyntax):
    """One expression over the table that the code calls `frame`. Summaries work within `by`, unless given their own."""

    def __init__(
        self,
        text: str,
        table: pd.DataFrame,
        whole: pd.DataFrame | None = None,
        by: Sequence[str] = (),
        frame: str = "table",
    ) -> None:
        super().__init__(python_literal, f"{frame}[{{}}]", "{}.isna()", "{}.notna()", "{}.isin({})", "~{}.isin({})")
        self._table, self.by, self.frame = table, by, frame
        self.tree, self._backticked, self._value = parts_of(text, table, whole, by)

    def as_condition(self) -> str:
        """Return the rows that meet it. Raise NoForm if pandas would take more than a line."""
        return self._holds(self.tree, True)

    def as_column(self) -> str:
        """Return its value on each row, likewise."""
        return self._series(self.tree)

    def as_summary(self) -> str:
        """Return its value for each group of `by`, likewise."""
        match self.tree:
            case ast.Call(func=ast.Name(id=name), args=[] | [_]) if name in METHODS and "by" not in _options(self.tree):
                least = "min_count=1" if name == "sum" else ""
                if not self.tree.args and not self.tree.keywords:
                    return f"{self.frame}.groupby({self.literal(list(self.by))}).size()"
                return f"{self._grouped(self.tree)}.{METHODS[name]}({least})"
        keys = ", ".join(self.column.format(self.literal(key)) for key in self.by)
        return f"{self._receiver(self.tree)}.groupby([{keys}]).first()"

    def _holds(self, node: ast.expr, wanted: bool) -> str:
        match node:
            case ast.Call(func=ast.Name(id="missing"), args=[part]):
                return (self.missing if wanted else self.present).format(self._receiver(part))
            case ast.Call(func=ast.Name(id="contains"), args=[part, ast.Constant(value=str() as text)]):
                found = f"{self._text(part)}.str.contains({self.literal(text)}, regex=False)"
                return found if wanted else joined([f"~{found}", *self._known([part])], True)
            case ast.Call(func=ast.Name(id="duplicated"), args=[part]) if "where" not in _options(node):
                parts = [*self._keys(node), part]
                if not all(map(_is_column, parts)) or self._known(parts):
                    raise NoForm(NO_FORM)
                columns = self.literal([self._name(each) for each in parts])
                return f"{'' if wanted else '~'}{self.frame}.duplicated({columns})"
        return super()._holds(node, wanted)

    def _compared(self, left: ast.expr, op: ast.cmpop, right: ast.expr, wanted: bool) -> str:
        sides = [left, right] if type(op) in SIGNS else [left]
        if not any(map(self._is_series, sides)) or any(not self._value(side).count() for side in sides):
            raise NoForm(NO_FORM)
        if type(op) in SIGNS and any(map(self._is_rounded, sides)):
            self._require_no_tie(left, right)
        subject = self._operand(left) if type(op) in SIGNS else self._receiver(left)
        test, is_negative = self._comparison(subject, op, right, wanted)
        return joined([test, *(self._known(sides) if is_negative else [])], True)

    def _known(self, nodes: Sequence[ast.expr]) -> list[str]:
        return [self.present.format(self._receiver(node)) for node in nodes if self._value(node).isna().any()]

    def _operand(self, node: ast.expr) -> str:
        match node:
            case ast.Name() | ast.Attribute():
                return super()._operand(node)
            case ast.Constant(value=None):
                return "np.nan"
            case ast.Constant():
                return self.literal(constant(node))
            case ast.UnaryOp(op=ast.USub(), operand=part):
                return f"-{self._number(part, 2)}"
            case ast.BinOp():
                return self._arithmetic(node)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                is_text = not is_float_dtype(self._value(node))
                branches = [
                    "None" if is_text and each == "np.nan" else each for each in map(self._operand, (body, orelse))
                ]
                chosen = f"np.where({self._holds(test, True)}, {', '.join(branches)})"
                return f"pd.Series({chosen}, {self.frame}.index){self._if_decided(test)}"
        if is_bool_dtype(self._value(node)):
            return f"({self._holds(node, True)}).astype(float){self._if_decided(node)}"
        assert isinstance(node, ast.Call)
        name = ast.unparse(node.func)
        return self._over_rows(name, node) if name in OVER_ROWS else self._call(name, node.args)

    def _if_decided(self, test: ast.expr) -> str:
        """A condition that a missing value leaves undecided gives no value."""
        if not (gaps := self._value(test).isna()).any():
            return ""
        for node in filter(_is_column, ast.walk(test)):
            if self._name(node) in self._table and self._value(node).isna().equals(gaps):
                return f".where({self.present.format(self._operand(node))})"
        return f".where({joined([self._holds(test, True), self._holds(test, False)], False)})"

    def _arithmetic(self, node: ast.BinOp) -> str:
        sign, binding = OPERATORS[type(node.op)]
        left, right = (self._value(side).astype(float) for side in (node.left, node.right))
        if not self._is_series(node) and not np.isfinite(self._value(node)).all():
            raise NoForm(NO_FORM)
        if binding == 1:
            plain = left + right if sign == "+" else left - right
            if not ARITHMETIC[type(node.op)](left, right).equals(plain):
                raise NoForm("the preparer takes what only rounding leaves of a sum for zero")
            if self._is_rounded(node) and (plain.abs() <= 1e-9 * left.abs()).any():
                raise NoForm("a value is as good as equal to a mean")
        return f"{self._number(node.left, binding - (sign != '**'))} {sign} {self._number(node.right, binding)}"

    def _number(self, node: ast.expr, above: int = 0) -> str:
        """In brackets, unless it binds more tightly than `above`."""
        text, values = self._operand(node), self._value(node)
        if _is_column(node) and not is_float_dtype(values):
            return f"{text}.astype(float)"
        binding = OPERATORS[type(node.op)][1] if isinstance(node, ast.BinOp) else 4 - isinstance(node, ast.UnaryOp)
        return f"({text})" if binding <= above or (above and isinstance(node, ast.UnaryOp)) else text

    def _text(self, node: ast.expr) -> str:
        if is_float_dtype(self._value(node)):
            raise NoForm(NO_FORM)
        return self._receiver(node)

    def _series(self, node: ast.expr) -> str:
        if not self._is_series(node):
            raise NoForm("it is the same on every row")
        return self._operand(node)

    def _receiver(self, node: ast.expr) -> str:
        return f"({self._series(node)})" if isinstance(node, ast.BinOp | ast.UnaryOp) else self._series(node)

    def _call(self, name: str, parts: list[ast.expr]) -> str:
        if name == "lower":
            return f"{self._text(parts[0])}.str.lower()"
        if name == "coalesce" and all(self._value(part).count() for part in parts):
            return self._receiver(parts[0]) + "".join(f".fillna({self._operand(part)})" for part in parts[1:])
        if name not in OF_NUMBERS or name == "round":
            raise NoForm(NO_FORM)
        if name == "clip":
            return f"{self._receiver(parts[0])}.clip({', '.join(self.literal(constant(end)) for end in parts[1:])})"
        return f"{'special.ndtri' if name == 'qnorm' else f'np.{name}'}({', '.join(map(self._number, parts))})"

    def _over_rows(self, name: str, node: ast.Call) -> str:
        least, parts = "min_count=1" if name == "sum" else "", node.args
        if len(parts) > 1 and name != "quantile":
            if not all(map(_is_column, parts)):
                raise NoForm(NO_FORM)
            columns = self.column.format(self.literal([self._name(part) for part in parts]))
            return f"{columns}.{METHODS[name]}({', '.join(filter(None, ['axis=1', least]))})"
        if name == "row_number" and "where" not in _options(node) and self._keys(node):
            return f"({self.frame}.groupby([{', '.join(map(self._series, self._keys(node)))}]).cumcount() + 1)"
        if not parts and not node.keywords and not self.by and name == "count":
            return f"len({self.frame})"
        if name not in (*METHODS, "z", "quantile") or (name in ("first", "last") and not self._keys(node)):
            raise NoForm(NO_FORM)
        more = self.literal(constant(parts[1])) if name == "quantile" else least

        def summary(method: str) -> str:
            if not self._keys(node):
                return f"{self._summarised(node)}.{method}({more})"
            return f"{self._grouped(node)}.transform({', '.join(filter(None, [self.literal(method), more]))})"

        if name == "z":
            return f"(({self._summarised(node)} - {summary('mean')}) / {summary('std')})"
        return summary(METHODS.get(name, name))

    def _summarised(self, node: ast.Call) -> str:
        values = self._receiver(node.args[0]) if node.args else f"pd.Series(1.0, {self.frame}.index)"
        where = _options(node).get("where")
        return f"{values}.where({self._holds(where, True)})" if where else values

    def _grouped(self, node: ast.Call) -> str:
        keys = self._keys(node)
        if node.args and "where" not in _options(node) and all(map(_is_column, [*keys, node.args[0]])):
            column = self.literal(self._name(node.args[0]))
            return f"{self.frame}.groupby({self.literal([self._name(key) for key in keys])})[{column}]"
        return f"{self._summarised(node)}.groupby([{', '.join(map(self._series, keys))}])"

    def _keys(self, node: ast.Call) -> list[ast.expr]:
        by = _options(node).get("by")
        given = getattr(by, "elts", [by]) if by else [ast.Constant(key) for key in self.by]
        return [self._column_named(str(key.value)) if isinstance(key, ast.Constant) else key for key in given]

    def _column_named(self, name: str) -> ast.expr:
        self._backticked[stand_in := f"__key{len(self._backticked)}__"] = name
        return ast.Name(stand_in)

    def _is_whole_column(self, node: ast.AST, names: Sequence[str]) -> bool:
        """Whether it is one of these summaries, taken over all the rows."""
        if not (isinstance(node, ast.Call) and ast.unparse(node.func) in names):
            return False
        return (len(node.args) < 2 or ast.unparse(node.func) == "quantile") and not self._keys(node)

    def _is_series(self, node: ast.expr) -> bool:
        """Whether its code gives a column, and not one number."""
        if self._is_whole_column(node, [*METHODS, "quantile"]):
            return False
        if isinstance(node, ast.Call):
            return ast.unparse(node.func) in OVER_ROWS or any(map(self._is_series, node.args))
        parts = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
        return _is_column(node) or any(map(self._is_series, parts))

    def _is_rounded(self, node: ast.expr) -> bool:
        return any(self._is_whole_column(part, (*ROUNDED, "quantile")) for part in ast.walk(node))

    def _require_no_tie(self, left: ast.expr, right: ast.expr) -> None:
        if np.isclose(self._value(left), self._value(right), rtol=1e-9, atol=1e-12).any():
            raise NoForm("a value is so near the cut that rounding would decide")


def _is_column(node: ast.AST) -> TypeGuard[ast.expr]:
    return isinstance(node, ast.Name | ast.Attribute)


def _options(node: ast.Call) -> dict[str | None, ast.expr]:
    return {keyword.arg: keyword.value for keyword in node.keywords}
