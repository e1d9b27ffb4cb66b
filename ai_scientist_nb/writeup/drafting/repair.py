"""Hold each sentence of a draft to the rules, and send back only those that break one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ai_scientist_nb.agents.prompts import render
from ai_scientist_nb.agents.proposals import Refused, propose, repair_loop, reply_with
from ai_scientist_nb.agents.prose import ProseRules
from ai_scientist_nb.audit.consistency import spelling_variants
from ai_scientist_nb.audit.paper import sentences_of
from ai_scientist_nb.documents.references import CITATION, MENTION, PROSE
from ai_scientist_nb.llm.model import Model
from ai_scientist_nb.writeup.draft import LEFT_OUT, UNCONFIRMED, Draft, DraftPassage
from ai_scientist_nb.writeup.drafting.context import WritingContext
from ai_scientist_nb.writeup.drafting.sources import check_citations
from ai_scientist_nb.writeup.listings import Program

TYPED_FLOAT = re.compile(r"\b(?:Figure|Fig\.|Table|Equation) \d+")
EQUATION = re.compile(r"\{#(eq:[\w.-]+)\}")
# Sections in which a sentence is taken to state this study's findings.
CONCLUDING = ("title", "abstract", "reading", "discussion", "limitations", "conclusion")


@dataclass(frozen=True)
class _SentenceFault:
    passage: DraftPassage
    sentence: str
    problems: list[str]
    is_citation: bool = False


@dataclass
class SentenceRepairer:
    """Checks a draft's sentences. `writer` rewrites the faulty ones, and `checker` judges citations."""

    context: WritingContext
    writer: Model
    checker: Model

    def settle(self, draft: Draft) -> None:
        """Repair the draft. A sentence that stays faulty is visibly left out, or flagged if only its citation is."""
        for passage in draft.passages:
            passage.text = passage.text.replace(f" {UNCONFIRMED}", "")

        def repair(faults: list[_SentenceFault], _: object) -> list[_SentenceFault]:
            self._rewrite(draft, faults)
            return self._faults(draft)

        # The draft changes in place, so its faults stand for each version of it.
        faults, _ = repair_loop(self._faults(draft), bool, repair, self.writer.settings.counts.repairs)
        for fault in faults:
            kept = f"{fault.sentence} {UNCONFIRMED}" if fault.is_citation else LEFT_OUT
            fault.passage.text = fault.passage.text.replace(fault.sentence, kept, 1)
        self._tidy(draft)

    def _problems(self, draft: Draft, passage: DraftPassage, sentence: str) -> list[str]:
        keys = CITATION.findall(sentence)
        quoted = [source.quotation.text for source in draft.sources if source.quotation.key in keys]
        citable = {source.quotation.key for source in draft.sources} if passage.section != "title" else set()
        size = ["sample.n"] if "sample.n" in self.context.report.values else []
        references = [*self.context.references(passage.about), *size] if passage.section != "title" else []
        topics = self.context.topics
        coded = [Program(topics[name].code).constants for name in topics if passage.section == "methods"]
        problems = ProseRules([*self.context.given, *quoted, *coded], references, citable).problems(sentence)
        problems += self.context.unusable(sentence)
        equations = [f"@{name}" for each in draft.passages for name in EQUATION.findall(each.text)]
        known = {*self.context.mentions, *equations}
        problems += [f"There is no {found[0]}." for found in MENTION.finditer(sentence) if found[0] not in known]
        if typed := TYPED_FLOAT.search(sentence):
            problems.append(f'Do not type "{typed[0]}": figures, tables and equations are numbered later.')
        named = [name for name in topics if re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", sentence)]
        about = (named or passage.about) if passage.section in CONCLUDING else []
        return [*problems, *self.context.overclaims(MENTION.sub("the figure", sentence), about)]

    def _faults(self, draft: Draft) -> list[_SentenceFault]:
        faults, sound = [], []
        for passage, sentence in _sentences(draft):
            if problems := self._problems(draft, passage, sentence):
                faults.append(_SentenceFault(passage, sentence, problems))
            else:
                sound.append((passage, sentence))
        cited = dict.fromkeys((sentence, key) for _, sentence in sound for key in CITATION.findall(sentence))
        draft.citations = [each for each in draft.citations if (each.sentence, each.key) in cited]
        if unchecked := [pair for pair in cited if pair not in {(each.sentence, each.key) for each in draft.citations}]:
            draft.citations += check_citations(unchecked, draft.sources, self.checker, self.context)
        for passage, sentence in sound:
            failed = [each for each in draft.citations if each.sentence == sentence and not each.support]
            if problems := [f"@{each.key} does not bear it out. {each.reason}" for each in failed]:
                faults.append(_SentenceFault(passage, sentence, problems, is_citation=True))
        return faults

    def _rewrite(self, draft: Draft, faults: list[_SentenceFault]) -> None:
        keys = {key for fault in faults for key in CITATION.findall(fault.sentence)}
        about = dict.fromkeys(name for fault in faults for name in fault.passage.about)
        prompt = render(
            "mend",
            self.context.study.root,
            dossier=self.context,
            faults=faults,
            passages={fault.passage.id: fault.passage for fault in faults}.values(),
            outcomes={name: self.context.topics[name].outcome for name in about},
            references=self.context.references(about),
            sources=[source for source in draft.sources if source.quotation.key in keys],
        )
        kind = reply_with(sentences=list[reply_with(number=int, sentence=str)])  # type: ignore[misc]
        try:
            rewritten = {
                each.number: each.sentence for each in propose(self.writer, prompt, kind, tokens=4000).sentences
            }
        except Refused:
            return
        for number, fault in enumerate(faults, 1):
            if number in rewritten:
                fault.passage.text = fault.passage.text.replace(fault.sentence, as_typed(rewritten[number]), 1)

    def _tidy(self, draft: Draft) -> None:
        """One spelling for each term, and no label for two equations."""
        variants = spelling_variants(" ".join(PROSE.sub(" ", each.text) for each in draft.passages))
        labels: set[str] = set()

        def respelt(found: re.Match[str]) -> str:
            if not (usual := variants.get(found[0].lower())) or not found["word"]:
                return found[0]
            return usual.capitalize() if found[0][0].isupper() else usual

        def once(found: re.Match[str]) -> str:
            return "" if found[1] in labels else labels.add(found[1]) or found[0]  # type: ignore[func-returns-value]

        for passage in draft.passages:
            passage.text = re.sub(rf"{PROSE.pattern}|(?P<word>[A-Za-z]+(?:-[A-Za-z]+)*)", respelt, passage.text)
            passage.text = EQUATION.sub(once, as_typed(passage.text, LEFT_OUT, UNCONFIRMED))
            if not passage.text.replace(LEFT_OUT, "").strip():
                passage.text = ""


def as_typed(text: str, *kept: str) -> str:
    """Return text with a line for each paragraph, and none of the marks that code leaves but those `kept`."""
    text = re.sub("⟦[^⟦⟧]*⟧|[⟦⟧]", lambda found: found[0] if found[0] in kept else "", text)
    text = re.sub(r"(?s)\s*(\\\[.*?\\\])\s*(?=\S)", lambda found: f" {' '.join(found[1].split())} ", text)
    return "\n\n".join(filter(None, (" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", text))))


def _sentences(draft: Draft) -> Iterator[tuple[DraftPassage, str]]:
    for passage in draft.passages:
        for part in passage.text.split(LEFT_OUT):
            yield from ((passage, sentence) for sentence in sentences_of(part))
