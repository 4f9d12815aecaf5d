"""novikoff experiment"""

from pathlib import Path
from types import SimpleNamespace
from typing import Literal

from novikoff.cli.option_groups import JSON, argument, option
from novikoff.cli.reading_options import Reading
from novikoff.cli.sources import Testing
from novikoff.cli.training_options import Learning
from novikoff.errors import InputError
from novikoff.util.language import _

Measure = Literal[
    "updates", "passes", "training_error", "test_error", "bias", "norm", "squared_norm"
]


def experiment(
    reading: Reading,
    learning: Learning,
    testing: Testing,
    file: Path | None = argument("The data file.", "DATA"),
    fresh: int | None = option(
        "In place of DATA, draw N new points and a new target for each run.", "N"
    ),
    dimensions: int | None = option("How many coordinates a fresh point has (default 2).", "N"),
    runs: int = option("How many runs.", "N", 1000),
    measure: Measure | None = option(
        "What the histogram shows: a line of the table, such as updates.", "NAME"
    ),
    plot: Path | None = option("Draw the histogram: .png, .svg or .pdf."),
    as_json: bool = JSON,
) -> None:
    """Train many times, each with its own seed, and show the distribution."""
    import numpy as np

    from novikoff.data.preparation import Preparation
    from novikoff.data.problem import Problem
    from novikoff.evaluate.experiment import MOST_FRESH, run_experiment, run_on_fresh_data
    from novikoff.show import console
    from novikoff.show.results.data import data_fact
    from novikoff.show.results.experiment import experiment_summary, fresh_data_fact
    from novikoff.util.files import check_outputs

    check_outputs([plot], [file, reading.labels, testing.test, testing.test_labels])
    if (file is None) == (fresh is None):
        raise InputError(_("Name a data file, type --points, or give --fresh N: one of the three."))
    if file is not None and dimensions is not None:
        raise InputError(_("--dimensions needs --fresh N."))
    if file is None and (reading != Reading() or testing != Testing()):
        raise InputError(_("--fresh reads no file: leave out the options that read one."))
    if learning.init not in (None, "zeros", "random"):
        raise InputError(_("An experiment starts from zeros or at random, not from given weights."))
    if measure == "test_error" and file and testing.test is None:
        raise InputError(_("--measure test_error needs --test FILE."))
    console.drawings(plot=plot)
    with console.progress_bar() as progress:
        if fresh is None:
            data = reading.read(file)
            test, about = testing.read(reading, like=data), data_fact(data)
            result = run_experiment(Problem.of(data), learning.options(data), runs, test, progress)
        else:
            dimensions = 2 if dimensions is None else dimensions
            # The options may name classes and rows, so they need to know those of fresh data.
            like = SimpleNamespace(
                classes=np.array([-1, 1]), preparation=Preparation.plain(dimensions),
                row_numbers=np.arange(1, min(max(fresh, 1), MOST_FRESH) + 1),
            )  # fmt: skip
            result = run_on_fresh_data(fresh, dimensions, learning.options(like), runs, progress)
            about = fresh_data_fact(fresh, dimensions)
    if plot:
        from novikoff.show.geometry.charts import histogram
        from novikoff.show.outputs import save_image

        save_image([histogram(result, measure)], plot)
    console.tell([about, *experiment_summary(result, measure)], as_json)
