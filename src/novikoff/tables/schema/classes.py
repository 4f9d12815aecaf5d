"""The classes that a label has, and which of them each row is in."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data.cells import GapMarks, as_code, parse, value_key
from novikoff.data.dataset import UNKNOWN
from novikoff.data.preparation import Label, Preparation
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.features.encoding import positions
from novikoff.features.table import Column
from novikoff.tables.loader import TableLoader
from novikoff.tables.read_options import values_given
from novikoff.tables.schema.label import looks_like_classes
from novikoff.tables.schema.roles import Schema
from novikoff.tables.schema.tally import FEW_CLASSES, Tally, check_spellings
from novikoff.util.language import _
from novikoff.util.wording import listed, quoted, sentences

# How a positive class and a negative one begin, where sorting would swap them.
SIGNS = {("+", "-"), ("正", "负"), ("正", "負"), ("阳", "阴")}


def check_label(loader: TableLoader, schema: Schema, tally: Tally, settled: bool) -> None:
    """A wrong label is the likeliest cause of any other fault, so it is looked at first.

    It is `settled` unless --classes has yet to pick from its values.
    """
    options, file, name = loader.options, loader.name, str(schema.target_name)
    check_spellings(file, {name: tally}, options.case is None, options.na is None)
    chosen = not schema.ranking or options.target is not None or options.classes is not None
    if settled and (fault := _fault(tally, chosen)):
        if schema.ranking is None:
            raise InputError(_("In {file}, the label {fault}.").format(file=file, fault=fault))
        said = _("In {file}, the label ({column}) {fault}.").format(
            file=file, column=name, fault=fault
        )
        raise InputError(sentences(said, schema.ranking.advice(refused=schema.target)))
    if options.classes is None and (word := _stray_word(tally)):
        message = _(
            "{file}, row {row}: {word} is a word among labels that are numbers. "
            "Fix it, or list the classes with --classes."
        )
        for table in loader.scan():
            for row in table.rows[schema.label_of(table).mapped(word.__eq__, False)]:  # type: ignore[union-attr]
                raise InputError(message.format(file=table.name, row=row, word=quoted(word)))


def _fault(tally: Tally, chosen: bool) -> str | None:
    """Why a column cannot be the label. One `chosen` by the user gets the benefit of the doubt."""
    if not tally:
        return _("is empty")
    if len(tally) == 1:
        only = quoted(tally.values()[0])
        return _("is {value} in every row: that is one class, not two").format(value=only)
    if any(map(math.isinf, tally.numbers())):
        return _("holds an infinity")
    repeats, few = len(tally) <= tally.total() / 2, len(tally) <= FEW_CLASSES
    tolerable = (repeats and few) if tally.has_fractions() else (repeats or few)
    if looks_like_classes(tally) or (chosen and tolerable and not tally.is_full):
        return None
    if tally.has_fractions():
        return _("is continuous: it has {n:,} different values").format(n=len(tally))
    return _("does not look like classes: it has {n:,} different values").format(n=len(tally))


def _stray_word(tally: Tally) -> str | None:
    """A word that one or two rows have, among many labels that are numbers."""
    words = [text for text in tally.values() if isinstance(value_key(text), str)]
    n_rows = sum(tally.counts[word] for word in words)
    return words[0] if 0 < n_rows <= min(2, tally.total() / 10) and len(tally) > 2 else None


def as_labels(texts: Sequence[str]) -> list[Any]:
    """Truth values or whole numbers, if all are and nothing is lost by it; or else the texts."""
    values = [parse(text, None) for text in texts]
    if len({*values}) == len(values) and all(type(value) is bool for value in values):
        return values
    codes = [
        as_code(text) or as_code(value) or "" for text, value in zip(texts, values, strict=True)
    ]
    whole = [re.fullmatch(r"(0|-?[1-9]\d*)(\.0+)?", code) for code in codes]
    numbers = [int(found[1]) for found in whole if found and abs(int(found[1])) < 2**63]
    return numbers if len({*numbers}) == len(texts) else list(texts)


def _picked(tally: Tally, base: Preparation, given: Sequence[Any], option: str) -> list[str]:
    """The values of the label that an option names."""
    known = base.known(base.target, tally.values())
    for label in given:
        if known.position(label) < 0:
            message = _("{option}: no row has the label {label}. There are {labels}.")
            found = listed(tally.values(), most=12)
            raise InputError(message.format(option=option, label=quoted(label), labels=found))
    return [known.values[at] for at in sorted({*map(known.position, given)})]


def only(tally: Tally, base: Preparation, given: Any) -> tuple[Label, ...] | None:
    """The labels that were given to --classes."""
    if given is None:
        return None
    if len(texts := _picked(tally, base, values_given(given), "--classes")) < 2:
        raise InputError(_("--classes needs two labels or more, as in --classes A,B."))
    return tuple(as_labels(texts))


def ordered_classes(
    tally: Tally, base: Preparation, positive: Any
) -> tuple[list[Label], Label | None, tuple[str, ...]]:
    """The classes, with the positive one second; the label `positive`; and any own spellings."""
    texts = tally.values()
    if tuple(str(value_key(text))[:1] for text in texts) in SIGNS:
        texts.reverse()
    labels = dict(zip(texts, as_labels(texts), strict=True))
    if positive is not None:
        (chosen,) = _picked(tally, base, [positive], "--positive")
        texts.sort(key=chosen.__eq__)
        if len(texts) > 2:
            return [f"not {labels[chosen]}", str(labels[chosen])], labels[chosen], ()
        positive = labels[chosen]
    classes = [labels[text] for text in texts]
    return classes, positive, () if texts == [*map(str, classes)] else tuple(texts)


def class_codes(label: Column, classes: Sequence[Any], model: Preparation) -> Array:
    """Each row's position in `classes`. Against the rest, any label but `positive` is the first."""
    codes = positions(label, model.known(model.target, classes), GapMarks(model.na))
    if model.positive is not None and classes[0] == f"not {model.positive}":
        codes[codes == UNKNOWN] = 0
    return codes


def new_labels(tally: Tally, classes: Sequence[Any], model: Preparation) -> list[str]:
    """The labels that were met, but are not among a model's classes."""
    texts = tally.values()
    codes = class_codes(Column(np.arange(len(texts)), texts, declared=True), classes, model)
    return [texts[at] for at in np.flatnonzero(codes == UNKNOWN)]


def extended(classes: Array, model: Preparation, tally: Tally) -> tuple[Array, Preparation]:
    """A model's classes, followed by the labels of these rows that it does not have."""
    old = classes.tolist()
    if not (new := new_labels(tally, old, model)):
        return classes, model
    labels = new if isinstance(old[0], str) else as_labels(new)
    if isinstance(old[0], bool) or isinstance(labels[0], str) != isinstance(old[0], str):
        message = _("The model has no class {labels}: it knows {classes}.")
        raise InputError(message.format(labels=listed(new, "or"), classes=listed(old)))
    spellings = model.spellings and (*model.spellings, *new)
    return np.array([*old, *labels]), replace(model, spellings=spellings)
