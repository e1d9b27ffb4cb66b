"""What the notebooks of the implement and evaluate stages show."""

from ai_scientist_nb.implement import record as stored
from ai_scientist_nb.implement.record import Concept, Evaluation, Implementation, MethodVariant, Setting, Summary
from ai_scientist_nb.implement.repositories import WEIGHTS
from ai_scientist_nb.literature.display import TextTable
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study

YES = {True: "yes", False: "no"}


def concepts(record: Implementation) -> TextTable:
    """Tabulate the concepts."""
    rows = [(f"{c.id}({', '.join(c.parameters)})", c.name, c.formula, c.contract, c.removal) for c in record.concepts]
    return TextTable(("function", "concept", "formula", "contract", "without it"), rows)


def repositories(record: Implementation) -> TextTable:
    """Tabulate the reference repositories, as they ranked."""
    rows = []
    for each in record.repositories:
        scores = [f"{each.scores[name]:.2f}" for name in WEIGHTS]
        rows.append((each.name, each.licence or "none found", *scores, each.score, YES[each.read]))
    return TextTable(("repository", "licence", *WEIGHTS, "score", "read"), rows, "There is no reference code.")


def sources(record: Implementation) -> TextTable:
    """Tabulate where each concept comes from."""

    def code(concept: Concept) -> str:
        if not (found := concept.reference):
            return "none"
        place = f"{found.repository}: {found.file}, lines {found.lines[0]}-{found.lines[1]} {found.name}"
        return f"{place}\n{found.difference}".strip()

    rows = [(c.id, f"{c.source}, p. {c.page}" if c.page else c.source, c.quotation, code(c)) for c in record.concepts]
    return TextTable(("concept", "source", "which says", "reference code"), rows)


def plan(record: Implementation) -> TextTable:
    """Tabulate the plan, its metrics and its settings."""
    blueprint = record.blueprint
    assert blueprint
    rows = [(part, getattr(blueprint, part)) for part in ("data", "model", "training", "testing")]
    rows += [(metric.id, f"{metric.definition} ({metric.better} is better)") for metric in blueprint.metrics]
    rows += [("settings", _listed(blueprint.settings)), ("tiny run", _listed(blueprint.tiny))]
    return TextTable(("", ""), rows)


def tries(record: Implementation) -> TextTable:
    """Tabulate what was wrong with each version of the code."""
    rows = [(n, YES[t.claimed_done], "\n".join(t.problems) or "nothing") for n, t in enumerate(record.tries, 1)]
    return TextTable(("try", "claimed to be done", "what was wrong"), rows)


def audits(record: Implementation) -> TextTable:
    """Tabulate the checks on each concept."""
    rows = []
    for name, audit in record.audits.items():
        passes = YES[audit.passes] + (" (amended)" if audit.amended else "")
        fails = YES[audit.fails_when_removed], YES[audit.fails_when_distorted]
        rows.append((name, passes, *fails, audit.calls, YES[audit.shapes_outputs], audit.status))
    header = ("concept", "test passes", "fails when removed", "fails when distorted", "calls", "shapes outputs", "")
    return TextTable(header, rows)


def advice(record: Implementation) -> TextTable:
    """Tabulate the advisor's objections."""
    rows = [(name, audit.doubt) for name, audit in record.audits.items() if audit.doubt]
    rows += [("the whole", record.doubt)] if record.doubt else []
    rows += [("not implemented", statement) for statement in record.uncovered]
    rows += [("not evaluated", statement) for statement in record.not_evaluated]
    return TextTable(("about", "objection"), rows, record.failure or "No objection was made.")


def experiments(record: Implementation) -> TextTable:
    """Tabulate each variant's scores, and their differences from the method's."""
    blueprint = record.blueprint
    assert blueprint

    def cell(variant: MethodVariant, metric: str) -> str:
        if metric not in variant.scores:
            return "failed"
        if variant.id == stored.METHOD or metric not in variant.differences:
            return _interval(variant.scores[metric], "")
        return f"{variant.scores[metric].mean:.4g}\n{_interval(variant.differences[metric], '+')}"

    rows = [
        (f"{each.id}\n{_listed(each.changes)}".strip(), *(cell(each, metric.id) for metric in blueprint.metrics))
        for each in record.variants
    ]
    return TextTable(("variant", *(metric.name for metric in blueprint.metrics)), rows, record.failure or "")


def grades(record: Implementation) -> TextTable:
    """Tabulate completeness, correctness and the judges' grades."""
    rows = [
        ("completeness", "ran to the end" if record.is_complete else "did not run to the end"),
        ("concepts", f"{len(record.concepts) - len(record.missing)} of {len(record.concepts)} implemented"),
        ("correctness", "not judged" if record.correctness is None else f"{record.correctness:.3g} of 5"),
    ]
    return TextTable(("", ""), rows + [(f"{each.model}: {each.rating}", each.reason) for each in record.grades])


def comparisons(evaluation: Evaluation) -> TextTable:
    """Tabulate the ratings against the rival."""
    place = {True: "first", False: "second"}
    rows = [(each.model, place[each.ours_first], f"{each.rating:+d}", each.reason) for each in evaluation.comparisons]
    if evaluation.rating is not None:
        rows.append(("mean", "", f"{evaluation.rating:+.2g}", f"{evaluation.compared}, against {evaluation.rival}"))
    return TextTable(("judge", "ours came", "rating", "why"), rows, "Nothing was rated. --against names a paper.")


def verdict(study: Study) -> str:
    """Sum the evaluation up in a line, for the terminal."""
    record = study.load(Implementation, layout.IMPLEMENTATION)
    rated = study.load_or_new(Evaluation, stored.EVALUATION)
    parts = [f"{len(record.concepts) - len(record.missing)} of {len(record.concepts)} concepts are implemented"]
    for status, found in {"missing": record.absent, "unverified": record.unverified}.items():
        parts += [f"{status}: {', '.join(each.id for each in found)}"] if found else []
    parts += [] if record.is_complete else ["the project did not run to the end"]
    parts += [] if record.correctness is None else [f"correctness {record.correctness:.3g} of 5"]
    if rated.rating is not None and "evaluate" in study.state.finished:
        parts.append(f"pairwise rating {rated.rating:+.2g} (from -3 to 3, on the {rated.compared})")
    return "; ".join(parts) + "."


def _listed(settings: dict[str, Setting]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in settings.items())


def _interval(summary: Summary, sign: str) -> str:
    spread = f"[{summary.ci[0]:.4g}, {summary.ci[1]:.4g}]" if summary.ci else "with every seed"
    return f"{summary.mean:{sign}.4g} {spread}" + ("" if summary.p is None else f", exact p = {summary.p:.2g}")
