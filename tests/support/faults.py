"""Run a study's command under faults, run it again until it ends, and compare it with an undisturbed run."""

import contextlib
import json
import re
import resource
import subprocess
import sys
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from ai_scientist_nb.study import layout
from ai_scientist_nb.study.folder import Study
from support.papers import writing
from support.scripted import Raw, ScriptedModel
from support.studies import scientist

VICTIMS = ("the command", "every process", "the kernel")
FAILURES = (
    Raw(500),
    Raw(503),
    Raw(429, headers={"Retry-After": "0"}),
    Raw(200, '{"choi', cut=True),
    Raw(200, "<html>"),
)
WAIT_S = 30
# As the paper has it, or without the outer bars, as a prompt has.
LEADERBOARD = r"(?m)^.*\| ?Time \(s\)( \|)?\n(.*\|.*\n)+"


class FlakyModel(ScriptedModel):
    """A `share` of its requests fail, and all of them once it has answered `dies_after`."""

    def __init__(self, answers, random=None, share=0.0):
        super().__init__()
        self.by_key, self.random, self.share, self.dies_after, self.failed = answers, random, share, None, 0
        self.server.handle_error = lambda *_: None  # A killed client does not wait for its reply.

    def _answer(self, request):
        if self.dies_after is not None and len(self.requests) >= self.dies_after:
            return Raw(502, headers={"Retry-After": "0"})
        if self.share and self.random.random() < self.share:
            self.failed += 1
            return self.random.choice(FAILURES)
        return super()._answer(request)


@dataclass
class Trial:
    """One study folder. `seconds` is how long each stage took in the last run, the first with the command's start."""

    arguments: list
    folder: Path
    model: FlakyModel
    seconds: dict = field(default_factory=dict)
    problems: list = field(default_factory=list)
    started: list = field(default_factory=list)
    cut_off: Counter = field(default_factory=Counter)

    def _start(self, **options):
        line = [sys.executable, "-m", "ai_scientist_nb", *self.arguments, *self.model.flags, "--offline", "--seed", 1]
        line = [str(word) for word in (*line, "--out", self.folder)]
        return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)

    def finish(self):
        self.seconds, said, began = {}, "", time.monotonic()
        with self._start() as run:
            for line in run.stdout:
                said += line
                if stage := _stage_in(line):
                    self.seconds[stage], began = time.monotonic() - began, time.monotonic()
        if run.returncode:
            self.problems.append(f"The command ended with {run.returncode}: {said[-600:]}")
        return said

    def kill(self, victim, after, seconds):
        """So long after the stage `after` is reported, or after the start. The stage hit, or None if it came late."""
        with self._start() as run:
            for line in run.stdout if after else []:
                if _stage_in(line) == after:
                    break
            with contextlib.suppress(subprocess.TimeoutExpired):
                run.wait(seconds)
                return None
            command = psutil.Process(run.pid)
            self.started += (family := command.children(recursive=True))
            kernels = command.children()[:1] or [command]
            for process in dict(zip(VICTIMS, ([command], [command, *family], kernels), strict=True))[victim]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
            run.wait()
            said = run.stdout.read() if run.returncode >= 0 else ""
        if run.returncode == 0:  # A kernel that dies between two stages is replaced.
            return "between stages"
        self._check_message(said, "died|could not start" * (run.returncode > 0))
        self._note_calls_cut_off()
        if not (self.folder / layout.SETTINGS).is_file():
            return "start"
        study = Study(self.folder)
        return next(filter(study.why_stale, study.route), None)

    def fill_disk(self, size):
        """No file can grow past `size` bytes. Whether that stopped the run."""
        with self._start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))) as run:
            said = run.stdout.read()
        if run.returncode:
            self._check_message(said, "space")
            self._note_calls_cut_off()
        return bool(run.returncode)

    def lose_server(self, after):
        self.model.dies_after = len(self.model.requests) + after
        with self._start() as run:
            self._check_message(run.stdout.read(), "times in a row")
        self.model.dies_after = None

    def cut_journal(self):
        """As a power cut in the middle of a line leaves it."""
        with (self.folder / layout.JOURNAL).open("ab") as journal:
            journal.write('{"time":"2026-01-01T00:00:00+00:00","stage":"design","prompt":"é'.encode()[:-1])

    def _check_message(self, said, expected):
        if not re.search(expected, said) or re.search("Traceback|looks like a bug", said):
            self.problems.append(f"The cause was not named: {said[-600:]}")

    def _note_calls_cut_off(self):
        """A request whose reply was never stored is no finished call."""
        self.cut_off = Counter(self.model.prompts) - Counter(self._prompts())

    def _prompts(self):
        return [call.prompt for call in Study(self.folder.resolve()).journal.calls()]

    def compared_with(self, calm):
        """Everything that is wrong, once the study has been finished."""
        problems = list(self.problems)
        for name in (layout.RESULTS, layout.MANUSCRIPT):
            if not (self.folder / name).is_file() or _content(self.folder / name) != _content(calm.folder / name):
                problems.append(f"{name} is not that of the undisturbed run.")
        paid, needed = (
            Counter(map(_untimed, each))
            for each in (self.model.prompts, [*calm.model.prompts, *self.cut_off.elements()])
        )
        if extra := paid - needed:
            problems.append(f"{extra.total()} more calls were paid for, such as: {next(iter(extra))[:200]}")
        if (verified := scientist("verify", self.folder)).returncode:
            problems.append(verified.output[-600:])
        alive = psutil.wait_procs(self.started, timeout=WAIT_S)[1]
        return problems + [f"Left running: {each.cmdline()}" for each in alive if each.status() != psutil.STATUS_ZOMBIE]


def _stage_in(line):
    return found[1] if (found := re.match(r"(\w+) +(done in|up to date)", line)) else None


def _content(path):
    return json.loads(path.read_bytes()) if path.suffix == ".json" else _untimed(path.read_text(encoding="utf-8"))


def _untimed(text):
    """Without a leaderboard's last column, the seconds that training took, whose digits also count as tokens."""
    text, found = re.subn(LEADERBOARD, lambda table: re.sub(r"(?m)\|( [^|\n]* \||[^|\n]*)$", "", table[0]), text)
    return re.sub(r"read [\d,]+ tokens", "", text) if found else text


ANALYSE = """def analyse(data, tables):
    mass = data.groupby("sex").body_mass_g
    return {"estimate": mass.mean()["male"] - mass.mean()["female"], "se": (mass.sem() ** 2).sum() ** 0.5}"""
WRITING = writing({"abstract": "Penguins were weighed."}) | {
    "points": {"points": []},
    "answers": {"answers": []},
}


def penguins(test):
    """The arguments of a study that starts from a question, and answers that depend on the prompt alone."""
    idea = {"statement": "The sexes differ in mass.", "formula": "body_mass_g ~ sex", "test": test}
    answers = WRITING | {
        "approach": {"analyses": [idea]},
        "code": {"code": ANALYSE},
        "comment": {"comment": "Sound.", "acceptable": True},
    }
    return ["run", "Do the sexes differ in mass?", "--data", "example:penguins"], answers
