"""Studies under faults, each compared with an undisturbed run. The model is scripted, on loopback.

Each kill is a SIGKILL, at a random moment of a stage, of the command, its kernel or all its processes. The same
command is then run at once. Other runs lose a third of their requests, their server, or their disk.

    python benchmarks/faults.py [--kills 50] [--seed 0] [--study NAME] [--only FAULT]
"""

import itertools
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import click
import numpy as np
import pandas as pd

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import implementing, truths
from support.faults import VICTIMS, WRITING, FlakyModel, Trial, penguins

CANDIDATE = """import numpy as np

def fit_predict(train, features):
    x, new = (np.c_[np.ones(len(rows)), rows[["a", "b"]], rows["a"] ** {power}] for rows in (train, features))
    return new @ np.linalg.lstsq(x, train["y"])[0]
"""
IDEAS = {"Square": "Add a quadratic term.", "Cube": "A third power bends both ways.", "Quartic": "Steep at the ends."}


def search(folder: Path) -> tuple[list, dict]:
    a, b, noise = np.random.default_rng(0).normal(size=(3, 200))
    pd.DataFrame({"a": a, "b": b, "y": a**2 + b + noise / 2}).to_csv(folder / "curve.csv", index=False)

    def code(prompt: str) -> dict[str, str]:
        power = next(power for power, idea in enumerate(IDEAS.values(), 2) if idea in prompt)
        return {"plan": "Least squares.", "code": CANDIDATE.format(power=power)}

    answers = {"ideas": {"ideas": [{"title": title, "idea": idea} for title, idea in IDEAS.items()]}, "plan": code}
    answers["derive"] = {"derive": "", "ablations": []}
    flags = ["--target", "y", "--metric", "rmse", "--effort", "quick", "--ideas", 3, "--rounds", 0, "--folds", 2]
    return ["search", "--data", folder / "curve.csv", *flags], WRITING | answers


def collection(folder: Path) -> tuple[list, dict]:
    """A lab's files are all there, and the sequential rule needs a second look, so the run goes back."""
    (folder / "lab").mkdir()
    for person, rows in truths.exactly(40, 0.5).groupby("participant"):
        rows.to_csv(folder / "lab" / f"{person}.csv", index=False)
    terms = '[collection]\nplatform = "folder"\nsource = "lab"\nid_column = "participant"\n'
    (folder / "looks.toml").write_text(f"{truths.PLAN}{terms}[sequential]\nlooks = [20, 40]\n")
    return ["run", "--plan", folder / "looks.toml", "--effort", "quick"], WRITING


def implement(folder: Path) -> tuple[list, dict]:
    flags = ["--data", implementing.data_in(folder), "--target", "y", "--seeds", 2, "--effort", "quick"]
    return ["implement", implementing.INSTRUCTION, *flags], implementing.script(
        SimpleNamespace(by_key={**WRITING})
    ).by_key


STUDIES: dict[str, Callable[[Path], tuple[list, dict]]] = {
    "catalogue": lambda _: penguins("auto"),
    "custom": lambda _: penguins("custom"),
    "collection": collection,
    "search": search,
    "implement": implement,
}
FILE_SIZES = [2**power for power in range(10, 19)]


class Bench:
    def __init__(self, name: str, folder: Path, seed: int) -> None:
        self.name, self.folder, self.random, self.problems = name, folder, random.Random(f"{name} {seed}"), 0
        self.arguments, self.answers = STUDIES[name](folder)
        self.calm = self.trial()
        said = self.calm.finish()
        assert not self.calm.problems, said
        print(f"{name}: undisturbed, {len(self.calm.model.requests)} calls in {sum(self.calm.seconds.values()):.0f} s")

    def trial(self, share: float = 0) -> Trial:
        folder = Path(tempfile.mkdtemp(dir=self.folder)) / "study"
        return Trial(self.arguments, folder, FlakyModel(self.answers, self.random, share))

    def judge(self, trial: Trial, faults: str) -> None:
        trial.finish()
        problems = trial.compared_with(self.calm)
        self.problems += len(problems)
        lost = f"; {trial.cut_off.total()} calls cut off and asked again" * bool(trial.cut_off)
        print(f"{self.name}: {faults}{lost}: {'WRONG' if problems else 'the same'}", *problems, sep="\n  ", flush=True)

    def kills(self, wanted: int) -> Counter[str]:
        """A study is killed once in each stage, or in a sample of them if fewer kills are still wanted."""
        hit, stages = Counter[str](), list(self.calm.seconds)
        while (left := wanted - hit.total()) > 0:
            trial, before = self.trial(), hit.total()
            for number in sorted(self.random.sample(range(len(stages)), min(left, len(stages)))):
                moment = self.random.uniform(0, self.calm.seconds[stages[number]])
                stage = trial.kill(self.random.choice(VICTIMS), stages[number - 1] if number else None, moment)
                hit.update([stage] if stage else [])
            self.judge(trial, f"{hit.total() - before} kills")
        return hit

    def requests(self) -> None:
        trial = self.trial(share=1 / 3)
        trial.finish()
        self.judge(trial, f"{trial.model.failed} of {trial.model.failed + len(trial.model.requests)} requests failed")

    def server(self) -> None:
        trial = self.trial()
        for _ in range(3):
            trial.lose_server(after=len(self.calm.model.requests) // 4)
            trial.cut_journal()
        self.judge(trial, "a dead server and a cut journal line, 3 times")

    def disk(self) -> None:
        trial = self.trial()
        self.judge(trial, f"a full disk, {len(list(itertools.takewhile(trial.fill_disk, FILE_SIZES)))} times")


@click.command(help=__doc__)
@click.option("--kills", default=50, help="Shared among the studies.")
@click.option("--seed", default=0)
@click.option("--study", "names", type=click.Choice(list(STUDIES)), multiple=True, default=list(STUDIES))
@click.option("--only", type=click.Choice(["kills", "requests", "server", "disk"]), multiple=True)
@click.option("--keep", type=click.Path(exists=True, path_type=Path), help="A folder in which to leave the studies.")
def main(kills: int, seed: int, names: tuple[str, ...], only: tuple[str, ...], keep: Path | None) -> None:
    hit, problems = Counter[str](), 0
    with tempfile.TemporaryDirectory() as folder:
        for number, name in enumerate(names):
            bench = Bench(name, (keep or Path(folder)).resolve(), seed)
            if "kills" in only or not only:
                hit += bench.kills(len(range(number, kills, len(names))))
            for fault in (bench.requests, bench.server, bench.disk):
                if fault.__name__ in only or not only:
                    fault()
            problems += bench.problems
    print(f"{hit.total()} kills, by stage: {dict(hit)}\n{problems} problems")
    sys.exit(bool(problems))


if __name__ == "__main__":
    main()
