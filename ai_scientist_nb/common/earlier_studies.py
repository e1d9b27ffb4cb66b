"""What earlier studies hand down, and how many hypotheses a data file has been asked to bear."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ai_scientist_nb.common.ideas import Ideas
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import digest
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lineage import EARLIER_FOLDER, INHERITED, Earlier, Lineage, Reuse, identity
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.next_steps import NextSteps
from ai_scientist_nb.study.records import load
from ai_scientist_nb.study.results import Results

MOST_IDEAS = 8
# What makes a test of the data another test. Turning the prediction round does not.
TESTED = {"formula", "term", "where", "mu", "contrast", "against", "mediator", "code"}


@dataclass(frozen=True)
class EarlierStudy:
    """The records of a study that this one follows."""

    lock: Lock
    results: Results
    ideas: Ideas
    steps: NextSteps

    def as_told(self, at_hand: set[str]) -> Earlier:
        """Return what a model is told of it: no result on the data `at_hand`, so that a plan on them is blind."""
        findings, ideas = [], []
        for number, experiment in enumerate(self.lock.experiments, 1):
            same_data = bool(at_hand & {sha for version in experiment.versions for sha in version.data.values()})
            for hypothesis in experiment.plan.hypothesis:
                outcome = "already tested on these data" if same_data else self._outcome(hypothesis.id)
                findings.append(f"{hypothesis.statement} ({outcome})")
            if same_data:
                break  # That a follow-up was run, and what it asked, would give the result away.
            ideas += self._proposed_after(number)
        ideas += [each.question for each in self.ideas.candidates[1:] if each.novelty.verdict != "not novel"]
        question = self.lock.plan.question or self.lock.plan.hypothesis[0].statement
        return Earlier(question=question, findings=findings, ideas=ideas[:MOST_IDEAS])

    def _outcome(self, name: str) -> str:
        result = self.results.results.get(name)
        return (result.verdict or "no verdict") if result else "the analysis failed"

    def _proposed_after(self, number: int) -> list[str]:
        unused = (each for each in self.steps.experiments if each.experiment == number and each.action == "stop")
        return [idea.statement for each in unused if each.proposal for idea in each.proposal.ideas]


def earlier_studies_of(study: Study) -> list[EarlierStudy]:
    """Return the studies that this one follows, the oldest first."""
    found = []
    for path in study.root.glob(f"{EARLIER_FOLDER}/*lock.json"):
        stem = f"{EARLIER_FOLDER}/{path.name.removesuffix('lock.json')}"
        lock, results, ideas, steps = (stem + Path(name).name for name in INHERITED)
        records = study.load(Lock, lock), study.load(Results, results)
        found.append(EarlierStudy(*records, study.load_or_new(Ideas, ideas), study.load_or_new(NextSteps, steps)))
    return sorted(found, key=lambda each: (each.lock.versions[0].locked, identity(each.lock)))


def lineage_of(study: Study) -> Lineage:
    """Return what a study inherits, and how often its data were tested by those before it or in the same folder."""
    own, earlier = study.load(Lock, layout.LOCK), earlier_studies_of(study)
    named = {identity(each.lock): each.lock for each in earlier}
    beside = {identity(lock): lock for lock in _beside(study)}
    files = {name: sha for experiment in own.experiments for name, sha in experiment.current.data.items()}
    reuse = []
    for name, sha in files.items():
        ours = _tested_on(sha, own)
        tested = {key: _tested_on(sha, lock) for key, lock in (named | beside).items()}
        # A neighbour that tested nothing else is a copy or a rerun.
        if others := [each for key, each in tested.items() if each and (key in named or each - ours)]:
            before = set().union(*others)
            total = len(before | ours)
            reuse.append(Reuse(file=name, studies=len(others), earlier_hypotheses=len(before), hypotheses=total))
    return Lineage(earlier=[each.as_told(set(files.values())) for each in earlier], reuse=reuse)


def _beside(study: Study) -> Iterator[Lock]:
    for folder in study.root.parent.glob("*/"):
        with suppress(BadInput, OSError):  # Someone else's folder, or another release's, is no fault of this study.
            if folder != study.root and (folder / layout.RESULTS).is_file():
                yield load(Lock, folder / layout.LOCK)


def _tested_on(sha: str, lock: Lock) -> set[str]:
    """With any hypothesis that was dropped or changed after results were seen."""
    tested: set[str] = set()
    for experiment in lock.experiments:
        versions = [version for version in experiment.since_blind if sha in version.data.values()]
        hypotheses = [hypothesis for version in versions for hypothesis in version.plan.hypothesis]
        tested |= {digest(each.model_dump(include=TESTED)) for each in hypotheses if not each.estimate_only}
    return tested
