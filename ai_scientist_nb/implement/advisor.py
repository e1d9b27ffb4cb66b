"""The advisor reads the code beside the concepts and a run on the validation rows. It can object, never approve."""

from typing import Any

from ai_scientist_nb.agents.proposals import Refused, Reply, one_of, reply_with
from ai_scientist_nb.implement.concepts import setting_from
from ai_scientist_nb.implement.context import ImplementContext
from ai_scientist_nb.implement.project import CODE_FILES, MEASURE_FILE, Files
from ai_scientist_nb.implement.record import ConceptCheck, MethodVariant, Setting
from ai_scientist_nb.implement.runner import Trained
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.records import Record

WHOLE = "whole project"


class Advice(Record):
    """The advisor's `doubts`, by concept or about the whole, and statements of the idea that are `uncovered`."""

    given: bool = False
    doubts: dict[str, str] = {}
    uncovered: list[str] = []
    experiments: list[MethodVariant] = []


class _Change(Reply):
    setting: str
    value: str


class _Experiment(Reply):
    purpose: str
    changes: list[_Change]


def advise(
    brief: ImplementContext, advisor: Model, files: Files, audits: dict[str, ConceptCheck], pilot: Trained
) -> Advice:
    """Ask the advisor for its objections to the code, and for further experiments."""
    assert brief.record.blueprint
    settings, statements = brief.record.blueprint.settings, brief.statements
    doubt = reply_with(about=one_of([*audits, WHOLE]), objection=str)
    kind = reply_with(doubts=list[doubt], uncovered=list[one_of(list(statements))], experiments=list[_Experiment])  # type: ignore[valid-type,misc]

    def changes_in(experiment: _Experiment) -> dict[str, Setting]:
        wanted = {each.setting: setting_from(each.value) for each in experiment.changes}
        return {name: value for name, value in wanted.items() if value != settings.get(name)}

    def problems(reply: Any) -> list[str]:
        changes = list(map(changes_in, reply.experiments))
        found = [f'There is no setting "{name}".' for each in changes for name in each if name not in settings]
        return found if all(changes) else [*found, "Each experiment must change a setting."]

    shown = {name: code for name, code in files.items() if name in (*CODE_FILES, MEASURE_FILE) or "ablations/" in name}
    curve = [float(f"{loss:.4g}") for loss in pilot.curve[:: max(1, len(pilot.curve) // 10)]]
    try:
        reply = brief.ask("advise", kind, problems, advisor, files=shown, audits=audits, pilot=pilot, curve=curve)
    except Refused as refusal:
        brief.team.minute("advice", advisor, str(refusal), "none")
        return Advice()
    doubts: dict[str, str] = {}
    for each in reply.doubts:
        doubts[each.about] = f"{doubts.get(each.about, '')} {each.objection}".strip()
    return Advice(
        given=True,
        doubts=doubts,
        uncovered=[text for name, text in statements.items() if name in reply.uncovered],
        experiments=[
            MethodVariant(id=f"experiment_{number}", changes=changes_in(each), purpose=each.purpose)
            for number, each in enumerate(reply.experiments[: brief.counts.further_experiments], 1)
        ],
    )
