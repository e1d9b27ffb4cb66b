"""Put questions to a study's owner, store what they answer, and say it in the Methods."""

import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

import tomlkit

from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.files import write_atomically
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.questions import LETTERS, Question, Questions, for_terminal
from ai_scientist_nb.study.records import now, validate
from ai_scientist_nb.study.settings import Settings
from ai_scientist_nb.study.stage import Stage


def questions_of(study: Study) -> Questions:
    """Load every question that the study has asked."""
    return study.load_or_new(Questions, layout.QUESTIONS)


def ask(stage: Stage, found: Iterable[Question]) -> None:
    """Stop the stage with all of these questions at once. With none, earlier ones are withdrawn and it goes on."""
    if stage.replaying:
        return
    before = questions_of(stage.study)
    record = before.reopened(stage.name, found)
    if record != before:
        stage.study.write(layout.QUESTIONS, record.encoded())
    if record.open:
        raise NeedsPerson(for_terminal(record.open, str(stage.study.root)))


def answer(study: Study, letters: Mapping[str, str]) -> None:
    """Store an option's letter for each question's id. A question that has been answered can be answered anew."""
    with study.writing():
        record, settings = questions_of(study), tomlkit.parse(study.text(layout.SETTINGS))
        for name, letter in letters.items():
            question = record.named(name)
            known = list(LETTERS[: len(question.options)])
            if letter.casefold() not in known:
                raise BadInput(f'{question.id} has no answer "{letter}". Choose from {", ".join(known)}.')
            before = question.chosen
            question.answer, question.answered = known.index(letter.casefold()), now()
            question.is_open = bool(question.options[question.answer].stop)
            if question.hypothesis is None:
                _take_out(settings, before.setting if before else {})
                _put_in(settings, question.options[question.answer].setting)
        validate(Settings, settings.unwrap(), layout.SETTINGS)
        for name in letters:
            question = record.named(name)
            study.reopen("design" if question.hypothesis else question.stage)
        write_atomically(study.path(layout.SETTINGS), settings.as_string().encode())
        study.write(layout.QUESTIONS, record.encoded())


def standing(study: Study) -> list[Question]:
    """Return the questions that an answer has settled, unless its setting has since been taken out of study.toml."""
    settings = tomllib.loads(study.text(layout.SETTINGS))
    return [
        each
        for each in questions_of(study).questions
        if each.chosen and not each.chosen.stop and (each.hypothesis or _holds(settings, each.chosen.setting))
    ]


def stated(study: Study) -> list[str]:
    """Return the Methods' sentence for each answer that stands. Those about a hypothesis are in the lock."""
    return [sentence for sentences in stated_by_file(study).values() for sentence in sentences]


def stated_by_file(study: Study) -> dict[str, list[str]]:
    """Return those sentences by the name of the data file that they are about, or by "" if they are about none."""
    sentences: dict[str, list[str]] = {}
    for option in (question.chosen for question in standing(study) if question.hypothesis is None):
        if option and option.stated:
            file = next(iter(option.setting.get("reading", {}).get("file", ())), "")
            sentences.setdefault(file, []).append(option.stated)
    return sentences


def _put_in(table: Any, setting: Mapping[str, Any]) -> None:
    """Lists and tables are added to, so that one answer does not undo another."""
    for name, value in setting.items():
        if isinstance(value, dict):
            table.setdefault(name, {})
            _put_in(table[name], value)
        elif isinstance(value, list):
            table[name] = [*(kept := table.get(name, [])), *(each for each in value if each not in kept)]
        else:
            table[name] = value


def _take_out(table: Any, setting: Mapping[str, Any]) -> None:
    for name, value in setting.items():
        if name not in table:
            continue
        if isinstance(value, dict):
            _take_out(table[name], value)
        elif isinstance(value, list):
            table[name] = [each for each in table[name] if each not in value]
        else:
            del table[name]


def _holds(stored: Any, setting: Any) -> bool:
    if isinstance(setting, dict):
        return isinstance(stored, dict) and all(_holds(stored.get(name), value) for name, value in setting.items())
    if isinstance(setting, list):
        return isinstance(stored, list) and all(each in stored for each in setting)
    return bool(stored == setting)
