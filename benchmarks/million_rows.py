"""From a CSV file of a million rows by 50 columns to a result, against pandas reading it and running the same test.

Each side runs in a process of its own, three times in turns, and is timed after its imports. The medians are printed.
Ours is timed from the copying of the file to the result, and by stage.

    python benchmarks/million_rows.py [ROWS]
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

PLAN = '[[hypothesis]]\nid = "H1"\nstatement = "The groups differ."\nformula = "x0 ~ group"\n'
TURNS = 3
BY_STAGE: Counter[str] = Counter()


def write_data(folder: Path, rows: int) -> None:
    """Measurements, ratings and labels, with a hundredth of the measurements missing."""
    random = np.random.default_rng(0)
    columns = {"id": np.arange(rows), "group": random.choice(["control", "treated"], rows)}
    for number in range(32):
        columns[f"x{number}"] = np.where(random.random(rows) < 0.01, np.nan, random.normal(50, 10, rows).round(4))
    columns |= {f"item{number}": random.integers(1, 8, rows) for number in range(12)}
    columns |= {f"site{number}": random.choice(["north", "south", "east", "west"], rows) for number in range(4)}
    pd.DataFrame(columns).to_csv(folder / "data.csv", index=False)


def with_pandas(folder: Path) -> Callable[[], float]:
    def run() -> float:
        frame = pd.read_csv(folder / "data.csv")
        groups = (values.dropna() for _, values in frame.groupby("group")["x0"])
        return float(stats.ttest_ind(*groups, equal_var=False).statistic)

    return run


def with_scientist(folder: Path) -> Callable[[], float]:
    sys.path.append(str(Path(__file__).parents[1] / "tests"))
    from support.studies import results_in, run_in_process

    from ai_scientist_nb.study.stage import Stage

    def timed(method: Callable[..., None], sign: int) -> Callable[..., None]:
        def call(stage: Stage, *arguments: object) -> None:
            method(stage, *arguments)
            BY_STAGE[stage.name] += sign * time.perf_counter()

        return call

    Stage.__init__, Stage.finish = timed(Stage.__init__, -1), timed(Stage.finish, 1)

    def run(data: str = "data.csv") -> float:
        study = run_in_process(Path(tempfile.mkdtemp(dir=folder)), PLAN, [folder / data], until="analysis")
        return results_in(study.root)["H1"]["statistic"]

    pd.read_csv(folder / "data.csv", nrows=100).to_csv(folder / "small.csv", index=False)
    run("small.csv")  # The stages import what they need as they go.
    BY_STAGE.clear()
    return run


def measure(side: str, folder: Path) -> None:
    run = {"pandas": with_pandas, "scientist": with_scientist}[side](folder)
    wall, cpu = time.perf_counter(), time.process_time()
    statistic = run()
    seconds = {"seconds": time.perf_counter() - wall, "CPU seconds": time.process_time() - cpu}
    seconds |= {f"seconds in {name}": spent for name, spent in BY_STAGE.items()}
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(json.dumps(seconds | {"peak MB": peak, "t": statistic}))


def main(rows: str = "1000000") -> None:
    with tempfile.TemporaryDirectory() as folder:

        def in_a_process(*arguments: str) -> str:
            return subprocess.check_output([sys.executable, __file__, *arguments], text=True)

        in_a_process("write", folder, rows)  # A child would inherit this process's peak of memory.
        sides = ["pandas", "scientist"] * TURNS
        runs = pd.DataFrame([json.loads(in_a_process(side, folder).splitlines()[-1]) for side in sides], sides)
    table = runs.groupby(level=0).median().T
    print(table.assign(ratio=table["scientist"] / table["pandas"]).round(3))


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["write", folder, rows]:
            write_data(Path(folder), int(rows))
        case [side, folder]:
            measure(side, Path(folder))
        case arguments:
            main(*arguments)
