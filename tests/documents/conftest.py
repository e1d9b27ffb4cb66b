import pytest
from matplotlib.figure import Figure

from ai_scientist_nb.documents import markdown
from ai_scientist_nb.documents.numbering import Numbering
from ai_scientist_nb.documents.references import escape_around_references
from ai_scientist_nb.documents.typeset import Document
from ai_scientist_nb.study.sections import DocumentSettings

CITED = [
    {
        "id": "gorman2014",
        "type": "article-journal",
        "title": "Dimorphism & 50% of $pecies_#1",
        "author": [{"family": "Gorman", "given": "Kristen B."}, {"family": "Fraser", "given": "William R."}],
        "issued": {"date-parts": [[2014]]},
        "container-title": "A Journal",
        "volume": "9",
        "DOI": "10.1000/a_b",
    },
    {
        "id": "zeta",
        "type": "book",
        "title": "A book",
        "author": [{"literal": "Zeta"}],
        "issued": {"date-parts": [[2001]]},
    },
]
FILLER = "The measurements were taken in the usual way, and nothing about them was remarkable. " * 9
PROSE = r"The model is \[ y_i = \beta_0 + \frac{\beta_1 x_i}{\sigma^2} \] {#eq:model} with slope \(\beta_1\)."


def source():
    long = [
        [f"row {n}", f"{n * 1.5:.2f}", f"[−{n}.25, {n}.75]", "a remark that runs on " * (1 + n % 4)] for n in range(60)
    ]
    return "\n\n".join(
        [
            "# Mass and sex in penguins: a test of the press",
            f"::: authors\nA. Author^1^, {markdown.blank('others to be supplied')}\n:::",
            "::: affiliations\n^1^ A University\n:::",
            f"## Abstract\n\n{FILLER}\n\n::: keywords\nmass; sex\n:::",
            f"## Introduction\n\nAs @gorman2014 found [@zeta, p. 3], χ²(2) = 4.1, η² ≤ .5, *t*(12) = −2. {FILLER}",
            f"## Methods\n\n### Model\n\n{escape_around_references(PROSE)} See @eq:model, @fig:wide and @tbl:short.",
            markdown.table(
                ["Group", "n", "Verdict"], [["a", "12", "yes"], ["b", "7", "no"]], "Sizes", "short", "A note."
            ),
            FILLER,
            markdown.figure("../figures/wide.png", "A wide picture", "wide", 6.3, "Bars are intervals."),
            *[FILLER] * 5,
            markdown.figure("../figures/narrow.png", "A narrow picture", "narrow", 3.1),
            f"## Results\n\n{FILLER}",
            markdown.table(["Row", "Mean", "95% CI", "Remark"], long, "Many rows", note="It breaks across pages."),
            FILLER,
            "## References\n\n## Appendix\n\nThe end.",
        ]
    )


@pytest.fixture
def paper(tmp_path):
    """Makes a paper with every kind of part, or from the given Markdown."""
    for folder in ("figures", "manuscript", "templates/manuscript"):
        (tmp_path / folder).mkdir(parents=True)
    for name, inches in (("wide", 6.3), ("narrow", 3.1)):
        figure = Figure((inches, 2))
        figure.subplots().plot([0, 1])
        figure.savefig(tmp_path / "figures" / f"{name}.png")

    def make(text=None, cited=CITED, **settings):
        numbered = Numbering("source.md").numbered(text or source())
        return Document(numbered, tmp_path.resolve(), DocumentSettings(**settings), cited)

    return make
