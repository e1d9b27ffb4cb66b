"""How often are a plan's outcome, predictor and model family among those that BLADE's analysts chose?

python benchmarks/blade.py FOLDER OUT [flags of `scientist run`]

FOLDER holds a folder for each question, with data.csv, info.json and expert_decisions.json. The studies are kept in
OUT, so a second run resumes. Only the first hypothesis is scored, and a refusal or a custom model counts as a miss.
"""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ai_scientist_nb.stats.terms import formula_of, term_of
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.plan import Plan

FAMILIES = {
    "linear regression": ("linear", "anova", "ancova"),
    "logistic regression": ("logistic",),
    "poisson regression": ("poisson",),
    "linear mixed effects model": ("mixed",),
    "pearson correlation": ("pearson",),
    "two sample t-test": ("student_t", "welch_t"),
    "fisher exact test": ("fisher",),
    "pearson chi-square test of independence": ("chi_square",),
}
# For three of the analysts' variables the files name only derived columns. These sources are model-labelled.
UNLISTED = {"student-teacher ratio": ["students", "teachers"], "academic performance": ["read", "math"]}
UNLISTED |= {"gender": ["female"]}


def planned(case: Path, out: Path, flags: list[str]) -> Plan | str:
    info = json.loads((case / "info.json").read_bytes())
    columns = [f"{field['column']}: {field['properties']['description']}" for field in info["data_desc"]["fields"]]
    notes = out / f"{case.name}-notes.md"
    notes.write_text("\n".join([info["data_desc"]["dataset_description"], *columns]), encoding="utf-8")
    command = [sys.executable, "-m", "ai_scientist_nb", "run", info["research_questions"][0].strip(), *flags]
    command += ["--data", case / "data.csv", "--notes", notes, "--until", "design", "--out", out / case.name]
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    return done.stderr.strip() if done.returncode else Study.open(out / case.name).load(Lock, layout.LOCK).plan


def sources(name: str, plan: Plan) -> set[str]:
    """The file's columns from which a variable is made. A summary may reuse the name of the column that it reduces."""
    made = {variable.name: variable.in_words() for variable in plan.variable}
    made |= {column: text for table in plan.table for column, text in table.summary.items()}
    found = {name}
    for _ in made:
        found |= {word for each in found for word in re.findall(r"\w+", made.get(each, ""))}
    return found


def score(case: Path, plan: Plan) -> tuple[bool, bool, bool]:
    experts = json.loads((case / "expert_decisions.json").read_bytes())

    def chosen(role: str) -> set[str]:
        variables = [each for each in experts["variables"] if each["role"] == role and not each["is_negative"]]
        return {name for each in variables for name in each["columns"] or UNLISTED.get(each["concept"], [])}

    hypothesis = plan.hypothesis[0]
    formula = formula_of(hypothesis)
    tested = term_of(hypothesis) or formula.predictors
    families = {model["model"].strip().casefold() for model in experts["models"] if not model["is_negative"]}
    return (
        bool(sources(formula.outcome, plan) & chosen("DV")),
        bool(tested) and all(sources(name, plan) & chosen("IV") for name in tested),
        any(hypothesis.test in FAMILIES.get(family, ()) for family in families),
    )


def main(folder: str, out: str, *flags: str) -> None:
    cases, scores = sorted(path.parent for path in Path(folder).glob("*/info.json")), []
    Path(out).mkdir(parents=True, exist_ok=True)
    # The built-in model needs every core, so it takes one question at a time.
    with ThreadPoolExecutor(len(cases) if "--model" in flags and "builtin" not in flags else 1) as pool:
        for case, plan in zip(cases, pool.map(lambda case: planned(case, Path(out), list(flags)), cases), strict=True):
            scores.append((False,) * 3 if isinstance(plan, str) else score(case, plan))
            said = plan[-200:] if isinstance(plan, str) else f"{plan.hypothesis[0].test}: {plan.hypothesis[0].formula}"
            print(f"{case.name:16}", *("yes" if hit else "no " for hit in scores[-1]), said, flush=True)
    for name, hits in zip(("outcome", "predictor", "model family"), zip(*scores, strict=True), strict=True):
        print(f"{name}: {sum(hits)} of {len(hits)}")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
