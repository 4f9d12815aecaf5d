"""The margin solver and the exact checker."""

SEPARABLE = "separable"
NOT_SEPARABLE = "not separable"
ONLY_BY_ROUNDING = "separable only by rounding"
UNDECIDED = "undecided"
