"""A study's open questions as widgets, with a button for each option."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

from ai_scientist_nb.jupyter.displays import html_of
from ai_scientist_nb.pipeline.waiting import OptionLine, QuestionLine

Choose = Callable[[QuestionLine, str], None]


def controls_for(question: QuestionLine, choose: Choose) -> Any:
    rows = [_row(question, option, choose) for option in question.options]
    parts = [widgets.HTML(html_of("asked", question=question)), *rows]
    if question.stop:
        parts.append(widgets.HTML(html_of("stopped_by", question=question)))
    return widgets.VBox(parts, layout={"max_width": "60em", "margin": "4px 0 8px 15px"})


def _row(question: QuestionLine, option: OptionLine, choose: Choose) -> Any:
    """A button's label cannot wrap, so the option's text stands beside it."""
    button = widgets.Button(
        description=f"{question.id}={option.letter}",
        tooltip=option.text,
        button_style="warning" if option.is_chosen else "primary",
        layout={"width": "max-content", "flex": "none"},
    )
    button.on_click(lambda _: choose(question, option.letter))
    return widgets.HBox([button, widgets.HTML(html_of("offered", option=option))], layout={"align_items": "center"})
