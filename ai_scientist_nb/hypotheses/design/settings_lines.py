"""A model gives a plan's settings as lines of `name = value`, which spares it a schema of every unused field."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable
from typing import Annotated, Any, get_args

import tomlkit
from pydantic import BaseModel, BeforeValidator, model_validator

from ai_scientist_nb.agents.proposals import Reply
from ai_scientist_nb.errors import BadInput

NOT_GIVEN: tuple[Any, ...] = (None, "", [], {})
# An item of a list or a table: quoted, or bare, when its own parentheses and backticks may hold commas.
ITEM = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|(?!\s)(?:`[^`]*`|\((?:[^()]|\([^()]*\))*\)|[^][{},=()`])+""")


def as_lines(given: Any) -> Any:
    """Return an object's fields as lines, since a model that ignores the schema may give one."""
    if not isinstance(given, dict):
        return given
    inline: Any = tomlkit.inline_table()
    inline.update({name: value for name, value in given.items() if value not in NOT_GIVEN})
    return [
        f"{name} = {given[name] if isinstance(given[name], str) else inline.item(name).as_string()}" for name in inline
    ]


Lines = Annotated[list[str], BeforeValidator(as_lines)]


class WithSettings(Reply):
    """A reply with a field `settings`, in which any field that the schema lacks is put too."""

    @model_validator(mode="before")
    @classmethod
    def _gathered(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        others = as_lines({name: value for name, value in given.items() if name not in cls.model_fields})
        own = as_lines(given.get("settings") or [])
        return given | {"settings": [*own, *others] if isinstance(own, list) else own}


def split(line: str) -> tuple[str, str]:
    """Return a line's name and the text of its value."""
    name, sign, value = line.partition(" = " if " = " in line else "=")
    if not sign:
        raise BadInput(f'"{line[:60]}" is not a line of the form name = value.')
    return name.strip().strip("`"), value.strip()


def value_of(text: str, is_text: bool = False) -> Any:
    """Return a value as TOML reads it, or else the text itself, so that quotation marks are not needed."""
    value = _as_toml(text)
    if value is None and not is_text and text.startswith(("[", "{")):
        value = _as_toml(ITEM.sub(_quoted, text))
    return text if value is None or (is_text and not isinstance(value, str)) else value


def _as_toml(text: str) -> Any:
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return None
    return value


def _quoted(item: re.Match[str]) -> str:
    text = item[0].strip()
    if _as_toml(text) is not None:
        return text
    return json.dumps(text[1:-1] if re.fullmatch("`[^`]*`", text) else text, ensure_ascii=False)


def fields_in(lines: Iterable[str], kind: type[BaseModel], barred: Collection[str] = ()) -> dict[str, Any]:
    """Return the fields of a record that lines give. `a.b = c` is an entry of the table `a`. The last line counts."""
    fields: dict[str, Any] = {}
    for name, text in map(split, lines):
        field, _, key = name.partition(".")
        if field in barred:
            raise BadInput(f"{field} is not yours to set. Leave it out.")
        annotation = kind.model_fields[field].annotation if field in kind.model_fields else None
        value = value_of(text, is_text=annotation in (str, str | None, dict[str, str]) and not text.startswith("{"))
        if key:
            entries = fields.get(field)
            fields[field] = (entries if isinstance(entries, dict) else {}) | {key.strip("`'\""): value}
        elif list[str] in (annotation, *get_args(annotation)) and isinstance(value, list):
            fields[field] = list(map(str, value))
        elif "list[" in str(annotation) and isinstance(value, str) and value and not value.startswith("["):
            fields[field] = [value]
        else:
            fields[field] = value
    return {name: value for name, value in fields.items() if value not in (*NOT_GIVEN, "null")}
