"""Write the manual's reference pages from the code, and from the words in meanings.toml. `make docs` runs this."""

import inspect
import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from ai_scientist_nb.cli.main import scientist
from ai_scientist_nb.stats.effect_sizes import POWER_SCALES
from ai_scientist_nb.stats.methods.registry import methods
from ai_scientist_nb.study import effort
from ai_scientist_nb.study.plan import Plan
from ai_scientist_nb.study.settings import FROM_ENVIRONMENT, Settings, variable

DOCS = Path(__file__).parent
WORDS = tomllib.loads((DOCS / "meanings.toml").read_text(encoding="utf-8"))
NOTICE = "<!-- Written by `make docs` from the code and docs/meanings.toml. Edit those, and not this page. -->"
FILES = {"plan": Plan, "settings": Settings}
# An option that so many commands take is described once.
SHARED_BY = 3
PLAIN_TYPES = {str: "text", int: "integer", float: "number", bool: "boolean"}

Model = type[BaseModel]


def pages() -> dict[Path, str]:
    """Return the text of each generated page, by its path."""
    parts = {
        "commands": ("Commands", _commands()),
        "plan": ("`plan.toml`", _fields("plan")),
        "settings": ("`study.toml`", _fields("settings")),
        "methods": ("Methods", _methods()),
        "effort": ("Effort", _effort()),
    }
    return {
        DOCS / "reference" / f"{name}.md": "\n\n".join([NOTICE, f"# {title}", *blocks]) + "\n"
        for name, (title, blocks) in parts.items()
    }


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def _commands() -> Iterator[str]:
    variables = ", ".join(f"`{variable(name)}`" for name in FROM_ENVIRONMENT)
    yield WORDS["introduction"]["commands"].strip().format(variables=f"| {variables} | The setting of that name |")

    contexts = list(_subcommands(click.Context(scientist, info_name="scientist")))
    options = {context: _options(context) for context in contexts}
    uses = Counter(option for own in options.values() for option in own)
    for context in contexts:
        yield f"## `{context.command_path}`"
        if pieces := [each for each in context.command.collect_usage_pieces(context) if each != "[OPTIONS]"]:
            yield f"Arguments: `{' '.join(pieces)}`"
        for paragraph in inspect.cleandoc(context.command.help or "").split("\n\n"):
            # Click does not wrap a paragraph that opens with a backspace.
            yield f"```text{paragraph[1:]}\n```" if paragraph.startswith("\b") else paragraph
        if own := [option for option in options[context] if uses[option] < SHARED_BY]:
            yield _table(["Option", "Meaning"], own)
        if shared := [re.sub(" .*", "`", option[0]) for option in options[context] if uses[option] >= SHARED_BY]:
            yield f"[Shared options](#shared-options): {', '.join(shared)}"
    yield "## Shared options"
    yield _table(["Option", "Meaning"], (option for option, count in uses.items() if count >= SHARED_BY))


def _subcommands(parent: click.Context) -> Iterator[click.Context]:
    if isinstance(group := parent.command, click.Group):
        for name in group.list_commands(parent):
            yield (context := click.Context(group.get_command(parent, name), parent, name))
            yield from _subcommands(context)


def _options(context: click.Context) -> list[tuple[str, str]]:
    options = [each for each in context.command.params if isinstance(each, click.Option) and not each.hidden]
    return [(f"`{option.get_help_record(context)[0].removesuffix(' RANGE')}`", _help(option)) for option in options]


def _help(option: click.Option) -> str:
    text, default = " ".join((option.help or "").split()), option.to_info_dict()["default"]
    if default and "default" not in text and str(default) not in text:
        return f"{text} By default {default}.".strip()
    return text


def tables() -> dict[Model, tuple[str, str]]:
    """Return the file and the dotted name under which each kind of TOML table is described."""
    found: dict[Model, tuple[str, str]] = {}

    def visit(model: Model, file: str, path: str) -> None:
        found[model] = file, path
        for name in _in_order(model, file, path):
            for inner, container in _models_in(model.model_fields[name].annotation):
                # One whose fields were all described already, as a file's are under [reading], is not repeated.
                if not any(issubclass(known, inner) for known in found):
                    inner_path = f"{path}.{name}".lstrip(".")
                    visit(inner, file, f"{inner_path}.NAME" if container is dict else inner_path)

    for file, model in FILES.items():
        visit(model, file, "")
    return found


def _in_order(model: Model, file: str, path: str) -> list[str]:
    """Return the model's fields in the order of their meanings."""
    names = dict.fromkeys([*WORDS[file].get(path, {}), *model.model_fields])
    return [name for name in names if name in model.model_fields]


def _models_in(annotation: Any, container: Any = None) -> Iterator[tuple[Model, Any]]:
    if inspect.isclass(annotation) and issubclass(annotation, BaseModel):
        yield annotation, container
    for inner in get_args(annotation):
        yield from _models_in(inner, dict if get_origin(annotation) is dict else container)


def _fields(file: str) -> Iterator[str]:
    yield WORDS["introduction"][file].strip()
    described = tables()
    for model, (home, path) in described.items():
        if home == file:
            yield f"## `{path}`" if path else "## Top level"
            rows = []
            for name in _in_order(model, file, path):
                field, meaning = model.model_fields[name], WORDS[file].get(path, {}).get(name, "")
                rows.append([f"`{name}`", _type(field.annotation, file, described), _default(field), meaning])
            yield _table(["Key", "Type", "Default", "Meaning"], rows)


def _type(annotation: Any, file: str, described: dict[Model, tuple[str, str]]) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return ", ".join(f"`{json.dumps(value)}`" for value in arguments)
    if origin is Annotated:
        return _type(arguments[0], file, described)
    inner = [_type(each, file, described) for each in arguments if each is not NoneType]
    if origin in (Union, UnionType):
        return " or ".join(inner)
    if origin in (list, tuple, dict):
        container = {list: "list", tuple: "pair", dict: "table"}[origin]
        return container if inner[-1] == "table" else f"{container} of {inner[-1]}"
    if annotation in described:
        home, path = described[annotation]
        page = "" if home == file else f"{home}.md"
        return f"[`{path}`]({page}#{path.replace('.', '').lower()})"
    return PLAIN_TYPES.get(annotation, "table")


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    if isinstance(default, BaseModel) or default in (None, "", [], {}):
        return ""
    return f"`{json.dumps(default)}`"


def _methods() -> Iterator[str]:
    yield WORDS["introduction"]["methods"].strip()
    own = {name: each for name, each in methods().items() if type(each).__module__.startswith("ai_scientist_nb.")}
    rows, notes = [], []
    for name, method in own.items():
        words, title = WORDS["methods"].get(name, {}), re.sub("^(an?|the) ", "", method.title)
        reports = [words["effect"]] if "effect" in words else [each.symbol for each in method.effect_sizes]
        if method.has_bayes_factor:
            reports.append("a Bayes factor")
        options = ", ".join(f"`{option}`" for option in method.takes)
        title = title[0].upper() + title[1:]
        power = POWER_SCALES[method.power_scale].symbol if method.power_scale else ""
        rows.append([f"`{name}`", title, method.outcome, method.design, options, ", and ".join(reports), power])
        if "notes" in words:
            notes.append([f"`{name}`", words["notes"]])
    yield _table(["Test", "Method", "Outcome", "Design", "Options", "Effect size", "Power for"], rows)
    yield "## Notes"
    yield _table(["Test", "Note"], notes)


def _effort() -> Iterator[str]:
    def shown(count: int) -> str:
        if isinstance(count, bool):
            return "yes" if count else "no"
        return f"{count:,}"

    yield WORDS["introduction"]["effort"].strip()
    rows = [
        [meaning, *(shown(getattr(counts, name)) for counts in effort.EFFORTS.values())]
        for name, meaning in effort.MEANINGS.items()
    ]
    yield _table(["Count", *(f"`{level}`" for level in effort.EFFORTS)], rows)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
