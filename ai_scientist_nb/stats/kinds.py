"""The catalogue's tests, by how they treat their data."""

TWO_GROUPS = ("student_t", "welch_t", "mann_whitney")
TWO_CONDITIONS = ("paired_t", "wilcoxon", "mcnemar")
ONE_WAY = ("welch_anova", "kruskal")
REPEATED = ("rm_anova", "mixed_anova", "friedman")
COUNTS = ("chi_square", "fisher")
CORRELATIONS = ("pearson", "spearman", "partial_correlation")
MIXED = ("mixed", "mixed_logistic")
BINARY = ("logistic", "mixed_logistic")
EXACT_SHARES = ("binomial", "mcnemar")
OF_EVENTS = (*BINARY, *EXACT_SHARES)
REGRESSIONS = ("linear", "logistic", "poisson", *MIXED)

COMPARE_TWO = (*TWO_GROUPS, *TWO_CONDITIONS)
# To these a number is a group's label, and to the next a number has a slope.
ON_FACTORS = (*COMPARE_TWO, *ONE_WAY, *REPEATED, *COUNTS, "anova")
ON_SLOPES = (*CORRELATIONS, *REGRESSIONS, "mediation")
ONE_PREDICTOR = (*COMPARE_TWO, *ONE_WAY, *COUNTS, "friedman", "pearson", "spearman")
NEVER_AVERAGED = (*COUNTS, *MIXED, *EXACT_SHARES, "logistic", "poisson")
# These take "outcome ~ 1", for an overall mean, proportion or rate.
OVERALL = ("one_sample_t", "wilcoxon", "binomial", *REGRESSIONS)
WITH_BAYES_FACTOR = ("one_sample_t", "student_t", "welch_t", "paired_t", "pearson")
CAN_BE_ROBUST = ("anova", "ancova", "linear", "poisson", "mixed_anova")
CAN_CLUSTER = ("anova", "ancova", "linear", "logistic", "poisson")
CAN_BE_SERIES = ("linear",)
CAN_CONTRAST = ("anova", "welch_anova", "ancova", "rm_anova", "mixed_anova", *REGRESSIONS)
ROBUST = "robust"
