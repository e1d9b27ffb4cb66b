"""A run's stage, progress, tokens and cost, as they change."""

import time
from typing import Self

import click
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table

from ai_scientist_nb.cli.terminal import console
from ai_scientist_nb.pipeline.run import Event
from ai_scientist_nb.search.record import Search
from ai_scientist_nb.study import layout


class RunDisplay:
    """Prints one line for each stage. In a terminal, the running stage's line is live."""

    def __init__(self) -> None:
        self.event: Event | None = None
        self.began = time.monotonic()
        self.live: Live | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def show(self, event: Event) -> None:
        """Start, update or finish the line of the event's stage."""
        self.event = event
        if event.kind == "begun":
            self.began = time.monotonic()
            if (terminal := console()).is_terminal:
                self.live = Live(console=terminal, get_renderable=self._running, transient=True, refresh_per_second=2)
                self.live.start()
        elif event.kind == "notice":
            self._stop()
            click.echo("\n".join(f"  Note: {note}" for note in event.notices))
        elif event.kind != "progress":
            self._stop()
            state = "up to date" if event.kind == "current" else f"done in {self._account(event)}"
            click.echo("\n".join([f"{event.stage:<11} {state}", *(f"  Note: {note}" for note in event.notices)]))

    def _account(self, event: Event) -> str:
        spent = event.study.journal.spending(event.stage)
        return f"{time.monotonic() - self.began:.0f} s" + (f", {spent}" if spent.calls else "")

    def _running(self) -> Table:
        assert self.event
        line = Table.grid(padding=(0, 1))
        account = self._account(self.event) + _standing(self.event)
        line.add_row(f"{self.event.stage:<11}", ProgressBar(1, self.event.fraction, 16), account)
        return line

    def _stop(self) -> None:
        if self.live:
            self.live.stop()
            self.live = None


def _standing(event: Event) -> str:
    """A search spends hours in one cell, so its bar alone would say little."""
    if event.stage != "search" or not event.study.has(layout.SEARCH):
        return ""
    search = event.study.load(Search, layout.SEARCH)
    done = sum(each.validation is not None or bool(each.failure) for each in search.entrants)
    best = f", best {search.task.metric_title} {search.ranking[0].validation:.4g}" if search.ranking else ""
    return f", {done} of {len(search.entrants)} candidates{best}"
