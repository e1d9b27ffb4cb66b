import csv
import gzip
import io
import os
import re
import subprocess
import zipfile
from importlib.metadata import EntryPoint, EntryPoints
from types import SimpleNamespace

import pandas as pd
import pytest
from click.testing import CliRunner
from support import needs
from support.platforms import PAVLOVIA_TOKEN, PROLIFIC_TOKEN, Fault, hex_id

from ai_scientist_nb.cli import collect
from ai_scientist_nb.data.raw import raw_frames
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.hypotheses.collect import control
from ai_scientist_nb.hypotheses.collect.inbox import KEY, ParticipantCodes
from ai_scientist_nb.platforms import client, deliveries, recruiter


def test_files_are_fetched_once_matched_and_coded(lab, platforms):
    lab.plan(n=6).publish()
    whole = platforms.take_part(lab.sessions(3))
    platforms.files["log.log.gz"] = b"no table"
    assert "3 of 6" in lab.run()
    platforms.take_part(lab.sessions(1), "RETURNED")
    platforms.take_part(lab.sessions(1, rows=1))
    [late] = platforms.take_part(lab.sessions(1), saves=False)
    first = next(name for name in platforms.files if whole[0] in name)
    platforms.files[first.replace("2026", "2027")] = platforms.files[first].replace(b"70.", b"99.")
    platforms.files["tester.csv"] = b"participant,cue,recall\nme,cued,1\n"
    platforms.take_part(lab.sessions(1))
    shown = lab.run()
    assert lab.problems == ["duplicate", "missing", "partial", "unmatched", "withdrawn"]
    assert "4 of 6" in shown
    assert not any(word in shown + str(lab.record.plain()) for word in ("70.125", "cued", whole[0], late))
    assert platforms.asked("GET", "/raw") == len(platforms.files) - 1
    lab.put(f"emailed by {late}.csv", lab.sessions(1)[0].to_csv(index=False))
    assert lab.run() is None
    assert (lab.record.reason, lab.record.counts.kept) == ("places filled", 5)
    table = raw_frames(lab.study)["collected"]
    assert table.groupby("source_file").recall.first().tolist() == [70.125, 71.125, 72.125, 77.125, 76.125]
    assert table.participant.nunique() == 5

    subprocess.run([needs.program("git"), "init", "-q"], cwd=lab.folder, check=True)
    listed = subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard", "-z"], cwd=lab.folder, text=True)
    tracked = b"".join((lab.folder / name).read_bytes() for name in listed.split("\0") if name)
    ids = [each[key] for each in platforms.submissions for key in ("id", "participant_id")]
    assert b"70.125" in tracked
    assert not [each for each in ids if each.encode() in tracked]
    assert whole[0] in lab.study.text("private/key.json")
    everything = b"".join(path.read_bytes() for path in lab.folder.rglob("*") if path.is_file())
    assert PROLIFIC_TOKEN.encode() not in everything and PAVLOVIA_TOKEN.encode() not in everything


def test_a_page_past_the_end_is_the_end(lab, platforms):
    lab.plan(n=200, budget=2000).publish()
    platforms.always_links_on = True
    platforms.take_part([None] * 101, "RETURNED", saves=False)
    assert control.refresh(lab.study).counts.returned == 101
    assert platforms.asked("GET", "/submissions/") == 3


def test_an_empty_folder_is_waited_for_until_people_have_finished(lab, platforms):
    lab.plan(n=2).publish()
    assert "0 of 2" in (shown := lab.run()) and "database" not in shown
    people = platforms.take_part(sessions := lab.sessions(2), saves=False)
    assert "saves to Pavlovia's database" in (shown := lab.run()) and "incoming/ folder" in shown
    lab.put("export.csv", pd.concat(s.assign(participant=p) for s, p in zip(sessions, people, strict=True)).to_csv())
    assert lab.run() is None
    assert raw_frames(lab.study)["collected"].participant.value_counts().to_dict() == {"P0001": 4, "P0002": 4}


def test_trouble_at_pavlovia_loses_nothing(lab, platforms):
    assert "lab/other was not found" in lab.plan(n=3, source='"pavlovia:lab/other"').run()
    lab.plan(n=3).publish()
    platforms.take_part(lab.sessions(3))
    platforms.faults = [Fault("GET", f"{max(platforms.files)}/raw", 429, times=client.ATTEMPTS)]
    with pytest.raises(ScientistError, match="Pavlovia is limiting"):
        lab.run()
    assert lab.run() is None
    assert platforms.asked("GET", "/raw") == 3 + client.ATTEMPTS


def test_missing_files_are_waited_for_until_a_person_says_otherwise(lab, platforms):
    lab.plan(n=5).publish()
    platforms.take_part(lab.sessions(1), saves=False, minutes=50)
    with pytest.raises(BadInput, match="nothing to go on with"):
        control.finish(lab.study)
    platforms.take_part(lab.sessions(4), minutes=50)
    assert "earn 4.80 GBP an hour, under the minimum" in lab.run()
    control.finish(lab.study)
    assert lab.run() is None
    assert (lab.record.counts.kept, lab.record.counts.missing, lab.record.stopped) == (4, 1, None)


def test_a_lab_delivers_tables_as_spreadsheets_save_them(lab):
    assert "Put the files in" in lab.folder_plan(n=4).run()
    lab.put("monday.csv", "Subject ID;cue;recall\r\nAnn;cued;1,5\r\nBo;sí;2,5\r\n".encode("cp1252"))
    lab.put("broken.xlsx", "not a workbook")
    assert "2 of 4" in lab.run()
    assert "is broken.xlsx: it cannot be read as a workbook" in control.files_named(lab.study, lab.record)[0]
    lab.put("tuesday.csv", "Subject ID,cue,recall\n ann ,cued,9\nCy,cued,3.5\nDi,sí,4.5\nEd,cued,9\n,cued,9\n")
    assert lab.run() is None
    assert lab.problems == ["duplicate", "surplus", "unmatched", "unreadable"]
    table = raw_frames(lab.study)["collected"]
    assert table[["Subject ID", "cue", "recall"]].to_numpy().tolist() == [
        ["P0001", "cued", 1.5],
        ["P0002", "sí", 2.5],
        ["P0003", "cued", 3.5],
        ["P0004", "sí", 4.5],
    ]


def test_an_instrument_delivers_rows_and_old_files_are_disclosed(lab, tmp_path):
    (drive := tmp_path / "drive").mkdir()
    for name in ("a.csv", "copy of a.csv"):
        (drive / name).write_text("Run 7\ncue,score\ncued,1\nuncued,2\n")
    os.utime(drive / "a.csv", (0, 0))
    shown = lab.folder_plan(n=3, source='"drive"', count='"rows"', settings={"reading": {"header": 2}}).run()
    assert "2 of 3" in shown and "The plan uses recall, which the files lack" in shown
    (drive / "b.csv.gz").write_bytes(gzip.compress(b"Run 8\ncue,score\ncued,3\n"))
    assert lab.run() is None
    assert (lab.record.counts.early, raw_frames(lab.study)["collected"].score.tolist()) == (2, [1, 2, 3])


def test_each_person_may_have_a_file_for_each_task(lab):
    lab.folder_plan(n=2)
    for person in ("ann", "bo", "cy"):
        lab.put(f"{person}_memory.csv", f"participant,cue,recall\n{person},cued,1\n")
        if person != "bo":
            lab.put(f"{person}_survey.csv", f"participant,q1,q2\n{person},4,5\n")
    assert lab.run() is None
    assert lab.problems == ["partial"]
    assert {name: len(table) for name, table in raw_frames(lab.study).items()} == {"memory": 2, "survey": 2}


class Bench:
    name, why_empty = "the bench", ""

    def __init__(self, address, offline):
        self.address = address

    def listing(self):
        return {f"{hex_id('person', 0)}.csv": "1"}

    def read(self, name):
        return f"cue,recall\n{self.address},1\n".encode()

    def close(self):
        pass


def test_platforms_and_sources_plug_in_by_entry_point(lab, platforms, monkeypatch):
    added = EntryPoints(
        [
            EntryPoint("panel", "ai_scientist_nb.platforms.prolific:Prolific", "ai_scientist_nb.platforms"),
            EntryPoint("bench", f"{__name__}:Bench", "ai_scientist_nb.sources"),
        ]
    )
    for module in (recruiter, deliveries):
        monkeypatch.setattr(module, "entry_points", added.select)
    lab.plan(n=1, platform='"panel"', source='"bench:seven"').publish()
    platforms.take_part([None], saves=False)
    assert lab.run() is None
    assert raw_frames(lab.study)["collected"].to_numpy().tolist() == [["seven", 1, "P0001"]]


@pytest.mark.heavy
def test_the_beat_study_is_fetched_and_matched(lab, platforms):
    """Its source note gives 151 files, with 149 IDs. The submissions are made up from those IDs."""
    with zipfile.ZipFile(needs.shared("data/pavlovia-beat/raw.zip")) as archive:
        files = {name.removeprefix("raw/"): archive.read(name) for name in archive.namelist() if name.endswith(".csv")}
    rows = {name: csv.DictReader(io.StringIO(content.decode("utf-8-sig"))) for name, content in files.items()}
    owner = {name: next(reader)["participant"].strip() for name, reader in rows.items()}
    lab.plan(n=149, budget=1000).publish()
    for person in sorted(set(owner.values())):
        platforms.submit(person)
    platforms.files = dict(sorted(files.items())[:20])
    lab.run()
    assert lab.record.counts.missing == 149 - len({owner[name] for name in platforms.files})
    platforms.files = files
    assert lab.run() is None
    assert (lab.record.counts.files, lab.record.counts.kept, lab.problems) == (151, 149, ["duplicate"] * 2)
    assert platforms.asked("GET", "/raw") == 151
    with zipfile.ZipFile(lab.study.path("data/collected.zip")) as delivered:
        assert len(delivered.namelist()) == 149
        code = lab.study.load_or_new(ParticipantCodes, KEY).codes[1]["s154"]
        coded = pd.read_csv(delivered.open(f"{code}.csv"))
    original = pd.read_csv(io.BytesIO(next(files[name] for name in files if owner[name] == "s154")))
    assert set(coded.participant) == {code}
    pd.testing.assert_frame_equal(coded.drop(columns="participant"), original.drop(columns="participant"))


def test_trial_numbers_are_not_taken_for_people(lab, platforms):
    lab.plan(n=1).publish()
    [person] = platforms.take_part([None], saves=False)
    platforms.files["1.csv"] = f'"id","Q1","recall"\r\n"1","{person.upper()}",""\r\n"2","null","7"\r\n'.encode()
    assert lab.run() is None
    assert raw_frames(lab.study)["collected"].participant.tolist() == ["P0001", "P0001"]
    assert person.encode() not in lab.study.path("data/collected.zip").read_bytes().lower()


def test_watching_outlasts_an_outage_and_ends_with_the_last_file(lab, platforms, monkeypatch):
    lab.plan(n=2).publish()
    steps = [
        lambda: platforms.take_part(lab.sessions(2)),
        lambda: platforms.faults.append(Fault("GET", "/submissions/", 429, headers={"Retry-After": 99})),
    ]
    monkeypatch.setattr(collect, "time", SimpleNamespace(sleep=lambda _: steps.pop()()))
    shown = CliRunner().invoke(collect.collection, [str(lab.folder), "watch"]).output
    assert re.search("(?s)0 of 2.*limiting requests.*2 of 2.*To go on", shown)


def test_a_follow_up_has_its_own_draft_and_none_of_the_earlier_people_or_files(lab, platforms):
    lab.plan(n=4, settings={"max_spend": 43}).publish()
    [again, *_] = platforms.take_part(lab.sessions(4))
    lab.run()
    assert "add its url to [collection] in plan-2.toml" in lab.follow_up("url").run()
    lab.follow_up().publish()
    first, second = platforms.studies
    assert second["filters"] == [{"filter_id": "previous_studies_blocklist", "selected_values": [first["id"]]}]
    assert second["completion_codes"] == first["completion_codes"]
    platforms.take_part(lab.sessions(3))
    platforms.submit(again)
    platforms.files["again.csv"] = lab.sessions(1)[0].assign(participant=again).to_csv(index=False).encode()
    assert lab.run() is None
    assert lab.problems == ["duplicate"]
    assert raw_frames(lab.study)["experiment_2"].recall.min() == 74.125
    assert platforms.asked("GET", "/raw") == 8
