"""Surveys and incomplete tables with no true effect, for null_methods.py. Each is drawn with a hypothesis's fields."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

Draw = Callable[[np.random.Generator], pd.DataFrame]
STRATA, UNITS, PEOPLE = 15, 30, 100
SURVEY = {"survey": {"weights": "w", "strata": "stratum", "cluster": "unit"}}
# Fewer than a study's 50, to save time. Rubin's rules allow for the number.
IMPUTED = {"missing": "impute", "imputations": 10}


def survey(random: np.random.Generator) -> pd.DataFrame:
    """Draw clusters with their own levels and slopes, then people with a chance that depends on y and x."""
    unit = np.repeat(np.arange(UNITS), PEOPLE)
    x, group = random.normal(size=len(unit)), random.integers(0, 4, len(unit))
    shared = random.normal(0, 0.4, UNITS)[unit] + random.normal(0, 0.15, UNITS)[unit] * x
    y = shared + random.normal(size=len(unit))
    chance = 0.06 + 0.3 * expit(y * (1 + x + (group == 0)))
    people = {"y": y, "hit": 1.0 * (y > 0.5), "count": 1.0 * random.poisson(np.exp(y / 2)), "x": x}
    people |= {"group": np.array(list("abcd"))[group], "area": np.array(list("ab"))[random.integers(0, 2, UNITS)][unit]}
    people |= {"w": 1 / chance, "unit": 1.0 * unit, "stratum": 1.0 * (unit % STRATA)}
    return pd.DataFrame(people)[random.random(len(unit)) < chance]


def _lose(values: np.ndarray, log_odds: np.ndarray, random: np.random.Generator) -> pd.Series:
    return pd.Series(values).mask(random.random(len(values)) < expit(log_odds))


def covariates(random: np.random.Generator) -> pd.DataFrame:
    """Draw rows in which `x` and its confounder `z` each go missing with the outcome."""
    z = random.normal(size=120)
    x, y = 0.6 * z + random.normal(size=120), 0.7 * z + random.normal(size=120)
    return pd.DataFrame({"y": y, "x": _lose(x, y - 1.6, random), "z": _lose(z, -y - 1.8, random)})


def dropout(random: np.random.Generator) -> pd.DataFrame:
    """Draw uneven arms. The smallest varies most, and loses the outcomes of those who began high."""
    arm = np.repeat(list("abc"), [30, 50, 60])
    before = random.normal(size=140)
    y = before + random.normal(size=140) * np.where(arm == "a", 2, 1)
    return pd.DataFrame(
        {"y": _lose(y, np.where(arm == "a", 1.5 * before - 1, -1.4), random), "arm": arm, "before": before}
    )


def exposure(random: np.random.Generator) -> pd.DataFrame:
    """Draw rows in which a two-valued predictor goes missing with the event and with a confounder."""
    z = random.normal(size=200)
    exposed, hit = (random.random(200) < expit(0.8 * z) for _ in range(2))
    lost = _lose(np.where(exposed, "yes", "no"), hit + z / 2 - 1.5, random)
    return pd.DataFrame({"hit": 1.0 * hit, "exposed": lost, "z": z})


def moderator(random: np.random.Generator) -> pd.DataFrame:
    """Draw two arms with the same slope, whose predictor goes missing with the outcome in one of them."""
    x, arm = random.normal(size=150), random.integers(0, 2, 150)
    y = 0.7 * x + 0.5 * arm + random.normal(size=150)
    return pd.DataFrame({"y": y, "x": _lose(x, 1.5 * y * arm - 1.2, random), "arm": np.array(list("ab"))[arm]})


SAMPLES: dict[str, tuple[Draw, str, dict[str, Any]]] = {
    "survey_mean": (survey, "y ~ 1", SURVEY),
    "survey_slope": (survey, "y ~ x", SURVEY),
    "survey_groups": (survey, "y ~ group", SURVEY),
    "survey_areas": (survey, "y ~ area", SURVEY | {"where": "x > 0.5"}),
    "survey_events": (survey, "hit ~ x", SURVEY),
    "survey_counts": (survey, "count ~ x", SURVEY | {"test": "poisson"}),
    "impute_covariates": (covariates, "y ~ x + z", IMPUTED | {"term": "x"}),
    "impute_two_arms": (dropout, "y ~ arm", IMPUTED | {"auxiliary": ["before"], "where": "arm != 'b'"}),
    "impute_three_arms": (dropout, "y ~ arm", IMPUTED | {"auxiliary": ["before"]}),
    "impute_events": (exposure, "hit ~ exposed + z", IMPUTED | {"term": "exposed"}),
    "impute_interaction": (moderator, "y ~ x * arm", IMPUTED | {"term": "x:arm"}),
}
