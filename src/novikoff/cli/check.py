"""novikoff check"""

from pathlib import Path
from typing import Annotated

import typer

from novikoff.cli.fit import Streaming, _file, _opened
from novikoff.cli.options import Json
from novikoff.cli.reading import Reading
from novikoff.errors import InputError

Files = Annotated[
    list[Path], typer.Argument(metavar="DATA", help="The data file; with --stream, several.")
]
Stream = Annotated[
    bool, typer.Option("--stream", help="Read the files a block at a time, on every pass.")
]


def check(
    files: Files,
    reading: Reading,
    output: Annotated[Path | None, _file("Save the certificate.", "-o", "--output")] = None,
    intercept: Annotated[
        bool, typer.Option(help="Let the plane have a bias, or hold it to the origin.")
    ] = True,
    pairs: Annotated[
        bool, typer.Option("--pairs", help="Give the verdict on each pair of classes too.")
    ] = False,
    weak: Annotated[
        bool, typer.Option("--weak", help="Look for quasi-complete separation, and its columns.")
    ] = False,
    budget: Annotated[
        float | None,
        typer.Option(metavar="WORK", help="Multiply-adds for each solve; about 4e11 by default."),
    ] = None,
    plot: Annotated[Path | None, _file("Draw the verdict: .png, .svg or .pdf.")] = None,
    report: Annotated[Path | None, _file("Write an interactive page: .html.")] = None,
    stream: Stream = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on a Dask cluster, or 'local'.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Decide whether the classes are linearly separable, with proof."""
    from novikoff.model.files import check_outputs
    from novikoff.show import console
    from novikoff.show.verdict import Verdict
    from novikoff.workflows.separability import separability

    check_outputs([output, plot, report], [*files, reading.labels])
    if drawings := {name: path for name, path in (("plot", plot), ("report", report)) if path}:
        if stream or scheduler:
            raise InputError("Pictures need the rows in memory: leave out --stream.")
        from novikoff.show import outputs

        outputs.check_formats(drawings)

    streaming = Streaming(stream=stream, scheduler=scheduler)
    with console.progress_bar() as progress, _opened(files, reading, streaming, progress) as opened:
        data, rows = opened
        proof = separability(rows, fit_intercept=intercept, budget=budget, progress=progress)
        proof.reading = data.options  # rows on a cluster do not know how they were read
        verdict = Verdict(proof, data, pairs, weak)
        # The margins are solved here, while the rows can still be reached.
        told = verdict.to_json() if as_json else verdict.lines()
        if output:
            proof.save(output)

    if isinstance(told, dict):
        console.say_json(told)
    else:
        facts, tables = told
        console.say_facts(facts)
        if tables:
            console.say(*tables)
    if plot:
        outputs.save_check_plot(proof, data, plot)
    if report:
        outputs.save_check_report(proof, data, report)
    for path in filter(None, [output, plot, report]):
        console.note(f"Wrote {path}")
