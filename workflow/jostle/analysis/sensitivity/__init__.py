"""Which conditions drive success: the posterior over the factors, given an outcome."""

ESTIMATORS = ("auto", "mnpe", "npe", "ratio")
PRIORS = ("uniform", "sampled")
