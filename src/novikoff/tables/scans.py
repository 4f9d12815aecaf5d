"""The two scans of a file. The first profiles its cells as they are, which shows the schema.

The second profiles the rows that are kept, and is spared if they are what the first saw.
"""

from collections.abc import Callable, Collection
from dataclasses import replace

from novikoff.errors import InputError
from novikoff.features.dates import date_order
from novikoff.features.table import Table
from novikoff.tables.loader import TableLoader
from novikoff.tables.schema.profile import Profile
from novikoff.tables.schema.roles import with_reason
from novikoff.tables.schema.tally import Tally
from novikoff.tables.schema.totals import Totals
from novikoff.tables.selection import RowSelection
from novikoff.util.language import _
from novikoff.util.wording import listed


def first_scan(
    loader: TableLoader, new_tally: Callable[[int], Tally], tallied: Collection[int], spread: bool
) -> Profile:
    """It starts again if there were totals, or words below the numbers that a column began with."""
    width, labels = len(loader.first.names), loader.label_file
    unsearched = (r for r in loader.readers if r.typed_by_hand and r not in loader.totals)
    totals = {} if loader.keeps_totals else {reader: Totals(width) for reader in unsearched}
    profile = Profile(width, new_tally, tallied, spread)
    for table in loader.scan():
        profile.add(table)
        if (reader := loader.pieces[-1].reader) in totals:
            totals[reader].add(table)
    each_has_a_label = labels is not None and len(labels) == profile.n_rows
    found = {reader: [] if each_has_a_label else own.rows() for reader, own in totals.items()}
    loader.pass_over(found)
    worded = profile.worded if loader.like is None else set()
    if loader.keep_spelling(worded) or any(found.values()) or not all(map(profile.saw, worded)):
        return first_scan(loader, new_tally, {*tallied, *worded}, spread)
    if labels is not None:
        labels.check_length(loader.first.name, profile.n_rows)
    return profile


def second_scan(
    loader: TableLoader, rows: RowSelection, first: Profile
) -> tuple[Profile, list[Table] | None]:
    """With dates as numbers and text as words. It gives the tables too, if the loader keeps any."""
    schema, inputs = rows.schema, rows.schema.inputs
    for at in (dated := [at for at, column in inputs.items() if column.dates]):
        column, shown = inputs[at], first.date_orders[at]
        order = date_order(shown, column.name, loader.options.day_first, str(column.dates))
        inputs[at] = replace(column, dates=order)
    texts = [at for at, column in inputs.items() if column.words is not None]
    worded = first.worded & {*inputs} - {*schema.categories}
    converts = texts or dated or worded or rows.marks.numbers
    drops = first.drops_rows or rows.base.only or rows.missing != "fill"
    unlabelled = first.tallies[schema.target].n_missing()
    if not (converts or drops or unlabelled) and all(map(first.saw, schema.categories)):
        return first, None
    tallied = [*schema.categories, schema.target]
    profile, kept = Profile(len(loader.first.names), first.new_tally, tallied, first.spread), []
    if texts:
        from novikoff.features.words import WordCounts

        profile.texts = {at: WordCounts(inputs[at]) for at in texts}
    for table in rows.scan(loader.scan()):
        profile.add(table)
        kept += [table] * loader.keep
    if not profile.n_rows:
        why = [with_reason(f"{n:,}", why) for why, n in rows.n_left_out.items()]
        message = _("{file} has no rows left, after leaving out {rows}.")
        raise InputError(message.format(file=loader.name, rows=listed(why)))
    return profile, kept or None
