"""An implementation, as the pipeline sees it."""

from typing import TYPE_CHECKING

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


class ImplementKind(StudyKind):
    """Implement an idea concept by concept, check that each is present, and ablate it."""

    folder_holds = "the project with its tests, the record of every run"
    export_holds = "the project with its tests, each run's scores, the figures and the manuscript"
    reads_samples = True
    stages = (
        routes.LITERATURE,
        StageSpec(
            "implement",
            ("data/*", "task/*", "references/*", layout.NOTES, layout.LITERATURE, "project/**/*.py"),
            ("implement", "question", "seed", "reading", "effort"),
            files_if_edited=("project/settings.json",),
        ),
        routes.SUPPORT,
        *routes.WRITING_UP,
        StageSpec("evaluate", (layout.MANUSCRIPT, "task/*", "rival/*"), ("model", "roles", "panel", "effort")),
    )

    def ask_about_data(self, stage: "Stage") -> None:
        from ai_scientist_nb.implement.rows import Rows
        from ai_scientist_nb.study.answers import ask

        ask(stage, Rows.of(stage.study).questions)

    def report(self, study: "Study") -> "Report":
        from ai_scientist_nb.implement.report.report import ImplementationReport

        return ImplementationReport(study)

    def assignment(self, study: "Study") -> "Assignment | None":
        from ai_scientist_nb.implement.support import assignment_of

        return assignment_of(study)

    def draw(self, gallery: "Gallery") -> None:
        from ai_scientist_nb.implement.figures import draw

        draw(gallery)
        gallery.refuse_requests()

    def findings(self, study: "Study", with_reports: bool) -> list["FindingLine"]:
        from ai_scientist_nb.study.findings import scores_of

        return scores_of(study)

    def verify(self, stage: str, verifying: Verifying) -> list[str]:
        from ai_scientist_nb.implement.replay import problems

        return problems(verifying.study, verifying.full) if stage == "implement" else []
