"""A study of hypotheses, as the pipeline sees it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ai_scientist_nb.study import layout, routes
from ai_scientist_nb.study.kinds import StudyKind, Verifying
from ai_scientist_nb.study.layout import CODEBOOK, LOCK, NOTES, POWER, SAMPLE
from ai_scientist_nb.study.routes import StageSpec

if TYPE_CHECKING:
    from nbformat import NotebookNode

    from ai_scientist_nb.data.codebook import Codebook
    from ai_scientist_nb.study.findings import FindingLine
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.study.plan import Hypothesis
    from ai_scientist_nb.study.stage import Stage
    from ai_scientist_nb.writeup.figures.gallery import Gallery
    from ai_scientist_nb.writeup.report import Report
    from ai_scientist_nb.writeup.support.assignment import Assignment


class HypothesesKind(StudyKind):
    """Lock a plan of hypotheses, collect or prepare the data, and test it."""

    folder_holds = "the locked plan, the prepared data"
    export_holds = "the plan, the results, the figures and the manuscript"
    stages: tuple[StageSpec, ...] = (
        routes.INTAKE,
        routes.LITERATURE,
        StageSpec(
            "ideas",
            (CODEBOOK, NOTES, layout.LITERATURE, "earlier/*"),
            ("question", "field"),
            ("collection",),
            is_opening=True,
        ),
        StageSpec(
            "design",
            (CODEBOOK, NOTES, layout.IDEAS, layout.PLAN, "plan-*.toml", layout.FOLLOW_UPS, layout.EXPLORATION),
            ("question",),
            ("collection", "max_experiments", "foreknowledge"),
            replay="remakes",
            replay_without_data="shows",
        ),
        StageSpec("collect", (LOCK, POWER, layout.TARGETS), ("max_spend",), goes_back=True),
        StageSpec(
            "prepare",
            ("data/*", LOCK, layout.SEAL),
            ("reading",),
            replay="computes",
            replay_without_data="skipped",
            needs_data=True,
        ),
        StageSpec("analysis", (LOCK, SAMPLE, "prepared/**/*", "code/*.py"), ("seed",), replay="computes"),
        StageSpec(
            "decide",
            (LOCK, POWER, SAMPLE, layout.RESULTS, NOTES, layout.RECRUITMENT, "plan-*.toml", "earlier/**/*"),
            ("max_experiments", "max_spend", "model"),
            ("collection",),
            goes_back=True,
        ),
        routes.SUPPORT,
        *routes.WRITING_UP,
    )

    def after_intake(self, stage: "Stage", codebook: "Codebook") -> None:
        from ai_scientist_nb.hypotheses.collect.given_data import ask_about_given_data
        from ai_scientist_nb.hypotheses.doubts.foreknowledge import ask_about_foreknowledge

        ask_about_given_data(stage, codebook)
        ask_about_foreknowledge(stage)

    def ask_about_data(self, stage: "Stage") -> None:
        from ai_scientist_nb.hypotheses.doubts.settling import ask_about_own_plan
        from ai_scientist_nb.llm.model import Model

        if not Model.of(stage, "literature").is_absent:
            ask_about_own_plan(stage)

    def report(self, study: "Study") -> "Report":
        from ai_scientist_nb.hypotheses.report.report import HypothesisReport

        return HypothesisReport(study)

    def draw(self, gallery: "Gallery") -> None:
        from ai_scientist_nb.hypotheses.figures.draw import draw

        draw(gallery)

    def explore(self, analysis: "Hypothesis", study: "Study") -> dict[str, str]:
        from ai_scientist_nb.hypotheses.review_analyses import explore

        return explore(analysis, study)

    def assignment(self, study: "Study") -> "Assignment":
        from ai_scientist_nb.hypotheses.support import assignment_of

        return assignment_of(study)

    def written_cells(self, stage: str, cell: "NotebookNode", study: "Study", with_edits: bool) -> list["NotebookNode"]:
        if stage == "prepare":
            from ai_scientist_nb.hypotheses.prepare.cells import preparation_cells

            return preparation_cells(study, cell)
        if stage == "figures":
            from ai_scientist_nb.hypotheses.figures.cells import notebook_cells

            return [*notebook_cells(study, with_edits), cell]
        from ai_scientist_nb.hypotheses.cells import hypothesis_cells

        return hypothesis_cells(study, cell, cell.metadata.scientist.for_each_hypothesis)

    def findings(self, study: "Study", with_reports: bool) -> list["FindingLine"]:
        from ai_scientist_nb.hypotheses.findings import verdicts_of

        return verdicts_of(study, with_reports)

    def answer(self, study: "Study") -> str:
        from ai_scientist_nb.hypotheses.findings import answer_of

        return answer_of(study)

    def display(self, study: "Study") -> dict[str, Any]:
        from ai_scientist_nb.hypotheses.collect.overview import recruiting_of

        return {"collections": recruiting_of(study)}

    def before_replay(self, stage: str, scratch: "Study") -> list[str]:
        from ai_scientist_nb.hypotheses.verifying import before_replay

        return before_replay(stage, scratch)

    def verify(self, stage: str, verifying: Verifying) -> Iterator[str]:
        from ai_scientist_nb.hypotheses.verifying import plans_without_data, preregistrations

        if stage == "design" and verifying.is_this_release:
            yield from verifying.in_sandbox(preregistrations)
            if verifying.from_prepared:
                yield from plans_without_data(verifying.study)
