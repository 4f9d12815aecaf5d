"""The voted perceptron of Freund and Schapire (1999): every weight vector of a run has a vote.

No weight vector is stored. Each is the one before it plus one update, so the scores that they all
give a row are a running sum over the updates.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from novikoff.data.matrix import dense, require_finite
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Matrix
from novikoff.model.json_arrays import indices_from_json, vector_from_json
from novikoff.model.kernel import Support, SupportModel, finite_scores
from novikoff.model.kernel_function import CACHED_VALUES, strips
from novikoff.model.linear import line_count
from novikoff.util.language import _, ngettext
from novikoff.util.text import json_value
from novikoff.util.wording import clauses

MOST_VOTES = 1 << 53
NARROW = 128
PLANES_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Line:
    """The updates that moved one hyperplane."""

    updates: Array  # their positions among all the updates
    slots: Array
    steps: Array
    biases: Array
    votes: Array
    votes_in_all: float

    def scores(self, values: Array) -> Array:
        """After each of the updates, for each row of these kernel values."""
        scores = values.take(self.slots, axis=1)
        scores *= self.steps
        np.cumsum(scores, axis=1, out=scores)
        finite_scores(scores[:, -1:])
        scores += self.biases
        return scores


@dataclass(frozen=True, kw_only=True, eq=False)
class VotedModel(SupportModel):
    """The arrays from `slots` to `votes` hold one value for each update."""

    kind = "voted"
    slots: Array  # the support row that was added...
    lines: Array  # ...to this hyperplane...
    steps: Array  # ...times this
    rivals: Array | None  # joint rule: the hyperplane that it was also taken from
    votes: Array  # the rows that the result survived, counting the one that made it
    start_votes: Array  # the rows that each zero vector survived
    fit_intercept: bool

    @property
    def description(self) -> str:
        votes, rows = len(self.votes), len(self.support)
        voters = ngettext(
            "a vote among {n:,} weight vector", "a vote among {n:,} weight vectors", votes
        )
        made_of = ngettext(
            "made of {n:,} support row z; K is {kernel}",
            "made of {n:,} support rows z; K is {kernel}",
            rows,
        )
        kernel = self.support.kernel.formula
        return clauses(voters.format(n=votes), made_of.format(n=rows, kernel=kernel))

    @np.errstate(all="ignore")
    def scores(self, X: Matrix) -> Array:
        """The share of the votes for a class, less the share against it: from -1 to 1."""
        lines = [self._line(k) for k in range(len(self.start_votes))]
        poll = self._poll_sides if self.rivals is None else self._poll_classes
        shares = np.empty((X.shape[0], len(lines)))
        linear = self.support.kernel.name == "linear" and self.rivals is None
        if linear and X.shape[1] <= min(NARROW, X.shape[0]):
            require_finite(X)
            for k, line in enumerate(lines):
                shares[:, k] = self._poll_planes(line, X)
        else:
            for part, values in self.support.values(X):
                shares[part] = poll(lines, values)
        return 2 * shares - 1

    def to_json(self) -> dict[str, Any]:
        names = ("slots", "lines", "steps", "rivals", "votes", "start_votes", "fit_intercept")
        return self.support.to_json() | json_value({name: getattr(self, name) for name in names})

    @classmethod
    def from_json(cls, fields: dict[str, Any], classes: Array, preparation: Preparation) -> Self:
        lines, support = line_count(len(classes)), Support.from_json(fields, preparation.n_features)
        size, joint = len(fields["steps"]), fields["rivals"] is not None
        if not isinstance(fields["fit_intercept"], bool):
            raise ValueError(_('"fit_intercept" should be true or false'))
        if joint and (lines == 1 or not size):
            raise ValueError(_('"rivals" should be null'))
        return cls(
            classes=classes,
            preparation=preparation,
            support=support,
            slots=indices_from_json(fields, "slots", size, 0, len(support)),
            lines=indices_from_json(fields, "lines", size, 0, lines),
            steps=vector_from_json(fields, "steps", size),
            rivals=indices_from_json(fields, "rivals", size, 0, lines) if joint else None,
            votes=indices_from_json(fields, "votes", size, 1, MOST_VOTES),
            start_votes=indices_from_json(fields, "start_votes", lines, 0, MOST_VOTES),
            fit_intercept=fields["fit_intercept"],
        )

    def _line(self, k: int) -> Line:
        added = self.lines == k
        updates = np.flatnonzero(added if self.rivals is None else added | (self.rivals == k))
        steps = np.where(added[updates], self.steps[updates], -self.steps[updates])
        biases, votes = np.cumsum(steps) * self.fit_intercept, self.votes[updates].astype(float)
        in_all = max(votes.sum() + self.start_votes[k], 1)
        return Line(updates, self.slots[updates], steps, biases, votes, in_all)

    def _poll_planes(self, line: Line, X: Matrix) -> Array:
        """`_poll_sides` for few columns: on spambase it is twice as fast to rebuild each w."""
        votes, w = np.zeros(X.shape[0]), np.zeros((1, X.shape[1]))
        for some in strips(len(line.steps), 1, PLANES_AT_ONCE):
            changes = dense(self.support.rows[line.slots[some]]) * line.steps[some, None]
            w = np.cumsum(np.concatenate([w[-1:], changes]), axis=0)[1:]
            for part in strips(X.shape[0], len(w), 4 * CACHED_VALUES):
                scores = dense(X[part]) @ w.T
                finite_scores(scores[:, -1])
                votes[part] += np.einsum("ij,j", scores > -line.biases[some], line.votes[some])
        return votes / line.votes_in_all

    def _poll_sides(self, lines: list[Line], values: Array) -> Array:
        """Each weight vector votes for its class if its score is above zero."""
        shares = np.empty((len(values), len(lines)))
        for k, line in enumerate(lines):
            for part in strips(len(values), len(line.votes), CACHED_VALUES):
                ayes = np.einsum("ij,j", line.scores(values[part]) > 0, line.votes)
                shares[part, k] = ayes / line.votes_in_all
        return shares

    def _poll_classes(self, lines: list[Line], values: Array) -> Array:
        """Joint rule: the weights after each update vote for the class they score highest."""
        size, votes = len(self.votes), self.votes.astype(np.float64)
        lifetimes = [np.diff(line.updates, prepend=0, append=size) for line in lines]
        shares = np.empty((len(values), len(lines)))
        for part in strips(len(values), size, CACHED_VALUES):
            rows = values[part]
            best = np.full((len(rows), size), -np.inf)
            winners = np.zeros(best.shape, np.intp)
            for k, line in enumerate(lines):
                from_zero = np.column_stack([np.zeros(len(rows)), line.scores(rows)])
                scores = np.repeat(from_zero, lifetimes[k], axis=1)
                np.putmask(winners, scores > best, k)
                np.maximum(best, scores, out=best)
            shares[part] = [np.bincount(row, votes, len(lines)) for row in winners]
        return shares / votes.sum()
