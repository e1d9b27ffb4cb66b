"""The figures that a notebook recorded, as its authors drew them."""

from ai_scientist_nb.write.items import EXECUTED, PICTURE_FORMATS
from ai_scientist_nb.write.report import NotebookReport
from ai_scientist_nb.write.withholding import shows_withheld
from ai_scientist_nb.writeup.figures import style
from ai_scientist_nb.writeup.figures.gallery import Gallery


def draw(gallery: Gallery) -> None:
    """Add each recorded figure, unless a withheld value is written in it."""
    study = gallery.stage.study
    report = NotebookReport(study)
    for stored, figure in zip(report.stored_recording.figures, report.recording.figures, strict=True):
        if shows_withheld(stored):
            gallery.stage.notice(f"The figure {figure.name} was left out, because its labels hold withheld values.")
            continue
        files = {extension: study.path(figure.file(extension)).read_bytes() for extension in PICTURE_FORMATS}
        about = {"inches": min(figure.inches, style.PAGE), "title": report.label(figure), "panels": {figure.name: ""}}
        gallery.keep(figure.name, "results", files, [], notebook=EXECUTED, cell=figure.cell, **about)
