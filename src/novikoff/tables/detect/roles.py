"""What each column is for: the label, an id, a feature, or nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from novikoff.data.cells import are_dates
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.tables.detect.label_guess import LabelGuess, named_label
from novikoff.tables.detect.names import (
    CODE_NAME,
    COUNTS,
    DATE_NAME,
    FEATURE,
    LIKELY_IDS,
    REMARKS,
    SURE_LABELS,
    names_a_label,
    names_an_id,
)
from novikoff.tables.prepare.tally import Tally
from novikoff.tables.read_options import ReadOptions, name_key, pick, pick_all
from novikoff.tables.reader import Reader
from novikoff.tables.table import Table
from novikoff.util.language import N_, _
from novikoff.util.wording import listed

LEAST_NUMBERED_ROWS = 10
ROW_NUMBERS, AN_ID, NUMBERED_DATES = N_("row numbers"), N_("an id"), N_("dates as numbers")
# Three words, or six characters of a script that has no spaces.
SENTENCE = re.compile(r"[^\W\d]\S* +\S+ +\S|[\u0e00-\u0eff\u3000-\u9fff\uff00-\uffef]{6}")
SERIAL_DATES = 20_000  # a spreadsheet's day in 1954; 20240131 and Unix times are larger still


@dataclass
class Roles:
    """Positions among a file's columns."""

    features: list[int] = field(default_factory=list)
    target: int | None = None
    id: int | None = None
    weights: int | None = None
    text: set[int] = field(default_factory=set)  # features whose words are counted
    categorical: set[int] = field(default_factory=set)
    settled: bool = False  # whether every other feature is known to hold numbers
    left_out: dict[int, str] = field(default_factory=dict)  # and why
    notes: list[str] = field(default_factory=list)
    guess: LabelGuess | None = None  # of a label taken by position, until it has been checked


def choose_roles(reader: Reader, head: Table, options: ReadOptions, label: str) -> Roles:
    """For a training file, from its first rows. `label` is the name of any labels kept apart."""
    names = reader.names
    if reader.sparse:
        chosen = ("target", "drop", "features", "categorical", "text", "weights")
        if given := [f"--{name}" for name in chosen if getattr(options, name)]:
            message = _(
                "{file} holds sparse rows, which have no columns to choose from. "
                "Leave out {options}."
            )
            raise InputError(message.format(file=reader.name, options=listed(given)))
        return Roles()
    dropped = pick_all(options.drop, names, "--drop")
    wanted = pick_all(options.features, names, "--features")
    categorical = pick_all(options.categorical, names, "--categorical")
    roles = Roles(categorical={*categorical, *reader.declared})
    roles.text = set(pick_all(options.text, names, "--text"))
    roles.left_out = dict.fromkeys(dropped, "--drop")
    if options.weights is not None:
        roles.weights = pick(options.weights, names, "--weights")
        roles.left_out[roles.weights] = "--weights"
    categorical += roles.text
    if (
        0 not in (*dropped, *categorical)
        and options.target is None
        and _is_on_its_side(reader, head)
    ):
        message = _(
            "{file} seems to have its names down the first column and a point in each "
            "other column. Put each point in a row, or give --drop 1 if the rows are points."
        )
        raise InputError(message.format(file=reader.name))
    if options.labels is None and reader.own_label is None:
        _choose_label(roles, reader, head, options, {*roles.left_out, *wanted, *roles.text})
    free = [at for at in range(len(names)) if at != roles.target and at not in roles.left_out]
    ids = _ids(reader, head, [at for at in range(len(names)) if at != roles.target])
    if wanted:
        roles.left_out |= dict.fromkeys(sorted(set(free) - set(wanted)), N_("not in --features"))
    else:
        unchosen = [at for at in free if at not in categorical]
        if set(free) - set(ids):  # an id that is the only feature is kept
            roles.left_out |= {at: ids[at] for at in unchosen if at in ids}
        asides = {at: _aside(reader, head, at) for at in unchosen}
        # Sentences are the data if there is nothing else, whatever their column is called.
        alone = all(why or at in ids for at, why in asides.items()) and not categorical
        roles.left_out |= {
            at: why for at, why in asides.items() if why and not (alone and is_prose(head, at))
        }
        if roles.target is None and reader.named:  # it would give the other labels away
            labels = (at for at in free if name_key(names[at]) in {*SURE_LABELS, name_key(label)})
            roles.left_out |= dict.fromkeys(labels, N_("named as a label"))
    roles.features = [at for at in wanted or free if at not in roles.left_out]
    roles.id = next((at for at in (*ids, *dropped) if _identifies(head, at, ids, roles)), None)
    if not wanted:
        roles.notes += _doubts(reader, head, roles)
    return roles


def _doubts(reader: Reader, head: Table, roles: Roles) -> Iterator[str]:
    """Features that may not be meant as such, though their values cannot prove it."""
    if roles.features[:1] == [0] and _resembles_ids(reader, head):
        yield _("Column 1 may be an id rather than a feature; --drop 1 leaves it out.")
    for at in roles.features if roles.weights is None and reader.named else ():
        if at not in head.words and name_key(reader.names[at]) in COUNTS:
            note = _(
                "Used {column} as a feature. "
                "If it says how often each row counts, give --weights {argument}."
            )
            yield note.format(column=reader.names[at], argument=reader.argument(at))


def _choose_label(
    roles: Roles, reader: Reader, head: Table, options: ReadOptions, taken: set[int]
) -> None:
    names = reader.names
    if options.target is not None:
        roles.target = pick(options.target, names, "--target")
        if roles.target in taken:
            message = _("{column} is the label: it cannot be dropped or used.")
            raise InputError(message.format(column=names[roles.target]))
        return
    if len(names) == 1:
        message = _(
            "{file} has one column, so it cannot hold both features and labels. "
            "Give --labels, or --separator if the columns were misread."
        )
        raise InputError(message.format(file=reader.name))
    if not (free := [at for at in range(len(names)) if at not in taken]):
        raise InputError(_("No column is left to be the label. Give --target or --labels."))
    able = [at for at in free if _may_be_label(reader, head, at)] or free
    roles.target = named_label(reader, head, able)
    if roles.target is None:
        *others, roles.target = able
        ids = set(_ids(reader, head, others))
        if _resembles_ids(reader, head):
            ids.add(0)
        others = [at for at in others if at not in ids]
        roles.guess = LabelGuess(reader, head, [*others, roles.target])
    elif roles.target == able[-1] or name_key(names[roles.target]) in SURE_LABELS:
        return
    note = _("Took {column} as the label; --target names another.")
    roles.notes.append(note.format(column=reader.title(roles.target)))


def _may_be_label(reader: Reader, head: Table, at: int) -> bool:
    name = reader.names[at]
    if names_a_label(name):
        return True
    if names_an_id(name) or name_key(name) in COUNTS or _aside(reader, head, at):
        return False
    if at in head.words and (name_key(name) in REMARKS or is_prose(head, at)):
        return False
    # A column that is empty throughout the first rows may be a stray separator.
    return not np.isnan(head.cells[:, at]).all()


def is_prose(head: Table, at: int) -> bool:
    """Whether a column holds sentences: they seldom repeat, and most have several words."""
    if at not in head.words or at in head.declared:
        return False
    cells = [str(cell) for cell in head.column(at).tolist() if cell is not None]
    long = sum(SENTENCE.search(cell) is not None for cell in cells)
    return len({*cells}) > 0.75 * len(cells) and 2 * long > len(cells)


def _ids(reader: Reader, head: Table, columns: Sequence[int]) -> dict[int, str]:
    if reader.own_label and not reader.named:  # an array X beside its y holds only features
        return {}
    found = {}
    counting = counts_rows(head.cells)
    for at in columns:
        name = reader.names[at]
        blank = at in reader.unnamed
        # R calls the row names of a file that it has read back X.
        from_r = (at, name) == (0, "X") and not any(
            FEATURE.fullmatch(reader.names[other]) for other in columns[1:]
        )
        if (
            counting[at]
            and at not in head.words
            and (blank or from_r or not FEATURE.fullmatch(name))
        ):
            found[at] = ROW_NUMBERS
        elif reader.named and (
            (names_an_id(name) and not Tally().add(head.column(at)).has_fractions())
            or ((name_key(name) in LIKELY_IDS or (blank and at == 0)) and _is_distinct(head, at))
        ):
            found[at] = AN_ID
        elif reader.named and DATE_NAME.fullmatch(name) and head.cells[:, at].min() > SERIAL_DATES:
            found[at] = NUMBERED_DATES
    return found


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


def _aside(reader: Reader, head: Table, at: int) -> str | None:
    """Why a column is neither a feature nor the label, if it holds dates or remarks."""
    if at in reader.dates or (
        at in head.words and are_dates(Tally().add(head.column(at)).spellings)
    ):
        return N_("dates")
    if not reader.named:
        return None
    empty = np.isnan(head.cells[:, at]).mean()
    if at in head.words and name_key(reader.names[at]) in REMARKS and empty > 0:
        return N_("remarks")
    if at in reader.unnamed and 0.5 < empty < 1:
        return N_("remarks")  # jotted beside the table, under no name
    return None


def _is_on_its_side(reader: Reader, head: Table) -> bool:
    """Whether the first column names the rows, and calls the last of them the label."""
    if list(head.words) != [0] or (reader.named and not reader.names[-1].isdigit()):
        return False
    return _is_distinct(head, 0) and names_a_label(str(head.column(0).tolist()[-1]))


def _identifies(head: Table, at: int, ids: dict[int, str], roles: Roles) -> bool:
    """Whether a column that is left out can name the rows in predictions."""
    if at not in roles.left_out:
        return False
    if at in ids:
        return ids[at] != NUMBERED_DATES
    return at == 0 and len(Tally().add(head.column(at))) > 0.9 * len(head)


def _resembles_ids(reader: Reader, head: Table) -> bool:
    """Whether the first column, with no telling name, holds whole numbers that rise or are long."""
    values = head.cells[:, 0]
    if len(values) < LEAST_NUMBERED_ROWS or 0 in head.words or (values != np.floor(values)).any():
        return False
    if not CODE_NAME.fullmatch(reader.names[0]) if reader.named else reader.own_label:
        return False
    long = values.min() >= 0 and np.median(values) >= 10_000 and len({*values}) > 0.9 * len(values)
    return bool(long or (values[1:] > values[:-1]).mean() > 0.9)
