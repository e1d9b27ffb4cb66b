"""A search, as the pipeline sees it."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from ai_scientist_nb.study import layout, routes
from ai_scientist_nb.study.kinds import StudyKind, Verifying
from ai_scientist_nb.study.routes import StageSpec

if TYPE_CHECKING:
    from ai_scientist_nb.study.findings import FindingLine
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.study.stage import Stage
    from ai_scientist_nb.writeup.figures.gallery import Gallery
    from ai_scientist_nb.writeup.report import Report
    from ai_scientist_nb.writeup.support.assignment import Assignment


class SearchKind(StudyKind):
    """Search for the method that best predicts a target, and score the winner once on held-out rows."""

    folder_holds = "the code and the predictions of every candidate"
    export_holds = "each candidate's code and predictions, each row's target and fold, the figures and the manuscript"
    reads_samples = True
    stages = (
        routes.INTAKE,
        routes.LITERATURE,
        StageSpec(
            "search",
            ("data/**/*", layout.CODEBOOK, layout.NOTES, "candidates/*", layout.METRIC),
            ("search", "question", "seed", "effort", "model", "roles", "reading"),
            replay="computes",
            needs_data=True,
        ),
        routes.SUPPORT,
        *routes.WRITING_UP,
    )

    def ask_about_data(self, stage: "Stage") -> None:
        from ai_scientist_nb.search.replay import problem_of
        from ai_scientist_nb.study.answers import ask

        ask(stage, problem_of(stage.study)[0].questions)

    def report(self, study: "Study") -> "Report":
        from ai_scientist_nb.search.report.report import SearchReport

        return SearchReport(study)

    def assignment(self, study: "Study") -> "Assignment | None":
        from ai_scientist_nb.search.support import assignment_of

        return assignment_of(study)

    def draw(self, gallery: "Gallery") -> None:
        from ai_scientist_nb.search.figures.draw import draw

        draw(gallery)
        gallery.refuse_requests()

    def quote_published(self, stage: "Stage") -> list[tuple[str, str, str]]:
        from ai_scientist_nb.llm.model import Model
        from ai_scientist_nb.search.published_scores import quote_scores

        quoted = quote_scores(stage, Model.of(stage, "writing"))
        stage.save(layout.PUBLISHED, quoted)
        return [(each.quotation.source, each.value, each.quotation.text) for each in quoted.scores]

    def contributions(self, study: "Study", calls: Collection[str]) -> list[str]:
        from ai_scientist_nb.search.record import Search

        if "search/code" in calls and any(each.model for each in study.load(Search, layout.SEARCH).candidates):
            return ["wrote candidates’ code"]
        return []

    def findings(self, study: "Study", with_reports: bool) -> list["FindingLine"]:
        from ai_scientist_nb.study.findings import scores_of

        return scores_of(study)

    def display(self, study: "Study") -> dict[str, Any]:
        from ai_scientist_nb.search.leaderboard import standings_of

        return {"search": standings_of(study)}

    def before_replay(self, stage: str, scratch: "Study") -> list[str]:
        from ai_scientist_nb.search.replay import given

        return given(scratch) if stage == "search" else []

    def verify(self, stage: str, verifying: Verifying) -> list[str]:
        from ai_scientist_nb.search.replay import retrain

        return retrain(verifying.study, verifying.progress) if stage == "search" and verifying.full else []

    def columns_used(self, study: "Study") -> list[str]:
        from ai_scientist_nb.search.record import Search

        task = study.load(Search, layout.SEARCH).task
        return [*task.features, *task.targets]
