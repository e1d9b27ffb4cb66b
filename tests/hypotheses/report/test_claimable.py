import numpy as np
import pandas as pd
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


MODELS = {
    "cox": ("Surv(time, died)", "the hazard of", -1),
    "logistic": ("won", "the chance of won being", 1),
    "ordinal": ("grade", "grade", 1),
    "multinomial": ("choice", "the chance of choice being", 1),
    "poisson": ("visits", "visits", 1),
    "negative_binomial": ("visits", "visits", 1),
    "linear": ("score", "score", 1),
}


def test_a_term_is_worded_on_the_scale_of_its_sign_whatever_the_method(tmp_path):
    """Fitness and living in the west raise each outcome. So they lengthen survival, which is to lower the hazard."""
    random, n = np.random.default_rng(0), 400
    table = pd.DataFrame({"arm": random.choice(["a", "b"], n), "fit_z": random.normal(size=n)})
    table["site"] = random.choice(["east", "north", "west"], n)
    good = 0.7 * table.fit_z + table.site.map({"east": 0, "north": -1, "west": 1.2})
    noisy = good + random.logistic(size=n)
    table = table.assign(time=random.exponential(np.exp(good)), died=random.binomial(1, 0.9, n), score=noisy)
    table = table.assign(won=np.where(noisy > 0, "yes", "no"), grade=np.digitize(noisy, [-1, 0, 1]))
    table = table.assign(choice=np.array(["p", "q", "r"])[np.digitize(noisy, [-1, 1])])
    table["visits"] = random.poisson(np.exp(good) * random.gamma(3, size=n))
    table.to_csv(tmp_path / "d.csv", index=False)
    plan = '[labels]\nfit_z = "fitness"\n' + "".join(
        f'[[hypothesis]]\nid = "H{number}"\nstatement = "The arms differ."\nterm = "arm"\ntest = "{test}"\n'
        f'formula = "{outcome} ~ arm + fit_z + site"\n'
        for number, (test, (outcome, _, _)) in enumerate(MODELS.items(), 1)
    )
    found = report_of(run_in_process(tmp_path / "s", plan, [tmp_path / "d.csv"], until="analysis")).claimable
    for number, (_, measure, sign) in enumerate(MODELS.values(), 1):
        *_, fitness, site = (each for each in found if each.id.startswith(f"H{number}/"))
        assert fitness.up.startswith(measure) and fitness.up.endswith("rose with fitness")
        assert fitness.outcome == ("effect", sign) and site.effect.startswith(measure)
        assert site.between("east", "west") == ("effect", -sign) and site.between("west", "north").sign == sign
