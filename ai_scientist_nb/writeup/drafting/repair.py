"""Have each sentence of a draft read, and send back only those that cannot stand."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, propose, repair_loop, reply_with
from ai_scientist_nb.audit.consistency import spelling_variants
from ai_scientist_nb.documents.references import PROSE
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.writeup.draft import LEFT_OUT, Citation, Draft, DraftPassage
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.grounds import EQUATION, grounds_of, labels_of, sentences_in
from ai_scientist_nb.writeup.reading.briefing import folded, quantities_near, tables_used
from ai_scientist_nb.writeup.reading.comparing import support_in
from ai_scientist_nb.writeup.reading.form import malformations
from ai_scientist_nb.writeup.reading.grounds import HEADING, LABEL, Grounds, PaperSentence
from ai_scientist_nb.writeup.reading.reader import Reader


@dataclass(frozen=True)
class SentenceFault:
    """A sentence or a heading that cannot stand, and why."""

    passage: DraftPassage
    sentence: PaperSentence
    problems: list[str]


@dataclass
class SentenceRepairer:
    """Checks a draft's sentences. `checker` reads them, unless it is small or absent, and `writer` rewrites."""

    context: WritingContext
    writer: Model
    checker: Model
    # In a revision, the sentences that were there before. They are context, and are not checked again.
    standing: Collection[str] = ()

    def settle(self, draft: Draft) -> None:
        """Repair the draft. A sentence that stays faulty is left out, and all are if the reader is not believed."""
        if not draft.passages and not labels_of(self.context):
            return
        self._tidy(draft, respell=not self.standing)
        reader = self.reader(draft)
        faults = self.faults(draft, reader)
        draft.keywords = [word for word in draft.keywords if not self._problems(PaperSentence(word, HEADING), reader)]
        draft.refused_labels = [name for name, label in labels_of(self.context).items() if reader.problems(label)]
        if not reader.is_believed and not draft.readings:
            draft.passages, draft.citations = [], []
            draft.unbelieved = reader.model.name
            return
        if captions := self._refused_captions(draft):
            draft.passages += captions
            faults = self.faults(draft, reader)

        def repair(faults: list[SentenceFault], _: object) -> list[SentenceFault] | None:
            if not reader.is_believed:
                return None
            _replace(faults, self._rewritten(faults, reader.grounds))
            return self.faults(draft, reader)

        # The draft changes in place, so its faults stand for each version of it.
        repair_loop(faults, bool, repair, self.writer.settings.counts.sentence_repairs)
        faults = self.faults(draft, reader, may_ask=False)
        draft.citations = _citations(draft, reader, faults)
        _replace(faults, dict.fromkeys(range(1, len(faults) + 1), LEFT_OUT))
        self._tidy(draft, respell=False)

    def _refused_captions(self, draft: Draft) -> list[DraftPassage]:
        """A refused label becomes the writer's caption, so that only its faulty sentences are mended or lost."""
        if self.standing or not (draft.is_whole and draft.passages):
            return []
        labels, written = labels_of(self.context), {each.id for each in draft.passages}
        return [
            DraftPassage(id=label, section="caption", text=labels[name].text)
            for name in draft.refused_labels
            for label in (f"fig:{name}", f"tbl:{name}")
            if f"@{label}" in self.context.mentions and label not in written
        ]

    def reader(self, draft: Draft) -> Reader:
        """Return the reader of a draft, which adds its readings to those that the draft has."""
        can_read = not (self.checker.is_absent or self.checker.is_small)
        model = self.checker if can_read else self.checker.named(self.writer.name)
        return Reader(model, grounds_of(self.context, draft), self.context.study.root, draft.readings)

    def faults(self, draft: Draft, reader: Reader, may_ask: bool = True) -> list[SentenceFault]:
        """Return the sentences that cannot stand. Only one whose form is sound is worth reading."""
        sentences = list(sentences_in(draft, reader.grounds))
        if may_ask:
            keywords = [PaperSentence(word, HEADING) for word in draft.keywords]
            paper = [*(sentence for _, sentence in sentences), *keywords, *labels_of(self.context).values()]
            new = [each for each in paper if each.text not in self.standing]
            reader.read(paper, [each for each in new if not self._malformed(each, reader)])
        sentences = [(passage, each) for passage, each in sentences if each.text not in self.standing]
        found = [SentenceFault(passage, each, self._problems(each, reader)) for passage, each in sentences]
        return [fault for fault in found if fault.problems]

    def _malformed(self, sentence: PaperSentence, reader: Reader) -> list[str]:
        if sentence.place == LABEL:
            return []
        return [*malformations(sentence, reader.grounds), *self.context.unusable(sentence.text)]

    def _problems(self, sentence: PaperSentence, reader: Reader) -> list[str]:
        return self._malformed(sentence, reader) or reader.problems(sentence)

    def _rewritten(self, faults: list[SentenceFault], grounds: Grounds) -> dict[int, str]:
        problems = " ".join(problem for fault in faults for problem in fault.problems)
        sentences, named = [fault.sentence for fault in faults], set(re.findall(r"[\w/-]+", problems))
        prompt = render(
            "mend",
            self.context.study.root,
            faults=faults,
            results=[result for result in grounds.results if result.id in named],
            references=folded(quantities_near(sentences, grounds)),
            tables=tables_used(sentences, grounds),
            sources=[source for source in grounds.sources if f"@{source.quotation.key}" in problems],
        )
        kind = reply_with(sentences=list[reply_with(number=int, sentence=str)])  # type: ignore[misc]
        try:
            reply = propose(self.writer, prompt, kind, tokens=4000)
        except Refused:
            return {}
        texts = {each.number: as_typed(self.context.as_drafted(each.sentence)) for each in reply.sentences}
        return {number: " ".join(text.split()) or LEFT_OUT for number, text in texts.items()}

    def _tidy(self, draft: Draft, respell: bool = True) -> None:
        """One spelling for each term, and no label for two equations."""
        words = " ".join(PROSE.sub(" ", each.text) for each in draft.passages)
        variants = spelling_variants(words) if respell else {}
        labels: set[str] = set()

        def respelt(found: re.Match[str]) -> str:
            if not (usual := variants.get(found[0].lower())) or not found["word"]:
                return found[0]
            return usual.capitalize() if found[0][0].isupper() else usual

        def once(found: re.Match[str]) -> str:
            return "" if found[1] in labels else labels.add(found[1]) or found[0]  # type: ignore[func-returns-value]

        for passage in draft.passages:
            passage.text = re.sub(rf"{PROSE.pattern}|(?P<word>[A-Za-z]+(?:-[A-Za-z]+)*)", respelt, passage.text)
            passage.text = EQUATION.sub(once, as_typed(passage.text, LEFT_OUT))
            if not passage.text.replace(LEFT_OUT, "").strip():
                passage.text = ""


def as_typed(text: str, *kept: str) -> str:
    """Return text with a line for each paragraph, and none of the marks that code leaves but those `kept`."""
    text = re.sub("⟦[^⟦⟧]*⟧|[⟦⟧]", lambda found: found[0] if found[0] in kept else "", text)
    text = re.sub(r"(?s)\s*(\\\[.*?\\\])\s*(?=\S)", lambda found: f" {' '.join(found[1].split())} ", text)
    return "\n\n".join(filter(None, (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))))


def _replace(faults: list[SentenceFault], by_number: dict[int, str]) -> None:
    """From the last, so that each sentence is still where it was found."""
    for number, fault in reversed(list(enumerate(faults, 1))):
        passage, sentence = fault.passage, fault.sentence
        if number in by_number and sentence.place == HEADING:
            passage.heading = by_number[number].replace(LEFT_OUT, "")
        elif number in by_number:
            before, after = passage.text[: sentence.start], passage.text[sentence.start + len(sentence.text) :]
            passage.text = before + by_number[number] + after


def _citations(draft: Draft, reader: Reader, faults: list[SentenceFault]) -> list[Citation]:
    refused = {fault.sentence for fault in faults}
    return [
        Citation(sentence=each.text, key=key, support=support_in(key, reader.claims(each) or [], reader.grounds))
        for _, each in sentences_in(draft, reader.grounds)
        for key in each.keys
        if each not in refused
    ]
