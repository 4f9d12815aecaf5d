"""What each column is for: the label, an id, a feature, or nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from novikoff.data.cells import YEAR_FIRST, name_key
from novikoff.data.preparation import Input
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.features.table import Column, Table
from novikoff.tables.loader import TableLoader
from novikoff.tables.names import (
    CODE_NAME,
    COUNTS,
    FEATURE,
    LIKELY_IDS,
    PERSON_NAME,
    REMARKS,
    SURE_LABELS,
    names_a_label,
    names_an_id,
)
from novikoff.tables.read_options import pick
from novikoff.tables.reader import Reader
from novikoff.tables.schema.kinds import MANY_VALUES, Kind, kind_of
from novikoff.tables.schema.label import Ranking
from novikoff.tables.schema.profile import LABEL, Profile
from novikoff.tables.schema.tally import Tally
from novikoff.util.language import N_, _
from novikoff.util.wording import listed, sentences

LEAST_NUMBERED_ROWS = 10  # in fewer, an honest feature may well count up
STRAY_SHARE = 0.05  # of the rows at most have a remark, under a name that does not say so
ROW_NUMBERS, AN_ID, NAMES = N_("row numbers"), N_("an id"), N_("names or codes")
EMPTY, STRAY, COPY = N_("empty"), N_("remarks"), N_("a copy of the label")


@dataclass
class Schema:
    """Positions among a file's columns. An input has its kind, but has yet to be fitted."""

    inputs: dict[int, Input] = field(default_factory=dict)
    target: int = LABEL
    target_name: str | None = None  # None if there are no labels
    id: int | None = None
    left_out: dict[int, str] = field(default_factory=dict)  # and why
    notes: list[str] = field(default_factory=list)
    ranking: Ranking | None = None  # of the columns that could be the label
    giveaways: list[int] = field(default_factory=list)  # features with one value in each class

    @property
    def categories(self) -> list[int]:
        return [at for at, column in self.inputs.items() if column.categories is not None]

    def label_of(self, table: Table) -> Column | None:
        return table.label if self.target == LABEL else table.column(self.target)

    def take_label(self, reader: Reader, at: int) -> None:
        self.target, self.target_name = at, reader.names[at] if reader.named else f"column {at + 1}"


def with_reason(what: str, why: str) -> str:
    return _("{what} ({why})").format(what=what, why=_(why))


def check_sparse(loader: TableLoader) -> None:
    """Sparse rows for training have only features, so their labels must come with them."""
    chosen = ("target", "drop", "features", "categorical", "text", "weights", "groups")
    if given := [f"--{name}" for name in chosen if getattr(loader.options, name)]:
        message = _(
            "{file} holds sparse rows, which have no columns to choose from. Leave out {options}."
        )
        raise InputError(message.format(file=loader.first.name, options=listed(given)))
    if loader.own_label is None:
        message = _("{file} holds sparse rows with no labels. Give them with --labels.")
        raise InputError(message.format(file=loader.first.name))


def infer_schema(loader: TableLoader, profile: Profile) -> Schema:
    """For a training file."""
    reader, head, label = loader.first, loader.head, loader.own_label
    names, schema = reader.names, Schema(target_name=label)
    if reader.sparse:
        return schema
    dropped, wanted, categorical, text = map(
        loader.columns, ("drop", "features", "categorical", "text")
    )
    left_out = schema.left_out = dict.fromkeys(dropped, "--drop")
    for at, option in ((loader.weights, "--weights"), (loader.groups, "--groups")):
        if at is not None:
            left_out[at] = option
    if 0 not in (*dropped, *categorical, *text) and loader.options.target is None:
        _check_upright(reader, head)
    chosen_kinds = dict.fromkeys(categorical, Kind.CATEGORIES)
    chosen_kinds |= dict.fromkeys([*text, *reader.texts], Kind.TEXT)
    kinds = [chosen_kinds.get(at) or kind_of(profile, at) for at in range(len(names))]
    counting = counts_rows(head.numbers)
    idle = {
        at: why
        for at, kind in enumerate(kinds)
        if at not in chosen_kinds and (why := _why_idle(loader, profile, at, kind, counting[at]))
    }
    if label is None:
        free = sorted({*range(len(names))} - {*left_out, *wanted, *text})
        able = [at for at in free if _may_be_label(loader, profile, at, kinds[at], idle.get(at))]
        if free:
            tallies = {at: tally for at, tally in profile.tallies.items() if profile.saw(at)}
            schema.ranking = Ranking(reader, able or free, tallies)
        _choose_label(schema, reader, loader.options.target, free)
    free = [at for at in range(len(names)) if at != schema.target and at not in left_out]
    if wanted:
        left_out |= dict.fromkeys(sorted({*free} - {*wanted}), N_("not in --features"))
        for at in (at for at in wanted if kinds[at] is Kind.EMPTY):
            message = _("--features: {column} cannot be used ({why}).")
            raise InputError(message.format(column=names[at], why=_(EMPTY)))
    else:
        if label is not None and reader.named:  # it would give the other labels away
            others = (at for at in free if name_key(names[at]) in {*SURE_LABELS, name_key(label)})
            left_out |= dict.fromkeys(others, N_("named as a label"))
        # With nothing else to go on, a count or a few words are the feature.
        alone = all(at in idle or at in left_out for at in free)
        for at in idle.keys() & free:
            many = kinds[at] is Kind.NAMES and profile.n_rows >= LEAST_NUMBERED_ROWS
            if not alone or many or idle[at] == EMPTY:
                left_out.setdefault(at, idle[at])
    schema.inputs = {
        at: _blank(names[at], kinds[at]) for at in wanted or free if at not in left_out
    }
    ids = [at for at, why in idle.items() if why in (ROW_NUMBERS, AN_ID)]
    ids += [0] * (len(Tally().add(head.column(0))) > 0.9 * len(head))
    schema.id = next((at for at in ids if left_out.get(at) not in (None, "--weights")), None)
    if not wanted:
        schema.notes += _doubts(loader, schema)
    return schema


def _blank(name: str, kind: Kind) -> Input:
    if kind is Kind.TEXT:
        return Input(name, words=(), pairs=True)
    if kind in (Kind.CATEGORIES, Kind.NAMES):
        return Input(name, categories=())
    return Input(name, dates=YEAR_FIRST if kind is Kind.DATES else None)


def _why_idle(
    loader: TableLoader, profile: Profile, at: int, kind: Kind, counts: bool
) -> str | None:
    """Why a column is no feature, if it is empty, only names the rows or holds a few remarks."""
    reader, head = loader.first, loader.head
    name, key, unnamed = reader.names[at], name_key(reader.names[at]), at in reader.unnamed
    tally = profile.tallies[at] if at in profile.worded else None
    if kind is Kind.EMPTY:
        return EMPTY
    if reader.own_label and not reader.named:  # an array X beside its y holds only features
        return None
    # R calls the row names of a file that it has read back X.
    from_r = (at, name) == (0, "X") and not any(map(FEATURE.fullmatch, reader.names[1:-1]))
    if counts and (unnamed or from_r or not FEATURE.fullmatch(name)):
        return ROW_NUMBERS
    if reader.named and kind is not Kind.DATES:
        if names_an_id(name) and not Tally().add(head.column(at)).has_fractions():
            return AN_ID
        may_be_id = key in LIKELY_IDS or (unnamed and at == 0)
        if may_be_id and kind is not Kind.TEXT and _is_distinct(head, at):
            return AN_ID
    filled = profile.sums.counts[at] if tally is None else tally.total()
    share = 1 if tally is not None and tally.is_full else filled / profile.n_rows
    if reader.named and unnamed and share < 0.5:  # jotted beside the table
        return STRAY
    if tally is None:
        return None
    mostly_differ = 2 * len(tally.counts) > filled
    called_so = key in REMARKS and share < 1 and filled < MANY_VALUES
    if kind is not Kind.DATES and (called_so or (share <= STRAY_SHARE and mostly_differ)):
        return STRAY
    personal = PERSON_NAME.fullmatch(key) and (mostly_differ or len(tally.counts) >= MANY_VALUES)
    return NAMES if kind is Kind.NAMES or (personal and len(tally.counts) >= 3) else None


def _may_be_label(
    loader: TableLoader, profile: Profile, at: int, kind: Kind, idle: str | None
) -> bool:
    name = loader.first.names[at]
    key, few = name_key(name), profile.n_rows <= 4  # each row may then be a class
    return names_a_label(name) or not (
        (idle and not (few and idle == NAMES and not PERSON_NAME.fullmatch(key)))
        or kind in (Kind.DATES, Kind.TEXT)
        or key in COUNTS
        or (key in REMARKS and at in profile.worded)
        or (at == 0 and _resembles_ids(loader.first, loader.head))
    )


def _choose_label(
    schema: Schema, reader: Reader, target: str | int | None, free: list[int]
) -> None:
    names = reader.names
    if target is not None:
        schema.take_label(reader, pick(target, names, "--target"))
        if schema.target not in free:
            message = _("{column} is the label: it cannot be dropped or used.")
            raise InputError(message.format(column=names[schema.target]))
        return
    if len(names) == 1:
        message = _(
            "{file} has one column, so it cannot hold both features and labels. "
            "Give --labels, or --separator if the columns were misread."
        )
        raise InputError(message.format(file=reader.name))
    if schema.ranking is None:
        raise InputError(_("No column is left to be the label. Give --target or --labels."))
    schema.take_label(reader, at := schema.ranking.winner())
    plain = names_a_label(names[at]) and at == schema.ranking.last
    if not (plain or name_key(names[at]) in SURE_LABELS):
        note = _("Took {column} as the label; --target names another.")
        schema.notes.append(note.format(column=reader.title(at)))


def check_inputs(schema: Schema, reader: Reader, name: str) -> None:
    if not schema.inputs and not reader.sparse:
        why = [with_reason(reader.names[at], why) for at, why in schema.left_out.items()]
        message = _("{file} has no column left to use as a feature: {columns}.")
        usable = {NAMES, STRAY} & {*schema.left_out.values()}
        advice = _("To use one, name it in --text or --categorical.") if usable else None
        raise InputError(sentences(message.format(file=name, columns=listed(why)), advice))


def _doubts(loader: TableLoader, schema: Schema) -> Iterator[str]:
    """Features that may not be meant as such, though their values cannot prove it."""
    reader = loader.first
    if 0 in schema.inputs and _resembles_ids(reader, loader.head):
        yield _("Column 1 may be an id rather than a feature; --drop 1 leaves it out.")
    for at, column in schema.inputs.items() if loader.weights is None and reader.named else ():
        if column.holds_numbers and name_key(column.name) in COUNTS:
            note = _(
                "Used {column} as a feature. "
                "If it says how often each row counts, give --weights {argument}."
            )
            yield note.format(column=column.name, argument=reader.argument(at))


def counts_rows(cells: Array) -> Array:
    """Which columns run 1, 2, 3, ... or 0, 1, 2, ..., allowing for a few deleted rows."""
    if len(cells) < LEAST_NUMBERED_ROWS:
        return np.zeros(cells.shape[1], bool)
    with np.errstate(invalid="ignore", over="ignore"):
        steps = np.diff(cells, axis=0)
    whole = (cells == np.floor(cells)).all(axis=0) & (steps > 0).all(axis=0)
    return whole & np.isin(cells[0], (0, 1)) & ((steps == 1).mean(axis=0) >= 0.8)


def _is_distinct(head: Table, at: int) -> bool:
    tally = Tally().add(head.column(at))
    return len(tally) == len(head) and not tally.has_fractions()


def _check_upright(reader: Reader, head: Table) -> None:
    """Stop if the first column names the rows, and calls the last of them the label."""
    if head.worded != {0} or (reader.named and not reader.names[-1].isdigit()):
        return
    if _is_distinct(head, 0) and names_a_label(head.column(0).texts()[-1]):
        message = _(
            "{file} seems to have its names down the first column and a point in each "
            "other column. Put each point in a row, or give --drop 1 if the rows are points."
        )
        raise InputError(message.format(file=reader.name))


def _resembles_ids(reader: Reader, head: Table) -> bool:
    """Whether the first column, with no telling name, holds whole numbers that rise or are long."""
    values = head.numbers[:, 0]
    if len(values) < LEAST_NUMBERED_ROWS or 0 in head.worded or (values != np.floor(values)).any():
        return False
    if not CODE_NAME.fullmatch(reader.names[0]) if reader.named else reader.own_label:
        return False
    long = values.min() >= 0 and np.median(values) >= 10_000 and len({*values}) > 0.9 * len(values)
    return bool(long or (values[1:] > values[:-1]).mean() > 0.9)
