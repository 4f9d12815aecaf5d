"""Many runs: their statistics and a histogram."""

from collections.abc import Iterator
from math import inf

from novikoff.evaluate.experiment import Experiment
from novikoff.util.facts import Cell, Fact, Part, Table
from novikoff.util.language import N_, _, ngettext

BAR = 40  # letters, so that the histogram fits in 80 columns
NAMES = (
    N_("updates"), N_("passes"), N_("training_error"), N_("test_error"),
    N_("bias"), N_("norm"), N_("squared_norm"),
    N_("mean"), N_("standard_error"), N_("std"), N_("min"), N_("median"), N_("max"),
)  # fmt: skip


def fresh_data_fact(rows: int, dimensions: int) -> Fact:
    """What stands for the data file when each run draws its own points."""
    text = _("for each run, {rows:,} new points in [-1, 1]^{dimensions} and a new target")
    error = _("The test error is the share of new points on which a run and its target disagree.")
    text = text.format(rows=rows, dimensions=dimensions)
    return Fact(_("Data"), text, error, rows=rows, dimensions=dimensions)


def experiment_summary(result: Experiment, measure: str | None) -> Iterator[Part]:
    """The count of the runs, their statistics, and the histogram of one measure."""
    measure, summary = measure or result.main_measure, result.summary()
    n, right = len(result.seeds), int(result.converged.sum())
    runs = ngettext(
        "{n:,} run, of which {right:,} got every training row right",
        "{n:,} runs, of which {right:,} got every training row right",
        n,
    ).format(n=n, right=right)
    yield Fact("", runs, runs=n, first_seed=result.seeds.item(0), converged=right)
    statistics = [[_(name), *map(float, summary[name].values())] for name in result.measures]
    yield Table("", ["", *map(_, summary["updates"])], statistics, digits=4, fields=summary)
    counts, edges = result.histogram(measure)
    inset = 0.5 if measure in ("updates", "passes") else 0.0  # their bins lie between whole numbers
    least = -inf if measure == "bias" else 0.0
    bars = [Cell("#" * -(-n * BAR // counts.max()), long=True) for n in counts]
    lines = zip((edges[:-1] + inset).clip(least), edges[1:] - inset, counts, bars, strict=True)
    header = [_("{measure} from").format(measure=_(measure)), _("to"), _("runs"), ""]
    histogram = {"measure": measure, "counts": counts, "edges": edges}
    yield Table("", header, [*lines], digits=4, fields={"histogram": histogram})
