"""Answer a question about a study by quoting its records. A model may choose among them, but types no number."""

import math
import re
import threading
from dataclasses import dataclass

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, one_of, propose, reply_with
from ai_scientist_nb.common.comparisons import stem
from ai_scientist_nb.data import masking, study_values
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.pipeline.overview import Overview
from ai_scientist_nb.study import layout, trust
from ai_scientist_nb.study.answers import standing
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.results import Result, Results

OFFERED, QUOTED = 20, 3
COMMON = {"the", "and", "was", "were", "what", "which", "how", "did", "does", "are", "for", "this", "that", "any"}
# The server answers for many studies, and masks the values of one at a time.
_one_study_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Fact:
    """A statement from a study's records, and where it is. `topic` holds words that a question about it might use."""

    text: str
    topic: str = ""
    file: str | None = None
    cell: str | None = None


def facts_of(study: Study, overview: Overview) -> list[Fact]:
    """Return everything that the chat may quote about a study."""
    facts = [Fact(f"Model use: {overview.spent} ({overview.model}).", "cost tokens spent money price model")]
    results = study.load(Results, layout.RESULTS).results if overview.findings else {}
    for line in overview.findings:
        text = f"{line.id}: {line.statement} {line.outcome.capitalize()}. {line.report}"
        facts.append(Fact(text, "result found find verdict significant effect size", line.notebook, line.cell))
        facts += _details(line.id, results[line.id]) if line.id in results else []
    if search := overview.search:
        facts.append(Fact(search.summary, "best winner won method baseline result", layout.notebook("search")))
        for row in search.rows:
            outcome = f"failed: {row.failure}" if row.failure else f"scored {row.score} on validation."
            if row.rank or row.failure:
                facts.append(Fact(f"{row.id} ({row.title}) {outcome}", "candidate", row.notebook))
    for each in overview.collections:
        text = f"Experiment {each.experiment}: {each.status}, with {each.kept} of {each.target} usable sessions."
        facts.append(Fact(text, "many participants people collection progress recruited"))
    if study.has(layout.LOCK):
        lock, design = study.load(Lock, layout.LOCK), layout.notebook("design")
        for hypothesis in lock.plan.hypothesis:
            text = f"{hypothesis.id} was planned as {hypothesis.formula}, with the test {hypothesis.test}."
            facts.append(Fact(text, "method analysis analysed analyzed formula statistical", design, "lock"))
        changes = " ".join(lock.deviations()) or "The plan has not changed since it was locked."
        facts.append(Fact(changes, "deviations changed plan preregistration preregistered", design, "lock"))
    facts += [Fact(sentence, "answers answered asked questions chose") for sentence in _answers(study)]
    for stage in overview.stages:
        facts += [Fact(notice, f"note warning problem {stage.name}", stage.notebook) for notice in stage.notices]
    return facts + (_passages(study) if overview.state == "finished" else [])


def _answers(study: Study) -> list[str]:
    """Each as the paper states it, since a question may quote values that a model should not be sent."""
    return [question.chosen.stated for question in standing(study) if question.chosen and question.chosen.stated]


def _details(name: str, result: Result) -> list[Fact]:
    place, topic = (result.notebook, result.cell), "caution assumptions assumed warning"
    facts = [Fact(f"{name}: {caution}", topic, *place) for caution in result.cautions or []]
    if result.n:
        missing = f", after leaving out {result.rows_missing:,} rows with missing values" if result.rows_missing else ""
        facts.append(Fact(f"{name} rests on n = {result.n:,}{missing}.", "many sample size participants", *place))
    return facts


def _passages(study: Study) -> list[Fact]:
    """The manuscript's paragraphs, as plain text."""
    heading, facts = "", []
    for block in study.text(layout.MANUSCRIPT).split("\n\n"):
        if block.startswith("#"):
            heading = block.strip("# ").replace("Conclusion", "conclude Conclusion")  # Their stems differ.
        elif re.match(r"[^\W_]", block) and len(block) > 80:
            text = re.sub(r"\[([^\]]*)\](?:\([^)]*\)|\{[^}]*\})", r"\1", " ".join(block.split()))
            facts.append(Fact(re.sub(r"\\(.)|[*~^]", r"\1", text), heading, layout.MANUSCRIPT))
    return facts


def answer(question: str, facts: list[Fact], study: Study) -> list[Fact]:
    """Return the facts that answer a question, best first. Without a capable model, shared words choose them."""
    scores = _scores(question, facts)
    ranked = sorted(facts, key=lambda fact: -scores[fact])
    with _one_study_at_a_time:
        model = Model("critic", study.settings, study.journal, "chat")
    if not (model.is_absent or model.is_small or trust.untrusted(study)):
        # These stages' notes name files and sessions that are in no table, and so are not known to be withheld.
        shown = [fact for fact in ranked if fact.file not in (layout.notebook("intake"), layout.notebook("collect"))]
        offered = {f"R{number}": fact for number, fact in enumerate(shown[:OFFERED], 1)}
        prompt = render("choose_records", study.root, question=question, offered=offered, most=QUOTED)
        try:
            with _one_study_at_a_time:
                study_values.guard(study)
                prompt = masking.mask(prompt, is_data=True)
                reply = propose(model, prompt, reply_with(records=list[one_of(list(offered))]))  # type: ignore[misc]
            return [offered[name] for name in dict.fromkeys(reply.records)][:QUOTED]
        except Refused:
            pass
    return [fact for fact in ranked[:QUOTED] if scores[fact] > 0.7 * scores[ranked[0]]]


def _scores(question: str, facts: list[Fact]) -> dict[Fact, float]:
    """Rare words count for more, and so do a fact's topic and brevity."""
    stems = {fact: _stems(f"{fact.text} {fact.topic}") for fact in facts}
    scores = dict.fromkeys(facts, 0.0)
    for asked in _stems(question):
        holders = [fact for fact in stems if asked in stems[fact]]
        for fact in holders:
            weight = 2 if asked in _stems(fact.topic) else 1
            scores[fact] += weight * math.log(1 + len(facts) / len(holders)) / math.log(10 + len(stems[fact]))
    return scores


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[^\W_]+", text.casefold())) - COMMON
    return {stem(word) for word in words if len(word) > 2 or not word.isalpha()}
