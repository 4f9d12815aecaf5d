"""Every update of a run. Only the updated rows are stored; weights are replayed on demand."""

import csv
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from novikoff.data.matrix import dense, stacked
from novikoff.data.source import Array, Matrix
from novikoff.engine import jit
from novikoff.engine.rows import as_rows
from novikoff.engine.update import replay
from novikoff.learn.exact import ExactScale
from novikoff.learn.run import Run
from novikoff.learn.scaling import Scaling
from novikoff.model.plain_state import fields_of
from novikoff.model.training import TrainingSummary
from novikoff.util.facts import Table, as_html
from novikoff.util.files import PathLike, csv_file
from novikoff.util.language import _, pgettext
from novikoff.util.text import inert, number, table_lines

BATCH_WEIGHTS = 1 << 20
SECONDS_A_WEIGHT = 3e-5  # at most, to replay an update in plain Python
FIRST_SHOWN, LAST_SHOWN, VALUES_SHOWN = 200, 10, 8


@dataclass(frozen=True, eq=False)
class Step:
    """One update or, where `note` is set, the other weights that the fit returned."""

    update: int | None  # from 1
    pass_number: int | None  # from 1
    row: int | None  # from 0
    label: Any
    score: float | None  # w·x + b before; joint rule: the label's score less the rival's
    w: Any  # after; joint rule: one line per class; None with a kernel
    b: Any
    against: Any = None  # one-vs-rest: the class whose hyperplane moved; joint rule: the rival
    note: str | None = None
    alpha: Array | None = None  # dual form: after; one-vs-rest: for the hyperplane that moved


# From positions in the data to the numbers that people know the rows by.
RowNumbers: TypeAlias = Callable[[Array], Array]
# Further columns for a table.
More: TypeAlias = Callable[[Step], dict[str, Any]]


@dataclass(eq=False, repr=False)
class Trace(Sequence[Step]):
    """A sequence of Steps. The arrays hold one value for each real update."""

    form: ClassVar[str] = "primal"  # its name in a pickle
    classes: Array
    joint: bool
    rows: Array
    passes: Array
    visits: Array  # rows that the subproblem had visited before
    labels: Array  # positions in `classes`
    scores: Array
    lines: Array  # the line of the weights that the row was added to...
    changes: Array  # ...times `unit` times this
    rivals: Array  # the line it was also taken from, or -1
    unit: float
    bias_input: float
    start: Array
    row_values: Matrix  # each updated row once; None for a kernel's run
    slots: Array  # where each update's row is in `row_values`
    snapshots: Array | None
    returned: Step | None = None
    names: Sequence[str] = ()  # of the columns of w
    units: tuple[Array, Array] | None = None  # the centre and scale, if the run's rows were scaled
    exact: ExactScale | None = None  # if the run was on whole numbers

    @classmethod
    def of(cls, run: Run, classes: Array) -> Self:
        recorder = run.recorder
        assert recorder is not None
        entries = np.concatenate(recorder.entries)
        snapshots = np.concatenate(recorder.snapshots) if recorder.snapshots else None
        if len(run.state.subproblems) > 1:  # threads log in no fixed order
            order = np.lexsort((entries["subproblem"], entries["visit"], entries["passes"]))
            entries, snapshots = entries[order], None if snapshots is None else snapshots[order]
        positive = run.state.subproblems["positive"][entries["subproblem"]]
        signs = np.where(run.joint | (entries["label"] == positive), 1.0, -1.0)
        slots = np.zeros(recorder.positions.max(initial=-1) + 1, np.int32)
        slots[recorder.positions] = np.arange(len(recorder.positions))
        return cls(
            classes=classes,
            joint=run.joint,
            rows=entries["row"].copy(),
            passes=entries["passes"].copy(),
            visits=entries["visit"].copy(),
            labels=entries["label"].copy(),
            scores=run.true_scores(entries["functional_margin"] * signs) + 0.0,
            lines=entries["label" if run.joint else "subproblem"].copy(),
            changes=entries["step"] * signs,
            rivals=entries["rival"].copy(),
            unit=run.unit,
            bias_input=run.rule.bias_input,
            start=recorder.start,
            row_values=stacked(recorder.rows) if recorder.rows else None,
            slots=slots[entries["row"]] if recorder.rows else slots,
            snapshots=snapshots,
            exact=run.exact,
        )

    @property
    def n_updates(self) -> int:
        return len(self.rows)

    @property
    def step_size(self) -> int:
        """At most how many numbers a Step holds."""
        return self.start.size

    def end_with(self, weights: Array, note: str) -> None:
        """Mark that the fit returned these weights, not the last ones."""
        alone = len(weights) == 1
        w = weights[0, :-1] if alone else weights[:, :-1]
        b = float(weights[0, -1]) if alone else weights[:, -1]
        self.returned = Step(None, None, None, None, None, w, b, note=note)

    def in_user_units(self, scaling: Scaling, summary: TrainingSummary) -> None:
        """Mark that the run was on scaled rows. A damped row moves w by itself, damped again."""
        self.units, self.unit = (scaling.centre, scaling.scale), summary.unit
        self.scores *= summary.unit
        self.start = scaling.damped(self.start)
        if self.row_values is not None and len(scaling.directions):
            self.row_values = scaling.damped(dense(self.row_values))

    def weights_at(self, counts: Any) -> Array:
        """(w, b) of every hyperplane after each of these numbers of updates; 0 is the start."""
        stops, places = np.unique(np.asarray(counts, np.int64), return_inverse=True)
        if len(stops) and not 0 <= stops[0] <= stops[-1] <= self.n_updates:
            raise IndexError(f"The trace has {self.n_updates} updates.")
        return self._replay(self.start.copy(), 0, stops)[places]

    def alpha_at(self, count: int, n_rows: int) -> Array:
        """The signed steps that each line has taken on each row in the first `count` updates."""
        tally = np.zeros((len(self.start), n_rows))
        self._add_steps(tally, 0, count)
        return tally * self.unit

    def steps(self, updates: Any) -> Iterator[Step]:
        """The Steps at these rising positions, replayed a batch at a time."""
        weights, done = self.start.copy(), 0
        size = BATCH_WEIGHTS // weights.size + 1
        for first in range(0, len(updates), size):
            batch = np.asarray(updates[first : first + size], np.int64)
            yield from map(self._step, batch.tolist(), self._replay(weights, done, batch + 1))
            done = int(batch[-1]) + 1

    def __len__(self) -> int:
        return self.n_updates + (self.returned is not None)

    def __iter__(self) -> Iterator[Step]:
        yield from self.steps(range(self.n_updates))
        if self.returned is not None:
            yield self.returned

    def __getitem__(self, index: Any) -> Any:
        wanted = range(len(self))[index]
        if isinstance(wanted, int):
            return self.returned if wanted == self.n_updates else next(self.steps([wanted]))
        real = sorted(at for at in wanted if at < self.n_updates)
        found = dict(zip(real, self.steps(real), strict=True))
        return [found.get(at, self.returned) for at in wanted]

    def fields(
        self, step: Step, row_numbers: RowNumbers | None = None, more: More | None = None
    ) -> dict[str, Any]:
        """A Step under the headings of the trace's tables."""
        row = step.row
        if row is not None and row_numbers:
            row = int(row_numbers(np.array([row]))[0])
        fields = {
            "update": step.update or step.note, "pass": step.pass_number, "row": row,
            "label": step.label,
        }  # fmt: skip
        if len(self.start) > 1:
            fields["rival" if self.joint else "class"] = step.against
        vectors = {name: getattr(step, name) for name in self._vectors()}
        return fields | {"score": step.score, **vectors, "b": step.b} | (more(step) if more else {})

    def table(self, row_numbers: RowNumbers | None = None, more: More | None = None) -> list[str]:
        """Like the book's. A long trace shows its two ends, and a wide one its first weights."""
        if not len(self):
            return [_("No updates were made.")]
        return table_lines(*self._cells(row_numbers, more))

    def to_csv(
        self, path: PathLike, row_numbers: RowNumbers | None = None, more: More | None = None
    ) -> None:
        """Every update in full. Where a step has several hyperplanes, each gets a line."""
        with csv_file(path) as file:
            writer, vectors = csv.writer(file), self._vectors(row_numbers)
            for place, step in enumerate(self):
                fields = self.fields(step, row_numbers)
                b = np.atleast_1d(fields.pop("b"))
                parts = [
                    np.broadcast_to(fields.pop(name), (len(b), len(columns)))
                    for name, columns in vectors.items()
                ]
                extra = more(step) if more else {}
                if self.joint:
                    fields["class"] = None
                if place == 0:
                    names = [f"{name}[{n}]" for name, columns in vectors.items() for n in columns]
                    writer.writerow(map(inert, [*fields, *names, "b", *extra]))
                for line in range(len(b)):
                    if len(b) > 1:
                        fields["class"] = self.classes.item(line)
                    values = [value for part in parts for value in part[line].tolist()]
                    values += [b.item(line), *extra.values()]
                    writer.writerow([*map(inert, fields.values()), *values])

    def to_state(self) -> dict[str, Any]:
        """For an estimator's pickle, which has the columns' names already."""
        state = fields_of(self) | {"returned": self.returned and fields_of(self.returned)}
        del state["names"]
        return state | {"form": self.form}

    def __str__(self) -> str:
        return "\n".join(self.table())

    def _repr_html_(self) -> str | None:
        return as_html([Table("", *self._cells(None, None))]) if len(self) else None

    def __repr__(self) -> str:
        ending = f", then {self.returned.note}" if self.returned else ""
        return f"<Trace of {self.n_updates:,} updates{ending}>"

    def _cells(
        self, row_numbers: RowNumbers | None, more: More | None
    ) -> tuple[list[str], list[list[str]]]:
        updates: Any = range(self.n_updates)
        cut = self.n_updates > FIRST_SHOWN + LAST_SHOWN
        updates = [*updates[:FIRST_SHOWN], *updates[-LAST_SHOWN:]] if cut else updates
        steps = [*self.steps(updates), *filter(None, [self.returned])]
        table = [self.fields(step, row_numbers, more) for step in steps]
        if self.returned is not None:
            table[-1]["update"] = _(table[-1]["update"])
        cells = [[_brief(value) for value in fields.values()] for fields in table]
        if cut:
            cells.insert(FIRST_SHOWN, ["..."] * len(cells[0]))
        return [heading(name) for name in table[0]], cells

    def _vectors(self, row_numbers: RowNumbers | None = None) -> dict[str, Any]:
        """The fields of a Step that the tables show, and the names of their columns."""
        return {"w": self.names or range(1, self.start.shape[1])}

    def _add_steps(self, tally: Array, first: int, end: int) -> None:
        rows, changes = self.rows[first:end], self.changes[first:end]
        np.add.at(tally, (self.lines[first:end], rows), changes)
        if self.joint:
            np.subtract.at(tally, (self.rivals[first:end], rows), changes)

    def _replay(self, weights: Array, done: int, stops: Array) -> Array:
        """Move `weights` on from `done` updates to the last of `stops`, copying them at each."""
        out = np.empty((len(stops), *weights.shape))
        if self.snapshots is not None:
            for place, stop in enumerate(stops):
                for at in range(done if len(weights) > 1 else max(stop - 1, 0), stop):
                    weights[slice(None) if self.joint else self.lines[at]] = self.snapshots[at]
                out[place], done = weights, stop
        elif self.n_updates == 0:
            out[:] = weights
        else:
            jit.ready(replay, SECONDS_A_WEIGHT * self.n_updates * weights.size)(
                as_rows(self.row_values), self.slots, self.lines, self.rivals, self.changes,
                self.bias_input, weights, done, stops, out,
            )  # fmt: skip
        out = self._true_weights(out)
        if self.units is not None:
            centre, scale = self.units
            out[..., :-1] *= scale
            out[..., -1] -= out[..., :-1] @ centre
        return out

    def _true_weights(self, weights: Array) -> Array:
        return self.exact.true_weights(weights) if self.exact else weights * self.unit

    def _step(self, at: int, weights: Array) -> Step:
        line = self.lines[at]
        against = None
        if len(weights) > 1:
            against = self.classes.item(self.rivals[at] if self.joint else line)
        return Step(
            update=at + 1,
            pass_number=int(self.passes[at]),
            row=int(self.rows[at]),
            label=self.classes.item(self.labels[at]),
            score=float(self.scores[at]),
            w=weights[:, :-1] if self.joint else weights[line, :-1],
            b=weights[:, -1] if self.joint else float(weights[line, -1]),
            against=against,
        )


def heading(name: str) -> str:
    """For one of `Trace.fields`, in the user's language."""
    headings = {
        "update": pgettext("trace", "update"), "pass": pgettext("trace", "pass"),
        "row": pgettext("trace", "row"), "label": pgettext("trace", "label"),
        "class": pgettext("trace", "class"), "rival": pgettext("trace", "rival"),
        "score": pgettext("trace", "score"),
    }  # fmt: skip
    return headings.get(name) or _(name)


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        shown = [_brief(item) for item in value[:VALUES_SHOWN]]
        return f"({', '.join(shown + ['...'] * (len(value) > VALUES_SHOWN))})"
    return "" if value is None else number(value) if isinstance(value, float) else str(value)
