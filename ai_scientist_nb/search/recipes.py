"""A small model writes no code. It chooses among ready recipes, one at a time."""

import re
import tomllib
from collections.abc import Sequence
from typing import Any

from ai_scientist_nb.agents.proposals import one_of, propose, reply_with
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.search.baselines import TEMPLATES, from_template
from ai_scientist_nb.search.proposing import Proposer
from ai_scientist_nb.search.record import Candidate, Origin, Search
from ai_scientist_nb.study.files import read_utf8
from ai_scientist_nb.study.shipped import shipped

LEADERS = 3


class RecipeProposer(Proposer):
    """The proposer for a small model, whose ideas are choices among ready recipes."""

    @property
    def families(self) -> list[dict[str, str]]:
        """Each recipe's estimator, by its title."""
        listed = tomllib.loads(read_utf8(shipped(f"{TEMPLATES}/recipes.toml"))).values()
        return [{title: pair[bool(self.brief.task.classes)] for title, *pair in family} for family in listed]

    def first_ideas(self) -> list[Candidate]:
        plain = {next(iter(family)): "" for family in self.families}
        return self._choose(plain, self.counts.search_ideas, "initial", 0, [], [])

    def next_ideas(self, round: int, search: Search, codes: dict[str, str], misses: str) -> tuple[str, list[Candidate]]:
        tried, ranking = {each.title for each in search.candidates}, [each for each in search.ranking if each.model]
        variations = {
            title: leader.id
            for leader in reversed(ranking[:LEADERS])
            for family in self.families
            for title in family
            if leader.title in family and title not in tried
        }
        untried = {next(iter(family)): "" for family in self.families if not tried & family.keys()}
        basis = sorted(codes.items())
        builds = self._choose(variations, self.counts.builds, "builds", round, ranking, basis)
        return "", builds + self._choose(untried, self.counts.explores, "explores", round, ranking, basis)

    def draft(self, candidate: Candidate, parents: dict[str, str]) -> dict[str, Any]:
        def write(_: Model) -> dict[str, Any]:
            task = self.brief.task
            estimator = next(family[candidate.title] for family in self.families if candidate.title in family)
            modules = {"impute", "pipeline", "preprocessing", *re.findall(r"([a-z_]+)\.[A-Z]", estimator)}
            modules |= set() if task.classes else {"compose"}
            code = from_template("recipe", self.stage.study, task=task, estimator=estimator, modules=sorted(modules))
            plan = f"Impute and standardise the features, then fit {estimator}."
            return {"plan": plan, "code": code, "reflections": []}

        return self._decide(f"{candidate.id}/draft", candidate.title, "code", write)[0]

    def repair(self, candidate: Candidate, code: str, problem: str) -> None:
        """Give up, since a recipe is not repaired."""

    def _choose(
        self, parents: dict[str, str], count: int, origin: Origin, round: int, ranking: Sequence[Candidate], basis: Any
    ) -> list[Candidate]:
        """`parents` has each recipe on offer, with the candidate that it would build on, if any."""

        def ask(model: Model) -> dict[str, Any]:
            left = list(parents)
            chosen: dict[str, list[str]] = {}
            while left and len(chosen) < count:
                prompt = self._prompt("menu", ranking=ranking, options=left)
                left.remove(title := propose(model, prompt, reply_with(method=one_of(left)), tokens=30).method)
                chosen[title] = [parents[title]] if parents[title] else []
            return {"chosen": chosen}

        made, model = self._decide(f"round {round}/{origin}", [count, basis], "ideas", ask)
        idea = "A ready recipe, chosen by the model."
        return [
            Candidate(id="", title=title, idea=idea, origin=origin, round=round, parents=built_on, model=model)
            for title, built_on in made["chosen"].items()
        ]
