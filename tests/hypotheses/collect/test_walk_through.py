import re

import numpy as np
import pandas as pd
import pytest
from support.manual import commands
from support.needs import ROOT
from support.platforms import PAVLOVIA_TOKEN, PROLIFIC_TOKEN, Fault
from support.studies import results_in, scientist


@pytest.mark.heavy
def test_the_manuals_first_collection_goes_from_its_draft_to_its_manuscript(tmp_path, platforms):
    manual = (ROOT / "docs" / "how-to" / "collect-data.md").read_text(encoding="utf-8")
    (tmp_path / "plan.toml").write_text(re.search("(?s)```toml\n(.*?)```", manual)[1])
    draft, publish, watch, go_on, permit = (words[1:] for words in commands("docs/how-to/collect-data.md"))
    options = {"cwd": tmp_path, "env": {"XDG_CONFIG_HOME": str(tmp_path / "config"), "SCIENTIST_OFFLINE": "1"}}
    platforms.faults = [Fault("POST", "/studies/", after=True)]

    drafted = scientist(*draft, **options)
    assert drafted.returncode == 3, drafted.output
    assert [(each["status"], each["reward"]) for each in platforms.studies] == [("UNPUBLISHED", 400)]
    for line in re.findall(r"(?m)^(?:Cost|Places|Data|  \|) .*", manual):
        assert line in drafted.output

    assert scientist(*publish, **options).returncode == 0
    assert [each["status"] for each in platforms.studies] == ["ACTIVE"]

    recalled = np.random.default_rng(0).integers([50, 20], [80, 50], (40, 2))
    platforms.take_part(pd.DataFrame({"cue": ["cued", "uncued"], "recall": person}) for person in recalled)
    (tmp_path / "studies").mkdir()
    for words in (watch, go_on, permit):
        done = scientist(*words, **options)
        assert done.returncode == 0, done.output
    assert results_in(tmp_path / "study")["H1"]["estimate"] == pytest.approx((recalled @ [1, -1]).mean())
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert PROLIFIC_TOKEN.encode() not in stored and PAVLOVIA_TOKEN.encode() not in stored
