"""The advisor reads the code beside the concepts and a run on the validation rows. It can object, never approve."""

from typing import Any, Literal

from ai_scientist_nb.agents.proposals import Refused, Reply, one_of, reply_with
from ai_scientist_nb.implement.concepts import setting_from
from ai_scientist_nb.implement.context import ImplementContext
from ai_scientist_nb.implement.project import CODE_FILES, MEASURE_FILE, Files
from ai_scientist_nb.implement.record import ConceptCheck, MethodVariant, Setting
from ai_scientist_nb.implement.runner import Trained
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.records import Record

WHOLE = "whole project"
Coverage = Literal["in the code", "asks for nothing", "another evaluation", "absent"]


class Advice(Record):
    """The advisor's `doubts`, by concept or about the whole, and what the idea asks for that is not there."""

    given: bool = False
    doubts: dict[str, str] = {}
    uncovered: list[str] = []
    not_evaluated: list[str] = []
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
    findings = _second_look(brief, advisor, files, [name for name in statements if name in reply.uncovered])
    return Advice(
        given=True,
        doubts=doubts,
        uncovered=[statements[name] for name, found in findings.items() if found == "absent"],
        not_evaluated=[statements[name] for name, found in findings.items() if found == "another evaluation"],
        experiments=[
            MethodVariant(id=f"experiment_{number}", changes=changes_in(each), purpose=each.purpose)
            for number, each in enumerate(reply.experiments[: brief.counts.further_experiments], 1)
        ],
    )


def _second_look(brief: ImplementContext, advisor: Model, files: Files, doubted: list[str]) -> dict[str, Coverage]:
    """Ask what each doubted statement is. Only a line that is really in the code clears a step of the method."""
    findings: dict[str, Coverage] = dict.fromkeys(doubted, "absent")
    if not doubted:
        return findings
    shown = {name: files[name] for name in (*CODE_FILES, MEASURE_FILE)}
    lines = {line.strip() for code in shown.values() for line in code.splitlines()}
    lines = {line for line in lines if line and not line.startswith(("#", '"'))}
    reading = reply_with(sentence=one_of(doubted), finding=Coverage, line=str)

    def problems(reply: Any) -> list[str]:
        cleared = [each for each in reply.coverage if each.finding == "in the code"]
        return [f"For {e.sentence}, copy one whole line of the code." for e in cleared if e.line.strip() not in lines]

    try:
        kind = reply_with(coverage=list[reading])  # type: ignore[valid-type]
        reply = brief.ask("coverage", kind, problems, advisor, files=shown, doubted=doubted)
    except Refused as refusal:
        brief.team.minute("coverage", advisor, str(refusal), "the doubts stand")
        return findings
    return findings | {each.sentence: each.finding for each in reply.coverage if each.sentence in doubted}
