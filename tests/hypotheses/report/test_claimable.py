from support.studies import PLAN, run_in_process

from ai_scientist_nb.writeup.report import report_of

MORE = """
[[hypothesis]]
id = "H2"
statement = "Species differ in mass."
formula = "body_mass_g ~ species"

[[hypothesis]]
id = "H3"
statement = "Mass rises with flipper length, whatever the year."
formula = "body_mass_g ~ flipper_length_mm + year"
term = "flipper_length_mm"
direction = "positive"
assume = ["amounts"]

[[hypothesis]]
id = "H4"
statement = "The relation of bill depth to flipper length"
formula = "bill_depth_mm ~ flipper_length_mm"
estimate_only = true

[protocol]
manipulated = ["year"]
"""


def test_each_result_is_claimable_in_the_direction_that_the_data_have(tmp_path):
    """Of the Palmer penguins, males and Gentoos are the heaviest, and long flippers go with shallow bills."""
    found = {
        each.id: each for each in report_of(run_in_process(tmp_path / "s", PLAN + MORE, until="analysis")).claimable
    }
    assert found["H1"].up.startswith("body mass was higher in the male") and found["H1"].outcome == ("effect", 1)
    assert found["H1"].between("female", "male") == ("effect", -1) and found["H1"].has("large")
    assert not found["H2"].up and found["H2"].between("Gentoo", "Adelie") == ("effect", 1)
    assert found["H2"].between("Adelie", "Chinstrap").shown == "unclear"
    assert found["H3"].outcome == ("effect", 1) and not found["H3"].is_causal
    assert "year" in found["H3/1"].up and found["H3/1"].outcome == ("effect", -1) and found["H3/1"].is_causal
    assert found["H4"].outcome == ("effect", -1) and not found["H4"].has("supported")
