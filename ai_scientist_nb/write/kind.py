"""A person's own notebook, as the pipeline sees it."""

from typing import TYPE_CHECKING

from ai_scientist_nb.study import layout, routes
from ai_scientist_nb.study.kinds import StudyKind
from ai_scientist_nb.study.routes import StageSpec

if TYPE_CHECKING:
    from ai_scientist_nb.study.findings import FindingLine
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.write.report import NotebookReport
    from ai_scientist_nb.writeup.figures.gallery import Gallery


class WriteKind(StudyKind):
    """Run a notebook that a person wrote, and make a paper from what it records."""

    folder_holds = "the authors’ notebook, the files that it reads"
    export_holds = (
        "your notebook with all its code and text, the columns of its tables that the code names (in shareable/), "
        "what it recorded, the figures and the manuscript"
    )
    stages = (
        StageSpec(
            "write",
            (layout.OWN_NOTEBOOK, f"{layout.OWN_MODULES}/*.py", "data/*", f"{layout.UNREAD_FILES}/*"),
            ("write", "reading", "question"),  # The last two say what is withheld from the shareable tables.
            replay="computes",
        ),
        routes.LITERATURE,
        *routes.WRITING_UP,
    )

    def report(self, study: "Study") -> "NotebookReport":
        from ai_scientist_nb.write.report import NotebookReport

        return NotebookReport(study)

    def draw(self, gallery: "Gallery") -> None:
        gallery.refuse_requests()

    def findings(self, study: "Study", with_reports: bool) -> list["FindingLine"]:
        return self.report(study).findings()

    def before_replay(self, stage: str, scratch: "Study") -> list[str]:
        from ai_scientist_nb.write.stage import rerun

        return rerun(scratch) if stage == "write" else []
