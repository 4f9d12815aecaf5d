"""Checks of the solver's claims that hold for the numbers as stored, with no tolerance.

Nothing here comes from the solver. Floating point is trusted only where a rigorous bound on its
error settles the question, and the rest is done in integers. The bounds are those of Higham,
Accuracy and Stability of Numerical Algorithms, chapter 3, and hold for any order of summation.
"""

from novikoff.proof.checker.combinations import (
    Combination,
    margin_ceiling,
    meeting_weights,
    nearly_meet,
)
from novikoff.proof.checker.planes import least_margin, margin_floor, radius_ceiling

__all__ = [
    "Combination",
    "least_margin",
    "margin_ceiling",
    "margin_floor",
    "meeting_weights",
    "nearly_meet",
    "radius_ceiling",
]
