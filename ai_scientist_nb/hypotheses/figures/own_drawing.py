"""A panel that a method draws for itself."""

from dataclasses import dataclass

from matplotlib.axes import Axes

from ai_scientist_nb.documents.markdown import capitalised
from ai_scientist_nb.hypotheses.figures.chart import Chart
from ai_scientist_nb.stats.methods.registry import method_of
from ai_scientist_nb.stats.model_frame import Observations


@dataclass
class OwnDrawing(Chart):
    """The panel of a method whose `figure` is "own"."""

    seen: Observations
    heading: str

    @property
    def title(self) -> str:
        return self.heading

    @property
    def key(self) -> str:
        return method_of(self.result.test).figure_key

    @property
    def words(self) -> list[str]:
        return [
            level
            for name in filter(self.seen.is_factor, self.seen.formula.predictors)
            for level in self.seen.levels(name)
        ]

    def draw(self, axes: Axes) -> None:
        method_of(self.result.test).draw(
            axes, self.seen, self.result, lambda name: capitalised(self.evidence.title(name))
        )
