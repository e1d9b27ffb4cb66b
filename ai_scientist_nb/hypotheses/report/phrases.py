"""A plan's filters and definitions in words. One that words would make ambiguous is left to the appendix."""

import ast
from collections.abc import Callable
from dataclasses import dataclass

from ai_scientist_nb.documents.markdown import escape, listed
from ai_scientist_nb.hypotheses.report.labels import Labels
from ai_scientist_nb.stats.expressions import parsed
from ai_scientist_nb.writeup import numbers

LONGEST = 200
MOST_VALUES_LISTED = 4
# Each with its denial.
RELATIONS: dict[type, tuple[str, str]] = {
    ast.Eq: ("", "not "),
    ast.NotEq: ("not ", ""),
    ast.Lt: ("below ", "at least "),
    ast.LtE: ("at most ", "above "),
    ast.Gt: ("above ", "at most "),
    ast.GtE: ("at least ", "below "),
    ast.In: ("", "not "),
    ast.NotIn: ("not ", ""),
}
OPERATIONS: dict[type, str] = {ast.Add: "plus", ast.Sub: "minus", ast.Mult: "times", ast.Div: "divided by"}
FUNCTIONS = {
    "abs": "the absolute value of",
    "log": "the natural logarithm of",
    "log10": "the common logarithm of",
    "log2": "the binary logarithm of",
    "exp": "the exponential of",
    "sqrt": "the square root of",
    "asin": "the arcsine of",
    "atanh": "Fisher’s transformation of",
    "qnorm": "the normal quantile of",
    "number": "the number in",
    "mean": "the mean of",
    "median": "the median of",
    "sd": "the standard deviation of",
    "sum": "the sum of",
    "min": "the minimum of",
    "max": "the maximum of",
    "count": "the number of values of",
    "distinct": "the number of distinct values of",
    "first": "the first value of",
    "last": "the last value of",
    "z": "the *z* score of",
}


class _Unsayable(Exception):
    pass


def condition(text: str, labels: Labels, be: str = "was") -> str | None:
    """Return a clause, such as "age was at least 18"."""
    tree, backticked = parsed(text)
    return _if_sayable(_ExpressionWords(labels, backticked, be).clause, tree)


def quantity(text: str, labels: Labels) -> str | None:
    """Return a noun phrase, such as "the natural logarithm of response time"."""
    tree, backticked = parsed(text)
    return _if_sayable(_ExpressionWords(labels, backticked, "was").noun, tree)


def _if_sayable(say: Callable[[ast.expr], str], tree: ast.expr) -> str | None:
    try:
        words = say(tree)
    except _Unsayable:
        return None
    return words if len(words) <= LONGEST else None


@dataclass(frozen=True)
class _ExpressionWords:
    labels: Labels
    backticked: dict[str, str]
    be: str

    def clause(self, node: ast.expr, denied: bool = False) -> str:
        match node:
            case ast.UnaryOp(op=ast.Not(), operand=part):
                return self.clause(part, not denied)
            case ast.BoolOp(op=op, values=parts) if not any(isinstance(n, ast.BoolOp) for n in _below(parts)):
                joint = " and " if isinstance(op, ast.And) != denied else " or "
                return joint.join(self.clause(part, denied) for part in parts)
            case ast.Name() | ast.Attribute():
                return f"“{self.noun(node)}” {self.be} {'false' if denied else 'true'}"
            case ast.Call(func=ast.Name(id="missing"), args=[part]):
                return f"{self.noun(part)} {self.be} {'present' if denied else 'missing'}"
            case ast.Call(func=ast.Name(id="duplicated"), args=[part], keywords=[]) if not denied:
                return f"{self.noun(part)} {self.be} the same as in an earlier row"
            case ast.Call(func=ast.Name(id="contains"), args=[part, ast.Constant(value=text)]):
                return f"“{escape(text)}” {self.be}{' not' if denied else ''} part of {self.noun(part)}"
            case ast.Compare(left=low, ops=[ast.LtE(), ast.LtE()], comparators=[part, high]):
                span = f"{self._value(low, part)} to {self._value(high, part)}"
                return f"{self.noun(part)} {self.be} {'outside' if denied else 'in'} the range {span}"
            case ast.Compare(left=part, ops=[op], comparators=[value]) if type(op) in RELATIONS:
                return f"{self.noun(part)} {self.be} {RELATIONS[type(op)][denied]}{self._value(value, part)}"
        raise _Unsayable

    def noun(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(value=bool() as truth):
                return str(truth).lower()
            case ast.Constant(value=str() as text):
                return f"“{escape(text)}”"
            case ast.Constant(value=int() | float() as number) if abs(number) < 1e308:
                return numbers.chosen(number)
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() as number):
                return numbers.MINUS + self.noun(number)
            case ast.Name() | ast.Attribute():
                return self.labels.of(self._column(node))
            case ast.BinOp(left=part, op=ast.Pow(), right=ast.Constant(value=2)):
                return f"the square of {self._operand(part)}"
            case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATIONS:
                return f"{self._operand(left)} {OPERATIONS[type(op)]} {self._operand(right)}"
            case ast.Call(func=ast.Name(id="count"), args=[], keywords=options):
                return "the number of rows" + self._scope(options)
            case ast.Call(func=ast.Name(id="mean"), args=[ast.Compare() as part], keywords=[]):
                return f"the share of rows in which {self.clause(part)}"
            case ast.Call(func=ast.Name(id=name), args=[_, *_] as parts, keywords=options) if name in FUNCTIONS:
                return f"{FUNCTIONS[name]} {listed([self._operand(part) for part in parts])}{self._scope(options)}"
        raise _Unsayable

    def _operand(self, node: ast.expr) -> str:
        """Words have no brackets, so arithmetic cannot be nested in them."""
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Pow):
            raise _Unsayable
        return self.noun(node)

    def _column(self, node: ast.expr) -> str:
        spelt = str(node.value) if isinstance(node, ast.Constant) else ast.unparse(node)
        return self.backticked.get(spelt, spelt)

    def _value(self, node: ast.expr, of: ast.expr) -> str:
        if isinstance(node, ast.List | ast.Tuple):
            if len(node.elts) > MOST_VALUES_LISTED:
                return f"among {len(node.elts)} listed in the plan"
            *others, last = (self._value(each, of) for each in node.elts)
            return f"{', '.join(others)} or {last}" if others else last
        is_measured = isinstance(of, ast.Name) and type(getattr(node, "value", None)) in (int, float)
        return self.labels.in_units(self.noun(node), self._column(of)) if is_measured else self.noun(node)

    def _scope(self, options: list[ast.keyword]) -> str:
        given, words = {option.arg: option.value for option in options}, ""
        if by := given.get("by"):
            words += f" within each {self.labels.of_all([self._column(key) for key in getattr(by, 'elts', [by])])}"
        return words + (f" where {self.clause(given['where'])}" if "where" in given else "")


def _below(nodes: list[ast.expr]) -> list[ast.AST]:
    return [each for node in nodes for each in ast.walk(node)]
