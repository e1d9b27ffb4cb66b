"""What `verify` does for a study of hypotheses, besides replaying its notebooks."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from ai_scientist_nb.documents.typeset import typeset
from ai_scientist_nb.hypotheses.custom import analyses
from ai_scientist_nb.hypotheses.figures.requested import redraw
from ai_scientist_nb.hypotheses.prepare.stage import prepared_tables, recompute
from ai_scientist_nb.stats.observations import observe
from ai_scientist_nb.stats.planned_power import power_for
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.differences import in_records
from ai_scientist_nb.study.experiments import plan_file, preregistration_folder
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import SHOWN_DIGITS, Lock
from ai_scientist_nb.study.plan import Plan
from ai_scientist_nb.study.results import Powers
from ai_scientist_nb.writeup.document import file_differences


def before_replay(stage: str, scratch: Study) -> list[str]:
    """Run the stage's generated code in a sandbox of its own, and name the outputs that are then taken as given."""
    if stage in ("design", "prepare"):
        recompute(scratch)
    elif stage == "analysis":
        return analyses.recompute(scratch)
    elif stage == "figures":
        redraw(scratch)
    locked = scratch.state.finished[stage].outputs if stage == "design" else []
    return [name for name in locked if name != layout.POWER]


def preregistrations(study: Study) -> Iterator[str]:
    """Hold each preregistration, which stays as it was written, to its plan's hash, and its formats to one another."""
    for number, lock in enumerate(study.load(Lock, layout.LOCK).experiments, 1):
        name = f"{preregistration_folder(number)}/{PurePosixPath(layout.PREREGISTRATION).name}"
        if not study.has(name):
            continue
        if not any(each.sha256[:SHOWN_DIGITS] in study.text(name) for each in lock.versions if not each.after_results):
            yield f"{name} does not give the hash of a plan in {layout.LOCK}."
        for kind in ("pdf", "docx"):
            made = typeset(study.text(name), kind, study.root)
            yield from file_differences(study, name.removesuffix("md") + kind, made, f" from {name} and its figure")


def plans_without_data(study: Study) -> Iterator[str]:
    """Hold a plan that cannot be settled again to the lock: its claims, its rules and its power."""
    lock, tables, stored = study.load(Lock, layout.LOCK), prepared_tables(study), study.load(Powers, layout.POWER)

    def claims(plan: Plan) -> dict[str, object]:
        statements = {each.id: each.statement for each in plan.hypothesis}
        return plan.model_dump(include={"alpha", "correction", "exclusion"}) | statements

    for number, plan in enumerate((each.plan for each in lock.experiments), 1):
        if claims(study.load(Plan, plan_file(number))) != claims(plan):
            yield f"{plan_file(number)} is not the plan that was locked."
        for each in plan.hypothesis:
            if lock.on_sealed_data and each.id not in stored.hypotheses:  # The sealed rows may lack what it names.
                continue
            fresh = power_for(each, plan, None if each.is_custom else observe(each, tables[str(each.table)]))
            was, now = (power.plain() if power else None for power in (stored.hypotheses.get(each.id), fresh))
            found = in_records(was, now, each.id)
            yield from (f"{layout.POWER}: {difference}." for difference in found)
