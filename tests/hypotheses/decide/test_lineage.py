import shutil

import pytest
from support.studies import carry_out_in_process, manuscript_in, run_in_process, scientist
from support.truths import PLAN, exactly, saved

from ai_scientist_nb.common.start import StartingPoint
from ai_scientist_nb.errors import BadInput, NeedsPerson
from ai_scientist_nb.pipeline.campaign import Campaign
from ai_scientist_nb.study import layout
from ai_scientist_nb.study.journal import Call
from ai_scientist_nb.study.lineage import Lineage, Reuse
from ai_scientist_nb.study.recruitment import Payment, Recruitment, Recruitments
from ai_scientist_nb.study.request import Request

NO_MODEL = {"model": "none", "offline": True}
UNUSED = "Recall is worse with a misleading cue."


def plan_for(tmp_path, floor):
    (path := tmp_path / f"above-{floor}.toml").write_text(f'{PLAN}where = "recall > {floor}"\n')
    return path


def test_a_line_of_studies_hands_down_findings_and_ideas_and_counts_its_tests(model, tmp_path):
    model.otherwise = {"rationale": "A cue may mislead.", "ideas": [{"statement": UNUSED, "columns": ["recall"]}]}
    data, fresh = saved(exactly(40, -1), tmp_path / "scores.csv"), saved(exactly(40, 1, 1), tmp_path / "fresh.csv")
    (tmp_path / "a").mkdir()
    first = run_in_process(
        tmp_path / "a/s", PLAN, [data], "decide", model="scripted", base_url=model.url, effort="standard"
    )

    def after(earlier, folder, file, floor):
        request = Request(
            tmp_path / folder, (str(file),), None, plan_for(tmp_path, floor), NO_MODEL, (), (earlier.root,)
        )
        return carry_out_in_process(request, "decide")

    second = after(first, "b/s", fresh, 1)
    (told,) = StartingPoint.of(second).earlier
    assert told.findings == ["Recall is better with a cue. (contradicted)"] and told.ideas == [UNUSED]
    assert not second.load(Lineage, layout.LINEAGE).reuse

    shutil.rmtree(first.root)
    third = after(second, "c/s", shutil.copy(data, tmp_path / "renamed.csv"), 2)
    # What the first study learnt from these very data, and the idea that came of it, would unblind a new plan.
    assert sorted((each.findings[0].rpartition("(")[2], each.ideas) for each in StartingPoint.of(third).earlier) == [
        ("already tested on these data)", []),
        ("supported)", []),
    ]
    reuse = Reuse(file="data/renamed.csv", studies=1, earlier_hypotheses=1, hypotheses=2)
    assert third.load(Lineage, layout.LINEAGE).reuse == [reuse]

    # A neighbour counts without being named. A copy of it does not count again, and a broken one is passed over.
    shutil.copytree(third.root, tmp_path / "c/copy")
    shutil.copytree(third.root, tmp_path / "c/broken").joinpath(layout.LOCK).write_text("{")
    fourth = run_in_process(tmp_path / "c/t", PLAN, [data], "decide")
    assert fourth.load(Lineage, layout.LINEAGE).reuse == [reuse.model_copy(update={"file": "data/scores.csv"})]


def spend(request, tokens, money):
    with request.applied(needs_data=False) as study:
        facts = dict.fromkeys(["time", "stage", "role", "model", "request", "prompt", "reply"], "")
        study.journal.append(Call(**facts, complete=True, prompt_tokens=tokens, generated_tokens=0, seconds=0))
        paid = [Payment(amount=money * 100, places=1, by="a person", time="")]
        record = Recruitment(platform="prolific", target=1, marker="", payments=paid)
        study.write(layout.RECRUITMENT, Recruitments(experiments=[record]).encoded())


def test_each_study_of_a_campaign_gets_what_the_others_have_left(tmp_path):
    settings = {"model": "large", "max_tokens": 1000, "max_spend": 300}
    requests = Campaign(Request(tmp_path / "c", settings=settings), 3, ("Why?",)).requests()
    spend(first := next(requests), 600, 100)
    second = next(requests)
    assert (first.settings["question"], second.settings.get("question"), second.after) == (
        "Why?",
        None,
        (first.folder,),
    )
    assert (second.settings["max_tokens"], second.settings["max_spend"]) == (400, 200)
    spend(Request(second.folder, settings=second.settings), 100, 200)
    with pytest.raises(NeedsPerson, match=r"before study-3.*--max-spend"):
        next(requests)
    resumed = next(Campaign(Request(tmp_path / "c", settings={"model": "large"}), 3).requests())
    assert (resumed.settings["max_tokens"], resumed.settings["max_spend"]) == (900, 100)


def test_a_later_study_is_not_given_the_first_one_s_hosted_task(tmp_path):
    (file := tmp_path / "terms.toml").write_text('[collection]\nplatform = "prolific"\nurl = "https://example.org/a"')
    requests = Campaign(Request(tmp_path / "c", settings={"model": "large"}, collection=file), 2).requests()
    assert [each.resulting_settings().collection.url for each in requests] == ["https://example.org/a", None]


@pytest.mark.parametrize(
    ("count", "questions", "message"),
    [(2, ("Why?",), "no study can choose its own question"), (1, ("Why?", "How?"), "--studies must be from 2")],
)
def test_a_campaign_that_could_not_finish_is_refused_at_once(tmp_path, count, questions, message):
    with pytest.raises(BadInput, match=message):
        next(Campaign(Request(tmp_path / "c"), count, questions).requests())
    assert not (tmp_path / "c").exists()


@pytest.mark.heavy
def test_a_campaign_on_one_file_discloses_the_reuse_and_resumes(tmp_path):
    data, plans = saved(exactly(40, 1.5), tmp_path / "scores.csv"), [plan_for(tmp_path, n) for n in (1, 2)]
    flags = ["--data", data, "--plan", plans[0], "--plan", plans[1], "--model", "none", "--offline", "--out", "c"]
    done = scientist("campaign", *flags, cwd=tmp_path)
    assert done.returncode == 0 and "Hypotheses tested on it so far: 2" in done.output, done.output
    texts = [manuscript_in(tmp_path / "c" / name) for name in ("study-1", "study-2")]
    assert ["had been used before" in text for text in texts] == [False, True]
    again = scientist("campaign", *flags, cwd=tmp_path)
    assert again.returncode == 0 and "done in" not in again.output and again.output.count("supported") == 2
