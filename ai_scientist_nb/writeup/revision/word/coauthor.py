"""Take a co-author's Word file back: find the version that they edited, change the source, and say what is left."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

from ai_scientist_nb.audit.reading import LARGEST_FILE_MB
from ai_scientist_nb.data import study_values
from ai_scientist_nb.documents.word import edition_of
from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import history, layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.writeup.document import typed_numbers
from ai_scientist_nb.writeup.drafting.typed import NUMBER, TypedSentence
from ai_scientist_nb.writeup.revision import marked
from ai_scientist_nb.writeup.revision.word.merging import WordMerge, differences
from ai_scientist_nb.writeup.revision.word.reading import WordComment, WordFile, read_word
from ai_scientist_nb.writeup.revision.word.tokens import likeness, looks, paragraphs, plain
from ai_scientist_nb.writeup.revision.word.tracing import TracedPaper

WORD = layout.MANUSCRIPT.removesuffix("md") + "docx"
THEIR_FILE, REPORT = "received.docx", "report.txt"
# A file that shares less than this with a paper is not of it. Code's own sentences are in every paper.
SAME_PAPER, SAME_VERSION = 0.3, 0.8


@dataclass
class TakenBack:
    """What became of a Word file. `folder` keeps it with its report, unless it held nothing new."""

    edits: int = 0
    # What the authors should read, under headings.
    lists: dict[str, list[str]] = field(default_factory=dict)
    folder: str = ""
    is_repeat: bool = False


def take_back(study: Study, file: Path) -> TakenBack:
    """Make a Word file's edits in the source. The caller holds the study's lock, and typesets it afterwards."""
    content = _content(file)
    for earlier in study.root.glob(f"{layout.REVISIONS}/word-*/{THEIR_FILE}"):
        if earlier.read_bytes() == content and earlier.with_name(REPORT).is_file():
            return TakenBack(folder=earlier.parent.relative_to(study.root).as_posix(), is_repeat=True)
    study_values.guard(study)
    theirs, source = read_word(content, file.name), study.text(layout.SOURCE)
    comments = read_word(content, file.name, "all").comments
    paper = TracedPaper(study, source)
    sent, remarks, untracked = _as_sent(study, paper, content, file.name)
    merge = WordMerge(paper, sent, theirs, remarks=remarks, not_placed=untracked)
    new, before = merge.source(), typed_numbers(study)
    lists = {
        "Results that they changed, which stay as computed": merge.kept_back,
        "Not taken into the paper": merge.not_placed,
        "Comments": list(map(_comment, comments)),
    }
    if new == source and not any(lists.values()):
        return TakenBack()
    folder = next(
        name for n in range(1, 10**6) if not study.has(f"{(name := f'{layout.REVISIONS}/word-{n}')}/{REPORT}")
    )
    study.write(f"{folder}/{THEIR_FILE}", content)
    if new != source:
        replace(paper.manuscript, source=new).text()  # A source that cannot be filled in is not stored.
        history.keep(study)
        study.write(f"{folder}/{marked.BEFORE}", paper.manuscript.text().encode())
        study.write(layout.SOURCE, new.encode(), imported=True)
        lists["Numbers that they typed, which are marked so"] = _stand_by(study, before, merge.typed)
    lists = {heading: lines for heading, lines in (lists | {"Also": merge.remarks}).items() if lines}
    taken = TakenBack(merge.edits if new != source else 0, lists, folder)
    study.write(f"{folder}/{REPORT}", "\n\n".join(_report(taken, file.name)).encode() + b"\n")
    return taken


def _content(file: Path) -> bytes:
    if not file.is_file():
        raise BadInput(f"There is no file {file}.")
    if file.suffix.casefold() != ".docx":
        raise BadInput(f"{file.name} is not a Word file. Open it, and save it as .docx.")
    if file.stat().st_size > LARGEST_FILE_MB * 2**20:
        raise BadInput(f"{file.name} is larger than {LARGEST_FILE_MB} MB. Save a copy with smaller pictures.")
    return file.read_bytes()


def _as_sent(study: Study, paper: TracedPaper, content: bytes, name: str) -> tuple[WordFile, list[str], list[str]]:
    """The file as they got it, with any remark on that, and the differences that may or may not be their edits."""
    if (edition := edition_of(content)) and study.has(layout.sent(edition)):
        return read_word(study.path(layout.sent(edition)).read_bytes(), WORD), [], []
    unedited = read_word(content, name, "reject")
    now = replace(paper.file, prose=paper.prose.tokens, captions=[each.tokens for each in paper.captions])
    files = [*study.root.glob(layout.sent("*")), *(each.path(WORD) for each in (study, *history.states(study)))]
    contents = {path.read_bytes() for path in files if path.is_file()} - {content}
    versions = [read_word(each, WORD) for each in sorted(contents)] or [now]
    nearest = max(versions, key=lambda each: SequenceMatcher(None, looks(each.prose), looks(unedited.prose)).ratio())
    is_titled = _lines(nearest)[:1] == _lines(unedited)[:1]
    if likeness(nearest.prose, unedited.prose) < (SAME_PAPER if is_titled else SAME_VERSION):
        raise BadInput(f"{name} was not made from this study’s {WORD}, so nothing was changed.")
    if not edition:
        remark = "Their file does not say which version it was made from, so it was compared with the nearest."
        return nearest, [remark] if len(versions) > 1 else [], []
    remark = "Their file was made from a version that this folder does not have, so only tracked changes were taken."
    return (
        unedited,
        [remark],
        list(
            differences(
                {"untracked": _lines(nearest)} | nearest.apart, {"untracked": _lines(unedited)} | unedited.apart
            )
        ),
    )


def _lines(file: WordFile) -> list[str]:
    return [*(plain(file.prose[start:end]) for start, end in paragraphs(file.prose)), *map(plain, file.captions)]


def _stand_by(study: Study, before: list[TypedSentence], theirs: set[str]) -> list[str]:
    """Have their numbers printed as typed. A number that was there unmarked stays so, though its sentence is new."""
    paper, old = study.settings.paper, {each.sentence for each in before}
    marked_before = {number for sentence in paper.typed for number in NUMBER.findall(sentence)}
    typed, facts = list[str](), list[str]()
    for each in (each for each in typed_numbers(study) if each.sentence not in old):
        numbers = set(NUMBER.findall(each.sentence))
        is_typed = each.is_statistic or numbers & marked_before or {n.rstrip("%") for n in numbers} & theirs
        (typed if is_typed else facts).append(each.sentence)
    if typed or facts:
        answers = {"typed": [*paper.typed, *typed], "facts": [*paper.facts, *facts]}
        study.change_settings(
            {"paper": paper.model_dump(exclude_defaults=True) | {k: v for k, v in answers.items() if v}}
        )
    return [f"“{each}”" for each in typed]


def _comment(comment: WordComment) -> str:
    return f"{comment.author}, on “{comment.on}”: {comment.text}"


def _report(taken: TakenBack, name: str) -> Iterator[str]:
    yield f"Edits from {name} that were made in {layout.SOURCE}: {taken.edits}."
    for heading, lines in taken.lists.items():
        yield "\n".join([f"{heading}:", *(f"- {line}" for line in lines)])
