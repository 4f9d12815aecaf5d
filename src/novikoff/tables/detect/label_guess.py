"""Which column is the label when the user has not said, and when to ask instead.

The first rows give a guess: a column named as a label, or else the last. A guess by position is
then held against the whole file. It stands unless it would drop rows or has a likelier rival.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from novikoff.data.cells import Value, in_order, parse, spelling
from novikoff.errors import InputError
from novikoff.tables.detect.names import (
    OUTCOMES,
    PERSONAL,
    SURE_LABELS,
    VAGUE_OUTCOMES,
    names_a_label,
)
from novikoff.tables.prepare.tally import FEW_CLASSES
from novikoff.tables.read_options import name_key
from novikoff.tables.reader import Reader
from novikoff.tables.table import Column, Table
from novikoff.util.language import _, ngettext, pgettext
from novikoff.util.wording import listed, sentences

MOST_VALUES = 200  # in a column that could be the label
MOST_COLUMNS = 2000  # that are searched for candidates
RARE = 20  # a value is rare if the commonest is met this many times as often
CODE_FORMS = (re.compile("[!-~]"), re.compile("[A-Za-z][0-9]+"))  # such as e, and A12

Tables = Callable[[], Iterable[Table]]  # goes through the whole file


class Values:
    """How often each value of a column is met, as long as they could be classes."""

    def __init__(self, first_rows: Column | None = None) -> None:
        self.times: Counter[Value] = Counter()
        self.unbounded = False  # there are fractions, or too many
        if first_rows is not None:
            self.add(first_rows)

    def add(self, column: Column) -> None:
        if self.unbounded:
            return
        values, counts = column.counted()
        for at in np.flatnonzero(counts)[: 2 * MOST_VALUES].tolist():
            if column.declared or parse(values[at]) is not None:
                self.times[values[at]] += int(counts[at])
        fractions = any(isinstance(v, float) and not v.is_integer() for v in self.times)
        self.unbounded = fractions or len(self.times) > MOST_VALUES

    def __len__(self) -> int:
        return len(self.times)

    def are_words(self) -> bool:
        return any(isinstance(value, str | bool) for value in self.times)

    def could_be_classes(self) -> bool:
        """Whether there are two or more, and they repeat. In the tiniest tables they hardly do."""
        most = max(min(FEW_CLASSES, 0.75 * self.times.total()), self.times.total() / 2)
        return not self.unbounded and 1 < len(self) <= most

    def are_amounts(self) -> bool:
        """Whether they are many numbers. Class codes run on from 0 or 1, and none is rare."""
        if self.are_words() or len(self) <= FEW_CLASSES:
            return False
        numbers, times = [float(value) for value in self.times], self.times.values()
        in_a_run = min(numbers) in (0, 1) and max(numbers) - min(numbers) < len(self)
        return self.unbounded or not in_a_run or RARE * min(times) < max(times)

    def resemble(self, other: "Values") -> bool:
        """Whether two columns share half their values, or both hold codes of one form."""
        if self.unbounded or other.unbounded:
            return False
        ours, theirs = self.times.keys(), other.times.keys()
        every = ours | theirs
        return 2 * len(ours & theirs) >= len(every) or any(
            all(isinstance(value, str) and form.fullmatch(value) for value in every)
            for form in CODE_FORMS
        )

    def shown(self) -> str:
        values = in_order(self.times)
        return listed([spelling(value) for value in values], most=4)


def named_label(reader: Reader, head: Table, columns: Sequence[int]) -> int | None:
    """The one of those columns whose name plainly says that it is the label."""
    names, keys = reader.names, [name_key(name) for name in reader.names]
    plain = [at for at in columns if reader.named and names_a_label(names[at])]
    kinds = len({keys[at].partition("(")[0] for at in plain})  # y and y (7) are one name twice
    sure = [at for at in plain if keys[at] in SURE_LABELS]
    likely = [
        at
        for at in plain
        if not (found := Values(head.column(at))).unbounded
        and (len(found) <= 4 or found.could_be_classes())
        and not (keys[at] == "y" and at != columns[-1] and ("x" in keys or kinds > 1))
    ]
    if len(chosen := sure or likely) > 1:
        message = _("In {file}, {columns} could be the label. Say which with --target.")
        rivals = listed([names[at] for at in chosen], "or")
        raise InputError(message.format(file=reader.name, columns=rivals))
    return chosen[0] if chosen else None


class LabelGuess:
    """The last of `columns` as the label. It is shown every row, and then checked."""

    def __init__(self, reader: Reader, head: Table, columns: Sequence[int]) -> None:
        self.reader, self.head, self.columns, self.at = reader, head, columns, columns[-1]
        self.keys = {at: name_key(reader.names[at]) for at in columns}
        self.outcomes = [at for at in columns if self.keys[at] in OUTCOMES | VAGUE_OUTCOMES]
        # These are followed through the whole file. Any other is judged by the first rows.
        self.values = {at: Values() for at in {*columns[:2], *columns[-3:], *self.outcomes}}
        for at in self.values.keys() - {self.at}:
            self.values[at].unbounded = Values(head.column(at)).unbounded

    def add(self, table: Table) -> None:
        for at, values in self.values.items():
            values.add(table.column(at))

    def check(self, n_unlabelled: int, tables: Tables) -> None:
        """Stop, and name the candidates, if the guess would drop rows or has a likelier rival."""
        own, rivals = self.values[self.at], self._named_rivals() or self._first_rival()
        if n_unlabelled:
            doubt = ngettext(
                "In {file}, {column} may not be the label: it is empty in {n:,} row.",
                "In {file}, {column} may not be the label: it is empty in {n:,} rows.",
                n_unlabelled,
            )
        elif rivals:
            doubt = _("In {file}, {rival} is a likelier label than {column}.")
        elif own.are_amounts() and all(float(value).is_integer() for value in own.times):
            doubt = _("In {file}, {column} holds amounts, and does not look like classes.")
        else:
            return
        found = candidates(self.reader, self.head, self.columns[:-1], tables)
        if not (n_unlabelled or rivals or any(len(v) <= FEW_CLASSES for v in found.values())):
            return
        title = self.reader.title
        rival = title(rivals[0]) if rivals else ""
        keep = _("To keep {column} as the label, give --target {target}.")
        raise InputError(
            sentences(
                doubt.format(
                    file=self.reader.name, column=title(self.at), rival=rival, n=n_unlabelled
                ),
                advice(self.reader, {at: self.values[at] for at in rivals} | found)
                if found
                else None,
                keep.format(column=title(self.at), target=self.reader.argument(self.at))
                if own.could_be_classes() or len(own) <= FEW_CLASSES
                else None,
            )
        )

    def _named_rivals(self) -> list[int]:
        """Columns named as an outcome. A vague name counts only against more than two classes."""
        if self.at in self.outcomes:
            return []
        several = len(self.values[self.at]) > 2
        named = (at for at in self.outcomes if several or self.keys[at] in OUTCOMES)
        return [at for at in named if self.values[at].could_be_classes()]

    def _first_rival(self) -> list[int]:
        """The first column, if the last is one of several like columns, and it stands out more."""
        if len(self.columns) < 3 or self.at in self.outcomes:
            return []
        at, *between, _last = self.columns
        first, own = self.values[at], self.values[self.at]
        if not first.could_be_classes() or first.are_amounts() or self.keys[at] in PERSONAL:
            return []
        others = [
            self.values[other] if other in self.values else Values(self.head.column(other))
            for other in between[-MOST_COLUMNS:]
        ]
        like_last, like_first = (sum(map(values.resemble, others)) for values in (own, first))
        in_series = like_last > 1 or (like_last == len(others) and len(own) > 2)
        stands_out = like_first < like_last or len(first) == 2 < len(own)
        return [at] if in_series and stands_out else []


def candidates(
    reader: Reader, head: Table, columns: Sequence[int], tables: Tables
) -> dict[int, Values]:
    """Those of the columns that could be the label, the likeliest first."""
    found = {at: Values() for at in columns[:MOST_COLUMNS] if not Values(head.column(at)).unbounded}
    for table in tables() if found else ():
        for at, values in found.items():
            values.add(table.column(at))

    def doubt(at: int) -> tuple[bool, bool, bool, int]:
        values, key = found[at], name_key(reader.names[at])
        named = names_a_label(reader.names[at]) or key in OUTCOMES | VAGUE_OUTCOMES
        inside = at not in (*columns[:1], *columns[-1:])
        return not named, inside, not values.are_words(), len(values)

    able = [at for at, values in found.items() if values.could_be_classes()]
    able = [at for at in able if not found[at].are_amounts()] or able
    return {at: found[at] for at in sorted(able, key=doubt)}


def advice(reader: Reader, likely: dict[int, Values]) -> str:
    if not likely:
        return _("Name the label column with --target, or give a file of labels with --labels.")
    shown = [f"--target {reader.argument(at)} ({likely[at].shown()})" for at in [*likely][:3]]
    message = _("Likely labels: {targets}. For labels in a file of their own, give --labels.")
    return message.format(targets=pgettext("between choices", "; ").join(shown))
