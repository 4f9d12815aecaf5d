"""One look at every row, to learn how the columns must be prepared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data.cells import Likeness, Value, is_stray, spelling
from novikoff.data.preparation import Input, Preparation, SparseScales
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.tables.detect.roles import Roles
from novikoff.tables.prepare.column_sums import ColumnSums, SparseSums
from novikoff.tables.prepare.copies import LabelCopies
from novikoff.tables.prepare.gaps import OWN_LABEL
from novikoff.tables.prepare.origins import Origins, Rounding
from novikoff.tables.prepare.tally import MAX_CHOSEN_CATEGORIES, Tally
from novikoff.tables.table import Table
from novikoff.util.language import _
from novikoff.util.limits import MAX_CATEGORIES

Numbers = tuple[float, ...]


class Survey:
    """`spread` asks for deviations too. Given a `model`, the columns are taken as it took them."""

    def __init__(
        self,
        names: Sequence[str],
        roles: Roles,
        spread: bool,
        model: Preparation | None,
        keep_case: bool,
    ) -> None:
        self.names, self.roles, self.spread = names, roles, spread
        self.n_rows = 0
        self.likeness = Likeness.CASED if keep_case else Likeness.LOOSE
        self.labels = Tally(self.likeness)
        self.label_word: tuple[str, int, Value | None] | None = (
            None  # the first that is not a number
        )
        self.copies: LabelCopies | None = None
        self.columns = [at for at in roles.features if at not in roles.text]
        self.places = {at: place for place, at in enumerate(self.columns)}
        self.sums = ColumnSums(self.columns, spread)
        self.origins = Origins([at for at in self.columns if at not in roles.categorical])
        self.n_words: Counter[int] = Counter()  # cells that could not stand among numbers
        self.tallied_rows: Counter[int] = Counter()  # a piece with no word is not tallied
        self.first_word: dict[int, tuple[str, str]] = {}  # where it is, and what
        inputs = dict(zip(roles.features, model.inputs, strict=False)) if model else {}
        self.tallies = {
            at: Tally(
                model.known(inputs[at]).likeness if model else self.likeness, MAX_CHOSEN_CATEGORIES
            )
            for at in roles.categorical & self.places.keys()
        }
        self.texts: dict[int, Any] = {}
        if roles.text:
            from novikoff.tables.prepare.words import WordCounts

            self.texts = {at: WordCounts(inputs.get(at)) for at in roles.text}

    def add(self, file: str, table: Table) -> None:
        self.n_rows += len(table)
        if (label := table.label) is not None and not self.labels.is_full:
            self.labels.add(label, table.weights)
            if label.words is not None and self.label_word is None:
                is_word = label.mapped(lambda value: type(value) is str, False)
                if is_word.any():
                    row = is_word.argmax()
                    self.label_word = (
                        file,
                        table.rows[row],
                        label.take(slice(row, row + 1)).tolist()[0],
                    )
        if label is not None and self.roles.target is None:
            self.origins.note_remainders(OWN_LABEL, label)
        if len(table):
            self._add_features(file, table)

    def _add_features(self, file: str, table: Table) -> None:
        for at, counts in self.texts.items():
            counts.add(table, at)
        for at in self.places.keys() & {*table.words, *self.roles.categorical}:
            self._add_words(file, table, at)
        if self.copies is not None:
            self.copies.add(table)
        self.sums.add(table)
        for at in self.sums.not_finite():
            if (infinite := np.isinf(table.column(at).numbers())).any():
                message = _("{cell} is infinite. Mend it, or empty it to have it filled.")
                cell = self._cell(file, table.rows[infinite.argmax()], at)
                raise InputError(message.format(cell=cell))
        self.origins.add(table)

    def _add_words(self, file: str, table: Table, at: int) -> None:
        column = table.column(at)
        if at not in self.tallies:
            self.tallies[at] = Tally(self.likeness, MAX_CATEGORIES)
        self.tallies[at].add(column, table.weights)
        self.tallied_rows[at] += len(table)
        if column.words is not None:
            stray = column.mapped(is_stray, False)
            self.n_words[at] += int(stray.sum())
            if stray.any() and at not in self.first_word:
                row = int(stray.argmax())
                self.first_word[at] = (
                    self._cell(file, table.rows[row], at),
                    str(column.tolist()[row]),
                )

    def _cell(self, file: str, row: int, at: int) -> str:
        column = at + 1 if self.names[at] == f"x{at + 1}" else self.names[at]
        return _("{file}, row {row}, column {column}").format(file=file, row=row, column=column)

    def hopeless(self) -> set[int]:
        """Columns of words that can no longer become categories, and need not be read further."""
        full = {at for at, tally in self.tallies.items() if tally.is_full}
        return {at for at in full if self.n_words[at] > MAX_CATEGORIES and not self.roles.settled}

    def tally(self, at: int) -> Tally:
        """Of a column of categories, or of the label."""
        return self.labels if at in (self.roles.target, OWN_LABEL) else self.tallies[at]

    def n_numbers(self, at: int) -> int:
        return int(self.sums.n_numbers[self.places[at]])

    def n_missing(self, at: int) -> int:
        if at not in self.places:
            return 0  # an empty text is not missing
        if at in self.roles.categorical or self.n_words[at]:
            return self.n_rows - self.tallies[at].total()
        return self.n_rows - self.n_numbers(at)

    def fitted(self, preparation: Preparation, roles: Roles) -> Preparation:
        """The preparation with the fills, categories, words and scales of these rows."""
        if overflowed := self.sums.not_finite():
            raise _too_large(self.names[overflowed[0]])
        inputs = self._inputs(roles)
        centres, scales = self._scaling(roles, inputs)
        width = sum(column.width for column in inputs)
        return replace(preparation, n_features=width, inputs=inputs, centres=centres, scales=scales)

    def _inputs(self, roles: Roles) -> tuple[Input, ...]:
        means = self.sums.means().tolist()

        def input_at(at: int) -> Input:
            name = self.names[at]
            if at in roles.text:
                return self.texts[at].input(name)
            if at not in roles.categorical:
                return Input(name, means[self.places[at]])
            if not (tally := self.tallies[at]):
                return Input(name, "", ("",))
            # Where there are only ticks and gaps, a gap means no tick.
            fill = "" if len(tally) == 1 and self.n_missing(at) else spelling(tally.commonest())
            return Input(name, fill, tuple(map(spelling, tally.values())))

        return tuple(map(input_at, roles.features))

    def _scaling(self, roles: Roles, inputs: Sequence[Input]) -> tuple[Numbers | None, ...]:
        """Each prepared column's centre and scale, if any. Only numbers are moved or scaled."""

        def laid_out(numbers: Array, others: float) -> Numbers:
            values = [
                numbers[self.places[at]] if column.holds_numbers else others
                for at, column in zip(roles.features, inputs, strict=True)
            ]
            return tuple(np.repeat(values, [column.width for column in inputs]).tolist())

        if self.spread:
            centres, scales = self.sums.centres_and_scales()
            return laid_out(centres, 0.0), laid_out(scales, 1.0)
        if not self.origins.origins:
            return None, None
        origins = laid_out(
            np.array([self.origins.origins.get(at, 0.0) for at in self.columns]), 0.0
        )
        return origins if any(origins) else None, None

    def first_index(self, preparation: Preparation) -> int:
        """The index that the preparation's first feature has in sparse rows."""
        return 1

    def rounding(self, roles: Roles, preparation: Preparation) -> dict[str, Rounding]:
        """For the label and each feature, if it has whole numbers that a float cannot hold."""
        found = {}
        starts = self._starts(roles, preparation) if self.origins.inexact else {}
        for at in sorted(self.origins.inexact):
            if at in starts:
                name = self.names[at] if self.names else preparation.features[starts[at]]
                centre = preparation.centres[starts[at]] if preparation.centres else 0.0
                found[name] = self.origins.rounding(at, centre)
            elif at in (roles.target, OWN_LABEL):
                found[str(preparation.target)] = self.origins.rounding(at, 0.0)
        return found

    def _starts(self, roles: Roles, preparation: Preparation) -> dict[int, int]:
        """Where each feature's prepared columns begin."""
        starts = [place.start for _input, place in preparation.places()] or range(len(self.columns))
        return dict(zip(roles.features, starts, strict=True))


class SparseSurvey(Survey):
    """For sparse rows, whose columns are known only by their indices."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.lowest, self.highest = np.inf, 0  # of the indices
        self.sparse_sums = SparseSums()

    def _add_features(self, file: str, table: Table) -> None:
        X = table.cells
        if X.nnz:
            self.lowest = min(self.lowest, X.indices.min())
        self.highest = max(self.highest, X.shape[1] - 1)
        if self.spread:
            self.sparse_sums.add(X)
        self.origins.add_sparse(table)

    def fitted(self, preparation: Preparation, roles: Roles) -> Preparation:
        """Columns are scaled but not centred, since that would fill them."""
        if not preparation.n_features:
            first = int(self.lowest > 0)
            width = max(1, self.highest + 1 - first)
            preparation = replace(preparation, n_features=width, first_index=first)
        first, width, sums = preparation.first_index, preparation.n_features, self.sparse_sums
        if self.spread:
            if overflowed := sums.not_finite():
                raise _too_large(f"x{overflowed[0]}")
            known = (sums.columns >= first) & (sums.columns < first + width)
            scales = SparseScales(
                width, sums.columns[known] - first, sums.scales(self.n_rows)[known]
            )
            return replace(preparation, centres=None, scales=scales)
        origins = self.origins.of_full_columns(self.n_rows)
        centres = (origins.get(at, 0.0) for at in range(first, first + width))
        return replace(preparation, centres=tuple(centres) if origins else None)

    def first_index(self, preparation: Preparation) -> int:
        """Only a model from a sparse file has it stored."""
        stored = not preparation.inputs and preparation.target is not None
        return preparation.first_index if stored else int(np.clip(self.lowest, 0, 1))

    def _starts(self, roles: Roles, preparation: Preparation) -> dict[int, int]:
        first = self.first_index(preparation)
        known = range(first, first + preparation.n_features)
        return {at: at - first for at in self.origins.inexact if at in known}


def _too_large(column: str) -> InputError:
    message = _("The numbers in {column} are too large to add up. Scale them down.")
    return InputError(message.format(column=column))
