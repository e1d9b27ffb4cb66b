"""One round of real review: from the letters to the revised source, and then to the response."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.data import study_values
from ai_scientist_nb.errors import ScientistError
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study import history, layout
from ai_scientist_nb.study.files import digest, fingerprint
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.settings import Settings
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.writeup.document import Manuscript
from ai_scientist_nb.writeup.draft import Draft, Review, Revision, is_edited_by_authors, latest_draft
from ai_scientist_nb.writeup.provenance import Writing
from ai_scientist_nb.writeup.recorded.items import Recording
from ai_scientist_nb.writeup.report import forget_exploratory
from ai_scientist_nb.writeup.revision import marked
from ai_scientist_nb.writeup.revision.referees.answering import RefereeAnswerer
from ai_scientist_nb.writeup.revision.referees.letters import LetterSentence, by_paragraphs
from ai_scientist_nb.writeup.revision.referees.record import ROUND, RefereeRound, rounds_of
from ai_scientist_nb.writeup.revision.referees.response import RESPONSE, ResponseLetter, response_source
from ai_scientist_nb.writeup.support import requests


class RevisingStage(Stage):
    """The review stage, as a revision works in it: with settings of its own, and without reopening it."""

    def __init__(self, study: Study, settings: Settings) -> None:
        self.study, self.name, self._settings = study, "review", settings
        self.replaying = self.verifying = False
        self.outputs, self.notices = [], []

    @property
    def settings(self) -> Settings:
        return self._settings


def answer_letters(
    stage: RevisingStage,
    files: Sequence[Path],
    sentences: Sequence[LetterSentence],
    progress: Callable[[str], None] = lambda _: None,
) -> tuple[RefereeRound, bool]:
    """Revise the source for these letters, unless that has been done. Return the round, and whether it is new.

    The caller holds the study's lock, and typesets it before `save_response`.
    """
    study, writer, rounds = stage.study, Model.of(stage, "writing"), rounds_of(stage.study)
    can_write, letters = not (writer.is_absent or writer.is_small), digest([each.text for each in sentences])
    known = next((each for each in rounds if each.letters == letters), None)
    if known and (known.model != "none" or not can_write):
        return known, False
    study_values.guard(study)
    round = RefereeRound(number=known.number if known else max([0, *(r.number for r in rounds)]) + 1, letters=letters)
    source = study.text(layout.SOURCE)
    if not known:
        as_typeset = study.has(layout.MANUSCRIPT) and not study.edited(layout.MANUSCRIPT)
        before = study.text(layout.MANUSCRIPT) if as_typeset else Manuscript(study, source).text()
        study.write(f"{round.folder}/{marked.BEFORE}", before.encode())
    for number, file in enumerate(files, 1):
        study.write(f"{round.folder}/letter-{number}{file.suffix.casefold()}", file.read_bytes())
    history.keep(study)
    if can_write:
        earlier = [each for each in rounds if each.number < round.number]
        answerer = RefereeAnswerer(stage, Draft(sources=latest_draft(study).sources), earlier)
        with _analyses_undone_on_failure(study):
            _revise(answerer, sentences, progress)
        round.model, round.parts = writer.name, answerer.parts
    else:
        round.parts = by_paragraphs(sentences)
    title = next((line[2:] for line in study.text(layout.SOURCE).splitlines() if line.startswith("# ")), "")
    study.write(f"{round.folder}/{RESPONSE}", response_source(round, title).encode())
    study.write(f"{round.folder}/{ROUND}", round.encoded())
    return round, True


def _revise(answerer: RefereeAnswerer, sentences: Sequence[LetterSentence], progress: Callable[[str], None]) -> None:
    study = answerer.stage.study
    review, source, by_authors = (
        study.load(Review, layout.REVIEW),
        study.text(layout.SOURCE),
        is_edited_by_authors(study),
    )
    progress("Reading the letters")
    answerer.find_points(sentences)
    if any(point.analyses for point in answerer.points):
        progress("Running the analyses that they ask for")
    analyses = answerer.analyse(review.requested)
    progress("Editing the paper, and checking each new sentence")
    revised = answerer.revise(source)
    if reader := answerer.draft.unbelieved:
        raise ScientistError(
            f"Nothing was changed, because the reader ({reader}) misread control sentences, and so could not check "
            "the revision. Use a stronger --model, or --model none for a response to fill in."
        )
    if revised == source and not analyses:
        return
    review.requested += analyses
    new_items = {name for each in analyses for name in each.items}
    if refused := [name for name in answerer.draft.refused_labels if name in new_items]:
        review.revised = latest_draft(study)
        review.revised.refused_labels += refused
    changes = [change.new for point in answerer.points for change in point.changes]
    revision = Revision(
        model=answerer.writer.name,
        checked=[
            each for each in dict.fromkeys(sentences_of("\n".join(changes))) if each not in " ".join(source.split())
        ],
        source=fingerprint(revised.encode()),
        follows_authors=by_authors,
    )
    review.revisions = [*(review.revisions or []), revision]
    Manuscript(study, revised).text()  # A source that cannot be filled in is not stored.
    study.write(layout.SOURCE, revised.encode(), imported=True)
    study.write(layout.REVIEW, review.encoded())
    study.write(layout.WRITING, Writing.of(study).encoded())
    study.reopen("review")


@contextmanager
def _analyses_undone_on_failure(study: Study) -> Iterator[None]:
    """So that a revision which stops, as at a limit on tokens, leaves the study as it was."""
    names = [layout.EXPLORATORY, requests.NOTEBOOK, *study.load_or_new(Recording, layout.EXPLORATORY).files]
    kept = {name: study.path(name).read_bytes() for name in names if study.has(name)}
    try:
        yield
    except BaseException:
        forget_exploratory(study)
        for name, content in kept.items():
            study.write(name, content)
        raise


def save_response(study: Study, round: RefereeRound) -> None:
    """Typeset the response, and the paper with all that has changed since the letters were first given."""
    study_values.guard(study)
    for name, content in ResponseLetter(study, round).files().items():
        study.write(name, content)
    marked.save_marked(study, round.folder)
