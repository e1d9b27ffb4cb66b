"""The model proposes variables, tables and exclusions from the codebook, and code accepts them only if they run."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from pydantic import model_validator

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, Reply, propose
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.common.briefing import Briefing
from ai_scientist_nb.data.codebook import Codebook, TableEntry, describe
from ai_scientist_nb.data.tables import Table
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.hypotheses.design.step_code import NoCode, with_code
from ai_scientist_nb.hypotheses.prepare.preparer import apply_plan
from ai_scientist_nb.hypotheses.prepare.table_steps import Frames
from ai_scientist_nb.literature.library import Library
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.preparation import Preparation
from ai_scientist_nb.study.records import validate
from ai_scientist_nb.study.stage import Stage

REPLY_TOKENS = 3000
PASSAGES = 4


class _ProposedPart(Reply):
    @model_validator(mode="before")
    @classmethod
    def _null_where_left_out(cls, given: Any) -> Any:
        return {name: given.get(name) for name in cls.model_fields} if isinstance(given, dict) else given


class _Defined(_ProposedPart):
    name: str
    definition: str | None


class _Variable(_Defined):
    table: str | None


class _Scale(_ProposedPart):
    table: str | None
    name: str
    items: list[str]
    reverse: list[str] | None
    lowest: float
    highest: float
    score: Literal["mean", "sum"]
    answers: list[str] | None

    def fields(self) -> dict[str, Any]:
        codes = dict(
            zip(self.answers or [], np.linspace(self.lowest, self.highest, len(self.answers or [])), strict=True)
        )
        return self.model_dump(exclude={"lowest", "highest", "answers"}) | {
            "range": (self.lowest, self.highest),
            "codes": codes,
        }


class _Exclusion(_ProposedPart):
    table: str | None
    where: str
    subject: str | None
    reason: str
    sources: list[str] | None


class _ProposedTable(_ProposedPart):
    name: str
    source: str
    where: str | None
    step: Literal["summary", "join", "stack", "spread", "code"]
    by: list[str] | None
    columns: list[_Defined] | None
    other: str | None
    names: str | None
    values: str | None
    task: str | None

    def fields(self) -> dict[str, Any]:
        columns, listed = self.columns or [], [column.name for column in self.columns or []]
        explained = [f"{column.name}: {column.definition}" for column in columns if column.definition]
        own: dict[str, dict[str, Any]] = {
            "summary": {"summary": {column.name: column.definition or f"`{column.name}`" for column in columns}},
            "join": {"join": self.other},
            "stack": {"stack": listed, "names": self.names, "values": self.values},
            "spread": {"spread": listed, "names": self.names},
            "code": {
                "task": "\n".join([self.task or "", *explained]).strip(),
                "columns": [n for n in listed if n not in (self.by or [])],
            },
        }
        return self.model_dump(include={"name", "source", "where", "by"}) | own[self.step]


class _Proposal(Reply):
    variables: list[_Variable]
    scales: list[_Scale]
    exclusions: list[_Exclusion]
    tables: list[_ProposedTable]

    def steps(self) -> Preparation:
        parts = {
            "table": [table.fields() for table in self.tables],
            "variable": [scale.fields() for scale in self.scales] + [each.model_dump() for each in self.variables],
            "exclusion": [each.model_dump() for each in self.exclusions],
        }
        given = {part: [{k: v for k, v in rule.items() if v} for rule in rules] for part, rules in parts.items()}
        return validate(Preparation, given, "the reply")


@dataclass(frozen=True)
class Prepared:
    """A preparation with the tables that it makes. `briefing` describes them as they will be analysed."""

    steps: Preparation
    frames: Frames
    briefing: Briefing


def propose_preparation(stage: Stage, briefing: Briefing, statements: Sequence[str | None], raw: Frames) -> Prepared:
    """Return the preparation that the model proposes, or an empty one."""
    model, claims = Model.of(stage, "prepare"), [statement for statement in statements if statement]
    if not (raw and claims) or model.is_small or (model.is_absent and not stage.recorded("preparation")):
        return Prepared(Preparation(), raw, briefing)
    decision = stage.decide(
        "preparation", [briefing.basis, claims], model.name, lambda: _ask(stage, model, briefing, claims, raw)
    )
    if decision.value is None:
        stage.notice(f"{decision.model} proposed no preparation that works, so the tables are used as they were read.")
    steps = Preparation.model_validate(decision.value or {})
    if steps == Preparation():
        return Prepared(steps, raw, briefing)
    frames, sample = apply_plan(steps, raw, stage.study)
    said = [f"{variable.name} = {variable.in_words()}" for variable in steps.variable]
    said += [f"Rows are excluded where {exclusion.in_words()}" for exclusion in steps.exclusion]
    said += [f'Table "{table.name}" is {table.task or sample.tables[table.name].made}' for table in steps.table]
    codebook = Codebook(tables=[_entry(stage, name, frames, briefing.codebook) for name in frames])
    return Prepared(steps, frames, replace(briefing, codebook=codebook, preparation=tuple(said)))


def _ask(stage: Stage, model: Model, briefing: Briefing, claims: list[str], raw: Frames) -> dict[str, Any] | None:
    passages, accepted = _passages(stage, briefing.question), []

    def problems(reply: _Proposal) -> list[str]:
        found = [problem for each in reply.exclusions for problem in ProseRules(briefing.given).problems(each.reason)]
        cited = {key for each in reply.exclusions for key in each.sources or []}
        found += [f'"{key}" is not one of the passages given. Leave it out.' for key in sorted(cited - set(passages))]
        if found:
            return found
        try:
            accepted.append(with_code(stage, reply.steps(), raw))
            apply_plan(accepted[-1], raw, stage.study)
        except (BadInput, NoCode) as error:
            return [str(error).removeprefix(f"{layout.PLAN}: ")]
        return []

    prompt = render("preparation", stage.study.root, briefing=briefing, statements=claims, passages=passages)
    try:
        propose(model, prompt, _Proposal, problems, tokens=REPLY_TOKENS)
    except Refused:
        return None
    return accepted[-1].model_dump(mode="json", exclude_defaults=True)


def _passages(stage: Stage, question: str) -> dict[str, str]:
    if not stage.study.has(layout.LIBRARY):
        return {}
    with Library(stage.study.root, stage.settings.offline) as library:
        hits = library.search(f"participants or trials were excluded, outliers removed, criteria. {question}", PASSAGES)
    return {hit.paper.key: hit.passage.text for hit in hits}


def _entry(stage: Stage, name: str, frames: Frames, read: Codebook) -> TableEntry:
    """Columns that were read keep their entries. Made ones show no values: a difference's range hints at its sign."""
    entry = describe(Table(name, frames[name], reading=stage.settings.reading), "", "")
    before = next((table for table in read.tables if table.name == name), None)
    known = {column.name: column for column in before.columns} if before else {}
    for column in (column for column in entry.columns if column.kind == "number"):
        column.range = None
        column.levels = column.levels if all(level.isdigit() for level in column.levels or []) else None
    columns = [known.get(column.name, column) for column in entry.columns]
    if before is None:
        return entry.model_copy(update={"columns": columns, "warnings": []})
    return before.model_copy(update={"rows": entry.rows, "participants": entry.participants, "columns": columns})
