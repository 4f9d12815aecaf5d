"""The plan for a file: its schema, the rows that it keeps, its preparation and its classes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from novikoff.data.cells import GapMarks, Likeness, has_codes
from novikoff.data.preparation import Input, Preparation
from novikoff.data.source import Array
from novikoff.features.encoding import Encoder
from novikoff.features.table import Table
from novikoff.tables import fitting
from novikoff.tables.loader import TableLoader
from novikoff.tables.names import names_a_label
from novikoff.tables.read_options import Like
from novikoff.tables.scans import first_scan, second_scan
from novikoff.tables.schema import classes as labels
from novikoff.tables.schema.copies import copies_of_label
from novikoff.tables.schema.matching import match_schema
from novikoff.tables.schema.profile import Profile
from novikoff.tables.schema.roles import COPY, Schema, check_inputs, check_sparse, infer_schema
from novikoff.tables.schema.tally import Tally, check_spellings
from novikoff.tables.selection import RowSelection
from novikoff.util.limits import MAX_CATEGORIES, MAX_CHOSEN_CATEGORIES

ENDS = 20  # of a wide table, only so many columns at each end are counted as possible labels
REPEATING = 0.8  # of the first rows at most differ in a column of numbers that may be the label


@dataclass
class Plan:
    loader: TableLoader
    rows: RowSelection
    profile: Profile  # of the rows that are kept
    preparation: Preparation
    classes: Array
    tables: list[Table] | None  # those rows, if they are at hand

    @property
    def schema(self) -> Schema:
        return self.rows.schema

    @property
    def labels(self) -> Tally:
        return self.profile.tallies[self.schema.target]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.preparation, [*self.schema.inputs])

    @property
    def first_index(self) -> int:
        """The index of the first feature in sparse rows. Only a model of such a file stores it."""
        stored = not self.preparation.inputs and self.preparation.target is not None
        return self.preparation.first_index if stored else int(np.clip(self.profile.lowest, 0, 1))

    def codes(self, table: Table) -> Array:
        assert table.label is not None
        return labels.class_codes(table.label, self.classes.tolist(), self.preparation)


def plan_for(loader: TableLoader) -> Plan:
    """A training file gets a preparation of its own; any other, its model's."""
    return plan_for_training(loader) if loader.like is None else plan_like(loader, loader.like)


def plan_for_training(loader: TableLoader) -> Plan:
    options, reader = loader.options, loader.first
    schema, profile = _inferred(loader)
    label, name = profile.tallies[schema.target], str(schema.target_name)
    labels.check_label(loader, schema, label, settled=options.classes is None)
    base = Preparation(0, target=name, na=options.marks, normalize=options.normalize)
    base = _with_spellings(base, {name: label})
    base = replace(base, only=labels.only(label, base, options.classes))
    rows = RowSelection(schema, base, options.missing)
    if not options.features:
        _leave_out_copies(loader, rows)
    if loader.earlier:
        schema.inputs = _as_earlier(schema.inputs, bool(options.text or options.features))
    check_inputs(schema, reader, loader.name)

    profile, tables = second_scan(loader, rows, profile)
    fitting.check_finite(profile, schema.inputs)
    label = profile.tallies[schema.target]
    categories = {reader.names[at]: profile.tallies[at] for at in schema.categories}
    check_spellings(loader.name, categories, options.case is None, options.na is None)
    labels.check_label(loader, schema, label, settled=True)
    classes, positive, spellings = labels.ordered_classes(label, base, options.positive)
    base = replace(
        _with_spellings(base, categories),
        columns=tuple(name if at == schema.target else own for at, own in enumerate(reader.names)),
        named=reader.named,
        id_column=None if schema.id is None else reader.names[schema.id],
        positive=positive,
        spellings=() if loader.earlier else spellings,
    )
    preparation = fitting.fitted(base, schema.inputs, profile, flag_gaps=not loader.earlier)
    fitting.rounded_columns(preparation, [*schema.inputs], profile, refuse=True)
    return Plan(loader, rows, profile, preparation, np.array(classes), tables)


def _inferred(loader: TableLoader) -> tuple[Schema, Profile]:
    options, reader, head = loader.options, loader.first, loader.head
    columns = range(len(reader.names))
    if reader.sparse:
        check_sparse(loader)

    def new_tally(at: int) -> Tally:
        most = MAX_CHOSEN_CATEGORIES if at in chosen else MAX_CATEGORIES
        likeness = Likeness.CASED if options.case == "keep" else Likeness.LOOSE
        return Tally(most, GapMarks(options.marks), likeness)

    def repeats(at: int) -> bool:
        values = np.unique(head.numbers[:, at])
        has_fractions = (values > np.floor(values)).any()
        return len(values) <= max(REPEATING * len(head), 4) and not has_fractions

    chosen = loader.columns("categorical")
    named = [at for at in columns if names_a_label(reader.names[at])]
    tallied = {*chosen, *(at for at, column in head.coded.items() if column.declared)}
    likely = [] if loader.own_label else loader.columns("target") or [*named, columns[-1]]
    if likely and (options.target is not None or not any(map(repeats, named))):
        tallied.update(filter(repeats, {*columns[:ENDS], *columns[-ENDS:]}))
    spelt = [*chosen, *loader.columns("text"), loader.groups]
    loader.keep_spelling([*spelt, *filter(repeats, likely)])
    profile = first_scan(loader, new_tally, {*tallied, *likely}, options.standardize)
    schema = infer_schema(loader, profile)
    if loader.keep_spelling([schema.target]) or not profile.saw(schema.target):
        profile = first_scan(loader, new_tally, {*tallied, schema.target}, options.standardize)
    return schema, profile


def _with_spellings(base: Preparation, tallies: dict[str, Tally]) -> Preparation:
    """With the names of the columns in which case, or every digit of a numeral, matters."""
    cased = (name for name, tally in tallies.items() if tally.keeps_case())
    coded = (name for name, tally in tallies.items() if has_codes(tally.values()))
    return replace(base, keep_case=(*cased, *base.keep_case), codes=(*coded, *base.codes))


def _leave_out_copies(loader: TableLoader, rows: RowSelection) -> None:
    schema = rows.schema
    if columns := [at for at, column in schema.inputs.items() if column.words is None]:
        tables = (rows.labelled(loader.table(piece), {}) for piece in loader.pieces)
        copies, schema.giveaways = copies_of_label(
            tables, loader.first.names, columns, schema.target
        )
        schema.left_out |= dict.fromkeys(copies, COPY)
        schema.inputs = {at: column for at, column in schema.inputs.items() if at not in copies}


def _as_earlier(inputs: dict[int, Input], text_is_chosen: bool) -> dict[int, Input]:
    """What an earlier checkpoint was trained on: no dates or pairs, and text only by itself."""
    kept = {at: replace(column, pairs=False) for at, column in inputs.items() if not column.dates}
    others = {at: column for at, column in kept.items() if column.words is None}
    return others if others and not text_is_chosen else kept


def plan_like(loader: TableLoader, like: Like, afresh: bool = False) -> Plan:
    """To derive a model's preparation `afresh`, its words and deviations are counted anew."""
    model, classes = like.preparation, like.classes
    schema = match_schema(loader, like)
    known = {
        at: model.known(c.name, c.categories) for at, c in schema.inputs.items() if c.categories
    }
    known[schema.target] = model.known(model.target, classes.tolist())

    def new_tally(at: int) -> Tally:
        if at not in known:
            return Tally(0)
        return Tally(MAX_CHOSEN_CATEGORIES, GapMarks(model.na), known[at].likeness, known[at].spelt)

    texts = {at: column for at, column in schema.inputs.items() if column.words}
    loader.keep_spelling([*known, *texts, schema.id, loader.groups])
    if afresh:
        schema.inputs |= {at: replace(c, words=(), rarities=None) for at, c in texts.items()}
    profile = first_scan(loader, new_tally, known, afresh and model.scales is not None)
    rows = RowSelection(schema, model, loader.options.missing, classes.tolist())
    # A column of labels may be there, but yet to be filled in.
    unlabelled = bool(schema.target_name) and not profile.tallies[schema.target]
    rows.every_row = loader.every_row or unlabelled
    profile, tables = second_scan(loader, rows, profile)
    fitting.check_finite(profile, schema.inputs)
    if like.extend:
        model = fitting.extended(model, [*schema.inputs], profile)
        classes, model = labels.extended(classes, model, profile.tallies[schema.target])
    return Plan(loader, rows, profile, model, classes, tables)
