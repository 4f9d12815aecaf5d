"""Whether a stored preparation is the one that a file gives, so that it can hide nothing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data.preparation import Input, Preparation
from novikoff.tables.intake import Intake
from novikoff.tables.prepare.deciding import settled_survey
from novikoff.tables.prepare.survey import SparseSurvey
from novikoff.tables.read_options import ReadOptions
from novikoff.tables.reading import PIECE_BYTES
from novikoff.tables.table import Table
from novikoff.util.language import _

SUMS_AGREE = 1e-9  # the same sums, taken on another machine


def preparation_fault(paths: Any, like: Any, **options: Any) -> str | None:
    """How the preparation of `like` differs from one derived afresh from the files, if it does.

    The choice of columns, of classes and of marks for gaps is taken as stored: `rests_on` says it.
    """
    intake, stored = Intake(paths, ReadOptions(**options), like), like.preparation

    def scan() -> Iterator[tuple[str, Table]]:
        return ((piece.reader.name, table) for piece, table in intake.scan(PIECE_BYTES))

    survey, roles = settled_survey(intake, scan, spread=stored.scales is not None)
    if intake.numerals.set_apart({*roles.categorical, intake.label_place}):
        return _("it takes different codes, such as 1.1 and 1.10, as one value")
    if isinstance(survey, SparseSurvey):
        first = survey.first_index(stored)
        if survey.lowest < first or survey.highest >= first + stored.n_features:
            return _("its preparation leaves out some of the file's features")
        derived = survey.fitted(replace(stored, first_index=first), roles)
    else:
        derived = survey.fitted(stored, roles)
        for at, ours, theirs in zip(roles.features, derived.inputs, stored.inputs, strict=False):
            if fault := _input_fault(stored, ours, theirs, survey.n_missing(at) > 0):
                return fault.format(column=theirs.name)
    exact = not any(found.rounded for found in survey.rounding(roles, stored).values())
    if stored.centres is None and stored.scales is None and exact:
        return None  # there was no need to move an origin
    # An origin must be the very number, but a mean need only be close beside its deviation.
    slack = 0 if derived.scales is None else SUMS_AGREE * np.array(derived.scales)
    if not _agree(stored.centres, derived.centres, slack):
        return _("its centres are not those of the file's columns")
    if not _agree(stored.scales, derived.scales, slack):
        return _("its scales are not those of the file's columns")
    return None


def _input_fault(stored: Preparation, ours: Input, theirs: Input, has_gaps: bool) -> str | None:
    if ours.words is not None:
        same = ours.words == theirs.words and _agree(ours.rarities, theirs.rarities, 1e-5)
        return None if same else _("its words for {column} are not those of the file")
    if ours.categories is not None:
        known = stored.known(theirs)
        places = known.positions(ours.categories)
        if sorted(places) != list(range(theirs.width)):
            return _("its categories for {column} are not those of the file")
        same = known.position(ours.fill) == known.position(theirs.fill)
    else:
        same = _agree(theirs.fill, ours.fill, SUMS_AGREE * abs(float(ours.fill or 0)))
    if has_gaps and not same:
        return _("it fills the gaps in {column} with a value that the file does not give")
    return None


def _agree(first: Any, second: Any, slack: Any) -> bool:
    if first is None or second is None:
        return first is second
    same_shape = np.shape(first) == np.shape(second)
    return same_shape and bool((np.abs(np.subtract(first, second)) <= slack).all())
