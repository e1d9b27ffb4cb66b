"""A plan's curve, such as `Vm * conc / (K + conc)`: read against an allow-list, and fitted by least squares."""

import ast
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy import optimize

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.stats.expressions import parsed
from ai_scientist_nb.stats.model_frame import require

OPERATIONS: dict[type, tuple[str, Any]] = {
    ast.Add: ("+", np.add),
    ast.Sub: ("-", np.subtract),
    ast.Mult: ("*", np.multiply),
    ast.Div: ("/", np.divide),
    ast.Pow: ("**", np.power),
}
# Each has this name in NumPy and in R.
FUNCTIONS = ("exp", "log", "log10", "log2", "sqrt", "sin", "cos", "tanh")
MOST_PARAMETERS = 6
MOST_GUESSES, MOST_SEARCHES, MOST_ROWS_GUESSED = 4000, 6, 200
# Of the slopes' matrix. Beyond it, the data cannot tell the parameters apart.
UNIDENTIFIED = 1e7
Columns = Mapping[str, np.ndarray]


class CurveFormula:
    """An expression in some of a formula's predictors, its `inputs`. Every other name in it is a parameter."""

    def __init__(self, text: str, predictors: Sequence[str]) -> None:
        self.text = text
        self._tree, self._backticked = parsed(
            re.sub(r"`[^`]*`|\^", lambda found: found[0] if found[0] != "^" else "**", text)
        )
        names: dict[str, None] = {}
        self.spelt(lambda name: names.setdefault(name) or name)
        self.inputs = [name for name in names if name in predictors]
        self.parameters = [name for name in names if name not in predictors]
        if not (self.inputs and 0 < len(self.parameters) <= MOST_PARAMETERS):
            raise BadInput(
                f'the curve "{text}" needs a predictor of the formula, and from 1 to {MOST_PARAMETERS} other names '
                "as its parameters."
            )

    def spelt(self, name: Callable[[str], str], library: str = "", power: str = "**") -> str:
        """Return it as code, with each name as `name` writes it. Raise BadInput for more than arithmetic."""

        def written(node: ast.expr, is_operand: bool = False) -> str:
            match node:
                case ast.Constant(value=int() | float() as number) if abs(number) < 1e300:
                    return repr(float(number)).removesuffix(".0")
                case ast.Name() | ast.Attribute():
                    return name(self._name(node))
                case ast.Call(func=ast.Name(id=function), args=[part], keywords=[]) if function in FUNCTIONS:
                    return f"{library}{function}({written(part)})"
                case ast.UnaryOp(op=ast.USub(), operand=part):
                    text = f"-{written(part, True)}"
                case ast.BinOp(left=left, op=op, right=right) if type(op) in OPERATIONS:
                    sign = OPERATIONS[type(op)][0].replace("**", power)
                    text = f"{written(left, True)} {sign} {written(right, True)}"
                case _:
                    raise BadInput(
                        f'the curve "{self.text}" cannot be read. Use numbers, names, + - * / ** and '
                        f"{', '.join(FUNCTIONS)}."
                    )
            return f"({text})" if is_operand else text

        return written(self._tree)

    def _name(self, node: ast.expr) -> str:
        return self._backticked.get(spelt := ast.unparse(node), spelt)

    def at(self, values: Sequence[Any] | np.ndarray, columns: Columns) -> np.ndarray:
        """Return its height on each row, at these values of the parameters."""
        known = {**columns, **dict(zip(self.parameters, values, strict=True))}

        def value(node: Any) -> Any:
            match node:
                case ast.Constant():
                    return float(ast.literal_eval(node))
                case ast.Call():
                    return getattr(np, ast.unparse(node.func))(value(node.args[0]))
                case ast.UnaryOp():
                    return -value(node.operand)
                case ast.BinOp():
                    return OPERATIONS[type(node.op)][1](value(node.left), value(node.right))
            return known[self._name(node)]

        with np.errstate(all="ignore"):
            return np.asarray(value(self._tree))

    def slopes(self, values: np.ndarray, columns: Columns) -> np.ndarray:
        """Return each row's derivative along each parameter."""
        steps = np.diag(1e-5 * np.where(values == 0, 1, np.abs(values)))
        return np.array(
            [(self.at(values + by, columns) - self.at(values - by, columns)) / (2 * by.sum()) for by in steps]
        ).T

    def fitted(self, columns: Columns, outcome: np.ndarray, start: Mapping[str, float]) -> np.ndarray:
        """Return the parameters with the least squares, sought from `start` and from guesses on the data's scales."""
        unit = np.abs(outcome).max() or 1

        def search(guess: np.ndarray, tolerance: float) -> tuple[float, np.ndarray]:
            sizes = np.where(guess == 0, 1, np.abs(guess))

            def residuals(at: np.ndarray) -> np.ndarray:
                return np.nan_to_num((self.at(at * sizes, columns) - outcome) / unit, nan=1e6).clip(-1e6, 1e6)

            found = optimize.least_squares(
                residuals, guess / sizes, method="lm", xtol=tolerance, ftol=tolerance, gtol=tolerance
            )
            return found.cost, found.x * sizes

        require(len(outcome) > len(self.parameters), "a curve has no more rows than parameters")
        guesses = self._guesses(columns, outcome, start)
        require(len(guesses), "the curve has no value on some rows, as at the logarithm of zero")
        best = min((search(guess, 1e-6) for guess in guesses), key=lambda found: found[0])[1]
        values = search(best, 1e-15)[1]
        slopes, left = self.slopes(values, columns), outcome - self.at(values, columns)
        slopes = slopes / np.linalg.norm(slopes, axis=0)
        is_settled = (
            np.isfinite(slopes).all() and np.abs(left @ slopes).max() < 1e-4 * np.linalg.norm(left) + 1e-9 * unit
        )
        require(
            is_settled and np.linalg.cond(slopes) < UNIDENTIFIED,
            "the curve’s parameters have no single best values; give `start` values, or a simpler curve",
        )
        return values

    def _guesses(self, columns: Columns, outcome: np.ndarray, start: Mapping[str, float]) -> np.ndarray:
        x = columns[self.inputs[0]]
        middle, top = np.median(np.abs(x)) or 1, outcome[np.abs(outcome).argmax()]
        sizes = [1, top, outcome.min(), middle, 1 / middle, top / middle, 1 / (x.std() or 1), x.std()]
        options = [[start[name]] if name in start else [*sizes, -1, -top, -1 / middle] for name in self.parameters]
        if np.prod([len(each) for each in options]) <= MOST_GUESSES:
            guesses = np.array(list(product(*options)), float)
        else:
            random = np.random.default_rng(0)
            guesses = np.array([random.choice(each, MOST_GUESSES) for each in options], float).T
        rows = np.lexsort([outcome, x])[:: 1 + len(x) // MOST_ROWS_GUESSED]
        heights = self.at(guesses.T[:, :, None], {name: values[rows] for name, values in columns.items()})
        errors = ((heights - outcome[rows]) ** 2).sum(axis=1)
        best = np.argsort(errors, kind="stable")[:MOST_SEARCHES]
        return np.asarray(guesses[best[np.isfinite(errors[best])]])
