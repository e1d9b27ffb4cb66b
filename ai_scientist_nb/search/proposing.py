"""What the model is asked: ideas, and for each a plan, code, and repairs. Every answer is a stored decision."""

import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import model_validator

from ai_scientist_nb.agents.cell_loop import Edit, Repair, apply_edits, unfenced, with_spaced_products
from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, Reply, one_of, propose, reply_with
from ai_scientist_nb.data.masking import mask
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.search.context import SearchContext
from ai_scientist_nb.search.record import Candidate, Search
from ai_scientist_nb.study.effort import Effort
from ai_scientist_nb.study.settings import Settings
from ai_scientist_nb.study.stage import Stage

CODE_TOKENS = 4000
LONGEST_TITLE, LONGEST_LABEL = 70, 50
TOKENS_AN_IDEA = 150
# The share of their words that two wordings of one idea have in common.
SAME_IDEA = 0.85


def search_counts(settings: Settings) -> Effort:
    """Return the effort's counts, with those that `--ideas` and `--rounds` override."""
    assert settings.search
    given = settings.search.model_dump(include={"ideas", "rounds"}, exclude_none=True)
    return replace(settings.counts, **{f"search_{name}": count for name, count in given.items()})


@dataclass(frozen=True)
class Proposer:
    """Asks for ideas and code. No decision rests on a score or a message, which retraining may change a little."""

    stage: Stage
    brief: SearchContext
    counts: Effort

    def first_ideas(self) -> list[Candidate]:
        """Return the first ideas, as candidates that have no id or code yet."""

        def ask(model: Model) -> dict[str, Any]:
            return _distinct_ideas(model, self._prompt("ideas", count=count), _FirstIdeas, {"ideas": count}, [])

        count = self.counts.search_ideas
        made, model = self._decide("ideas", count, "ideas", ask)
        return [_as_candidate(idea, "initial", 0, model) for idea in made["ideas"]]

    def labels(self) -> dict[str, str]:
        """Return the printed names that came with the first ideas, if they are short and hold no withheld value."""
        decision, task = self.stage.recorded("ideas"), self.brief.task
        given = (
            {each["column"]: " ".join(each["label"].split()) for each in decision.value.get("labels", [])}
            if decision
            else {}
        )
        usable = {
            name: label for name, label in given.items() if 0 < len(label) <= LONGEST_LABEL and mask(label) == label
        }
        return {name: usable[name] for name in (*task.targets, *task.features) if name in usable}

    def next_ideas(self, round: int, search: Search, codes: dict[str, str], misses: str) -> tuple[str, list[Candidate]]:
        """Return the model's reading of the ranking, and ideas that build on the best or go elsewhere."""
        counts = {"builds": self.counts.builds, "explores": self.counts.explores}

        def ask(model: Model) -> dict[str, Any]:
            parents = one_of([candidate.id for candidate in search.ranking])
            building = reply_with(title=str, idea=str, parents=list[parents])  # type: ignore[valid-type]
            kind = reply_with(analysis=str, builds=list[building], explores=list[SearchIdea])  # type: ignore[valid-type]
            prompt = self._prompt("round", search=search, misses=misses, wins=_wins(search))
            return _distinct_ideas(model, prompt, kind, counts, search.candidates)

        made, model = self._decide(f"round {round}", [*counts.values(), sorted(codes.items())], "ideas", ask)
        ideas = [_as_candidate(idea, origin, round, model) for origin in counts for idea in made[origin]]
        return made["analysis"], ideas

    def draft(self, candidate: Candidate, parents: dict[str, str]) -> dict[str, Any]:
        """Return a candidate's `plan` and `code`, and the `reflections` that changed them."""

        def ask(model: Model) -> dict[str, Any]:
            plan, said = self._plan(model, candidate, parents) if self.counts.reflections else ("", [])
            kind = reply_with(code=str) if plan else reply_with(plan=str, code=str)
            prompt = self._prompt("code", candidate=candidate, plan=plan, parents=parents)
            reply = propose(model, prompt, kind, tokens=CODE_TOKENS)
            code = _tidy(unfenced(reply.code))
            for _ in range(self.counts.reflections):
                prompt = self._prompt("code-review", candidate=candidate, plan=plan, code=code)
                kind = reply_with(mistakes=str, edits=list[Edit])
                review = self._reflect(prompt, kind, lambda r, code=code: r.edits and apply_edits(code, r.edits)[1])
                if not (review and review.edits):
                    break
                code, said = _tidy(apply_edits(code, review.edits)[0]), [*said, review.mistakes]
            return {"plan": plan or reply.plan, "code": code, "reflections": said}

        basis = [candidate.title, candidate.idea, parents, self.counts.reflections]
        return self._decide(f"{candidate.id}/draft", basis, "code", ask)[0]

    def repair(self, candidate: Candidate, code: str, problem: str) -> str | None:
        """Return the code as repaired, or None if the model gave no usable repair."""

        def ask(model: Model) -> dict[str, Any]:
            prompt = self._prompt("repair", code=code, problem=problem)
            reply = propose(model, prompt, Repair, lambda reply: apply_edits(code, reply.edits)[1], CODE_TOKENS)
            return {"code": _tidy(apply_edits(code, reply.edits)[0])}

        try:
            return str(self._decide(f"{candidate.id}/repair {candidate.repairs + 1}", code, "code", ask)[0]["code"])
        except Refused:
            return None

    def controls(self, codes: list[str], with_features: Callable[[str], str]) -> tuple[dict[str, Any], str]:
        """From a winner's code or its members', return the `featured` baseline and the `ablations`, and the model."""
        count = self.counts.ablations if len(codes) == 1 else 0

        def check(reply: _Controls) -> list[str]:
            faults = (
                ['"derive" must define derive.'] if reply.derive.strip() and "def derive(" not in reply.derive else []
            )
            for each in reply.ablations[:count]:
                code, wrong = apply_edits(codes[0], each.edits)
                wrong = wrong or (["Its edits change nothing."] if code == codes[0] else [])
                faults += [f'"{each.title}": {fault}' for fault in wrong]
            return faults

        def ask(model: Model) -> dict[str, Any]:
            reply = propose(model, self._prompt("controls", codes=codes, count=count), _Controls, check, CODE_TOKENS)
            ablations = [
                {"title": _short(each.title), "idea": each.idea, "code": _tidy(apply_edits(codes[0], each.edits)[0])}
                for each in reply.ablations[:count]
            ]
            featured = with_features(_tidy(unfenced(reply.derive))) if reply.derive.strip() else ""
            return {"featured": featured, "ablations": ablations}

        return self._decide("controls", [codes, count, with_features("")], "code", ask)

    def _plan(self, model: Model, candidate: Candidate, parents: dict[str, str]) -> tuple[str, list[str]]:
        prompt = self._prompt("plan", candidate=candidate, plan="", parents=parents)
        plan, said = propose(model, prompt, reply_with(plan=str), tokens=500).plan, []
        for _ in range(self.counts.reflections):
            prompt = self._prompt("plan", candidate=candidate, plan=plan, parents={})
            review = self._reflect(prompt, reply_with(flaws=str, plan=str))
            if not (review and review.plan.strip()):
                break
            plan = review.plan
            said.append(review.flaws)
        return plan, said

    def _reflect(self, prompt: str, kind: Any, check: Callable[..., Sequence[str]] = lambda _: ()) -> Any:
        """A reflection that fails costs the candidate nothing."""
        critic = Model.of(self.stage, "critic")
        try:
            return None if critic.is_absent else propose(critic, prompt, kind, check, CODE_TOKENS)
        except Refused:
            return None

    def _prompt(self, name: str, **values: Any) -> str:
        breadth = asdict(self.counts) | {"lines": self.counts.code_lines}
        return render(f"search-{name}", self.stage.study.root, brief=self.brief, breadth=breadth, **values)

    def _decide(self, key: str, basis: Any, role: str, ask: Callable[[Model], Any]) -> tuple[dict[str, Any], str]:
        """A refusal is stored too, so that it replays."""

        def make() -> Any:
            try:
                return ask(model)
            except Refused as refusal:
                return {"refused": str(refusal)}

        model = Model.of(self.stage, role)
        decision = self.stage.decide(key, [self.brief.basis, model.name, basis], model.name, make)
        if "refused" in decision.value:
            raise Refused(decision.value["refused"])
        return decision.value, decision.model


def _wins(search: Search) -> dict[str, int]:
    """In how many folds each method beat the leader, which tells a real lead from noise."""
    sign, best = 1 if search.task.higher_is_better else -1, search.ranking[0].by_fold
    return {c.id: sum(sign * a > sign * b for a, b in zip(c.by_fold, best, strict=False)) for c in search.ranking}


def _short(title: str) -> str:
    return textwrap.shorten(title, LONGEST_TITLE, placeholder="…")


def _tidy(code: str) -> str:
    return with_spaced_products(code).rstrip() + "\n"


class SearchIdea(Reply):
    """An idea as the model gives it."""

    title: str
    idea: str


class _Ablation(SearchIdea):
    edits: list[Edit]


class _Controls(Reply):
    derive: str
    ablations: list[_Ablation]


class _ColumnLabel(Reply):
    column: str
    label: str


class _FirstIdeas(Reply):
    ideas: list[SearchIdea]
    labels: list[_ColumnLabel]

    @model_validator(mode="before")
    @classmethod
    def _without_labels(cls, given: Any) -> Any:
        """The schema asks for them, but they are not worth a repair."""
        return {"labels": []} | given if isinstance(given, dict) else given


def _distinct_ideas(
    model: Model, prompt: str, kind: type[Reply], counts: dict[str, int], tried: Sequence[Candidate]
) -> dict[str, Any]:
    """Ask for `counts` new ideas in each list of the reply. If the model keeps giving fewer, those are used."""
    usable: list[dict[str, Any]] = []

    def check(reply: Reply) -> list[str]:
        content, earlier, faults = reply.model_dump(), [each.model_dump() for each in tried], []
        for key, count in counts.items():
            kept, said = [], []
            for idea in content[key]:
                if fault := _fault(idea, earlier):
                    said.append(fault)
                else:
                    kept.append(idea)
                    earlier.append(idea)
            content[key] = kept[:count]
            if len(kept) < count:
                faults += [*said, f'"{key}" needs {count} different ideas.']
        usable.append(content)
        return faults

    def size(content: dict[str, Any]) -> int:
        return sum(len(content[key]) for key in counts)

    try:
        propose(model, prompt, kind, check, TOKENS_AN_IDEA * (1 + sum(counts.values())))
    except Refused:
        if not any(map(size, usable)):
            raise
    return max(usable, key=size)


def _fault(idea: dict[str, Any], earlier: list[dict[str, Any]]) -> str | None:
    if not (idea["title"].strip() and idea["idea"].strip()):
        return "An idea has no title or no text."
    if idea.get("parents") == []:
        return f'"{idea["title"]}" needs a parent.'
    for other in earlier:
        own, theirs = (set(re.findall(r"\w+", each["idea"].casefold())) for each in (idea, other))
        if idea["title"].casefold() == other["title"].casefold() or len(own & theirs) > SAME_IDEA * len(own | theirs):
            return f'"{idea["title"]}" repeats "{other["title"]}".'
    return None


def _as_candidate(idea: dict[str, Any], origin: Any, round: int, model: str) -> Candidate:
    """Return an idea as a candidate, which gets its id when it enters the search."""
    title = _short(idea["title"])
    parents, text = list(dict.fromkeys(idea.get("parents", []))), idea["idea"].strip()
    return Candidate(id="", title=title, idea=text, origin=origin, round=round, parents=parents, model=model)
