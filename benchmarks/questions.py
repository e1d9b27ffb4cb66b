"""Does a model take plain questions to the right columns and a fitting test?

python benchmarks/questions.py [CASES.toml] [MODEL]
"""

import sys
import sysconfig
import tempfile
import tomllib
from pathlib import Path
from typing import Any

from ai_scientist_nb.errors import NeedsPerson, ScientistError
from ai_scientist_nb.pipeline.run import run_study
from ai_scientist_nb.stats.formula import parse_formula
from ai_scientist_nb.study import answers, layout
from ai_scientist_nb.study.folder import Study
from ai_scientist_nb.study.lock import Lock
from ai_scientist_nb.study.questions import LETTERS
from ai_scientist_nb.study.request import Request
from ai_scientist_nb.study.results import Results


def answered(request: Request) -> Study:
    """Only columns and tests are scored, so each question gets its last answer, which changes neither."""
    try:
        return run_study(request, until="analysis")
    except NeedsPerson:
        study = Study.open(request.folder)
        questions = answers.questions_of(study).open
        print("asked ", *(question.text for question in questions))
        answers.answer(study, {question.id: LETTERS[len(question.options) - 1] for question in questions})
        return run_study(request, until="analysis")


def attempt(case: dict[str, Any], table: Path, model: str) -> tuple[bool, str]:
    with tempfile.TemporaryDirectory() as folder:
        request = Request(Path(folder), (str(table),), settings={"question": case["question"], "model": model})
        try:
            study = answered(request)
        except ScientistError as error:
            return False, str(error)
        planned = study.load(Lock, layout.LOCK).plan.hypothesis[0]
        result = study.load(Results, layout.RESULTS).results[planned.id]
    columns = parse_formula(str(planned.formula)).columns
    right = set(columns) == set(case["columns"]) and result.test in case["tests"]
    return right and result.rows == case.get(
        "rows", result.rows
    ), f"{planned.formula}, {result.test}, {result.rows} rows"


def main(file: str = str(Path(__file__).with_suffix(".toml")), model: str = "builtin") -> None:
    benchmark, score = tomllib.loads(Path(file).read_text()), 0
    for case in benchmark["case"]:
        right, account = attempt(case, Path(sysconfig.get_path("purelib"), benchmark["tables"][case["table"]]), model)
        score += right
        print(f"{'right' if right else 'WRONG'}  {case['question']}\n       {account}", flush=True)
    print(f"{score} of {len(benchmark['case'])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
