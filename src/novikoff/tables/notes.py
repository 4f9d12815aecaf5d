"""Sentences on whatever was left out, filled, merged, encoded or never seen before."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from novikoff.data.cells import (
    DAY_FIRST,
    MONTH_FIRST,
    YEAR_FIRST,
    Lookup,
    as_code,
    has_codes,
    value_key,
)
from novikoff.data.preparation import Preparation
from novikoff.tables.fitting import n_missing, rounded_columns
from novikoff.tables.plan import Plan
from novikoff.tables.schema.classes import new_labels
from novikoff.tables.schema.kinds import is_open_ended
from novikoff.tables.schema.roles import AN_ID, COPY, EMPTY, NAMES, ROW_NUMBERS
from novikoff.tables.schema.tally import Tally
from novikoff.util.language import N_, _, ngettext
from novikoff.util.limits import MAX_WORDS
from novikoff.util.wording import listed, quoted, rows_named

SPELT_OUT = 3  # cases of one kind; the rest share a sentence
KEPT_BY = {**dict.fromkeys((ROW_NUMBERS, AN_ID, COPY), "--features"), NAMES: "--categorical"}
READ_AS_DATES = {
    YEAR_FIRST: N_("Read {columns} as dates, in days since 1970."),
    DAY_FIRST: N_("Read {columns} as dates with the day first, in days since 1970."),
    MONTH_FIRST: N_("Read {columns} as dates with the month first, in days since 1970."),
}


def account_of(plan: Plan) -> dict[str, Any]:
    """The fields of an `Account`."""
    loader, schema = plan.loader, plan.schema
    missing = {c.name: n_missing(plan.profile, at, c) for at, c in schema.inputs.items()}
    filled = {name: cells for name, cells in missing.items() if cells}
    changes = [*_on_left_out(plan), *_on_marks(plan), *_on_gaps(filled, plan.preparation)]
    changes += _on_spellings(plan)
    said = [note for reader in loader.readers[:3] for note in reader.notes]
    said += [*changes, *schema.notes, *(_on_novelty if plan.loader.like else _on_training)(plan)]
    unused = [loader.first.title(at) for at in sorted(schema.left_out) if _is_expected(plan, at)]
    silent = [_("Left out {what}.").format(what=listed(unused, most=len(unused)))] * bool(unused)
    return {
        "name": loader.name,
        "options": loader.options.to_json(),
        "preparation": plan.preparation,
        "classes": plan.classes,
        "n_rows": plan.profile.n_rows,
        "left_out": {loader.first.names[at]: why for at, why in sorted(schema.left_out.items())},
        "rows_left_out": dict(plan.rows.n_left_out),
        "filled": filled,
        "notes": list(dict.fromkeys(said)),
        "caveats": [*silent, *changes, *_on_encoding(plan)],
    }


def _is_expected(plan: Plan, at: int) -> bool:
    """Whether it goes without saying that a model does not use the column."""
    reader = plan.loader.first
    return plan.loader.like is not None and (
        at in (plan.schema.id, *reader.unnamed) or reader.names[at] in plan.preparation.columns
    )


def _tallies(plan: Plan) -> dict[str | None, Tally]:
    """Of the label, under None, and of each column of categories."""
    tallies, inputs = plan.profile.tallies, plan.schema.inputs
    return {None: plan.labels, **{inputs[at].name: tallies[at] for at in plan.schema.categories}}


def _on_left_out(plan: Plan) -> Iterator[str]:
    reader, weights, reasons = plan.loader.first, plan.loader.weights, defaultdict(list)
    for at, why in sorted(plan.schema.left_out.items()):
        trailing = at in reader.unnamed and why == EMPTY
        if not (trailing or at == weights or _is_expected(plan, at)):
            reasons[why].append(reader.title(at))
    for why, names in reasons.items():
        if why in KEPT_BY:
            message = _("Left out {what} ({why}; name it in {option} to keep it).")
            yield message.format(what=listed(names), why=_(why), option=KEPT_BY[why])
        else:
            yield _("Left out {what} ({why}).").format(what=listed(names), why=_(why))
    if weights is not None:
        yield _("Counted each row by its weight in {column}.").format(column=reader.title(weights))
    for why, total in sorted(plan.rows.n_left_out.items()):
        first = plan.rows.first_left_out[why]
        many = ngettext("{n:,} row", "{n:,} rows", total).format(n=total)
        which = rows_named(first) if total == len(first) else many
        yield _("Left out {what} ({why}).").format(what=which, why=_(why))


def _on_marks(plan: Plan) -> Iterator[str]:
    """Among numbers, the usual marks can mean nothing else."""
    met = {name or plan.schema.target_name: tally.gaps for name, tally in _tallies(plan).items()}
    for at, column in plan.schema.inputs.items() if plan.preparation.na else ():
        if column.holds_numbers and n_missing(plan.profile, at, column):
            met[column.name] = {*(plan.preparation.na or ())}
    if marks := sorted(set().union(*met.values())):
        yield _("Took {marks} in {columns} as missing; --na sets the marks that mean so.").format(
            marks=listed([*map(quoted, marks)]), columns=listed([name for name in met if met[name]])
        )


def _on_gaps(filled: dict[str, int], preparation: Preparation) -> Iterator[str]:
    columns = [column for column in preparation.inputs if column.name in filled]
    for column in columns[:SPELT_OUT]:
        n = filled[column.name]
        if column.fill == "":
            message = ngettext(
                "Took {n:,} missing cell in {column} as 0, since it holds only one word and gaps.",
                "Took {n:,} missing cells in {column} as 0, since it holds only one word and gaps.",
                n,
            )
        elif isinstance(column.fill, str):
            message = ngettext(
                "Filled {n:,} missing cell in {column} with its commonest training value, {value}.",
                "Filled {n:,} missing cells in {column} with its commonest training value, "
                "{value}.",
                n,
            )
        else:
            message = ngettext(
                "Filled {n:,} missing cell in {column} with the training mean, {value:.6g}.",
                "Filled {n:,} missing cells in {column} with the training mean, {value:.6g}.",
                n,
            )
        yield message.format(n=n, column=column.name, value=column.fill or 0)
    if rest := columns[SPELT_OUT:]:
        n = sum(filled[column.name] for column in rest)
        yield ngettext(
            "Filled {n:,} missing cell in {columns} likewise.",
            "Filled {n:,} missing cells in {columns} likewise.",
            n,
        ).format(n=n, columns=listed([column.name for column in rest]))


def _on_spellings(plan: Plan) -> Iterator[str]:
    tallies = _tallies(plan)
    merged = [(name, met) for name, tally in tallies.items() for met in tally.merged()]
    for name, spellings in merged[:SPELT_OUT]:
        values = listed([*map(quoted, spellings)])
        if name is None:
            yield _("Took the labels {values} as one class.").format(values=values)
        else:
            message = _("Took {values} in {column} as one category.")
            yield message.format(values=values, column=name)
    if rest := merged[SPELT_OUT:]:
        names = dict.fromkeys(name or _("the label") for name, _spellings in rest)
        yield ngettext(
            "Merged the spellings of {n:,} more value in {columns} likewise.",
            "Merged the spellings of {n:,} more values in {columns} likewise.",
            len(rest),
        ).format(n=len(rest), columns=listed(list(names)))
    for name, tally in tallies.items():
        name = name or plan.schema.target_name
        if name in plan.preparation.codes and has_codes(tally.values()):
            ways = defaultdict(list)
            for text in tally.values():
                ways[value_key(text)].append(quoted(text))
            message = _(
                "Kept {values} in {column} apart, as codes. If they are one value, write them "
                "alike."
            )
            yield message.format(values=listed(max(ways.values(), key=len)), column=name)


def _on_encoding(plan: Plan) -> Iterator[str]:
    inputs = dict(zip(plan.schema.inputs, plan.preparation.inputs, strict=False))
    if encoded := [column for column in inputs.values() if column.categories]:
        width = sum(len(column.categories or ()) for column in encoded)
        yield ngettext(
            "Encoded {columns} as categories: {n:,} feature of 0 or 1.",
            "Encoded {columns} as categories: {n:,} features of 0 or 1.",
            width,
        ).format(columns=listed([column.name for column in encoded]), n=width)
    if flagged := [column.name for column in inputs.values() if column.flags_gaps]:
        message = _("Added a feature of 0 or 1 for whether {columns} was empty.")
        yield message.format(columns=listed(flagged, "or"))
    orders = {column.name: column.dates for column in plan.schema.inputs.values() if column.dates}
    for order in dict.fromkeys(orders.values()):
        names = [name for name in orders if orders[name] == order]
        yield _(READ_AS_DATES[order]).format(columns=listed(names))
    for column in (column for column in inputs.values() if column.words):
        message = _("Read {column} as text: {n:,} words, stems and pairs.")
        yield message.format(column=column.name, n=column.width)
        if column.width == MAX_WORDS:
            yield _("Left out the rarer words of {column}.").format(column=column.name)
    if rounded := rounded_columns(plan.preparation, [*inputs], plan.profile):
        message = _("Rounded the whole numbers in {columns} to about 16 digits.")
        yield message.format(columns=listed(rounded))
    if plan.preparation.normalize == "x0":
        yield _("Put x0 = 1 before each row, and scaled the row to length 1.")
    elif plan.preparation.normalize:
        yield _("Scaled each row to length 1.")


def _on_training(plan: Plan) -> Iterator[str]:
    labels, preparation, reader = plan.labels, plan.preparation, plan.loader.first
    lone = [quoted(texts[0]) for key, texts in labels.spellings.items() if labels.times(key) == 1]
    if lone and len(labels) > 2 and labels.total() >= 5 * len(labels):
        message = _("Only one row has the label {labels}. Is that a slip?")
        yield message.format(labels=listed(lone, "or"))
    for name, tally in _tallies(plan).items():
        if name is not None and not tally.declared and is_open_ended(tally):
            message = _("{column} has {word} among its numbers, so each value is a category.")
            yield message.format(column=name, word=quoted(tally.values()[-1]))
    yield from _on_encoding(plan)
    for at, counts in plan.profile.texts.items():
        if n := counts.n_wordless:
            yield ngettext(
                "{n:,} row has no words in {column}.", "{n:,} rows have no words in {column}.", n
            ).format(n=n, column=reader.names[at])
    if plan.schema.giveaways:
        message = _(
            "Each class has only one value in {columns}. "
            "Give --drop if that follows from the label."
        )
        yield message.format(columns=listed([*map(reader.title, plan.schema.giveaways)]))
    if preparation.scales is not None and preparation.centres is None:
        yield _("Standardized the number columns to deviation 1.")
    elif preparation.scales is not None:
        yield _("Standardized the number columns to mean 0 and deviation 1.")
    elif preparation.centres is not None:
        for at in np.flatnonzero(preparation.centres).tolist():
            message = _("Measured {column} from {origin}, to keep its last digits.")
            origin = int(preparation.centres[at])
            yield message.format(column=preparation.feature_names[at], origin=origin)


def _on_novelty(plan: Plan) -> Iterator[str]:
    """What a file has that the model never saw."""
    profile, preparation = plan.profile, plan.preparation
    if plan.loader.like and (n := preparation.n_features - plan.loader.like.preparation.n_features):
        yield ngettext(
            "Added {n:,} feature that the model did not have.",
            "Added {n:,} features that the model did not have.",
            n,
        ).format(n=n)
    for at, column in zip(plan.schema.inputs, preparation.inputs, strict=False):
        if column.categories is not None:
            known = preparation.known(column.name, column.categories)
            met = profile.tallies[at].values()
            yield from _on_respelling(column.name, known, met)
            if new := [quoted(text) for text in met if known.position(text) < 0]:
                message = _("{column} has {values}, unseen in training and given no weight.")
                yield message.format(column=column.name, values=listed(new))
        elif column.words is not None and (n := profile.texts[at].n_wordless):
            yield ngettext(
                "{n:,} row has no word in {column} that training saw.",
                "{n:,} rows have no word in {column} that training saw.",
                n,
            ).format(n=n, column=column.name)
    first = plan.first_index
    last = first + plan.encoder.preparation.n_features - 1
    if plan.loader.first.sparse and (profile.highest > last or profile.lowest < first):
        message = _(
            "Features outside {first} to {last} were unseen in training and have no weight."
        )
        yield message.format(first=first, last=last)
    met, classes = plan.labels.values(), plan.classes.tolist()
    yield from _on_respelling(_("the label"), preparation.known(preparation.target, classes), met)
    if new := [*map(quoted, new_labels(plan.labels, classes, preparation))]:
        message = _("The model has no class {labels}: it knows {classes}.")
        yield message.format(labels=listed(new, "or"), classes=listed(classes))


def _on_respelling(name: str, known: Lookup, met: list[str]) -> Iterator[str]:
    pairs = [
        (quoted(text), quoted(own))
        for text in met
        if (at := known.position(text)) >= 0
        and isinstance(own := known.values[at], str)
        and (as_code(text) or text) != (as_code(own) or own)
    ]
    if pairs:
        theirs, ours = map(listed, zip(*pairs, strict=True))
        message = _("Took {values} in {column} as the model's {known}.")
        yield message.format(values=theirs, column=name, known=ours)
