"""A model's answers for the rows of a file, as the columns of a table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from novikoff.data.dataset import UNLABELLED, Dataset
from novikoff.data.labels import leads
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.model.base import Model, no_probabilities
from novikoff.model.confusion import Confusion
from novikoff.model.linear import LinearModel
from novikoff.model.reasons import Reasons
from novikoff.util.language import _

Columns = dict[str, Array]
OWN_NAMES = ("file", "row", "prediction", "reasons")


@dataclass(eq=False)
class Predictions:
    """The options of `novikoff predict`, and the errors among the rows that it has seen."""

    model: Model
    name_files: bool = False
    brief: bool = False
    spelt: bool = False  # whether labels are as the training file wrote them, such as TRUE or +1
    threshold: float | None = None
    top: int | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        model, classes = self.model, self.model.classes.tolist()
        self._check()
        self.n_rows = 0
        self.confusion: Confusion | None = None  # over the rows that have a label
        own = model.preparation.spellings
        self.labels = np.array(own) if self.spelt and len(own) == len(classes) else model.classes
        endings = [""] if len(classes) == 2 else [f"_{label}" for label in classes]
        self.score_names = [f"score{ending}" for ending in endings]
        self.chance_names = [f"probability{ending}" for ending in endings if model.slope]
        name = model.preparation.id_column
        taken = *OWN_NAMES, *self.score_names, *self.chance_names
        self.id_name = "id" if name is None or name in taken else name
        self.reasons = Reasons(model) if self.explain and isinstance(model, LinearModel) else None

    def _check(self) -> None:
        if self.explain and not isinstance(self.model, LinearModel):
            raise InputError(
                _("--explain needs a linear model: a kernel or a vote has no weight for a column.")
            )
        if self.threshold is None:
            return
        if not 0 < self.threshold < 1:
            message = _("--threshold is a probability between 0 and 1, such as 0.3, not {value:g}.")
            raise InputError(message.format(value=self.threshold))
        if (n := len(self.model.classes)) > 2:
            message = _("--threshold needs two classes, not {n:,}. Fit with --positive CLASS.")
            raise InputError(message.format(n=n))
        if self.model.slope is None:
            raise no_probabilities()

    def blocks(self, parts: Iterable[tuple[str, Dataset]]) -> Iterator[Columns]:
        """The columns for each named part of the data or, with `top`, once for its best rows."""
        best: Columns = {}
        ranks = np.zeros(0)
        for file, data in parts:
            columns, new = self._answers(file, data)
            if self.top is None:
                yield columns
                continue
            ranks = np.append(ranks, new)
            kept = np.argsort(-ranks, kind="stable")[: self.top]
            best, ranks = _taken(_joined([best, columns] if best else [columns]), kept), ranks[kept]
        if best:
            yield best

    def _answers(self, file: str, data: Dataset) -> tuple[Columns, Array]:
        """Also how likely each row is: to be positive or, of more classes, to be as predicted."""
        model, X = self.model, data.X
        scores, two = model.scores(X), len(model.classes) == 2
        chances = model.probabilities(scores)[:, int(two) :] if model.slope else scores[:, :0]
        codes = model.codes_from_scores(scores)
        if self.threshold is not None:
            codes = (chances[:, 0] > self.threshold).astype(codes.dtype)
        self._count(data, codes)
        columns = self._names(file, data, self.labels[codes])
        if not self.brief:
            columns |= zip(self.score_names, scores.T + 0.0, strict=True)  # + 0.0 turns -0 into 0
            columns |= zip(self.chance_names, chances.T, strict=True)
        texts = list(data.texts.values())
        ranks = scores[:, 0]  # of two classes, since probabilities near 1 round to a tie
        if self.top is not None:
            if not two:
                ranks = chances.max(axis=1) if model.slope else leads(scores, codes)[0]
            kept = np.argsort(-ranks, kind="stable")[: self.top]
            columns, ranks, X, scores = _taken(columns, kept), ranks[kept], X[kept], scores[kept]
            texts = [cells[kept] for cells in texts]
            codes = np.ones_like(kept) if two else codes[kept]  # the reasons are for the ranking
        if self.reasons:
            found = self.reasons.of(X, codes, leads(scores, codes)[1], texts)
            columns["reasons"] = np.array(["; ".join(reasons) for reasons in found], object)
        return columns, ranks

    def _count(self, data: Dataset, codes: Array) -> None:
        self.n_rows += len(codes)
        if data.codes is not None:
            labelled = data.codes != UNLABELLED
            found = Confusion.of(self.model.classes, data.codes[labelled], codes[labelled])
            self.confusion = found if self.confusion is None else self.confusion + found

    def _names(self, file: str, data: Dataset, labels: Array) -> Columns:
        """Which row it is, and its label. If `brief`, they are named as in the files."""
        if self.brief:
            known = self.model.preparation
            key, ids = ("row", data.row_numbers) if data.ids is None else (data.id_name, data.ids)
            name = known.target if known.named and known.target not in (None, key) else "label"
            return {str(key): ids, str(name): labels}
        return {
            **({"file": np.full(len(labels), file, object)} if self.name_files else {}),
            "row": data.row_numbers,
            **({} if data.ids is None else {self.id_name: data.ids}),
            "prediction": labels,
        }

    def to_json(self, blocks: Sequence[Columns]) -> dict[str, Any]:
        whole = _joined(blocks)

        def table(names: list[str]) -> Array | None:
            columns = [whole[name] for name in names]
            return np.column_stack(columns) if len(names) > 1 else next(iter(columns), None)

        return {
            **({"files": whole["file"]} if self.name_files else {}),
            "row_numbers": whole["row"],
            "ids": whole.get(self.id_name),
            "predictions": whole["prediction"],
            "scores": table(self.score_names),
            "probabilities": table(self.chance_names),
            **({"reasons": whole["reasons"]} if self.explain else {}),
        }


def _joined(blocks: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def _taken(columns: Columns, rows: Array) -> Columns:
    return {name: values[rows] for name, values in columns.items()}
