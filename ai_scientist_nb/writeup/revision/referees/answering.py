"""Have a model find the points of the letters, ask the analyst, edit the paper and reply."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, propose, reply_with
from ai_scientist_nb.documents.references import MENTION, REFERENCE, escape_around_references
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.study.stage import Stage
from ai_scientist_nb.writeup.draft import LEFT_OUT, Draft, DraftPassage, RequestedAnalysis
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.repair import SentenceRepairer, as_typed
from ai_scientist_nb.writeup.drafting.sheet import fact_sheet
from ai_scientist_nb.writeup.revision.referees.editing import SourceEditor
from ai_scientist_nb.writeup.revision.referees.letters import LetterSentence, parts_of
from ai_scientist_nb.writeup.revision.referees.record import LetterPart, RefereeRound, TextChange
from ai_scientist_nb.writeup.support import requests

MOST_ANALYSES = 6
LONGEST_SHOWN = 400
# The study's own record is exported, so it does not say what a referee asked.
CONFIDENTIAL = "A referee asked for it."
UNDONE = "A change for this point did not pass the checks, and is not in the paper."


@dataclass
class RefereeAnswerer:
    """Answers one round. `draft` has the passages that may be cited, and gets the reader's findings."""

    stage: Stage
    draft: Draft
    earlier: Sequence[RefereeRound]
    parts: list[LetterPart] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.writer, self.checker = Model.of(self.stage, "writing"), Model.of(self.stage, "review")
        self.context = WritingContext.of(self.stage.study)

    @property
    def points(self) -> list[LetterPart]:
        return [each for each in self.parts if each.asks]

    def _prompt(self, name: str, **values: Any) -> str:
        sheet, before = fact_sheet(self.context, is_brief=True), [p for each in self.earlier for p in each.points]
        return render(name, self.stage.study.root, dossier=self.context, sheet=sheet, earlier=before, **values)

    def find_points(self, sentences: Sequence[LetterSentence]) -> None:
        """Cut the letters into parts. The model says only where each starts, so it can lose or reword nothing."""
        room = MOST_ANALYSES if requests.can_analyse(self.stage) else 0
        part = reply_with(first=int, referee=str, asks=bool, **({"analyses": list[str]} if room else {}))

        def problems(reply: Any) -> list[str]:
            firsts = [each.first for each in reply.parts]
            is_sound = firsts == sorted(set(firsts)) and firsts[:1] == [1] and firsts[-1] <= len(sentences)
            return [] if is_sound else [f'"first" must start at 1, and rise to at most {len(sentences)}.']

        prompt = self._prompt("referee-points", sentences=sentences, room=room)
        starts = {}
        for each in propose(self.writer, prompt, reply_with(parts=list[part]), problems, tokens=6000).parts:  # type: ignore[valid-type]
            asked = [text for text in getattr(each, "analyses", []) if text.strip()]
            starts[each.first - 1] = LetterPart(
                referee=each.referee[:60], asks=each.asks or bool(asked), analyses=asked
            )
        self.parts = parts_of(sentences, starts)

    def analyse(self, earlier: list[RequestedAnalysis]) -> list[RequestedAnalysis]:
        """Have the analyst do what the points ask, store what it records, and return the analyses that have cells."""
        questions = list(dict.fromkeys(text for point in self.points for text in point.analyses))[:MOST_ANALYSES]
        if not questions:
            return []
        done = dict(zip(questions, requests.analyse_requests(self.stage, questions, earlier), strict=True))
        for point in self.points:
            for question in point.analyses:
                point.items += done[question].items if question in done else []
                if not (question in done and done[question].items):
                    why = done[question].remark if question in done else f"A round runs at most {MOST_ANALYSES}."
                    point.for_authors.append(f"This analysis was not made: {question} {why}".strip())
        kept = [each.model_copy(update={"question": CONFIDENTIAL, "remark": ""}) for each in done.values()]
        kept = [each for each in kept if each.cells or each.items]
        requests.store_requested(self.stage, [*earlier, *kept])
        self.context = WritingContext.of(self.stage.study)
        return kept

    def revise(self, source: str) -> str:
        """Return the source with the edits that pass the checks, and give each point its changes and its reply."""
        answers = self._answers(source) if self.points else {}
        editor, edits, faults = self._edited(source, answers)
        checks = SentenceRepairer(self.context, self.writer, self.checker)
        undone = editor.settle(checks, self.draft) | faults.keys()
        self._label_exploratory(editor)
        replies = {}
        for number, point in enumerate(self.points, 1):
            own = {edit for edit, numbers in enumerate(edits.values()) if number in numbers}
            point.changes = [
                TextChange(place=passage.place_of(stretch), old=stretch.was, new=editor.markdown(stretch).strip())
                for passage, stretch in editor.changed()
                if stretch.edits & own
            ]
            if number in answers and answers[number].for_authors.strip():
                point.for_authors.append(answers[number].for_authors.strip())
            if own & undone:  # Its reply was written as if all its changes had been made.
                point.for_authors.append(UNDONE)
            elif number in answers:
                replies[number] = as_typed(self.context.as_drafted(answers[number].reply))
        self._check_replies(replies)
        return editor.source() if editor.changed() else source

    def _answers(self, source: str) -> dict[int, Any]:
        editor, latest = SourceEditor(source, self.context), dict[int, Any]()

        def problems(reply: Any) -> list[str]:
            latest.clear()
            latest.update({each.point: each for each in reply.answers})
            edited, _, faults = self._edited(source, latest)
            found = [f"Point {n} has no answer." for n in range(1, len(self.points) + 1) if n not in latest]
            return [*found, *faults.values(), *(f"The paper must still give {what}." for what in edited.omitted())]

        edit = reply_with(passage=str, old=str, new=str)
        answer = reply_with(point=int, edits=list[edit], reply=str, for_authors=str)  # type: ignore[valid-type]
        prompt = self._prompt(
            "referee-answers",
            passages=editor.passages,
            code=dict(self._codes_sentences(editor)),
            parts=self.parts,
            sources=self.draft.sources,
        )
        try:
            propose(self.writer, prompt, reply_with(answers=list[answer]), problems, tokens=12_000)  # type: ignore[valid-type]
        except Refused:
            if not latest:  # Otherwise what is sound in the last reply is used.
                raise
        return latest

    def _codes_sentences(self, editor: SourceEditor) -> Iterator[tuple[str, str]]:
        """What the referees read where the source has a reference to whole sentences."""
        for found in REFERENCE.finditer(" ".join(each.text for each in editor.passages.values())):
            if found[1] not in self.context.usable and (text := self.context.filled(found[0])) not in ("", found[0]):
                yield found[0], text[:LONGEST_SHOWN] + ("…" if len(text) > LONGEST_SHOWN else "")

    def _edited(
        self, source: str, answers: dict[int, Any]
    ) -> tuple[SourceEditor, dict[tuple[str, str, str], set[int]], dict[int, str]]:
        """The edited source, the points that each edit serves, and by its number why an edit could not be made."""
        editor, edits = SourceEditor(source, self.context), dict[tuple[str, str, str], set[int]]()
        for number in range(1, len(self.points) + 1):
            for each in answers[number].edits if number in answers else []:
                edits.setdefault((each.passage, each.old, each.new), set()).add(number)
        faults = {number: fault for number, edit in enumerate(edits) if (fault := editor.apply(number, *edit))}
        return editor, edits, faults

    def _label_exploratory(self, editor: SourceEditor) -> None:
        """A paragraph that gives a new analysis says that it is exploratory, if need be in code's words."""
        names = {name for point in self.points for name in point.items}
        for passage, stretch in editor.changed():
            used = {*REFERENCE.findall(stretch.text), *MENTION.findall(stretch.text)}
            is_new = names & {name.rpartition(":")[2].partition(".")[0] for name in used}
            if is_new and passage.section != "caption" and "exploratory" not in passage.text.casefold():
                stretch.text += " This analysis is exploratory, and was added in review."

    def _check_replies(self, replies: dict[int, str]) -> None:
        """Their reader is given what was really changed, and refuses a claim that goes beyond it."""
        record = [
            f"The authors {'added to' if change.new else 'removed from'} the paper ({change.place}): "
            + REFERENCE.sub("#", change.new or change.old)
            + (f" It replaces: {REFERENCE.sub('#', change.old)}" if change.new and change.old else "")
            for point in self.points
            for change in point.changes
        ]
        context = replace(self.context, notes="\n".join([self.context.notes, *record]))
        passages = {n: DraftPassage(id=f"reply-{n}", section="reply", text=text) for n, text in replies.items() if text}
        draft = Draft(sources=self.draft.sources, readings=self.draft.readings, passages=list(passages.values()))
        if self.draft.unbelieved or not passages:
            return
        SentenceRepairer(context, self.writer, self.checker).settle(draft)
        citable = {source.quotation.key for source in draft.sources}
        for number, passage in passages.items():
            point = self.points[number - 1]
            text = "" if draft.unbelieved else re.sub(r"\s+", " ", passage.text.replace(LEFT_OUT, "")).strip()
            point.reply = str(escape_around_references(text, citable))
            if LEFT_OUT in passage.text or not text:
                point.for_authors.append("Words of the reply were left out, because they did not pass the checks.")
