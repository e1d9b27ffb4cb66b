"""A series in time: Newey and West's errors, and the change in level or trend at an interruption."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from ai_scientist_nb.stats import series
from ai_scientist_nb.stats.codegen.plots import PlotCode
from ai_scientist_nb.stats.codegen.python import PythonCode
from ai_scientist_nb.stats.codegen.r import RCode
from ai_scientist_nb.stats.codegen.writer import Lines
from ai_scientist_nb.stats.formula import Formula
from ai_scientist_nb.stats.least_squares import TOLERABLE
from ai_scientist_nb.stats.matrix import SLOPE_CHANGE
from ai_scientist_nb.stats.methods import panels, series_code
from ai_scientist_nb.stats.methods.base import Factors, Method, RegressionMethod
from ai_scientist_nb.stats.methods.examples import MethodExample
from ai_scientist_nb.stats.methods.linear import LinearFit, how_estimated
from ai_scientist_nb.stats.methods.wording import Verb
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.stats.planting import Planting
from ai_scientist_nb.stats.power import PowerDesign, Sensitivity, of_t
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.study.results import Check, Power, Result

FEWEST_ON_A_SIDE = 4
MOST_FOR_POWER = 2000
SHORT_MEMORY = "a short memory"


def splits_in_two(seen: Observations) -> bool:
    """Return whether the tested predictor changes once in a series, with enough rows on each side for a trend."""
    return len(at := seen.switches) == 1 and min(at[0], len(seen.frame) - at[0]) >= FEWEST_ON_A_SIDE


class _OfSeries(Method):
    """For power, an effect is how far the tested term moves the outcome over the series, in standard deviations."""

    power_scale, power_needs_model = "d", True
    # The coefficient whose power is worked out before there are data: of the trend, a step or a change in trend.
    tested_place = 1

    def misfits(self, seen: Observations) -> Iterator[str]:
        if seen.times is None:
            yield 'needs the column that orders the rows, as in time = "year".'

    def power_assumptions(self, design: PowerDesign) -> list[str]:
        return [
            f"an autocorrelation of {series.ASSUMED_CORRELATION}",
            "an effect that is the whole change over the series",
        ]

    def power(self, design: PowerDesign, effect: float, n: float) -> float:
        """For even steps, with any interruption at the middle."""
        times = np.linspace(0, 1, size := int(np.clip(n, series.FEWEST_ROWS, MOST_FOR_POWER)))
        columns = np.c_[np.ones(size), times, times >= 0.5, (2 * times - 1).clip(0)][
            :, : 4 if self.is_interrupted else 2
        ]
        error = series.assumed_error(columns, times, np.eye(columns.shape[1])[self.tested_place])
        return of_t(effect / error * math.sqrt(n / size), max(1, n - columns.shape[1]), design.alpha, design.tails)

    def sensitivity(self, design: PowerDesign, factors: Factors, found: Power) -> Sensitivity | None:
        assert factors.seen and factors.seen.times is not None
        model = self.fitter.ordinary(factors.seen, design.alpha)
        if len(rows := model.tested_rows()) != 1:
            return None
        span = np.ptp(model.matrix.values[:, np.abs(rows[0]).argmax()])
        error = series.assumed_error(model.matrix.values, factors.seen.times, rows[0]) * span
        found.assumptions = design.assumptions()
        return Sensitivity(lambda d: of_t(d / error, model.squares.df, design.alpha, design.tails), "d")

    def planting(self, seen: Observations, effect: float | None) -> Planting:
        return _PlantedSeries(seen, effect, self.power_scale)

    @property
    def fitter(self) -> type[LinearFit]:
        return LinearFit


class NeweyWest(_OfSeries, RegressionMethod):
    """Least squares with errors that are consistent under heteroscedasticity and autocorrelation (HAC)."""

    name, title, position = "newey_west", "least squares with Newey–West errors", 380
    least_predictors = 1
    takes = ("contrast", "against", "time", "lags")
    fallback = "linear"
    series_errors = (
        "Any linear trend {is} allowed for, and the errors {are} neither prewhitened nor corrected for a small sample."
    )
    unmet = {SHORT_MEMORY: "An autoregressive model gave the estimate more variance than Newey–West errors did ({})."}

    def fit(self, seen: Observations, alpha: float) -> Result:
        assert seen.times is not None
        model, lags = LinearFit.ordinary(seen, alpha), _lags(seen)
        model.root, model.series_df = series.newey_west(model.squares, lags), np.inf
        ratio = series.understatement(model.matrix, model.squares, seen.times, model.tested_rows(), model.root)
        check = Check(assumption=SHORT_MEMORY, method="variance ratio", value=ratio, met=ratio < TOLERABLE)
        return model.result(checks=[check], extra={"lags": lags})

    def misfits(self, seen: Observations) -> Iterator[str]:
        yield from super().misfits(seen)
        if _lags(seen) > len(seen.frame) / 2:
            yield f"takes lags up to half the length of the series, which has {len(seen.frame)} rows."

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        return [f"The errors allowed for correlation up to a lag of {(result.extra or {})['lags']:g}."]

    def python(self, code: PythonCode) -> Lines:
        errors = f"covariance = sm.stats.sandwich_covariance.cov_hac(fit, {_lags(code.seen)}, use_correction=False)"
        test = code.wald(covariance="covariance", df=None if code.is_single else "fit.df_resid")
        return [*series_code.model_in_python(code), f"{errors}  # Newey-West, with this many lags.", *test]

    def r(self, code: RCode) -> Lines:
        errors = f"covariance <- sandwich::NeweyWest(fit, lag = {_lags(code.seen)}, prewhite = FALSE)"
        test = code.wald(covariance="covariance", df=None if code.is_single else "df.residual(fit)")
        return [*series_code.model_in_r(code), errors, *test]

    def example(self) -> MethodExample:
        return _example("y ~ month")


class _Interrupted(_OfSeries):
    """Segmented regression: the first predictor says which rows come before the interruption, and which after."""

    is_interrupted = tests_first_predictor = needs_a_factor = True
    takes = ("time",)
    test_subject = "The test of this estimate"
    procedure = (
        "The model {is} a segmented regression, in which both the level and the trend change at the interruption."
    )
    table_note = "Trends are for one unit of time, which for dates is a day."
    figure = "own"
    figure_key = (
        "Dots are observations, and the dotted rule marks the interruption. Solid lines are least-squares fits to each "
        "part, not adjusted for any other term, and the dashed line continues the earlier one."
    )
    of_slope = False

    def fit(self, seen: Observations, alpha: float) -> Result:
        model = self.fitter.of(seen, alpha)
        return model.result(checks=model.checks() or None, extra=model.extra)

    def misfits(self, seen: Observations) -> Iterator[str]:
        yield from super().misfits(seen)
        if any(term[1:] for term in seen.formula.terms):
            yield 'adds the trend and its change itself, and takes no interactions. Write "outcome ~ period".'
        if not splits_in_two(seen):
            yield f"needs {seen.focus} to change once in time, with at least {FEWEST_ON_A_SIDE} rows on each side."

    def action(self, formula: Formula) -> tuple[Verb, str]:
        return "compare", f"{self.measured} across levels of {{term}} by {{method}}{{controls}}"

    def details(self, hypothesis: Hypothesis, result: Result) -> list[str]:
        return how_estimated(result)

    def python(self, code: PythonCode) -> Lines:
        return series_code.in_python(code, self.of_slope)

    def r(self, code: RCode) -> Lines:
        return series_code.in_r(code, lambda: self.fitter.of(code.seen, 0.05).extra, self.of_slope)

    def plot(self, code: PlotCode) -> Lines:
        return panels.interrupted_series(code)

    def example(self) -> MethodExample:
        return _example("y ~ period", "period")


class InterruptedLevel(_Interrupted):
    """The step in a series at an interruption, from where its earlier trend would have taken it."""

    name, title, position = "interrupted_level", "an interrupted time series analysis of level", 390
    measured, estimate_scale = "the level of {outcome} at the interruption", "level at the interruption"
    tested_place = 2


class InterruptedSlope(_Interrupted):
    """The change in a series' trend at an interruption."""

    name, title, position = "interrupted_slope", "an interrupted time series analysis of trend", 400
    measured = "the trend of {outcome}"
    tested_place, of_slope = 3, True
    estimate_scale = "trend"

    def fit(self, seen: Observations, alpha: float) -> Result:
        result, times = super().fit(seen, alpha), seen.frame.get(str(seen.hypothesis.time))
        assert seen.times is not None and result.extra
        if times is not None and not is_numeric_dtype(times):
            result.extra["days_between_rows"] = float(np.median(np.diff(seen.times)))
        return result

    def remark(self, result: Result) -> str:
        if not (days := (result.extra or {}).get("days_between_rows")):
            return "The trends are per unit of time."
        return "The trends are per day" + ("." if days == 1 else f", and the rows were usually {days:.4g} days apart.")

    @property
    def fitter(self) -> type[LinearFit]:
        return _SlopeChange


@dataclass
class _SlopeChange(LinearFit):
    def tested_rows(self) -> np.ndarray:
        return series_code.slope_sign(self.seen) * self.matrix.coefficient(self.matrix.names.index(SLOPE_CHANGE))[None]


class _PlantedSeries(Planting):
    """Errors that carry over as the power analysis assumes."""

    def drawn(self, random: np.random.Generator, sign: int = 1) -> pd.DataFrame:
        from scipy.signal import lfilter

        seen, carried = self.seen, series.ASSUMED_CORRELATION
        assert isinstance(seen.method, _OfSeries)
        model = seen.method.fitter.ordinary(seen, 0.05)
        pattern = model.matrix.values @ model.tested_rows().sum(axis=0)
        errors = lfilter([math.sqrt(1 - carried**2)], [1, -carried], random.standard_normal(self.rows))
        return seen.frame.assign(**{seen.formula.outcome: errors + sign * self.size * pattern / np.ptp(pattern)})


def _lags(seen: Observations) -> int:
    """As the plan says, or else by Newey and West's rule of thumb."""
    return seen.hypothesis.lags or max(1, int(4 * (len(seen.frame) / 100) ** (2 / 9)))


def _example(formula: str, labels: str | None = None) -> MethodExample:
    month, noise = np.arange(1.0, 61), np.random.RandomState(7).normal(size=61)
    outcome = 20 + 0.05 * month + (month > 36) * (2 + 0.1 * (month - 37)) + noise[1:] + 0.5 * noise[:-1]
    table = pd.DataFrame({"month": month, "period": np.where(month > 36, "after", "before"), "y": outcome})
    return MethodExample(formula, {"time": "month"}, labels, ("y", "month"), table, tolerance=1e-6)
