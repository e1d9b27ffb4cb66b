"""What the paper says of who took part, and of who was lost."""

from support.studies import run_cells

from ai_scientist_nb.writeup.report import report_of

EXCLUSION = '[[exclusion]]\nwhere = "recall > 81"\nreason = "At ceiling"\n'


def test_everyone_who_began_is_accounted_for_and_those_analysed_are_described_once_each(lab, platforms):
    lab.plan(EXCLUSION, n=12).publish()
    platforms.take_part(lab.sessions(2), status="RETURNED", saves=False)
    platforms.take_part(lab.sessions(1), status="TIMED-OUT", saves=False)
    lab.people = 0
    sessions = enumerate(lab.sessions(12))
    platforms.take_part(rows.assign(ikä=20 + n, hand=["left", "right"][n // 6], lag=range(4)) for n, rows in sessions)
    assert lab.run() is None
    study = run_cells(lab.study, ["intake", "design", "prepare", "analysis", "decide", "support"])
    tables = {
        label: dict(map(tuple, table.rows))
        for label, table in report_of(study).printed_tables.items()
        if len(table.header) == 2
    }
    assert tables["tbl:attrition"] == {
        **{"Planned": "12", "Began": "15", "Withdrew": "2", "Timed out": "1", "Finished": "12", "Complete": "12"},
        **{"Excluded under the plan": "1", "Analysed": "11", "Attrition (%)": "26.7"},
    }
    assert list(tables["tbl:participants"].values()) == ["11", "25.0 (3.3)", "6 (54.5)", "5 (45.5)"]
