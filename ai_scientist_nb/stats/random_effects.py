"""The penalised least-squares problem of a mixed model, as Bates and colleagues set it out for lme4.

Random effects are a factor, made from the parameters theta, times standard normal ones. The grouping with the most
effects is eliminated one level at a time, and whatever is crossed with it is solved as one dense system.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from scipy import linalg

from ai_scientist_nb.stats.formula import Random, Term
from ai_scientist_nb.stats.matrix import INTERCEPT, columns_of
from ai_scientist_nb.stats.model_frame import Observations, require
from ai_scientist_nb.study.results import Spread

MOST_PARAMETERS = 36
MOST_CROSSED_EFFECTS = 1500
MOST_PRODUCTS = 30_000_000
SINGULAR = 1e-3


@dataclass(frozen=True)
class RandomTerm:
    """The random effects of one grouping. `values` are their columns times `rescale`, on one scale for the search."""

    name: str
    codes: np.ndarray
    levels: int
    effects: list[str]
    values: np.ndarray
    rescale: np.ndarray
    free: np.ndarray

    @classmethod
    def of(cls, seen: Observations, group: Term, parts: list[Random]) -> "RandomTerm":
        """Build it from the formula's parts that share this group."""
        effects: list[str] = []
        columns: list[np.ndarray] = []
        rescales = []
        for part in parts:
            found = [column for slope in part.slopes for column in columns_of(seen, slope)]
            if part.intercept:
                found.insert(0, (INTERCEPT, np.ones(len(seen.frame))))
            names, raw = zip(*found, strict=True)
            rescale = np.eye(len(raw))
            rescale[0, 1:] = -np.mean(raw, axis=1)[1:] * part.intercept
            rescales.append(rescale / np.sqrt(np.mean((np.transpose(raw) @ rescale) ** 2, axis=0)))
            effects, columns = [*effects, *names], [*columns, *raw]
        codes, name = seen.frame.groupby(list(group)).ngroup().to_numpy(), " × ".join(group)
        rescale, levels = linalg.block_diag(*rescales), int(codes.max()) + 1
        require(len(set(effects)) == len(effects), f"a random effect of {name} is given twice")
        require(levels * len(effects) < len(codes), f"there are too few rows for each {name} for its random effects")
        free = linalg.block_diag(*(np.tri(len(each)) for each in rescales)).astype(bool)
        return cls(name, codes, levels, effects, np.transpose(columns) @ rescale, rescale, free)

    @property
    def size(self) -> int:
        return self.levels * len(self.effects)


@dataclass(frozen=True)
class Products:
    """Cross-products: of the leading grouping for each level, of it with all else, and of all else."""

    lead: np.ndarray
    cross: np.ndarray
    rest: np.ndarray


@dataclass(frozen=True)
class Solved:
    """The Cholesky factor of the penalised system, in the same three parts. The last column is the response."""

    lead: np.ndarray
    cross: np.ndarray
    rest: np.ndarray
    crossed: int

    @property
    def log_determinant(self) -> float:
        own = np.log(np.diagonal(self.lead, axis1=1, axis2=2)).sum()
        return 2 * float(own + np.log(np.diag(self.rest)[: self.crossed]).sum())

    def solution(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the standard normal effects, and the coefficients of the other columns."""
        later = np.linalg.solve(self.rest[:-1, :-1].T, self.rest[-1, :-1])
        remainder = self.cross[:, :, -1] - self.cross[:, :, :-1] @ later
        leading = np.linalg.solve(self.lead.mT, remainder[:, :, None])
        return np.r_[leading.ravel(), later[: self.crossed]], later[self.crossed :]


class RandomEffects:
    """All the random effects of a formula, with the largest grouping first."""

    def __init__(self, seen: Observations) -> None:
        parts = seen.formula.random
        groups = dict.fromkeys(part.group for part in parts)
        self.written = [RandomTerm.of(seen, group, [part for part in parts if part.group == group]) for group in groups]
        self.groupings = sorted(self.written, key=lambda grouping: -grouping.size)
        self.crossed = sum(grouping.size for grouping in self.groupings[1:])
        self.start = np.concatenate([np.eye(len(g.effects))[g.free] for g in self.groupings])
        require(
            len(self.start) <= MOST_PARAMETERS,
            f"the random effects have more than the limit of {MOST_PARAMETERS} variances and correlations",
        )
        require(
            self.crossed <= MOST_CROSSED_EFFECTS and self.crossed * self.groupings[0].size <= MOST_PRODUCTS,
            f"the crossed random effects are too many (the limit is {MOST_CROSSED_EFFECTS} beside the largest group's)",
        )

    def factors(self, theta: np.ndarray) -> list[np.ndarray]:
        """Return each grouping's lower-triangular factor."""
        factors, used = [], 0
        for grouping in self.groupings:
            factors.append(np.zeros(grouping.free.shape))
            factors[-1][grouping.free] = theta[used : (used := used + int(grouping.free.sum()))]
        return factors

    def products(self, columns: np.ndarray, weights: np.ndarray) -> Products:
        """Return the weighted cross-products of the random effects' columns and these."""
        first, *others = self.groupings
        starts = np.cumsum([0, *(grouping.size for grouping in others)])
        places = [
            start + g.codes[:, None] * len(g.effects) + np.arange(len(g.effects))
            for start, g in zip(starts, others, strict=False)
        ]
        size = self.crossed + columns.shape[1]
        place = np.hstack([*places, np.broadcast_to(np.arange(self.crossed, size), columns.shape)])
        values, own = np.hstack([*(grouping.values for grouping in others), columns]), first.values

        def summed(rows: np.ndarray, count: int, by: np.ndarray, at: np.ndarray, of: np.ndarray, width: int) -> Any:
            cells = (rows[:, None] * width + at).ravel()
            return np.bincount(cells, ((weights * by)[:, None] * of).ravel(), count * width).reshape(count, width)

        k = own.shape[1]
        return Products(
            np.stack([summed(first.codes, first.levels, by, np.arange(k), own, k) for by in own.T], axis=1),
            np.stack([summed(first.codes, first.levels, by, place, values, size) for by in own.T], axis=1),
            reduce(
                np.add, (summed(at, size, by, place, values, size) for at, by in zip(place.T, values.T, strict=True))
            ),
        )

    def solve(self, theta: np.ndarray, products: Products) -> Solved:
        """Factorise the penalised system at these parameters."""
        first, *others = self.factors(theta)

        def scaled(matrix: np.ndarray) -> np.ndarray:
            """Times the crossed groupings' factors, along the last axis."""
            matrix, start = matrix.copy(), 0
            for grouping, factor in zip(self.groupings[1:], others, strict=True):
                part = matrix[..., start : (start := start + grouping.size)]
                part[...] = (part.reshape(-1, len(factor)) @ factor).reshape(part.shape)
            return matrix

        lead = np.linalg.cholesky(first.T @ products.lead @ first + np.eye(len(first)))
        cross = np.linalg.inv(lead) @ first.T @ scaled(products.cross)
        flat = cross.reshape(-1, cross.shape[2])
        rest = scaled(scaled(products.rest).T) - flat.T @ flat
        rest[np.diag_indices(self.crossed)] += 1
        return Solved(lead, cross, np.linalg.cholesky(rest), self.crossed)

    def predicted(self, theta: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Return what these standard normal effects add to each row."""
        total, start = np.zeros(len(self.groupings[0].codes)), 0
        for grouping, factor in zip(self.groupings, self.factors(theta), strict=True):
            own = effects[start : (start := start + grouping.size)].reshape(grouping.levels, -1) @ factor.T
            total += np.einsum("ij,ij->i", own[grouping.codes], grouping.values)
        return total

    def variance(self, theta: np.ndarray) -> float:
        """Return the variance that they add to an average row, relative to the residual's."""
        pairs = zip(self.groupings, self.factors(theta), strict=True)
        return float(sum(np.sum((g.values @ factor) ** 2) / len(g.codes) for g, factor in pairs))

    def smallest_spread(self, theta: np.ndarray) -> float:
        """Return the least singular value of any factor, which is near zero in a singular fit."""
        return float(min(np.linalg.svd(factor, compute_uv=False)[-1] for factor in self.factors(theta)))

    def spreads(self, theta: np.ndarray, sigma: float) -> list[Spread]:
        """Return each effect's standard deviation and correlations, in the data's units."""
        factors = {g.name: factor for g, factor in zip(self.groupings, self.factors(theta), strict=True)}
        found = []
        for grouping in self.written:
            factor = factors[grouping.name]
            # What is left of a variance at its boundary is the optimiser's noise.
            root = grouping.rescale @ np.where(np.abs(factor) < SINGULAR / 10, 0, factor) * sigma
            sds = np.linalg.norm(root, axis=1)
            correlations = np.clip(np.nan_to_num(root @ root.T / np.outer(sds, sds)), -1, 1)
            for i, effect in enumerate(grouping.effects):
                with_earlier = correlations[i, :i][grouping.free[i, :i]].tolist() or None
                found.append(
                    Spread(
                        group=grouping.name, term=effect, sd=sds[i], levels=grouping.levels, correlations=with_earlier
                    )
                )
        return found
