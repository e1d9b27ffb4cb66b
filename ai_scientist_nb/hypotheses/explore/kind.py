"""A study of hypotheses that come from exploring, as the pipeline sees it."""

from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from ai_scientist_nb.hypotheses.kind import HypothesesKind
from ai_scientist_nb.study import layout, routes
from ai_scientist_nb.study.kinds import Verifying
from ai_scientist_nb.study.routes import StageSpec

if TYPE_CHECKING:
    from ai_scientist_nb.study.folder import Study
    from ai_scientist_nb.study.stage import Stage
    from ai_scientist_nb.writeup.report import Report

_ORDINARY = {stage.name: stage for stage in HypothesesKind.stages}


class ExploringKind(HypothesesKind):
    """Seal part of the data, explore the rest, lock the best findings as a plan, and test it on the sealed part."""

    folder_holds = "the exploration, the locked plan, the prepared data"
    export_holds = "the exploration, the plan, the results, the figures and the manuscript"
    stages = (
        routes.INTAKE,
        routes.LITERATURE,
        StageSpec("explore", (layout.CODEBOOK, layout.NOTES), ("question", "model", "effort", "reading")),
        _ORDINARY["design"],
        StageSpec(
            "unseal", (layout.CODEBOOK, layout.LOCK), ("reading",), replay="computes", replay_without_data="shows"
        ),
        _ORDINARY["prepare"],
        _ORDINARY["analysis"],
        routes.SUPPORT,
        *routes.WRITING_UP,
    )

    def before_intake(self, stage: "Stage") -> None:
        from ai_scientist_nb.hypotheses.explore.opening import seal_data

        seal_data(stage)

    def report(self, study: "Study") -> "Report":
        from ai_scientist_nb.hypotheses.explore.report import ExplorationReport

        return ExplorationReport(study)

    def contributions(self, study: "Study", calls: Collection[str]) -> list[str]:
        return ["explored the part of the data that was not sealed"] if "explore/code" in calls else []

    def answer(self, study: "Study") -> str:
        from ai_scientist_nb.hypotheses.explore.answer import answer_of

        return answer_of(study)

    def before_replay(self, stage: str, scratch: "Study") -> list[str]:
        return super().before_replay("prepare" if stage == "unseal" else stage, scratch)

    def verify(self, stage: str, verifying: Verifying) -> Iterator[str]:
        from ai_scientist_nb.hypotheses.explore.stage import differences

        yield from super().verify(stage, verifying)
        if stage == "explore" and verifying.is_this_release:
            yield from differences(verifying.study)
