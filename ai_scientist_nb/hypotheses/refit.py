"""Run a planned analysis again with something changed, as a supporting analysis does."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.stats.catalogue import run_test, varied
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.model_frame import CannotTest
from ai_scientist_nb.study.plan import Alternative, Hypothesis
from ai_scientist_nb.study.records import validate
from ai_scientist_nb.study.results import Result


@dataclass(frozen=True)
class Refit:
    """The `planned` analyses, each as a hypothesis's fields, and the tables that they read."""

    tables: Mapping[str, pd.DataFrame]
    planned: Mapping[str, Mapping[str, Any]]
    alpha: float = 0.05

    def __call__(self, name: str, data: pd.DataFrame | None = None, **changes: Any) -> Result:
        """Return a hypothesis's result on other `data`, or with other fields of the plan. It has no verdict.

        >>> refit("H1", formula="mass ~ sex + species").ci
        """
        if name not in self.planned:
            raise BadInput(f'refit: no analysis of the catalogue is "{name}"; {suggestion(name, self.planned)}')
        fields = {"id": name, "statement": "As planned.", **self.planned[name]}
        if not method_of(changes.get("test") or fields.get("test")).rests_on_dispersion or "robust" in changes:
            fields["fallback"] = "none"
        hypothesis = validate(Hypothesis, fields, "refit")
        if usual := {key: value for key, value in changes.items() if key in Alternative.model_fields and value}:
            hypothesis = varied(hypothesis, validate(Alternative, usual, "refit"))
        others = {key: value for key, value in changes.items() if key not in usual}
        is_implied = hypothesis.subject == changes.get("cluster") or "subject" not in fields
        if changes.get("cluster") not in (None, "none") and "subject" not in changes and is_implied:
            others["subject"] = None  # Clustered errors take the place of the planned model's random effects.
        hypothesis = validate(Hypothesis, hypothesis.plain() | others, "refit")
        frame = self.tables[str(hypothesis.table)] if data is None else data
        factors = {each: _as_text(frame[each], hypothesis) for each in frame.select_dtypes("category")}
        try:
            return run_test(hypothesis, frame.assign(**factors), self.alpha)
        except (BadInput, CannotTest) as error:
            raise type(error)(f"refit of {hypothesis.formula} on {len(frame)} rows: {error}") from error


def _as_text(values: pd.Series, hypothesis: Hypothesis) -> pd.Series:
    """The catalogue sorts levels by their text. So they are numbered in their order, unless the analysis names them."""
    levels = list(map(str, values.cat.categories))
    said = str([hypothesis.direction, hypothesis.contrast, hypothesis.event, hypothesis.levels, hypothesis.where])
    if levels != sorted(levels) and not any(re.search(rf"(?<!\w){re.escape(each)}(?!\w)", said) for each in levels):
        levels = [f"{place:0{len(str(len(levels)))}}. {level}" for place, level in enumerate(levels, 1)]
    return values.cat.rename_categories(levels).astype("str")
