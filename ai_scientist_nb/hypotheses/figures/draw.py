"""The figures of a tested plan: a panel for each result, a forest plot, the exclusions, and those asked for."""

from ai_scientist_nb.common.withholding import Levels
from ai_scientist_nb.documents.markdown import escape, listed
from ai_scientist_nb.hypotheses.custom import analyses
from ai_scientist_nb.hypotheses.custom.context import CustomContext
from ai_scientist_nb.hypotheses.figures import choice, flow, requested
from ai_scientist_nb.hypotheses.figures.chart import Chart
from ai_scientist_nb.hypotheses.figures.estimates import Estimates, forest
from ai_scientist_nb.hypotheses.figures.multipanel import Forest, MultiPanel, composed
from ai_scientist_nb.hypotheses.prepare.stage import prepared_tables
from ai_scientist_nb.hypotheses.report.evidence import Evidence
from ai_scientist_nb.stats.terms import formula_of
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.plan import Hypothesis
from ai_scientist_nb.writeup.figures import diagrams
from ai_scientist_nb.writeup.figures.gallery import Gallery, PendingFigure
from ai_scientist_nb.writeup.figures.record import Kind


def draw(gallery: Gallery) -> None:
    """Draw every figure of the study into the gallery."""
    figures = _StudyFigures(gallery)
    unseen = figures.results()
    if charts := forest(figures.evidence):
        figures.add("study.forest", "forest", Forest({chart.title: chart for chart in charts}))
    figures.exclusions()
    figures.others(unseen)


class _StudyFigures:
    def __init__(self, gallery: Gallery) -> None:
        self.gallery, self.stage, self.study = gallery, gallery.stage, gallery.stage.study
        levels = Levels.of((evidence := Evidence.of(self.study)).lock)
        self.evidence = evidence.under(levels)
        self.tables = {name: levels.in_table(frame) for name, frame in prepared_tables(self.study).items()}

    def results(self) -> list[Hypothesis]:
        """Returns the custom analyses whose data the catalogue cannot show."""
        planned = [h for h in self.evidence.plan.hypothesis if h.id in self.evidence.results]
        charts = {hypothesis.id: self._chart(hypothesis) for hypothesis in planned}
        for figure in composed(charts, planned, self.gallery.settings.panels):
            self._draw_results(figure)
        return [h for h in planned if h.is_custom and isinstance(charts[h.id], Estimates)]

    def exclusions(self) -> None:
        for number, tables in enumerate(flow.flows(self.evidence), 1):
            label, title = "sample.flow", "Exclusions from each data set" if len(tables) > 1 else "Exclusions"
            if number > 1:
                label, title = f"{label}-{number}", f"{title}, continued"
            made = diagrams.filled("flow", self.study.root, columns=list(tables.values()))
            self.gallery.diagram(label, "flow", made, title, flow.NOTE)

    def others(self, unseen: list[Hypothesis]) -> None:
        settings = self.gallery.settings
        for request in (*settings.draw, *requested.requests_for(self.stage, unseen)):
            if made := requested.drawn(self.stage, request, settings.colour):
                place = {"notebook": layout.notebook(requested.notebook_of(request)), "cell": "figure"}
                words = {"title": escape(request.title), "note": escape(made.note), "inches": made.inches}
                self.gallery.keep(f"study.{request.name}", "drawn", made.files, [], **words, **place)

    def add(self, label: str, kind: Kind, figure: MultiPanel) -> None:
        words = [word for chart in figure.charts.values() for word in (chart.title, *chart.words)]
        columns = [name for h in self.evidence.plan.hypothesis if (f := formula_of(h)) for name in f.columns]
        words += [self.evidence.title(name) for name in columns]
        panels = figure.letters if kind == "results" else {}
        self.gallery.draw(PendingFigure(label, figure.title, figure.note, figure.drawn, words, kind, panels))

    def _chart(self, hypothesis: Hypothesis) -> Chart:
        if not hypothesis.is_custom:
            return choice.chart_of(self.evidence, hypothesis, self.tables[str(hypothesis.table)], None)
        answer = self.study.load(analyses.CustomRun, layout.custom_result(hypothesis.id)).answer
        rows = CustomContext(hypothesis, self.tables, 0).data
        return choice.chart_of(self.evidence, hypothesis, rows, answer.fitted if answer else None)

    def _draw_results(self, figure: MultiPanel) -> None:
        names, planned = list(figure.charts), self.evidence.plan.by_id()
        label = "-".join(dict.fromkeys([names[0], names[-1]]))
        try:
            self.add(label, "results", figure)
        except (ValueError, ArithmeticError) as error:  # What numerical libraries raise on data they cannot draw.
            self.stage.notice(
                f"The data for {listed(names)} could not be drawn ({error}), so only estimates are shown."
            )
            plainer = {name: choice.estimate_of(self.evidence, planned[name]) for name in figure.charts}
            self.add(label, "results", MultiPanel(plainer))
