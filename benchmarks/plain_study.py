"""What `speed.py` compares a study with: the files that people read, made with the same libraries and no checks.

Those are one Welch test, its figure in three formats, a power curve, a plan in two formats and a paper in four.

    python benchmarks/plain_study.py DATA.csv FOLDER
"""

import json
import os
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pypandoc
import typst
from scipy import stats

data = pd.read_csv(sys.argv[1]).dropna(subset=["body_mass_g", "sex"])
os.chdir(sys.argv[2])
male, female = (data.loc[data["sex"] == sex, "body_mass_g"] for sex in ("male", "female"))
result = stats.ttest_ind(male, female, equal_var=False)
Path("results.json").write_text(json.dumps({"t": result.statistic, "df": result.df, "p": result.pvalue}))

effects, size = np.linspace(0, 0.6, 25), len(male) * len(female) / len(data)
plt.plot(effects, stats.nct.sf(stats.t.isf(0.025, len(data) - 2), len(data) - 2, effects * np.sqrt(size)))
plt.gca().set(xlabel="True effect (d)", ylabel="Power")
plt.savefig("power.png", dpi=200)

_, axes = plt.subplots(figsize=(4.2, 2.9))
for place, values in enumerate((female, male)):
    axes.scatter(place + np.random.default_rng(0).uniform(-0.2, 0.2, len(values)), values, s=8, alpha=0.45)
    axes.errorbar(place, values.mean(), stats.t.isf(0.025, len(values) - 1) * values.sem(), fmt="Dk")
axes.set(xticks=[0, 1], xticklabels=["female", "male"], ylabel="Body mass (g)")
for extension in ("png", "pdf", "svg"):
    plt.savefig(f"figure.{extension}", dpi=300)

rows = "\n".join(f"| {sex} | {len(v)} | {v.mean():.0f} ({v.std():.0f}) |" for sex, v in data.groupby("sex").body_mass_g)
plan = "# Analysis plan\n\nWelch's test compares the sexes.\n\n![Power of the test](power.png)\n"
paper = f"""# Are male penguins heavier than females?

| Sex | n | Body mass (g) |
| --- | --- | --- |
{rows}

Males were heavier, *t*({result.df:.1f}) = {result.statistic:.2f}, *p* = {result.pvalue:.2g}.

![Body mass by sex](figure.png)
"""
for name, text, kinds in (("plan", plan, ("docx", "typst")), ("paper", paper, ("docx", "latex", "html", "typst"))):
    for kind in kinds:
        pypandoc.convert_text(text, kind, "markdown", ["--standalone"] * (kind == "latex"), outputfile=f"{name}.{kind}")
    typst.compile(f"{name}.typst", output=f"{name}.pdf")
