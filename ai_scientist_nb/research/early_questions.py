"""Ask all that a search's or an implementation's data leave open, before any model is paid."""

from ai_scientist_nb.research.implementing.rows import Rows
from ai_scientist_nb.research.searching.replay import problem_of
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
