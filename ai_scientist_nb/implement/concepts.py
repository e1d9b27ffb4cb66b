"""From a problem to an idea, from the idea to atomic concepts, and from those to a plan."""

import builtins
import keyword
import re
from collections.abc import Sequence
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from ai_scientist_nb.agents.metacognition import tournament
from ai_scientist_nb.agents.proposals import Reply, one_of, reply_with
from ai_scientist_nb.implement.context import ImplementContext
from ai_scientist_nb.implement.project import LIBRARIES, STANDARD, problems_in_measure, tidied
from ai_scientist_nb.implement.record import Blueprint, Concept, MetricDefinition, Setting

SETTING: TypeAdapter[Setting] = TypeAdapter(Setting, config={"allow_inf_nan": False})
TAKEN = {*dir(builtins), *keyword.kwlist, *LIBRARIES, *STANDARD, "np", "method", "train", "fit", "apply", "rng", "file"}
WORTH = "Which method is the more novel, the sounder, and the more likely to be shown to work on the data at hand?"


class MethodIdea(Reply):
    """A new method, as the model proposes it."""

    challenge: str
    existing_methods: str
    motivation: str
    method: str
    technical_details: str
    expected_outcome: str

    def __str__(self) -> str:
        return "\n\n".join(f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in self)


class _Concept(Reply):
    id: str
    name: str
    formula: str
    parameters: list[str]
    contract: str
    removal: str


class _Output(Reply):
    id: str
    contract: str


class _Metric(Reply):
    id: str
    name: str
    definition: str
    better: Literal["lower", "higher"]


class _Setting(Reply):
    name: str
    full: str
    tiny: str


class _Plan(Reply):
    data_plan: str
    model_plan: str
    training_plan: str
    testing_plan: str
    outputs: list[_Output]
    metrics: list[_Metric]
    settings: list[_Setting]
    measure: str


def invent(brief: ImplementContext, known: Sequence[str]) -> str:
    """Ask for several ideas, and return the one that wins when each pair is judged in both orders."""
    problem = brief.task.problem or brief.task.instruction

    def problems(reply: Any) -> list[str]:
        return [] if reply.proposals else ["Give at least one proposal."]

    reply = brief.ask("ideas", reply_with(proposals=list[MethodIdea]), problems, problem=problem, known=known)
    ideas = list(dict.fromkeys(map(str, reply.proposals)))[: brief.counts.method_ideas]
    for number, idea in enumerate(ideas, 1):
        brief.team.minute(f"entry {number}", brief.team.model, idea)
    return ideas[tournament(brief.team, f"The problem: {problem}\n\n{WORTH}", ideas).order[0]]


def split(brief: ImplementContext) -> dict[str, Any]:
    """Ask for the concepts of the idea, with a title and words to find code by."""
    statements, most = brief.statements, brief.counts.concepts
    concept = type("Concept", (_Concept,), {"__annotations__": {"statement": one_of(list(statements))}})

    def problems(reply: Any) -> list[str]:
        found = _bad_names([each.id for each in reply.concepts], "concept", TAKEN)
        if len(reply.concepts) > most:
            found.append(f"Give at most {most} concepts.")
        for each in reply.concepts:
            found += _bad_names(each.parameters, f"parameter of {each.id}", set(keyword.kwlist), r"[A-Za-z_]\w*")
            if each.statement not in statements:
                found.append(f"There is no {each.statement}.")
            found += bad_latex(each.formula)
            found += [f"Give {each.id} a {name}." for name, text in each if text == ""]
        return found

    reply = brief.ask("concepts", reply_with(concepts=list[concept], title=str, queries=list[str]), problems)  # type: ignore[valid-type]
    source = "idea" if brief.record.open_ended else "instruction"
    concepts = [
        Concept(**each.model_dump(exclude={"statement"}), source=source, quotation=statements[each.statement])
        for each in reply.concepts
    ]
    return {"title": reply.title, "queries": reply.queries[:3], "concepts": [each.plain() for each in concepts]}


def bad_latex(formula: str) -> list[str]:
    """Check a formula. In JSON an undoubled backslash turns \\frac and \\tanh into a form feed and a tab."""
    if re.search(r"[\x00-\x1f$]|\\[()\[\]]", formula.replace("\\\\", " ")):
        return [f"Write {formula!r} as one line of LaTeX without delimiters, and double each backslash in the JSON."]
    return []


def plan(brief: ImplementContext) -> dict[str, Any]:
    """Ask for the blueprint, and for the code that will score the outputs."""

    def problems(reply: _Plan) -> list[str]:
        found = _bad_names([each.id for each in reply.outputs], "output", {"file", "allow_pickle"})
        found += _bad_names([each.id for each in reply.metrics], "metric")
        found += _bad_names([each.name for each in reply.settings], "setting", pattern=r"[A-Za-z_]\w*")
        return found + problems_in_measure(tidied(reply.measure), brief.libraries)

    reply = brief.ask("plan", _Plan, problems)
    settings = {each.name: setting_from(each.full) for each in reply.settings}
    tiny = {each.name: setting_from(each.tiny) for each in reply.settings if each.tiny.strip()}
    blueprint = Blueprint(
        **{part: getattr(reply, f"{part}_plan") for part in ("data", "model", "training", "testing")},
        outputs={each.id: each.contract for each in reply.outputs},
        metrics=[MetricDefinition(**each.model_dump()) for each in reply.metrics],
        settings=settings,
        tiny={name: value for name, value in tiny.items() if value != settings[name]},
    )
    return {"blueprint": blueprint.plain(), "measure": tidied(reply.measure)}


def setting_from(text: str) -> Setting:
    """Read a setting as JSON, or else take it as text."""
    try:
        return SETTING.validate_json({"True": "true", "False": "false"}.get(text, text))
    except ValidationError:
        return text


def _bad_names(names: list[str], what: str, taken: Any = (), pattern: str = r"[a-z][a-z0-9_]{0,39}") -> list[str]:
    odd = [n for n in names if not re.fullmatch(pattern, n, re.ASCII) or n in taken or names.count(n) > 1]
    found = [f'"{name}" cannot name a {what}. Use a short snake_case name that nothing else has.' for name in odd]
    return list(dict.fromkeys(found)) if names else [f"Give at least one {what}."]
