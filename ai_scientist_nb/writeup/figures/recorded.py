"""The figures that cells recorded, as they were drawn."""

from ai_scientist_nb.writeup.figures import style
from ai_scientist_nb.writeup.figures.gallery import Gallery
from ai_scientist_nb.writeup.recorded import printing
from ai_scientist_nb.writeup.recorded.items import PICTURE_FORMATS, Recording
from ai_scientist_nb.writeup.recorded.withholding import for_readers, shows_withheld


def draw(gallery: Gallery, recording: Recording) -> None:
    """Add each figure of a stored recording, unless a withheld value is written in it."""
    study, figures = gallery.stage.study, Recording(items=[*recording.figures])
    for stored, figure in zip(figures.figures, for_readers(figures).figures, strict=True):
        if shows_withheld(stored):
            gallery.stage.notice(f"The figure {figure.name} was left out, because its labels hold withheld values.")
            continue
        files = {extension: study.path(figure.file(extension)).read_bytes() for extension in PICTURE_FORMATS}
        about = {"inches": min(figure.inches, style.PAGE), "title": printing.label(figure), "panels": {figure.name: ""}}
        gallery.keep(figure.name, "results", files, [], notebook=figure.notebook, cell=figure.cell, **about)
