"""The rows and settings that a fit works with."""

from dataclasses import dataclass

from novikoff.data.problem import Problem
from novikoff.data.source import Source
from novikoff.learn.options import Options, Settings


@dataclass(frozen=True, eq=False)
class Plan:
    problem: Problem
    settings: Settings
    source: Source

    @classmethod
    def of(cls, problem: Problem, options: Options) -> "Plan":
        problem, settings = options.applied_to(problem)
        return cls(problem, settings, problem.training)
