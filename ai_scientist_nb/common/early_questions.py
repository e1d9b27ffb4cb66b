"""Ask all that a study's data are known to leave open, before any model is paid."""

from ai_scientist_nb.hypotheses.doubts.settling import ask_about_own_plan
from ai_scientist_nb.implement.rows import Rows
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.search.replay import problem_of
from ai_scientist_nb.study.answers import ask
from ai_scientist_nb.study.stage import Stage


def ask_about_data(stage: Stage) -> None:
    study = stage.study
    if stage.replaying or not any(map(study.has, study.settings.data)):
        return
    if study.kind == "search":
        ask(stage, problem_of(study)[0].questions)
    elif study.kind == "implement":
        ask(stage, Rows.of(study).questions)
    elif not Model.of(stage, "literature").is_absent:
        ask_about_own_plan(stage)
