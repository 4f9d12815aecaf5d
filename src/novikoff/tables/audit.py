"""Whether a stored preparation is the one that a file gives, so that it can hide nothing."""

from dataclasses import replace
from typing import Any

import numpy as np

from novikoff.data.cells import has_codes
from novikoff.data.preparation import Input, Preparation
from novikoff.tables import fitting
from novikoff.tables.loader import TableLoader
from novikoff.tables.plan import plan_like
from novikoff.tables.read_options import Like, ReadOptions
from novikoff.util.language import _

SUMS_AGREE = 1e-9  # the same sums, taken on another machine


def preparation_fault(paths: Any, like: Any, **options: Any) -> str | None:
    """How the preparation of `like` differs from one derived afresh from the files, if it does.

    The choice of columns, of classes and of marks for gaps is taken as stored: `rests_on` says it.
    """
    plan = plan_like(TableLoader(paths, ReadOptions(**options), like), Like.of(like), afresh=True)
    stored, profile, inputs = plan.preparation, plan.profile, plan.schema.inputs
    known = stored.known(stored.target, stored.only or plan.classes.tolist())
    if has_codes(plan.labels.values()) and not known.codes:
        return _("it takes different codes, such as 1.1 and 1.10, as one value")
    if plan.loader.first.sparse:
        first, width = plan.first_index, stored.before_normalizing().n_features
        if profile.lowest < first or profile.highest >= first + width:
            return _("its preparation leaves out some of the file's features")
        derived = fitting.fitted(replace(stored, first_index=first, centres=None), {}, profile)
    else:
        derived = fitting.fitted(stored, inputs, profile, flag_gaps=False)
        for at, ours, theirs in zip(inputs, derived.inputs, stored.inputs, strict=False):
            has_gaps = fitting.n_missing(profile, at, ours) > 0
            if fault := _input_fault(stored, ours, theirs, has_gaps):
                return fault.format(column=theirs.name)
    exact = bool(stored.normalize) or not fitting.rounded_columns(stored, [*inputs], profile)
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
        known = stored.known(theirs.name, theirs.categories or ())
        if sorted(map(known.position, ours.categories)) != list(range(len(known.values))):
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
