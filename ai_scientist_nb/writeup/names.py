"""What tests, effect sizes, corrections and authors are called, in Markdown."""

from ai_scientist_nb.documents.markdown import escape
from ai_scientist_nb.study.lock import Lock, Version

TESTS = {
    "one_sample_t": "a one-sample *t* test",
    "student_t": "Student’s *t* test",
    "welch_t": "Welch’s *t* test",
    "paired_t": "a paired *t* test",
    "mann_whitney": "the Mann–Whitney test",
    "wilcoxon": "Wilcoxon’s signed-rank test",
    "anova": "analysis of variance",
    "welch_anova": "Welch’s analysis of variance",
    "kruskal": "the Kruskal–Wallis test",
    "rm_anova": "repeated-measures analysis of variance",
    "mixed_anova": "mixed-design analysis of variance",
    "friedman": "Friedman’s test",
    "ancova": "analysis of covariance",
    "pearson": "Pearson’s correlation",
    "spearman": "Spearman’s rank correlation",
    "partial_correlation": "partial correlation",
    "chi_square": "a chi-square test of independence",
    "fisher": "Fisher’s exact test",
    "binomial": "the exact binomial test",
    "mcnemar": "McNemar’s exact test",
    "linear": "least-squares regression",
    "logistic": "logistic regression",
    "poisson": "Poisson regression",
    "mixed": "a linear mixed model",
    "mixed_logistic": "a logistic mixed model",
    "mediation": "mediation analysis",
    "custom": "custom code",
}
SYMBOLS = {
    "t": "*t*",
    "z": "*z*",
    "F": "*F*",
    "U": "*U*",
    "T": "*T*",
    "H": "*H*",
    "r": "*r*",
    "rho": "*r*~s~",
    "partial_r": "partial *r*",
    "chi2": "χ²",
}
NONCENTRAL = "with an interval from the noncentral {} distribution"
SHARE_OF_VARIANCE = "the share of variance explained, " + NONCENTRAL.format("*F*")
# For each effect size: its symbol, and what the Methods say that it is.
EFFECTS = {
    "cohen_d": ("*d*", "Cohen’s *d*, " + NONCENTRAL.format("*t*")),
    "cohen_dz": (
        "*d*~z~",
        "the mean difference over the standard deviation of the differences (*d*~z~), " + NONCENTRAL.format("*t*"),
    ),
    "cohen_d_av": (
        "*d*~av~",
        "the mean difference over the root of the groups’ average variance (*d*~av~), with Bonett’s interval",
    ),
    "cohen_d_total": ("*d*~t~", "the difference over the root of all the variance components together (*d*~t~)"),
    "cohen_h": ("*h*", "Cohen’s *h*, with an interval from Clopper and Pearson’s for the proportion"),
    "beta": ("β", "the slope in standard deviations of outcome and predictor (β)"),
    "r": ("*r*", "the correlation itself, with an interval from Fisher’s transformation"),
    "rho": ("*r*~s~", "the correlation itself, with Bonett and Wright’s interval"),
    "partial_r": ("partial *r*", "the partial correlation, with an interval from Fisher’s transformation"),
    "rank_biserial": ("*r*~rb~", "the rank-biserial correlation (*r*~rb~), with a large-sample interval"),
    "cramer_v": ("Cramér’s *V*", "Cramér’s *V*, " + NONCENTRAL.format("chi-square")),
    "cohen_w": ("*w*", "Cohen’s *w*, " + NONCENTRAL.format("chi-square")),
    "epsilon_squared": ("ε²", "the share of the ranks’ variance explained (ε²), with an approximate interval"),
    "kendall_w": ("Kendall’s *W*", "Kendall’s *W*, with an approximate interval"),
    "odds_ratio": ("*OR*", "the odds ratio (*OR*)"),
    "rate_ratio": ("*RR*", "the rate ratio (*RR*)"),
    "r_squared": ("*R*²", SHARE_OF_VARIANCE),
    "eta_squared": ("η²", SHARE_OF_VARIANCE),
    "partial_eta_squared": ("partial η²", "partial η², " + NONCENTRAL.format("*F*")),
    "weighted_eta_squared": (
        "weighted η²",
        "η² with each observation weighted by its precision, " + NONCENTRAL.format("*F*"),
    ),
    "standardised_indirect": ("standardised indirect effect", "the indirect effect in standard deviations"),
}
CORRECTIONS = {"holm": "Holm", "bonferroni": "Bonferroni", "bh": "Benjamini–Hochberg"}


def written_by(lock: Lock, version: Version) -> str:
    """Who wrote this version of a plan, and the first if someone else wrote that."""
    first = lock.versions[0]
    if first.author == version.author or first.sha256 == version.sha256:
        return f"written by {author(first.author)}"
    return f"first written by {author(first.author)}, changed by {author(version.author)},"


def author(name: str) -> str:
    return {"a person": "the authors", "builtin": "the built-in language model"}.get(name, f"the model {escape(name)}")
