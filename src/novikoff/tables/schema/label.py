"""Which column is the label, when the user has not said: every column is ranked once.

A clear winner is taken, and a close call stops with the likeliest first.
"""

import re
from collections.abc import Mapping, Sequence

from novikoff.data.cells import name_key
from novikoff.errors import InputError
from novikoff.tables.names import OUTCOMES, PERSONAL, SURE_LABELS, VAGUE_OUTCOMES, names_a_label
from novikoff.tables.reader import Reader
from novikoff.tables.schema.tally import FEW_CLASSES, Tally
from novikoff.util.language import _, ngettext, pgettext
from novikoff.util.wording import listed, sentences

# Points for and against a column. A winner is clear if it leads by one.
SURE_NAME, LIKELY_NAME = 20, 10  # `label`; `class` or `y`: nothing else outweighs these
OUTCOME_NAME, VAGUE_NAME = 2, 1  # `churn`; `status`
LAST, INSIDE = 2, -4  # labels stand last, or else first
TWO_CLASSES = 1
# One of several like columns, such as the answers to a questionnaire: of two values, or of more.
LIKE_OTHERS = -2, -3
GAPS = -2
SELDOM = -7  # `sex` and `age`, or amounts such as years
RARE = 20  # a value is rare if the commonest is met this many times as often
CODE_FORMS = (re.compile("[!-~]"), re.compile("[A-Za-z][0-9]+"))  # such as e, and A12


def looks_like_classes(tally: Tally) -> bool:
    """Whether the values are few, and repeat. In the tiniest tables they need not."""
    rows = tally.total()
    most = max(4, min(FEW_CLASSES, 0.75 * rows), min(rows / 2, 5 * rows**0.5))
    return not tally.is_full and len(tally) <= most and not tally.has_fractions()


class Ranking:
    """Of the `columns` that could be the label. Only those that have `tallies` are considered."""

    def __init__(
        self, reader: Reader, columns: Sequence[int], tallies: Mapping[int, Tally]
    ) -> None:
        self.reader, self.columns, self.last = reader, columns, columns[-1]
        self.keys = [name_key(name) if reader.named else "" for name in reader.names]
        self.tallies = {
            at: tallies[at] for at in columns if at in tallies and not tallies[at].is_full
        }
        named = {at: points for at in columns if (points := self._points_for_label_name(at))}
        others = (at for at in self.tallies if at not in named and self._could_be_classes(at))
        self.points = named | {at: self._points(at) for at in others}
        # In a tie, the last column has had its due already.
        self.order = sorted(self.points, key=lambda at: (-self.points[at], at))

    def _points_for_label_name(self, at: int) -> int:
        if not (self.reader.named and names_a_label(self.reader.names[at])):
            return 0
        if self.keys[at] in SURE_LABELS:
            return SURE_NAME
        if at == self.last:
            return LIKELY_NAME
        others = {name_key(name)[:2] for name in self.reader.names if names_a_label(name)}
        if self.keys[at] == "y" and ("x" in self.keys or others - {"y", "y("}):
            return 0  # a coordinate
        return LIKELY_NAME * (at in self.tallies and looks_like_classes(self.tallies[at]))

    def _could_be_classes(self, at: int) -> bool:
        tally = self.tallies[at]
        repeats = at == self.last or len(tally) <= 0.75 * tally.total()
        return len(tally) > 1 and repeats and looks_like_classes(tally)

    def _points(self, at: int) -> int:
        tally, key = self.tallies[at], self.keys[at]
        name = OUTCOME_NAME if key in OUTCOMES else VAGUE_NAME * key.endswith(VAGUE_OUTCOMES)
        place = LAST if at == self.last else INSIDE * (at != self.columns[0] and not name)
        between = [other for other in self.tallies if other not in (self.columns[0], self.last, at)]
        n_like = sum(_resemble(tally, self.tallies[other]) for other in between)
        in_series = n_like > 1 or (0 < n_like == len(self.columns) - 2 and len(tally) > 2)
        return (
            name
            + place
            + TWO_CLASSES * (len(tally) == 2)
            + (LIKE_OTHERS[len(tally) > 2] if in_series and not name else 0)
            + GAPS * (tally.n_missing() > 0)
            + SELDOM * (key in PERSONAL or _are_amounts(tally))
        )

    def winner(self) -> int:
        """The label. If no column could be one, the last, whose fault the caller then names."""
        if not self.order:
            return self.last
        best, *rivals = self.order
        points, name = self.points[best], self.reader.name
        if points >= LIKELY_NAME:
            if len(tied := [at for at in self.order if self.points[at] == points]) == 1:
                return best
            message = _("In {file}, {columns} could be the label. Say which with --target.")
            columns = listed([self.reader.names[at] for at in tied], "or")
            raise InputError(message.format(file=name, columns=columns))
        last = self.tallies.get(self.last)
        if not rivals:
            # A last column of one value is more likely a label with one class than a feature.
            doubtful = points <= SELDOM + TWO_CLASSES or (last is not None and len(last) < 2)
            return self.last if doubtful else best
        expected = best == self.last or self.keys[best] in OUTCOMES
        if expected and points > self.points[rivals[0]] and not self.tallies[best].n_missing():
            return best
        if self.last not in self.points:
            return self.last
        doubt = _("In {file}, it is not clear which column is the label.")
        if n := self.tallies[self.last].n_missing():
            doubt = ngettext(
                "In {file}, {column} may not be the label: it is empty in {n:,} row.",
                "In {file}, {column} may not be the label: it is empty in {n:,} rows.",
                n,
            )
        keep = _("To keep {column} as the label, give --target {target}.")
        fields = {"column": self.reader.title(self.last), "target": self.reader.argument(self.last)}
        raise InputError(
            sentences(
                doubt.format(file=name, n=n, **fields),
                self.advice(),
                None if self.last in self.order[:3] else keep.format(**fields),
            )
        )

    def advice(self, refused: int | None = None) -> str:
        """The likeliest labels, for a message that stops."""
        likely = [at for at in self.order if at != refused and at in self.tallies][:3]
        if not likely:
            return _("Name the label column with --target, or give a file of labels with --labels.")
        shown = [
            f"--target {self.reader.argument(at)} ({listed(self.tallies[at].values(), most=4)})"
            for at in likely
        ]
        message = _("Likely labels: {targets}. For labels in a file of their own, give --labels.")
        return message.format(targets=pgettext("between choices", "; ").join(shown))


def _are_amounts(tally: Tally) -> bool:
    """Whether the values are many numbers. Class codes run on from 0 or 1, and none is rare."""
    if len(tally) <= FEW_CLASSES or len(numbers := tally.numbers()) < len(tally):
        return False
    times = [*map(tally.times, tally.spellings)]
    in_a_run = min(numbers) in (0, 1) and max(numbers) - min(numbers) < len(tally)
    return not in_a_run or RARE * min(times) < max(times)


def _resemble(one: Tally, other: Tally) -> bool:
    """Whether two columns share half their values, or both hold codes of one form."""
    ours, theirs = one.loose_values, other.loose_values
    every = ours | theirs
    return 2 * len(ours & theirs) >= len(every) or any(
        all(type(value) is str and form.fullmatch(value) for value in every) for form in CODE_FORMS
    )
