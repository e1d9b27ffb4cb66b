import pytest

from ai_scientist_nb.documents.typeset import Document
from ai_scientist_nb.writeup import standard_sources
from ai_scientist_nb.writeup.reading.grounds import PaperSentence


@pytest.mark.parametrize(
    "cited",
    [
        "We used Cox regression [@cox-regression], with Efron's method for ties.",
        "Tests had Satterthwaite's degrees of freedom [@satterthwaite-df] in {{H1.n}} rows.",
        "We ranked them by a criterion (AICc, or else AIC [@akaike-criterion; @corrected-akaike]).",
        "We fitted a model (Cox regression [@cox-regression]) to each half (by sex).",
        "We used a Box–Cox transformation, a generalised linear mixed model and {{bootstrap}} of @tbl:bootstrap.",
        "We used Cox regression [@abel2015].",
    ],
)
def test_a_method_is_cited_once_at_the_end_of_its_name(cited):
    plain = standard_sources.without_citations(cited)
    assert standard_sources.with_citations([plain, plain]) == [cited, plain]


def test_a_standard_source_needs_no_passage_unless_it_is_cited_for_something_else():
    assert PaperSentence("We used Cox regression [@cox-regression].", "methods").keys == []
    assert PaperSentence("Men die sooner [@cox-regression].", "methods").keys == ["cox-regression"]


def test_every_source_is_typeset_and_known_again(tmp_path):
    library = standard_sources.library()
    text = Document(f"# T\n\nSee [@{'; @'.join(library)}].", tmp_path, cited=list(library.values())).as_text()
    entries = text.partition("References")[2].strip().split("\n\n")
    assert len(entries) == len(library) and all(map(standard_sources.is_standard, entries))
    assert "Virtanen et al., 2020" in text and "others" not in text
