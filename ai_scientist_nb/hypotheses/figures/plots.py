"""What a figure's code draws from: the prepared tables and the results, as readers may see them."""

from dataclasses import dataclass, field

import pandas as pd
from matplotlib.axes import Axes

from ai_scientist_nb.common.withholding import Levels
from ai_scientist_nb.data import study_values
from ai_scientist_nb.documents.markdown import capitalised
from ai_scientist_nb.hypotheses.custom.analyses import CustomRun
from ai_scientist_nb.hypotheses.prepare.stage import prepared_tables
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.hypotheses.report import statistics
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.model_frame import Observations
from ai_scientist_nb.stats.observations import observe
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.results import Result
from ai_scientist_nb.writeup.figures.style import as_mathtext


@dataclass
class Plots:
    """The `tables` and `results` by name, and the `fitted` values of each custom analysis that gave some."""

    evidence: Evidence
    tables: Frames
    fitted: dict[str, pd.Series] = field(default_factory=dict)

    @classmethod
    def of(cls, study: Study) -> "Plots":
        """Load it from a study, with placeholders for the levels that are withheld."""
        study_values.guard(study)
        levels = Levels.of((evidence := Evidence.of(study)).lock)
        tables = {name: levels.in_table(frame) for name, frame in prepared_tables(study).items()}
        custom = [name for name, result in evidence.results.items() if result.is_custom]
        answers = {name: study.load(CustomRun, layout.custom_result(name)).answer for name in custom}
        fitted = {name: pd.Series(answer.fitted) for name, answer in answers.items() if answer and answer.fitted}
        return cls(evidence.under(levels), tables, fitted)

    @property
    def results(self) -> dict[str, Result]:
        return self.evidence.results

    def observed(self, name: str) -> Observations:
        """Return the rows that gave a result of the catalogue."""
        hypothesis = self.evidence.plan.by_id()[name].model_copy(update={"test": self.results[name].test})
        return observe(hypothesis, self.tables[str(hypothesis.table)])

    def effect(self, result: Result) -> str:
        """Return an effect size with its interval, for a text that is drawn with `parse_math`."""
        return as_mathtext(statistics.effect(result).replace(", 95% CI", ""))

    def draw(self, axes: Axes, name: str) -> None:
        """Have a method that gives no plotting code draw its panel."""
        result, title = self.results[name], self.evidence.title
        method_of(result.test).draw(axes, self.observed(name), result, lambda column: capitalised(title(column)))
