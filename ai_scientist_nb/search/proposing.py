"""What the model is asked: ideas, and for each a plan, code, and repairs. Every answer is a stored decision."""

import re
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from ai_scientist_nb.agents.cell_loop import Edit, Repair, apply_edits
from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, Reply, one_of, propose, reply_with
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.search.context import SearchContext
from ai_scientist_nb.search.ideas import SearchIdea, SearchIdeas, as_candidate, distinct_ideas
from ai_scientist_nb.search.record import Candidate, Search
from ai_scientist_nb.study.effort import Effort
from ai_scientist_nb.study.settings import Settings
from ai_scientist_nb.study.stage import Stage

CODE_TOKENS = 1200


def search_counts(settings: Settings) -> Effort:
    """Return the effort's counts, with those that `--ideas` and `--rounds` override."""
    assert settings.search
    given = settings.search.model_dump(include={"ideas", "rounds"}, exclude_none=True)
    return replace(settings.counts, **{f"search_{name}": count for name, count in given.items()})


class CandidatePlan(Reply):
    plan: str


class PlanReview(Reply):
    flaws: str
    plan: str


class CodeReview(Reply):
    mistakes: str
    edits: list[Edit]


@dataclass(frozen=True)
class Proposer:
    """No decision rests on a score or a message, which may differ a little when the search is trained again."""

    stage: Stage
    brief: SearchContext
    counts: Effort

    def first_ideas(self) -> list[Candidate]:
        def ask(model: Model) -> dict[str, Any]:
            return distinct_ideas(model, self._prompt("ideas", count=count), SearchIdeas, {"ideas": count}, [])

        count = self.counts.search_ideas
        made, model = self._decide("ideas", count, "ideas", ask)
        return [as_candidate(idea, "initial", 0, model) for idea in made["ideas"]]

    def next_ideas(self, round: int, search: Search, codes: dict[str, str], misses: str) -> tuple[str, list[Candidate]]:
        """The model's reading of the ranking, then ideas that build on the best, and ideas that go elsewhere."""
        counts = {"builds": self.counts.builds, "explores": self.counts.explores}

        def ask(model: Model) -> dict[str, Any]:
            parents = one_of([candidate.id for candidate in search.ranking])
            building = reply_with(title=str, idea=str, parents=list[parents])  # type: ignore[valid-type]
            kind = reply_with(analysis=str, builds=list[building], explores=list[SearchIdea])  # type: ignore[valid-type]
            prompt = self._prompt("round", search=search, misses=misses)
            return distinct_ideas(model, prompt, kind, counts, search.candidates)

        made, model = self._decide(f"round {round}", [*counts.values(), sorted(codes.items())], "ideas", ask)
        return made["analysis"], [
            as_candidate(idea, origin, round, model) for origin in counts for idea in made[origin]
        ]

    def draft(self, candidate: Candidate, parents: dict[str, str]) -> dict[str, Any]:
        """Its `plan` and `code`, and the `reflections` that changed them."""

        def ask(model: Model) -> dict[str, Any]:
            plan, said = self._plan(model, candidate, parents) if self.counts.reflections else ("", [])
            kind = reply_with(code=str) if plan else reply_with(plan=str, code=str)
            prompt = self._prompt("code", candidate=candidate, plan=plan, parents=parents)
            reply = propose(model, prompt, kind, tokens=CODE_TOKENS)
            code = _tidy(apply_edits("", [Edit(search="", replace=reply.code)])[0])
            for _ in range(self.counts.reflections):
                prompt = self._prompt("code-review", candidate=candidate, plan=plan, code=code)
                review = self._reflect(
                    prompt, CodeReview, lambda r, code=code: r.edits and apply_edits(code, r.edits)[1]
                )
                if not (review and review.edits):
                    break
                code, said = _tidy(apply_edits(code, review.edits)[0]), [*said, review.mistakes]
            return {"plan": plan or reply.plan, "code": code, "reflections": said}

        basis = [candidate.title, candidate.idea, parents, self.counts.reflections]
        return self._decide(f"{candidate.id}/draft", basis, "code", ask)[0]

    def repair(self, candidate: Candidate, code: str, problem: str) -> str | None:
        def ask(model: Model) -> dict[str, Any]:
            prompt = self._prompt("repair", code=code, problem=problem)
            reply = propose(model, prompt, Repair, lambda reply: apply_edits(code, reply.edits)[1], CODE_TOKENS)
            return {"code": _tidy(apply_edits(code, reply.edits)[0])}

        try:
            return str(self._decide(f"{candidate.id}/repair {candidate.repairs + 1}", code, "code", ask)[0]["code"])
        except Refused:
            return None

    def _plan(self, model: Model, candidate: Candidate, parents: dict[str, str]) -> tuple[str, list[str]]:
        plan = propose(
            model, self._prompt("plan", candidate=candidate, plan="", parents=parents), CandidatePlan, tokens=500
        ).plan
        said = []
        for _ in range(self.counts.reflections):
            review = self._reflect(self._prompt("plan", candidate=candidate, plan=plan, parents={}), PlanReview)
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

    def _decide(
        self, key: str, basis: Any, role: str, ask: Callable[[Model], dict[str, Any]]
    ) -> tuple[dict[str, Any], str]:
        """A refusal is stored too, so that it replays."""

        def make() -> dict[str, Any]:
            try:
                return ask(model)
            except Refused as refusal:
                return {"refused": str(refusal)}

        model = Model.of(self.stage, role)
        decision = self.stage.decide(key, [self.brief.basis, model.name, basis], model.name, make)
        if "refused" in decision.value:
            raise Refused(decision.value["refused"])
        return decision.value, decision.model


def _tidy(code: str) -> str:
    """Unspaced, a matrix product looks like an e-mail address, and would be masked in the next prompt."""
    return re.sub(r"(?<=[\w)\]])@(?=\w)", " @ ", code).rstrip() + "\n"
