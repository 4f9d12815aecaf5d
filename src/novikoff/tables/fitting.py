"""From the profile of the rows to a preparation: fills, categories, words, centres and scales."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from novikoff.data.preparation import X0, Input, Preparation, SparseScales
from novikoff.errors import InputError
from novikoff.features.encoding import cell_name
from novikoff.tables.schema.profile import Profile
from novikoff.util.language import _
from novikoff.util.wording import quoted, sentences


def n_missing(profile: Profile, at: int, column: Input) -> int:
    if column.words is not None:
        return 0  # an empty text is not missing: it has no words
    if column.categories is not None:
        return profile.tallies[at].n_missing()
    return profile.n_rows - int(profile.sums.counts[at])


def check_finite(profile: Profile, inputs: dict[int, Input]) -> None:
    for at, row in profile.infinite.items():
        if at in inputs and inputs[at].holds_numbers:
            message = _("{cell} is infinite. Fix it, or empty it to have it filled.")
            raise InputError(message.format(cell=cell_name(row, 0, at, inputs[at].name)))


def fitted(
    base: Preparation, inputs: dict[int, Input], profile: Profile, flag_gaps: bool = True
) -> Preparation:
    """`base`, with what these rows give for `inputs` that have only their kinds.

    Without `flag_gaps`, they keep the flags that they have, as a stored preparation does.
    """
    if not inputs:
        return _fitted_sparse(base, profile)
    sums, means = profile.sums, profile.sums.means().tolist()
    for at in np.flatnonzero(~np.isfinite(sums.sums + sums.squares)).tolist():
        if at in inputs and inputs[at].holds_numbers:
            raise _too_large(inputs[at].name)
    found = {at: _input(profile, at, column, means[at], flag_gaps) for at, column in inputs.items()}
    width = sum(column.width for column in found.values()) + (base.normalize == X0)
    new = replace(base, n_features=width, inputs=(*found.values(),), centres=None, scales=None)

    def laid_out(values: dict[int, float], others: float) -> tuple[float, ...]:
        """Only numbers are moved or scaled."""
        plain = new.before_normalizing()
        features = np.full(plain.n_features, others)
        for at, (column, place) in zip(found, plain.places(), strict=True):
            features[place.start] = values.get(at, others) if column.holds_numbers else others
        return tuple(features.tolist())

    if profile.spread:
        centres, scales = (dict(enumerate(part)) for part in sums.centres_and_scales())
        return replace(new, centres=laid_out(centres, 0.0), scales=laid_out(scales, 1.0))
    if not base.normalize and any(origins := laid_out(profile.origins(), 0.0)):
        return replace(new, centres=origins)
    return new


def _input(profile: Profile, at: int, column: Input, mean: float, flag_gaps: bool) -> Input:
    if column.words is not None:
        if not (column := profile.texts[at].fitted()).words:
            message = _("{column} has no words in it, so it cannot be read as text.")
            raise InputError(message.format(column=column.name))
        return column
    if flag_gaps:
        column = replace(column, flags_gaps=n_missing(profile, at, column) > 0)
    if column.holds_numbers:
        return replace(column, fill=mean)
    if (tally := profile.tallies[at]).is_full:
        message = _(
            "{column} has over {n:,} different values, which may be too many categories. "
            "Give --drop {name}, --categorical {name} or --text {name}."
        )
        raise InputError(message.format(column=column.name, n=tally.most, name=quoted(column.name)))
    if len(tally) < 2 and tally.n_missing():  # among ticks, a gap is no tick
        return replace(column, fill="", categories=(*tally.values(),) or ("",), flags_gaps=False)
    return replace(column, fill=tally.commonest(), categories=(*tally.values(),))


def _fitted_sparse(base: Preparation, profile: Profile) -> Preparation:
    """Columns are scaled but not centred, since that would fill them."""
    if not base.n_features:
        first = int(profile.lowest > 0)
        width = max(1, profile.highest + 1 - first) + (base.normalize == X0)
        base = replace(base, n_features=width, first_index=first)
    if not profile.spread:
        return base
    sums = profile.sparse_sums
    for at in sums.columns[~np.isfinite(sums.squares)]:
        raise _too_large(f"x{at}")
    return replace(base, centres=None, scales=sums.scales(base.first_index, base.n_features))


def _too_large(column: str) -> InputError:
    message = _("The numbers in {column} are too large to add up. Scale them down.")
    return InputError(message.format(column=column))


def rounded_columns(
    preparation: Preparation, columns: Sequence[int], profile: Profile, refuse: bool = False
) -> list[str]:
    """The columns with whole numbers that floats round. To `refuse` stops if two become one."""
    found = []
    for at, (column, place) in zip(columns, preparation.places(), strict=False):
        centre = preparation.centres[place.start] if preparation.centres else 0.0
        rounded, merged = profile.rounding(at, centre) if column.holds_numbers else (False, None)
        found += [column.name] * rounded
        if merged and refuse:
            message = _(
                "{column} has whole numbers too far apart to be held exactly: {first} and "
                "{second} would become one."
            )
            advice = _("Use a coarser unit, or leave it out with --drop {name}.")
            said = message.format(column=column.name, first=merged[0], second=merged[1])
            raise InputError(sentences(said, advice.format(name=quoted(column.name))))
    return found


def extended(old: Preparation, columns: Sequence[int], profile: Profile) -> Preparation:
    """With the new categories, words and gaps of these rows. What it had keeps its meaning."""

    def grown(at: int, column: Input) -> Input:
        if column.words is not None:
            return profile.texts[at].fitted()
        if n_missing(profile, at, column) and column.fill not in (None, ""):
            column = replace(column, flags_gaps=True)
        if column.categories is None:
            return column
        known = old.known(column.name, column.categories)
        new = [text for text in profile.tallies[at].values() if known.position(text) < 0]
        return replace(column, categories=(*column.categories, *new))

    if old.inputs and columns:
        inputs = tuple(map(grown, columns, old.inputs))
        width = sum(column.width for column in inputs) + (old.normalize == X0)
    else:  # only a model of a sparse file can take further columns
        inputs, room = old.inputs, profile.highest + 1 - old.first_index + (old.normalize == X0)
        width = max(old.n_features, room) if old.target and not old.inputs else old.n_features
    new = replace(old, inputs=inputs, n_features=width)

    def moved(values: Sequence[float] | None, others: float) -> Sequence[float] | None:
        if values is None or isinstance(values, SparseScales):
            return values and replace(values, width=width)
        features = np.full(width, others)
        features[old.positions_in(new)] = values
        return tuple(features.tolist())

    return replace(new, centres=moved(old.centres, 0.0), scales=moved(old.scales, 1.0))  # type: ignore[arg-type]
