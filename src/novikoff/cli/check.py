"""novikoff check"""

from pathlib import Path

import typer

from novikoff.cli.option_groups import JSON, option, switch
from novikoff.cli.reading_options import Reading
from novikoff.cli.sources import FILES, Streaming
from novikoff.errors import InputError
from novikoff.util.language import _

INTERRUPTED = 130


def check(
    reading: Reading,
    streaming: Streaming,
    files: list[Path] = FILES,
    output: Path | None = option("Save the certificate.", "-o --output"),
    intercept: bool = option(
        "Let the plane have a bias, or hold it to the origin.", "--intercept/--no-intercept", True
    ),
    pairs: bool = switch("Give the verdict on each pair of classes too."),
    weak: bool = switch("Look for quasi-complete separation, and its columns."),
    fewest: bool = switch("Bracket the fewest errors that any hyperplane makes."),
    thorough: bool = switch("Finish the margins and each class's verdict, even if that is slow."),
    budget: float | None = option("Multiply-adds for each solve; about 4e11 by default.", "WORK"),
    plot: Path | None = option("Draw the verdict: .png, .svg or .pdf."),
    report: Path | None = option("Write an interactive page: .html."),
    hulls: bool = switch("With --plot or --report, draw the convex hull of each class."),
    as_json: bool = JSON,
) -> None:
    """Decide whether the classes are linearly separable, with proof."""
    from novikoff.model.linear import weights_shape
    from novikoff.proof.separability import separability
    from novikoff.show import console
    from novikoff.show.results.verdict import Verdict
    from novikoff.util.files import check_outputs

    check_outputs([output, plot, report], [*files, reading.labels])
    drawings = console.drawings(plot=plot, report=report)
    if drawings and not streaming.in_memory:
        raise InputError(_("Pictures need the rows in memory: leave out --stream."))

    with console.progress_bar() as progress, streaming.open(files, reading, progress) as opened:
        data, rows = opened
        if not intercept and data.preparation.centres and not data.preparation.scales:
            raise InputError(
                _(
                    "--no-intercept cannot be judged here: a column holds integers so large "
                    "that they are exact only when measured from an origin of their own."
                )
            )
        weights_shape(len(data.classes), data.preparation.n_features)  # refuses too large a plane
        proof = separability(rows, fit_intercept=intercept, budget=budget, progress=progress)
        proof.reading = data.options  # rows on a cluster do not know how they were read
        if not thorough:
            proof.ration()
        verdict = Verdict(proof, data, pairs, weak, fewest)
        if not as_json:
            console.tell(verdict.headline())
        # The margins are solved here, while the rows can still be reached.
        console.tell(verdict.summary() if as_json else verdict.details(), as_json)
        if output:
            proof.save(output)
    if drawings:
        from novikoff.show.outputs import save_check_drawings

        save_check_drawings(verdict, drawings, hulls)
    console.wrote(output, plot, report)
    if fewest and proof.fewest.interrupted:
        raise typer.Exit(INTERRUPTED)
