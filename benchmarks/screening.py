"""What a search finds and asks on real tables that R's packages ship: python benchmarks/screening.py

Each table's columns are renamed v1, v2 and so on, and it is read from a CSV file, as a user's would be.
"""

import subprocess
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import pandas as pd

from ai_scientist_nb.data.samples import read_samples
from ai_scientist_nb.search.splitting import pose
from ai_scientist_nb.stats.metrics import METRICS
from ai_scientist_nb.study.settings import Settings

TABLES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())["tables"]
MOST_CLASSES = 6


def examine(name: str, labels: dict[str, Any], file: Path) -> dict[str, bool]:
    table = pd.read_csv(file, dtype=str, keep_default_na=False).drop(columns=labels.get("drop", []))
    real = {f"v{number}": column for number, column in enumerate(table, 1)}
    table.set_axis(list(real), axis=1).to_csv(file, index=False)
    target = next(each for each in real if real[each] == labels["target"])
    samples = read_samples([file])
    metric = "accuracy" if samples.frame[target].nunique() <= MOST_CLASSES else "rmse"
    settings = Settings.model_validate({"search": {"targets": [target], "metric": metric}})
    problem = pose(samples, None, settings, METRICS[metric], [])
    screened = problem.task.screened
    assert screened
    units = [real[each] for each in screened.units.columns] if screened.units else []
    withheld, unit = {real[each] for each in screened.identifiers}, labels.get("unit")
    asked = [question for question in problem.questions if question.key.startswith("search/")]
    found = {
        "tables": True,
        "split by unit": units == [unit] if unit else bool(units),
        "asked about": bool(asked),
        "asked about the file": len(asked) < len(problem.questions),
        "with another column withheld": bool(withheld - {unit, *labels.get("names", [])}),
        "with an identifier kept": bool({unit, *labels.get("names", [])} - withheld - {None}),
    }
    if problem.questions or units != [unit] * bool(unit) or found["with another column withheld"]:
        print(f"{name}: units {units}, withheld {sorted(withheld)}")
        for question in problem.questions:
            print("   ", " ".join(real.get(word.strip(".,"), word) for word in question.evidence.split()))
    return {"repeated": bool(unit)} | found


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        script = [f'write.csv({name}, "{n}.csv", row.names = FALSE, na = "")' for n, name in enumerate(TABLES)]
        subprocess.run(["Rscript", "-"], input="\n".join(script), text=True, cwd=folder, check=True)
        rows = [examine(name, TABLES[name], Path(folder, f"{n}.csv")) for n, name in enumerate(TABLES)]
    print(pd.DataFrame(rows).groupby("repeated").sum().T)


if __name__ == "__main__":
    main()
