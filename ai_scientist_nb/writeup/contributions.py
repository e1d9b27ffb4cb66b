"""What each model did for a study, as its records show it. A call that came to nothing is no deed."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from ai_scientist_nb.literature.survey import Survey
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.kinds import kind_of
from ai_scientist_nb.study.lock import CodeHistory, Lock
from ai_scientist_nb.writeup.draft import Draft, Review
from ai_scientist_nb.writeup.figures.record import Figures

# By stage and role, the work that a call is, whatever came of it.
ASKED = {
    "literature/judge": "judged summaries of papers",
    "ideas/ideas": "proposed what to test",
    "ideas/judge": "judged proposals",
    "design/critic": "reviewed drafts",
    "analysis/critic": "reviewed generated code",
    "decide/ideas": "was asked what to study next",
    "search/ideas": "was asked for candidates",
    "search/critic": "reviewed generated code",
    "implement/code": "was asked for the concepts, the tests and the project",
    "implement/critic": "acted as advisor",
    "figures/figures": "was consulted on the figures",
    "manuscript/review": "checked citations",
}


@dataclass(frozen=True)
class ModelContributions:
    """`calls` are the stages and roles, as `stage/role`, in which the model was asked."""

    study: Study
    model: str
    calls: Collection[str]

    def __iter__(self) -> Iterator[str]:
        deeds = [*self._literature(), *self._asked("ideas"), *self._plan(), *self._code()]
        deeds += [*self._asked("literature", "design", "analysis", "decide", "search", "implement", "figures")]
        deeds += [*self._prose(), *self._asked("manuscript"), *self._review()]
        return iter(dict.fromkeys(deeds))

    def _asked(self, *stages: str) -> list[str]:
        return [words for call, words in ASKED.items() if call in self.calls and call.partition("/")[0] in stages]

    def _literature(self) -> Iterator[str]:
        if "literature/literature" in self.calls:
            survey = Survey.of(self.study)
            if survey.searched and survey.queries:
                yield "chose search terms"
            if survey.shortlist:
                yield "read passages of papers"

    def _plan(self) -> Iterator[str]:
        locks = self.study.load(Lock, layout.LOCK).experiments if self.study.has(layout.LOCK) else []
        drafted = [lock for lock in locks if any(version.author == self.model for version in lock.versions)]
        which = "the plan" if len(locks) == 1 else "the plans" if len(drafted) == len(locks) else "some of the plans"
        if any(lock.author != self.model for lock in drafted):
            yield f"wrote an earlier version of {which}"
        elif drafted:
            yield f"specified {which}"
        elif "design/design" in self.calls:
            yield "was asked for a plan that was not used"

    def _code(self) -> Iterator[str]:
        study = self.study
        tables = study.load(Lock, layout.LOCK).plan.table if study.has(layout.LOCK) else []
        if any(table.author == self.model and table.code for table in tables):
            yield "wrote code that prepares the data"
        versions = study.load_or_new(CodeHistory, layout.CODE_HISTORY).versions.values()
        if any(each[-1].author == self.model for each in versions):
            yield "wrote analysis code"
        elif "analysis/code" in self.calls:
            yield "wrote analysis code that was changed or not used"
        figures = study.load_or_new(Figures, layout.FIGURES).figures.values()
        if "figures/code" in self.calls and any(figure.kind == "drawn" for figure in figures):
            yield "wrote code that draws figures"
        yield from kind_of(study).contributions(study, self.calls)

    def _prose(self) -> Iterator[str]:
        draft = self.study.load_or_new(Draft, layout.DRAFT)
        if draft.model == self.model and any(passage.text for passage in draft.passages):
            yield "drafted the prose around the results"
        elif "manuscript/writing" in self.calls:
            yield "was asked for prose that was not used"

    def _review(self) -> Iterator[str]:
        if "review/review" in self.calls and self.study.load_or_new(Review, layout.REVIEW).rounds:
            yield "reviewed a draft"
