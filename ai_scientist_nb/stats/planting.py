"""Draw a hypothesis's outcome afresh on a design's own rows, with a true effect of a given size."""

import math

import numpy as np
import pandas as pd
from scipy import special

from ai_scientist_nb.data.tables import level_name
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.stats.model_frame import Observations

# As the power analysis assumes: people differ as much as their rows do, and their effects half as much.
SHARED_VARIANCE = 0.5
SLOPE_SPREAD = 0.5
BASE_RATE = 0.5


class Planting:
    """Simulated outcomes on a design's rows. `effect` is on the power scale `metric`, and None is no effect."""

    def __init__(self, seen: Observations, effect: float | None, metric: str) -> None:
        self.seen, self.metric, self.rows = seen, metric, len(seen.frame)
        self.size = 0 if effect is None else math.log(effect) if metric.endswith("ratio") else effect
        groups = [part.group for part in seen.formula.random]
        if seen.repeated and not groups:
            groups = [(str(seen.subject),)]
        self.groups = [seen.frame.groupby(list(group)).ngroup().to_numpy() for group in dict.fromkeys(groups)]
        self.pattern = self._pattern()
        # As it applies to the drawn rows, which are already selected, expanded and, for most tests, coded 0 and 1.
        self.is_coded = seen.event is not None and not seen.method.keeps_levels
        event = None if self.is_coded else seen.hypothesis.event
        self.hypothesis = seen.hypothesis.model_copy(update={"where": None, "weights": None, "event": event})
        self.sloped = [
            self._coding(name) for name in seen.within if seen.method.is_multilevel and name in (seen.term or ())
        ]

    def drawn(self, random: np.random.Generator, sign: int = 1) -> pd.DataFrame:
        """Return the rows with a new outcome. A `sign` of -1 turns the effect round."""
        seen, formula, size = self.seen, self.seen.formula, sign * self.size
        frame, mu = seen.frame.copy(deep=False), seen.hypothesis.mu
        outcome: np.ndarray
        if self.metric == "r":
            carrier = _standard(self.pattern)
            if mediator := seen.hypothesis.mediator:
                frame[mediator] = carrier = _correlated(carrier, abs(size), random)
            elif len(formula.predictors) == 1 and not seen.is_factor(seen.focus):
                frame[seen.focus] = carrier = random.standard_normal(self.rows)
            outcome = _correlated(carrier, size, random)
        elif self.metric == "w":
            values = self._values()
            lean = 1 + size * np.outer(_standard(self.pattern), _standard(np.arange(len(values))))
            chances = lean.clip(0) / lean.clip(0).sum(axis=1, keepdims=True)
            outcome = values[(random.random((self.rows, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1)]
        elif self.metric == "rate_ratio":
            exposure = frame[formula.exposure].to_numpy() if formula.exposure else np.ones(self.rows)
            rate = mu or BASE_RATE / exposure.mean()
            outcome = random.poisson(rate * exposure * np.exp(size * self.pattern)).astype(float)
        elif self.metric == "odds_ratio":
            logit = special.logit(mu or BASE_RATE) + self._systematic(size, np.pi / np.sqrt(3), random)
            outcome = self._values()[(random.random(self.rows) < special.expit(logit)).astype(int)]
        else:
            spread = math.sqrt(1 - SHARED_VARIANCE) if self.groups else 1
            start = frame[formula.baseline].to_numpy() if formula.baseline else mu or 0
            outcome = start + self._systematic(size, spread, random) + spread * random.standard_normal(self.rows)
        frame[formula.outcome] = outcome
        return frame

    def _values(self) -> np.ndarray:
        """The event comes last."""
        if self.is_coded:
            return np.array([0.0, 1.0])
        values = sorted(self.seen.outcome.unique())
        return np.array(sorted(values, key=lambda value: level_name(value) == self.seen.event))

    def _systematic(self, size: float, residual: float, random: np.random.Generator) -> np.ndarray:
        total = size * self.pattern
        for codes in self.groups:
            total = total + random.normal(0, residual / math.sqrt(len(self.groups)), codes.max() + 1)[codes]
        if self.sloped:
            slopes = random.normal(0, SLOPE_SPREAD * residual, self.groups[0].max() + 1)[self.groups[0]]
            total = total + slopes * np.prod(self.sloped, axis=0)
        return total

    def _pattern(self) -> np.ndarray:
        """What one unit of effect adds to each row: for f a spread of one, or else a difference or slope of one."""
        seen = self.seen
        smaller = parse_formula(seen.hypothesis.against).terms if seen.hypothesis.against else ()
        terms = [seen.term] if seen.term else [term for term in seen.formula.terms if term not in smaller]
        if not terms:
            return np.ones(self.rows)
        pattern = np.sum([np.prod([self._coding(name) for name in term], axis=0) for term in terms], axis=0)
        if self.metric == "f":
            return _standard(pattern)
        from_base = self.metric.endswith("ratio") and not seen.method.is_multilevel and seen.is_factor(terms[0][0])
        return pattern - pattern.min() if from_base else pattern

    def _coding(self, name: str) -> np.ndarray:
        seen = self.seen
        if not seen.is_factor(name) and seen.frame[name].nunique() > 2:
            return _standard(seen.frame[name].to_numpy(float))
        codes, levels = seen.coded(name)
        weights = seen.weights if seen.term == (name,) else None
        steps = np.array([weights.get(level_name(level), 0) for level in levels] if weights else range(len(levels)))
        return (steps[codes] - steps.mean()) / np.ptp(steps)


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)


def _correlated(values: np.ndarray, r: float, random: np.random.Generator) -> np.ndarray:
    return r * values + math.sqrt(1 - r**2) * random.standard_normal(len(values))
