"""A fit with its data, for the drawings and the report."""

from dataclasses import dataclass
from typing import Any

from novikoff.evaluate.bound import Bound
from novikoff.learn.fit import Fit
from novikoff.model.confusion import Confusion
from novikoff.show.terminal.summary import Facts, fit_facts


@dataclass(frozen=True, eq=False)
class Findings:
    fit: Fit
    data: Any
    bound: Bound | str | None = None

    @property
    def test(self) -> Confusion | None:
        return self.fit.test

    @property
    def folds(self) -> list[Confusion] | None:
        return self.fit.folds

    def facts(self) -> Facts:
        return fit_facts(self.fit, self.data, self.bound)
