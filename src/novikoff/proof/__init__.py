"""Verdicts on separability: solvers that find the evidence, and a checker that upholds it."""

from novikoff.util.language import N_

SEPARABLE = N_("separable")
NOT_SEPARABLE = N_("not separable")
ONLY_BY_ROUNDING = N_("separable only by rounding")
UNDECIDED = N_("undecided")
