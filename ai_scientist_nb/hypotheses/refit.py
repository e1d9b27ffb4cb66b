"""Run a planned analysis again with something changed, as a supporting analysis does."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ai_scientist_nb.errors import BadInput, suggestion
from ai_scientist_nb.stats.catalogue import run_test, varied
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
        fields = {"id": name, "statement": "As planned.", "fallback": "none", **self.planned[name]}
        hypothesis = validate(Hypothesis, fields, "refit")
        if usual := {key: value for key, value in changes.items() if key in Alternative.model_fields and value}:
            hypothesis = varied(hypothesis, validate(Alternative, usual, "refit"))
        others = {key: value for key, value in changes.items() if key not in usual}
        hypothesis = validate(Hypothesis, hypothesis.plain() | others, "refit")
        return run_test(hypothesis, self.tables[str(hypothesis.table)] if data is None else data, self.alpha)
