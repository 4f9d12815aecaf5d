"""Sentences on whatever was left out, filled, merged, encoded or never seen before."""

from collections.abc import Iterator

import numpy as np

from novikoff.data.cells import Lookup, spelling
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array
from novikoff.tables.detect.roles import AN_ID, NUMBERED_DATES, ROW_NUMBERS, Roles
from novikoff.tables.intake import Intake
from novikoff.tables.prepare import kinds
from novikoff.tables.prepare.classes import class_codes
from novikoff.tables.prepare.survey import SparseSurvey, Survey
from novikoff.tables.prepare.tally import Tally
from novikoff.tables.table import Column
from novikoff.util.language import _, ngettext
from novikoff.util.wording import listed, quoted, rows_named

SPELT_OUT = 3  # cases of one kind; the rest share a sentence
KEPT_BY = {
    **dict.fromkeys((ROW_NUMBERS, AN_ID, NUMBERED_DATES, kinds.COPY), "--features"),
    kinds.NAMES: "--categorical",
    kinds.FREE_TEXT: "--text",
}


def _is_expected(intake: Intake, roles: Roles, at: int) -> bool:
    """Whether it goes without saying that a model does not use the column."""
    reader = intake.first
    return intake.like is not None and (
        at in (roles.id, *reader.unnamed) or reader.names[at] in intake.like.preparation.columns
    )


def on_unused(intake: Intake, roles: Roles) -> Iterator[str]:
    """The columns that `on_left_out` passes over in silence."""
    if unused := [at for at in sorted(roles.left_out) if _is_expected(intake, roles, at)]:
        names = listed([intake.first.title(at) for at in unused], most=len(unused))
        yield _("Left out {what}.").format(what=names)


def on_left_out(intake: Intake, roles: Roles) -> Iterator[str]:
    reasons: dict[str, list[str]] = {}
    for at, why in sorted(roles.left_out.items()):
        trailing = at in intake.first.unnamed and why == kinds.EMPTY
        if not (trailing or at == roles.weights or _is_expected(intake, roles, at)):
            reasons.setdefault(why, []).append(intake.first.title(at))
    for why, names in reasons.items():
        if why in KEPT_BY:
            message = _("Left out {what} ({why}; name it in {option} to keep it).")
            yield message.format(what=listed(names), why=_(why), option=KEPT_BY[why])
        else:
            yield _("Left out {what} ({why}).").format(what=listed(names), why=_(why))
    if roles.weights is not None:
        name = intake.first.title(roles.weights)
        yield _("Counted each row by its weight in {column}.").format(column=name)
    for why, total in sorted(intake.rows_left_out.items()):
        first = intake.first_left_out[why]
        many = ngettext("{n:,} row", "{n:,} rows", total).format(n=total)
        which = rows_named(first) if total == len(first) else many
        yield _("Left out {what} ({why}).").format(what=which, why=_(why))


def on_gaps(
    intake: Intake, roles: Roles, filled: dict[str, int], preparation: Preparation
) -> Iterator[str]:
    met = intake.gap_marks.met
    # Among numbers, the usual marks can mean nothing else.
    watched = roles.categorical if intake.gap_marks.marks is None else roles.features
    names = intake.names_with_label(watched)
    if marked := [at for at in names if met.get(at)]:
        marks = sorted({quoted(mark) for at in marked for mark in met[at]})
        yield _("Took {marks} in {columns} as missing; --na sets the marks that mean so.").format(
            marks=listed(marks), columns=listed([names[at] for at in marked])
        )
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


def on_merging(survey: Survey, roles: Roles) -> Iterator[str]:
    merged = [(None, met) for met in survey.labels.merged()] + [
        (survey.names[at], met)
        for at in sorted(roles.categorical)
        for met in survey.tallies[at].merged()
    ]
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


def on_numerals(intake: Intake, roles: Roles) -> Iterator[str]:
    for at, name in intake.names_with_label(roles.categorical).items():
        clashes, padded = intake.numerals.clashes(at), intake.numerals.padded(at)
        if at in intake.numerals.apart:
            message = _(
                "Kept {values} in {column} apart, as codes. If they are one value, write them "
                "alike."
            )
            if clashes:
                yield message.format(values=listed([*map(quoted, clashes[0])]), column=name)
        elif intake.like is not None and (clashes or (padded and at != intake.label_place)):
            message = _("Took {values} in {column} as numbers, as training did, not as codes.")
            values = listed([*map(quoted, clashes[0] if clashes else padded)])
            yield message.format(values=values, column=name)


def on_encoding(survey: Survey, roles: Roles, preparation: Preparation) -> Iterator[str]:
    if encoded := [column for column in preparation.inputs if column.categories]:
        width = sum(column.width for column in encoded)
        yield ngettext(
            "Encoded {columns} as categories: {n:,} feature of 0 or 1.",
            "Encoded {columns} as categories: {n:,} features of 0 or 1.",
            width,
        ).format(columns=listed([column.name for column in encoded]), n=width)
    for at, column in zip(roles.features, preparation.inputs, strict=False):
        if column.words is None:
            continue
        if (found := len(survey.texts[at])) > column.width:
            message = _(
                "Read {column} as text, and kept the commonest {n:,} of {found:,} words and stems."
            )
        else:
            message = _("Read {column} as text: {n:,} words and stems.")
        yield message.format(column=column.name, n=column.width, found=found)
    rounding = survey.rounding(roles, preparation)
    if rounded := [name for name in rounding if rounding[name].rounded]:
        message = _("Rounded the whole numbers in {columns} to about 16 digits.")
        yield message.format(columns=listed(rounded))


def on_training(
    intake: Intake, survey: Survey, roles: Roles, preparation: Preparation
) -> Iterator[str]:
    yield from _on_lone_labels(survey.labels)
    for at in sorted(roles.categorical - intake.roles.categorical):
        if kinds.is_open_ended(tally := survey.tallies[at]):
            word = next(value for value in tally.values() if isinstance(value, str))
            message = _("{column} has {word} among its numbers, so each value is a category.")
            yield message.format(column=survey.names[at], word=quoted(word))
    yield from on_encoding(survey, roles, preparation)
    for at in sorted(roles.text):
        if n := survey.texts[at].n_wordless:
            yield ngettext(
                "{n:,} row has no words in {column}.", "{n:,} rows have no words in {column}.", n
            ).format(n=n, column=survey.names[at])
    giveaways = [] if survey.copies is None else survey.copies.giveaways()
    if found := [at for at in giveaways if at in roles.features]:
        message = _(
            "Each class has one value of its own in {columns}. Give --drop for a copy of the label."
        )
        yield message.format(columns=listed([intake.first.title(at) for at in found]))
    if preparation.scales is not None and preparation.centres is None:
        yield _("Standardized the number columns to deviation 1.")
    elif preparation.scales is not None:
        yield _("Standardized the number columns to mean 0 and deviation 1.")
    elif preparation.centres is not None:
        for at in np.flatnonzero(preparation.centres).tolist():
            message = _("Measured {column} from {origin}, to keep its last digits.")
            origin = int(preparation.centres[at])
            yield message.format(column=preparation.feature_names[at], origin=origin)


def _on_lone_labels(tally: Tally) -> Iterator[str]:
    lone = [quoted(spelling(tally.usual(key))) for key in tally.ordered() if tally.times(key) == 1]
    if lone and len(tally) > 2 and tally.total() >= 5 * len(tally):
        message = _("Only one row has the label {labels}. Is that a slip?")
        yield message.format(labels=listed(lone, "or"))


def on_novelty(
    survey: Survey, roles: Roles, preparation: Preparation, classes: Array
) -> Iterator[str]:
    """What a file has that the model never saw."""
    for at, column in zip(roles.features, preparation.inputs, strict=False):
        if column.categories is not None:
            known, met = preparation.known(column), survey.tallies[at].values()
            yield from _on_respelling(column.name, known, met)
            if new := [quoted(spelling(value)) for value in met if known.position(value) < 0]:
                message = _("{column} has {values}, unseen in training and given no weight.")
                yield message.format(column=column.name, values=listed(new))
        elif column.words is not None and (n := survey.texts[at].n_wordless):
            yield ngettext(
                "{n:,} row has no word in {column} that training saw.",
                "{n:,} rows have no word in {column} that training saw.",
                n,
            ).format(n=n, column=column.name)
    if isinstance(survey, SparseSurvey):
        first = survey.first_index(preparation)
        last = first + preparation.n_features - 1
        if survey.highest > last or survey.lowest < first:
            message = _(
                "Features outside {first} to {last} were unseen in training and have no weight."
            )
            yield message.format(first=first, last=last)
    met, labels, cased = survey.labels.values(), classes.tolist(), preparation.label_keeps_case
    yield from _on_respelling(_("the label"), Lookup(labels, cased), met)
    every = Column(np.arange(len(met), dtype=float), met)
    codes = class_codes(every, labels, preparation.positive, cased)
    if new := [quoted(spelling(met[at])) for at in np.flatnonzero(codes < 0)]:
        message = _("The model has no class {labels}: it knows {classes}.")
        yield message.format(labels=listed(new, "or"), classes=listed(labels))


def _on_respelling(name: str, known: Lookup, met: list[float | bool | str]) -> Iterator[str]:
    pairs = [
        (quoted(value), quoted(known.values[at]))
        for value, at in zip(met, known.positions(met), strict=True)
        if at >= 0 and isinstance(value, str) and value != known.values[at]
    ]
    if pairs:
        theirs, ours = map(listed, zip(*pairs, strict=True))
        message = _("Took {values} in {column} as the model's {known}.")
        yield message.format(values=theirs, column=name, known=ours)
