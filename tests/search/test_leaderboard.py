from support.stored_search import CANDIDATES, stored_search

from ai_scientist_nb.jupyter.displays import html_of
from ai_scientist_nb.pipeline.overview import overview_of
from ai_scientist_nb.search.leaderboard import standings_of


def toned(sketch, tone):
    return [mark.id for mark in sketch.marks if mark.tone == tone]


def test_the_leaderboard_ranks_by_the_metric_and_keeps_those_without_a_score(tmp_path):
    lower = standings_of(stored_search(tmp_path))
    assert [row.id for row in lower.rows] == ["C5", "C3", "strong", "C1", "trivial", "C4", "C6", "C2"]
    assert lower.summary == "Candidates: 4 scored, 1 failed, 1 under way. The test set is untouched."
    assert toned(lower.progress, "best") == ["C1", "C3", "C5"] and toned(lower.progress, "faint") == ["C4"]
    assert toned(lower.lineage, "best") == ["C3", "C5"] and len(lower.lineage.strokes) == 3
    higher = standings_of(stored_search(tmp_path, higher_is_better=True))
    assert higher.rows[0].id == "C4" and toned(higher.progress, "best") == ["C1", "C4"]


def test_a_gain_whose_interval_holds_zero_is_not_called_better(tmp_path):
    assert standings_of(stored_search(tmp_path, finished=True)).summary.endswith(
        "test RMSE of 4.6, better than the trivial baseline, not clearly different from the strong baseline."
    )


def test_every_moment_of_a_search_is_drawn_within_bounds_and_its_text_stays_text(tmp_path):
    for count in range(len(CANDIDATES) + 1):
        overview = overview_of(stored_search(tmp_path, CANDIDATES[:count]))
        for sketch in filter(None, (overview.search.progress, overview.search.lineage)):
            assert all(0 < mark.x < sketch.width and 0 < mark.y < sketch.height for mark in sketch.marks)
        html = html_of("study", overview=overview, root=tmp_path)
    assert html.count("<svg") == 2 and "&lt;b&gt;logs" in html and "<b>logs" not in html


def test_a_run_in_a_terminal_shows_as_running(tmp_path):
    study = stored_search(tmp_path)
    with study.writing():
        assert (overview_of(study).state, overview_of(study).elsewhere) == ("running", True)
    assert overview_of(study).state == "unfinished"
