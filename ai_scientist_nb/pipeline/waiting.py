"""The questions that a study waits on, and the answers that it has, as every front end shows them."""

import re
from collections.abc import Iterable

from ai_scientist_nb.errors import BadInput
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.answers import questions_of, standing
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.questions import LETTERS, Question
from ai_scientist_nb.study.records import Record

CHOICE = re.compile(r"(Q\d+)\s*=\s*(\w+)", re.IGNORECASE)


class OptionLine(Record):
    """One of a question's options, as it is shown."""

    letter: str
    text: str
    setting: str
    is_chosen: bool


class QuestionLine(Record):
    """A question as it is shown. `stop` is why the study cannot go on under the answer that was chosen."""

    id: str
    hypothesis: str | None = None
    evidence: str
    text: str
    options: list[OptionLine]
    is_open: bool
    stop: str | None = None

    @classmethod
    def of(cls, question: Question, is_open: bool) -> "QuestionLine":
        """Make the line for a stored question."""
        options = [
            OptionLine(letter=LETTERS[n], text=each.text, setting=each.setting_text, is_chosen=n == question.answer)
            for n, each in enumerate(question.options)
        ]
        shared = question.model_dump(include={"id", "hypothesis", "evidence", "text"})
        return cls(**shared, options=options, is_open=is_open, stop=question.chosen.stop if question.chosen else None)

    @property
    def title(self) -> str:
        return f"{self.id} ({self.hypothesis})" if self.hypothesis else self.id

    @property
    def as_answered(self) -> str:
        chosen = next(option for option in self.options if option.is_chosen)
        setting = f" [{chosen.setting}]" if chosen.setting else ""
        return f"{self.title}. {self.text} {chosen.letter}) {chosen.text}{setting}"


def open_questions(study: Study) -> list[Question]:
    """Return the open questions, but for those of a stage that has since finished without their answers."""
    finished = study.state.finished
    return [question for question in questions_of(study).open if question.stage not in finished]


def open_lines(study: Study) -> list[QuestionLine]:
    """Return the open questions, ready to show."""
    return [QuestionLine.of(question, is_open=True) for question in open_questions(study)]


def answered_lines(study: Study) -> list[QuestionLine]:
    """Return the questions whose answers still stand, ready to show."""
    return [QuestionLine.of(question, is_open=False) for question in standing(study)]


def withdraw_questions(study: Study) -> None:
    """Close the open questions, since work is being done again. Those that still arise are asked again."""
    record = questions_of(study)
    if record.open:
        for question in record.open:
            question.is_open = False
        study.write(layout.QUESTIONS, record.encoded())


def choices_in(words: Iterable[str]) -> dict[str, str]:
    """Read the letter for each question's id from text such as `Q1=a Q2=b`."""
    text = " ".join(words)
    if (odd := CHOICE.sub("", text).strip(" ,;.`\n")) or not CHOICE.search(text):
        raise BadInput(f'"{odd}" should be a question and a letter, as in Q1=a.')
    choices: dict[str, str] = {}
    for name, letter in CHOICE.findall(text):
        if choices.setdefault(name.upper(), letter.lower()) != letter.lower():
            raise BadInput(f"{name.upper()} was given two answers. Choose one.")
    return choices
