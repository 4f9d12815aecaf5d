"""From a survey of the rows to their preparation, their classes and an account of both."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from novikoff.data.cells import Likeness, has_codes, spelling, value_key
from novikoff.data.preparation import Preparation
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.tables.detect.roles import Roles
from novikoff.tables.intake import OTHER_CLASS, Intake
from novikoff.tables.prepare import kinds, notes
from novikoff.tables.prepare.classes import class_codes, find_classes, label_fault
from novikoff.tables.prepare.copies import LabelCopies
from novikoff.tables.prepare.encoding import Preparer
from novikoff.tables.prepare.gaps import doubtful_mark
from novikoff.tables.prepare.survey import SparseSurvey, Survey
from novikoff.tables.prepare.tally import Tally
from novikoff.tables.table import Column, Table
from novikoff.util.language import _
from novikoff.util.wording import listed, quoted, sentences

NamedTables = Iterable[tuple[str, Table]]
Scan = Callable[[], NamedTables]  # goes through the rows


@dataclass(frozen=True)
class Decided:
    """All that is needed to turn a file's tables into rows, and to give an account of it."""

    roles: Roles
    preparation: Preparation
    preparer: Preparer
    classes: Array
    account: dict[str, Any]  # the fields of an `Account`

    def codes(self, label: Column) -> Array:
        known = self.preparation
        return class_codes(label, self.classes.tolist(), known.positive, known.label_keeps_case)


def decide(intake: Intake, scan: Scan) -> Decided:
    """Survey the rows. A training file gets a preparation of its own; any other, its model's."""
    if intake.like is not None:
        survey, roles = settled_survey(intake, scan, spread=False)
        return with_account(intake, survey, roles, intake.like.preparation, intake.like.classes)
    survey, roles = settled_survey(intake, scan, intake.options.standardize)
    classes, positive, only = _classes(intake, survey)
    names, target = intake.first.names, intake.target_name
    columns = [target if at == roles.target else name for at, name in enumerate(names)]
    plain = Preparation(
        n_features=0,
        columns=tuple(map(str, columns)),
        named=intake.first.named,
        target=target,
        id_column=None if roles.id is None else names[roles.id],
        positive=positive,
        only=only,
        na=intake.gap_marks.marks,
        keep_case=_kept_case(intake, survey, roles),
        codes=_with_codes(intake, survey, roles),
    )
    preparation = survey.fitted(plain, roles)
    _check_rounding(survey, roles, preparation)
    return with_account(intake, survey, roles, preparation, np.array(classes))


def settled_survey(intake: Intake, scan: Scan, spread: bool) -> tuple[Survey, Roles]:
    """The survey, and the roles once it has shown what each column holds."""
    options, roles, training = intake.options, intake.roles, intake.like is None
    if training and roles.features and kinds.plainly_text(intake.head, roles):
        roles = replace(roles, text=set(roles.features))
    intake.keep_as_spelt(roles.text)
    survey = surveyed(intake, roles, scan(), spread, seek_copies=training)
    if training and intake.numerals.set_apart({*roles.categorical, intake.label_place}):
        survey = surveyed(intake, roles, scan(), spread, seek_copies=True)
    if training:
        _check_spellings(intake, survey, columns=())
        _classes(intake, survey)  # a wrong label is the likeliest cause of any other fault
    roles = kinds.settled(survey, insisted=bool(options.features))
    if not roles.features and not intake.first.sparse:
        raise _no_features(intake, roles)
    if options.missing != "fill" and any(map(survey.n_missing, roles.features)):
        intake.without_gaps = roles
    survey = _looked_at_again(intake, scan, survey, roles)
    intake.stop_watching_numerals()
    if training:
        _check_spellings(intake, survey, roles.categorical)
    return survey, roles


def _looked_at_again(intake: Intake, scan: Scan, survey: Survey, roles: Roles) -> Survey:
    """A new survey, if the settled roles change which rows are kept or how any cell is read."""
    # Numbers among words were read before the column was known to hold categories.
    found = roles.categorical - intake.roles.categorical
    mixed = {
        at
        for at in found
        if survey.tallies[at].has_numbers() or survey.tallied_rows[at] < survey.n_rows
    }
    intake.read_as_nominal(mixed | (roles.categorical - found))
    again = bool(mixed) or intake.without_gaps is not None or roles.text != survey.roles.text
    while again:
        intake.keep_as_spelt(roles.text)
        copies, survey = survey.copies, surveyed(intake, roles, scan(), survey.spread)
        survey.copies = copies
        again = intake.numerals.set_apart(mixed)
    return survey


def surveyed(
    intake: Intake, roles: Roles, tables: NamedTables, spread: bool, seek_copies: bool = False
) -> Survey:
    kind = SparseSurvey if intake.first.sparse else Survey
    model = None if intake.like is None else intake.like.preparation
    survey = kind(intake.first.names, roles, spread, model, intake.label_keeps_case)
    if seek_copies and roles.features:
        columns = [at for at in roles.features if at not in roles.text]
        survey.copies = LabelCopies(survey.names, columns, roles.target)
    try:
        for file, table in tables:
            survey.add(file, table)
            intake.pass_over(survey.hopeless())
    except InputError:
        if model is None:  # labels taken for gaps would be the cause of a doubted label
            _check_spellings(intake, survey, columns=())
        raise
    if survey.n_rows:
        return survey
    if intake.only and intake.rows_left_out[OTHER_CLASS]:
        labels = listed([*map(quoted, intake.only)], "or")
        message = _("--classes: no row of {file} has the label {labels}.")
        raise InputError(message.format(file=intake.name, labels=labels))
    why = [_reason(f"{n:,}", why) for why, n in intake.rows_left_out.items()]
    message = _("{file} has no rows left, after leaving out {rows}.")
    raise InputError(message.format(file=intake.name, rows=listed(why)))


def _classes(intake: Intake, survey: Survey) -> tuple[list[Any], Any, Any]:
    options, target = intake.options, intake.roles.target
    fault = label_fault(survey.labels, chosen=target is None or options.target is not None)
    if not intake.only and fault:
        if target is None:
            message = _("In {file}, the label {fault}.")
            raise InputError(message.format(file=intake.name, fault=fault))
        message = _("In {file}, the label ({column}) {fault}.")
        said = message.format(file=intake.name, column=intake.target_name, fault=fault)
        raise InputError(sentences(said, intake.label_advice()))
    if not intake.only and survey.labels.has_stray_word() and survey.label_word:
        message = _(
            "{file}, row {row}: {word} is a word among labels that are numbers. "
            "Mend it, or list the classes with --classes."
        )
        file, row, word = survey.label_word
        raise InputError(message.format(file=file, row=row, word=quoted(word)))
    return find_classes(survey.labels, options.positive, options.classes)


def _check_spellings(intake: Intake, survey: Survey, columns: Collection[int]) -> None:
    """Stop if one of the columns or the label had cells merged or emptied that may be values."""
    for at, name in intake.names_with_label(columns).items():
        tally = survey.tally(at)
        if intake.options.case is None and (spellings := tally.doubtful()):
            message = _(
                "In {file}, {column} has {values}, which differ only in case. Give --case keep "
                "if they are different values, or --case fold if they are one."
            )
            values = listed([*map(quoted, spellings)])
            raise InputError(message.format(file=intake.name, column=name, values=values))
        if intake.options.na is None and (mark := doubtful_mark(intake.gap_marks.met[at], tally)):
            message = _(
                "In {file}, {mark} in {column} could be a missing cell, or a value like {values}. "
                'Give --na {marks} if it is missing, or --na "{others}" if it is a value.'
            )
            every = sorted(set().union(*intake.gap_marks.met.values()))
            raise InputError(
                message.format(
                    file=intake.name, mark=quoted(mark), column=name,
                    values=listed([quoted(spelling(value)) for value in tally.values()[:2]]),
                    marks=mark if every == [mark] else f'"{",".join(every)}"',
                    others=",".join(other for other in every if other != mark),
                )
            )  # fmt: skip


def _kept_case(intake: Intake, survey: Survey, roles: Roles) -> tuple[str, ...]:
    """With --case keep, every column of words; else those that declare values a case apart."""

    def keeps_case(tally: Tally) -> bool:
        declared = tally.declared if tally.likeness is Likeness.EXACT else ()
        return intake.options.case == "keep" or len({*map(value_key, declared)}) < len(declared)

    names = intake.names_with_label(roles.categorical)
    return tuple(dict.fromkeys(names[at] for at in names if keeps_case(survey.tally(at))))


def _with_codes(intake: Intake, survey: Survey, roles: Roles) -> tuple[str, ...]:
    """The columns that write, or declare, one number in two ways."""
    return tuple(
        name
        for at, name in intake.names_with_label(roles.categorical).items()
        if at in intake.numerals.apart or has_codes(survey.tally(at).declared)
    )


def _check_rounding(survey: Survey, roles: Roles, preparation: Preparation) -> None:
    for name, rounding in survey.rounding(roles, preparation).items():
        if rounding.merged is None:
            continue
        message = _(
            "{column} has whole numbers too far apart to be held exactly: {first} and {second} "
            "would become one."
        )
        if any(column.name == name for column in preparation.inputs):
            advice = _("Use a coarser unit, or leave it out with --drop {name}.")
        else:
            advice = _("Write them with fewer digits.")
        first, second = rounding.merged
        said = message.format(column=name, first=first, second=second)
        raise InputError(sentences(said, advice.format(name=quoted(name))))


def _no_features(intake: Intake, roles: Roles) -> InputError:
    why = [_reason(intake.first.names[at], why) for at, why in roles.left_out.items()]
    message = _("{file} has no column left to use as a feature: {columns}.")
    said = message.format(file=intake.name, columns=listed(why))
    if {kinds.NAMES, "remarks"} & {*roles.left_out.values()}:
        said = sentences(said, _("To use one, name it in --text or --categorical."))
    return InputError(said)


def _reason(what: str, why: str) -> str:
    return _("{what} ({why})").format(what=what, why=_(why))


def with_account(
    intake: Intake, survey: Survey, roles: Roles, preparation: Preparation, classes: Array
) -> Decided:
    names = intake.first.names
    missing = {
        name: survey.n_missing(at)
        for at, name in zip(roles.features, preparation.features, strict=False)
    }
    filled = {name: cells for name, cells in missing.items() if cells}
    changes = [
        *notes.on_left_out(intake, roles),
        *notes.on_gaps(intake, roles, filled, preparation),
        *notes.on_merging(survey, roles),
        *notes.on_numerals(intake, roles),
    ]
    encoding = notes.on_encoding(survey, roles, preparation)
    said = [note for reader in intake.readers[:3] for note in reader.notes]
    said += [*changes, *roles.notes]
    if intake.like is None:
        said += notes.on_training(intake, survey, roles, preparation)
    else:
        said += notes.on_novelty(survey, roles, preparation, classes)
    account: dict[str, Any] = {
        "name": intake.name,
        "options": intake.options.to_json(),
        "preparation": preparation,
        "classes": classes,
        "n_rows": survey.n_rows,
        "left_out": {names[at]: why for at, why in sorted(roles.left_out.items())},
        "rows_left_out": dict(intake.rows_left_out),
        "filled": filled,
        "notes": list(dict.fromkeys(said)),
        "caveats": [*notes.on_unused(intake, roles), *changes, *encoding],
    }
    mixed = {at for at in roles.features if at in survey.tallies or survey.n_missing(at)}
    preparer = Preparer(preparation, roles, mixed, survey.first_index(preparation))
    return Decided(roles, preparation, preparer, classes, account)
