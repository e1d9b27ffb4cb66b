"""Find the methods: those in this package's modules, and those that other packages add by an entry point."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import entry_points

from ai_scientist_nb.errors import BadInput, ScientistError, suggestion
from ai_scientist_nb.stats.abilities import ROBUST
from ai_scientist_nb.stats.effect_sizes import POWER_SCALES, SHARED, EffectSize
from ai_scientist_nb.stats.methods.base import Method
from ai_scientist_nb.study.plan import CUSTOM, Hypothesis

GROUP = "ai_scientist_nb.methods"
# Words that mean something else where a plan, or a model that writes one, names a test.
RESERVED = (CUSTOM, ROBUST, "none", "auto")


class _NotChosen(Method):
    """What stands for the method of a hypothesis that names none yet."""

    name, title = "", "the test that fits the design (code chooses it once there are data)"
    least_predictors = 0

    def tests_against_zero(self, hypothesis: Hypothesis) -> bool:
        return False


class _CustomCode(_NotChosen):
    """What stands for the method of a custom analysis, whose own code does the fitting."""

    name, title = CUSTOM, "custom code"


_STAND_INS: dict[str | None, Method] = {None: _NotChosen(), CUSTOM: _CustomCode()}


@cache
def methods() -> dict[str, Method]:
    """Return every installed method by its name, in the order in which they are listed."""
    found: dict[str, Method] = {}
    for kind in dict.fromkeys([*_built_in(), *_plugged_in()]):
        _check(method := kind(), found)
        found[method.name] = method
    return {method.name: method for method in sorted(found.values(), key=lambda each: (each.position, each.name))}


def method_named(name: str) -> Method:
    """Return the installed method of this name. Raise BadInput if there is none."""
    if name not in methods():
        raise BadInput(
            f'there is no test "{name}"; {suggestion(name, [*methods(), CUSTOM])} '
            "If a plug-in provides it, install that package."
        )
    return methods()[name]


def method_of(test: str | None) -> Method:
    """Return the method for the `test` of a hypothesis or result, which may also be custom or not yet chosen."""
    return _STAND_INS.get(test) or method_named(str(test))


def title_of(text: str | None) -> str | None:
    """Return the printed name of a test, or None for other text, such as a formula."""
    return method_of(text).title if text in methods() else None


def effect_sizes() -> list[EffectSize]:
    """Return those that methods share, and each installed method's own."""
    return [*SHARED, *(own for method in methods().values() for own in method.effect_sizes)]


def effect_size(name: str) -> EffectSize:
    """Return what an `Effect` of this name is."""
    for each in effect_sizes():
        if each.name == name:
            return each
    raise ScientistError(f'No installed method declares the effect size "{name}" in its `effect_sizes`.')


@contextmanager
def registered(method: Method) -> Iterator[None]:
    """Let plans name this method for a while, whether or not it is installed."""
    installed, before = methods(), dict(methods())
    _check(method, {name: other for name, other in before.items() if type(other) is not type(method)})
    installed[method.name] = method
    try:
        yield
    finally:
        installed.clear()
        installed.update(before)


def _built_in() -> Iterator[type[Method]]:
    for listed in pkgutil.iter_modules(sys.modules[__package__].__path__, f"{__package__}."):
        if listed.name != __name__:
            members = vars(importlib.import_module(listed.name)).values()
            yield from (kind for kind in members if _is_method(kind) and "name" in vars(kind))


def _plugged_in() -> Iterator[type[Method]]:
    for point in entry_points(group=GROUP):
        whose = f'The plug-in method "{point.name}" ({point.value})'
        advice = f"Mend or uninstall {point.dist.name if point.dist else 'its package'}."
        try:
            kind = point.load()
            if _is_method(kind):
                kind()
        except Exception as error:
            raise ScientistError(f"{whose} cannot be loaded: {type(error).__name__}: {error}. {advice}") from error
        if not _is_method(kind):
            raise ScientistError(f"{whose} is not a subclass of {__package__}.Method. {advice}")
        yield kind


def _is_method(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Method)


def _check(method: Method, others: dict[str, Method]) -> None:
    name, whose = getattr(method, "name", ""), f"The method {_place(method)}"
    if not (str(name).isidentifier() and hasattr(method, "title")) or name in RESERVED:
        raise ScientistError(f"{whose} needs a `title`, and a one-word `name` other than {', '.join(RESERVED)}.")
    if name in others:
        raise ScientistError(f'{whose} has the name "{name}", as {_place(others[name])} does. Rename or uninstall one.')
    if method.power_scale and method.power_scale not in POWER_SCALES:
        raise ScientistError(f"{whose} has an unknown power_scale; {suggestion(method.power_scale, POWER_SCALES)}")
    known = [*SHARED, *(each for other in others.values() for each in other.effect_sizes)]
    for own in method.effect_sizes:
        if any(own.name == other.name and own != other for other in known):
            raise ScientistError(f'{whose} gives the effect size "{own.name}" a second meaning. Rename it.')


def _place(method: Method) -> str:
    return f"{type(method).__module__}:{type(method).__qualname__}"
