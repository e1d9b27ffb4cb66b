"""The locked plan as answers to the questions of the OSF Preregistration form."""

from dataclasses import dataclass

from ai_scientist_nb.data.codebook import Codebook
from ai_scientist_nb.documents.markdown import blank, escape, figure, listed
from ai_scientist_nb.hypotheses.report import methods, planning, recruiting, sampling, sequence
from ai_scientist_nb.hypotheses.report.analyses import AnalysisDescription, specification
from ai_scientist_nb.hypotheses.report.labels import Labels
from ai_scientist_nb.stats.terms import formula_of
from ai_scientist_nb.study.lock import SHOWN_DIGITS, Lock
from ai_scientist_nb.study.plan import Hypothesis, Plan
from ai_scientist_nb.study.results import Power
from ai_scientist_nb.writeup import names
from ai_scientist_nb.writeup.numbers import counted, plain

CURVE = "preregistration/power.png"
LONGEST_NOTES = 4000
NONE = "None."


@dataclass(frozen=True)
class Preregistration:
    """A plan's preregistration. What only the researcher can know is left as a visible blank, never guessed."""

    lock: Lock
    powers: dict[str, Power]
    codebook: Codebook
    notes: str

    @property
    def plan(self) -> Plan:
        return self.lock.plan

    def markdown(self) -> str:
        """Return the whole document."""
        existing, version = self.lock.on_existing_data, self.lock.current
        title = "Analysis plan for existing data" if existing else "Preregistration"
        parts = [
            f"# {title}: {escape(self.plan.question or self.plan.hypothesis[0].statement)}",
            f"This follows the OSF Preregistration form. The plan was {names.written_by(self.lock, version)} and "
            f"locked on {version.locked[:10]} (SHA-256 {version.sha256[:SHOWN_DIGITS]}). "
            "It is not registered until its authors submit it to a registry.",
        ]
        sections = {
            "Overview": self._overview(),
            "Research design": self._design(),
            "Sampling": self._sampling(),
            "Variables": self._variables(),
            "Analysis plan": self._analysis(),
            "Other": {"Context and additional information": self._context()},
        }
        for section, answers in sections.items():
            parts += [f"## {section}", *(f"### {question}\n\n{answer}" for question, answer in answers.items())]
        return "\n\n".join(parts) + "\n"

    def _given(self, field: str, otherwise: str) -> str:
        return planning.sentence(getattr(self.plan.protocol, field)) or blank(f"To be supplied: {otherwise}")

    def _overview(self) -> dict[str, str]:
        claims = [f"**{escape(h.id)}.** {planning.sentence(h.statement)}" for h in self._hypotheses(exploratory=False)]
        claims += [f"**Aim, with no test.** {planning.sentence(aim)}" for aim in self.plan.aims]
        question = planning.sentence(self.plan.question)
        if self.lock.on_existing_data:
            state = "The data already existed when this plan was made, so it is no registration before collection."
            what = "a description of each column, and no relation between columns"
            if self.lock.on_sealed_data:
                what = "one part of the data to explore, and nothing of the sealed part on which the plan is tested"
            shown = (
                f"While the plan was made, the software showed its author {what}. "
                "It cannot know what the researchers had seen elsewhere. "
                + self._given("foreknowledge", "what the authors had already seen of these data")
            )
        else:
            state = "The study held no data when this plan was locked."
            shown = self._given("foreknowledge", "whether any of the data exist elsewhere, and who has seen them")
        return {
            "Research questions or hypotheses": f"{question}\n\n{_bullets(claims)}".strip(),
            "Foreknowledge of data or evidence": state,
            "Explanation of foreknowledge and managing unintended influences": shown,
        }

    def _design(self) -> dict[str, str]:
        kind = self.plan.protocol.study_type
        kinds = {"experiment": "An experiment.", "observational": "An observational study."}
        causes = {
            "experiment": "Effects of the manipulated variables will be read as causal.",
            "observational": "Results will be read as associations, not causes.",
        }
        custom = any(h.is_custom and not h.code for h in self.plan.hypothesis)
        blind = "Tests and verdicts are computed by code from the locked plan."
        if custom:
            blind += " A model that writes analysis code sees only a disguised copy of the data."
        unassigned = "Not applicable." if kind == "observational" else ""
        return {
            "Study type": kinds.get(kind or "") or blank("To be supplied: experiment or observational study"),
            "Intention for causal interpretation": causes.get(kind or "") or blank("To be supplied"),
            "Blinding of experimental treatments": planning.sentence(self.plan.protocol.blinding)
            or unassigned
            or self._given("blinding", "who was unaware of the conditions"),
            "Additional blinding during research or analysis": blind,
            "Study design": self._given("design", "the groups, conditions and their order"),
            "Randomization": planning.sentence(self.plan.protocol.randomization)
            or unassigned
            or self._given("randomization", "how conditions are assigned"),
        }

    def _sampling(self) -> dict[str, str]:
        rationale = planning.power(self.plan, self.powers) or blank("To be supplied: the reason for this sample size")
        if any(found.curve for found in self.powers.values()):
            note = "The dashed line is the power sought."
            rationale += "\n\n" + figure(f"../{CURVE}", "Power of the planned tests", "power", 6, note)
        needed = max(self.powers.values(), key=lambda found: found.recruit or 0, default=None)
        if self.lock.on_existing_data:
            sizes = [
                f"The table “{escape(table.name)}” has {counted(table.rows, 'row')}"
                + (f" from {counted(table.participants, 'participant')}." if table.participants else ".")
                for table in self.codebook.tables
            ]
            size, stopping = " ".join(sizes), "All the rows that exist will be used, apart from the exclusions below."
        elif self.plan.collection and (n := self.plan.collection.n):
            size, stopping = (
                f"We will recruit {n:,}.",
                f"Collection stops at {n:,}. No hypothesis is tested before then.",
            )
        elif needed and needed.recruit:
            size = f"We will recruit {needed.recruit:,}, so as to analyse at least {needed.needed:,}."
            stopping = f"Collection stops at {needed.recruit:,}. No hypothesis is tested before then."
        else:
            size = stopping = blank("To be supplied")
        if rule := self.plan.sequential:
            stopping = sequence.rule(rule, past=False)
            size = size if self.lock.on_existing_data else f"We will recruit at most {rule.looks[-1]:,}."
        return {
            "Data collection procedures": self._collection(),
            "Sample size": size,
            "Sample size rationale": rationale,
            "Starting and stopping rules": (not rule and planning.sentence(self.plan.protocol.stopping)) or stopping,
        }

    def _collection(self) -> str:
        if not self.plan.collection or self.lock.on_existing_data:
            return self._given("collection", "who or what is sampled, and how")
        return f"{planning.sentence(self.plan.protocol.collection)} {recruiting.intended(self.plan.collection)}".strip()

    def _variables(self) -> dict[str, str]:
        plan, manipulated = self.plan, self.plan.protocol.manipulated
        used = dict.fromkeys(name for h in plan.hypothesis if (formula := formula_of(h)) for name in formula.columns)
        scales = [f"{escape(v.name)}: {escape(v.in_words())}." for v in plan.variable if v.items]
        unknown = "" if plan.protocol.study_type else blank("To be supplied, if any")
        return {
            "Manipulated variables": _bullets(list(map(self._variable, manipulated)), unknown or NONE),
            "Measured variables": _bullets([self._variable(name) for name in used if name not in manipulated]),
            "Indices": _bullets(scales),
        }

    def _variable(self, name: str) -> str:
        protocol = self.plan.protocol
        columns = [column for table in self.codebook.tables for column in table.columns if column.name == name]
        facts = [self.plan.labels.get(name), *(column.description for column in columns[:1])]
        facts += [", ".join(column.levels or []) for column in columns[:1] if column.is_grouping]
        facts += [counted(protocol.levels[name], "level")] if name in protocol.levels else []
        if name in protocol.within:
            facts.append("within subjects")
        return escape(": ".join(filter(None, [name, "; ".join(filter(None, facts))])))

    def _analysis(self) -> dict[str, str]:
        plan = self.plan
        made = [f"{escape(v.name)} is {escape(v.in_words())}." for v in plan.variable if not v.items]
        made += [f"The table “{escape(table.name)}” is {escape(table.in_words())}." for table in plan.table]
        excluded = [f"Rows where {escape(e.in_words())} ({escape(e.reason.rstrip('.'))})." for e in plan.exclusion]
        if plan.collection and not self.lock.on_existing_data:
            excluded = recruiting.session_rules(plan.collection) + excluded
        other = [
            f"{planning.sentence(h.statement)} {self._model(h)} This is exploratory." for h in self._hypotheses(True)
        ]
        other += [
            f"For robustness, {escape(h.id)} will also be tested with {listed(planning.alternatives(h))}."
            for h in plan.hypothesis
            if h.alternatives
        ]
        if plan.exclusion:
            other.append("Each analysis will be repeated without each exclusion.")
        several = len(self._hypotheses(exploratory=False)) > 1
        criteria = [
            f"The significance level is {plain(plan.alpha).removeprefix('0')}.",
            "Tests are two-tailed unless stated otherwise.",
            methods.correction(plan.correction, "are") if several else "",
            "A significant result is *supported* if it has the predicted direction, or none was predicted, and is "
            "otherwise *contradicted*. A result that is not significant is *absent* if it is equivalent to no effect "
            "within the smallest effect of interest, or if BF~01~ exceeds 10, and is otherwise *inconclusive*.",
        ]
        return {
            "Statistical models": "\n\n".join(map(self._model, self._hypotheses(exploratory=False))) or NONE,
            "Transformations": _bullets(made),
            "Inference criteria": " ".join(filter(None, criteria)),
            "Data inclusion and exclusion": _bullets(excluded, "No rows will be excluded."),
            "Missing data": sampling.missing_data(plan, past=False),
            "Other planned analysis": _bullets(other),
        }

    def _context(self) -> str:
        notes = self.notes[:LONGEST_NOTES] + (" …" if len(self.notes) > LONGEST_NOTES else "")
        paragraphs: list[str] = [escape(text) for text in notes.split("\n\n") if text.strip()]
        changes = _bullets(list(map(escape, self.lock.deviations())), "")
        if changes:
            paragraphs += ["Since the plan was first locked:", changes]
        return "\n\n".join(paragraphs) or NONE

    def _model(self, hypothesis: Hypothesis) -> str:
        exact = f" In the plan’s notation: “{escape(specification(hypothesis))}”." if hypothesis.formula else ""
        readings = map(escape, self.lock.current.readings.get(hypothesis.id, []))
        return (
            " ".join([*AnalysisDescription(hypothesis, Labels(self.plan), past=False).sentences(), *readings]) + exact
        )

    def _hypotheses(self, exploratory: bool) -> list[Hypothesis]:
        return [hypothesis for hypothesis in self.plan.hypothesis if hypothesis.exploratory == exploratory]


def _bullets(items: list[str], otherwise: str = NONE) -> str:
    return "\n".join(f"- {item}" for item in items) or otherwise
