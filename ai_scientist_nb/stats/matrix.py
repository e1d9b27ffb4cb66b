"""A formula's terms as columns of numbers, and hypotheses as weights on those columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np
from scipy import linalg

from ai_scientist_nb.stats.formula import Term
from ai_scientist_nb.stats.model_frame import CannotTest, Observations, Weights, has_at_most, require

INTERCEPT, TREND, SLOPE_CHANGE = "Intercept", "Trend over time", "Change in trend"
COLLINEAR, ILL_CONDITIONED = 1e11, 1e7
MOST_NUMBERS = 400_000_000


def columns_of(seen: Observations, term: Term) -> list[tuple[str, np.ndarray]]:
    """Return named columns in treatment coding, whose reference is the first level in sorted order."""

    def coded(name: str) -> list[tuple[str, np.ndarray]]:
        if not seen.is_factor(name):
            return [(name, seen.frame[name].to_numpy(float))]
        codes, levels = seen.coded(name)
        return [(f"{name} = {level}", codes == place) for place, level in enumerate(levels) if place]

    crossed = (zip(*parts, strict=True) for parts in product(*map(coded, term)))
    return [(" × ".join(names), np.prod(values, axis=0, dtype=float)) for names, values in crossed]


def triangle_of(values: np.ndarray) -> np.ndarray:
    """Return the triangular factor of a QR decomposition."""
    return np.asarray(np.linalg.qr(values, mode="r"))


@dataclass(frozen=True)
class ModelMatrix:
    """A model's columns: ones, and then the others centred, which keeps digits and changes only the intercept."""

    values: np.ndarray
    names: list[str]
    means: np.ndarray
    places: dict[Term, list[int]]
    # The triangular factor of `values`, which stands in for it wherever only cross-products matter.
    triangle: np.ndarray
    # For each term, which of its columns are there. An interaction with an empty cell has to do without some.
    kept: dict[Term, list[int]]

    @classmethod
    def of(cls, seen: Observations, terms: Sequence[Term], rows: np.ndarray | slice = slice(None)) -> "ModelMatrix":
        """Build the columns of these terms. Raise CannotTest if they cannot be estimated."""
        n = len(seen.frame.index[rows])
        names, columns, places, kept = [INTERCEPT], [np.ones(n)], {}, {}
        for term in terms:
            require(
                (len(names) + seen.width(term)) * n <= MOST_NUMBERS, "the model has too many rows and columns to hold"
            )
            found = [(name, values[rows]) for name, values in columns_of(seen, term)]
            kept[term] = _with_rows(seen, term, rows, columns, [values for _, values in found])
            places[term] = list(range(len(names), len(names) + len(kept[term])))
            names += [found[place][0] for place in kept[term]]
            columns += [found[place][1] for place in kept[term]]
        if (trend := _trend(seen, columns)) is not None:
            names, columns = [*names, TREND], [*columns, trend]
        if seen.method.is_interrupted and seen.times is not None:
            # It is zero up to the first row after the interruption, so the step there is the change in level.
            since = (seen.times - seen.times[seen.switches[0]]).clip(0)
            names, columns = [*names, SLOPE_CHANGE], [*columns, since]
        # Each row of events out of trials has an error of its own, so such a model may be saturated.
        is_enough = n >= len(names) if seen.formula.trials else n > len(names) + 1
        require(is_enough, f"{n} observations are too few for a model with {len(names)} coefficients")
        values = np.array(columns).T
        means = np.r_[0, values[:, 1:].mean(axis=0)]
        values -= means
        matrix = cls(values, names, means, places, triangle_of(values), kept)
        matrix._refuse_collinear()
        return matrix

    @property
    def scales(self) -> np.ndarray:
        """Each column's standard deviation, and 1 for the intercept."""
        return np.linalg.norm(self.triangle, axis=0) / np.sqrt(len(self.values))

    @property
    def cautions(self) -> list[str]:
        if np.linalg.cond(self.triangle / self.scales) > ILL_CONDITIONED:
            return ["The predictors are nearly collinear (ill-conditioned), so the coefficients are imprecise."]
        return []

    def _refuse_collinear(self) -> None:
        lengths = np.linalg.norm(self.triangle, axis=0)
        if lengths.all() and np.linalg.cond(self.triangle / lengths) < COLLINEAR:
            return
        own = np.nan_to_num(np.abs(np.diag(self.triangle)) / lengths)
        culprit = self.names[np.argmax(own < 1e-9) or np.argmin(own)]
        raise CannotTest(
            f"the predictors are collinear: {culprit} is determined by the others, or that combination has no rows"
        )

    def coefficient(self, place: int) -> np.ndarray:
        """Return the weights that give one coefficient, as it would be without the centring."""
        row = np.eye(len(self.names))[place]
        return row - self.means if place == 0 else row

    def rows_of(self, terms: Sequence[Term]) -> np.ndarray:
        """Return the weights that pick out these terms' coefficients."""
        return np.eye(len(self.names))[[place for term in terms for place in self.places[term]]]

    def without_interactions_of(self, term: Term) -> list[int]:
        """Return the places of all columns but those of interactions that contain the term."""
        above = {place for other, found in self.places.items() if set(term) < set(other) for place in found}
        return [place for place in range(len(self.names)) if place not in above]

    def marginal(self, seen: Observations, term: Term) -> np.ndarray:
        """Return the term's coefficients, averaged over what it interacts with. No term gives the overall mean."""
        rows = self.rows_of([term]) if term else self.coefficient(0)[None]
        for other in (other for other in self.places if set(term) < set(other)):
            parts = [np.eye(seen.width((name,))) if name in term else _average(seen, name)[None] for name in other]
            weights = reduce(np.kron, parts)
            is_whole = len(self.kept[other]) == weights.shape[1]
            require(is_whole, f"a cell of {' × '.join(other)} has no rows, so there is no average over it")
            # The rows follow the order in which `other` names the term's predictors, which may not be the term's own.
            order = [name for name in other if name in term]
            weights = weights.reshape(*(seen.width((name,)) for name in order), -1)
            weights = weights.transpose(*map(order.index, term), -1).reshape(len(rows), -1)
            rows = rows + weights @ self.rows_of([other])
        return rows

    def type_two(self, term: Term, triangle: np.ndarray) -> np.ndarray:
        """Return the term's coefficients as they would be in the model without the interactions that contain it."""
        kept = self.without_interactions_of(term)
        if len(kept) == len(self.names):
            return self.rows_of([term])
        q, r = np.linalg.qr(triangle[:, kept])
        return linalg.solve_triangular(r, q.T @ triangle)[[kept.index(place) for place in self.places[term]]]


def _average(seen: Observations, name: str) -> np.ndarray:
    """Groups count equally, as do the two values of a number. Any other number is at its mean."""
    if seen.is_factor(name):
        return np.full(seen.width((name,)), 1 / len(seen.levels(name)))
    values = seen.frame[name]
    return np.array([(values.drop_duplicates() if has_at_most(values, 2) else values).mean()])


def _with_rows(
    seen: Observations, term: Term, rows: np.ndarray | slice, before: list[np.ndarray], own: list[np.ndarray]
) -> list[int]:
    """Those of a term's columns that are left once its empty cells are. If none is, the model is refused later."""
    every = list(range(len(own)))
    if len(term) < 2 or not all(map(seen.is_factor, term)):
        return every
    cells = np.ravel_multi_index([seen.coded(name)[0][rows] for name in term], [len(seen.levels(n)) for n in term])
    if len(np.unique(cells)) == np.prod([len(seen.levels(name)) for name in term]):
        return every
    small = triangle_of(np.array([*before, *own]).T)
    small /= np.linalg.norm(small, axis=0).clip(1e-300)
    kept = list(range(len(before)))
    for place in range(len(before), small.shape[1]):
        kept += [place] if np.linalg.matrix_rank(small[:, [*kept, place]], 1e-9) > len(kept) else []
    return [place - len(before) for place in kept[len(before) :]] or every


def _trend(seen: Observations, columns: list[np.ndarray]) -> np.ndarray | None:
    """Two series that both drift would seem related, so a model of one allows for that, unless it does already."""
    if seen.times is None or len(columns) == 1:
        return None
    known = np.array([column - column.mean() for column in columns[1:]]).T
    trend = seen.times - seen.times.mean()
    left = trend - known @ np.linalg.lstsq(known, trend)[0]
    return trend if left @ left > 1e-6 * (trend @ trend) else None


def contrast_row(weights: Weights, levels: list[str], rows: np.ndarray) -> np.ndarray:
    """Return a contrast's weights on the coefficients. `rows` give each later level minus the first."""
    return np.array([weights.get(level, 0.0) for level in levels[1:]]) @ rows
