"""novikoff fit"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from novikoff.cli.learning import Learning
from novikoff.cli.options import Json
from novikoff.cli.reading import Reading
from novikoff.errors import InputError


def _file(text: str, *names: str) -> Any:
    return typer.Option(*names, metavar="FILE", help=text, show_default=False)


@dataclass
class Outputs:
    output: Annotated[Path | None, _file("Save the model.", "-o", "--output")] = None
    trace: Annotated[bool, typer.Option("--trace", help="Show every update.")] = False
    trace_csv: Annotated[Path | None, _file("Write every update, in full, as CSV.")] = None
    history: Annotated[
        bool, typer.Option("--history", help="Show each pass: updates, errors left, loss.")
    ] = False
    bound: Annotated[
        bool, typer.Option("--bound", help="Show Novikoff's bound, and its proof in the trace.")
    ] = False
    plot: Annotated[Path | None, _file("Draw the result: .png, .svg or .pdf.")] = None
    curves: Annotated[Path | None, _file("Draw the learning curves and the bound.")] = None
    animate: Annotated[Path | None, _file("Animate the updates: .gif.")] = None
    report: Annotated[Path | None, _file("Write an interactive page: .html.")] = None

    @property
    def drawings(self) -> dict[str, Path]:
        paths = {name: getattr(self, name) for name in ("plot", "curves", "animate", "report")}
        return {name: path for name, path in paths.items() if path}

    @property
    def need_trace(self) -> bool:
        return bool(self.trace or self.trace_csv or self.curves or self.animate or self.report)


@dataclass
class Testing:
    test: Annotated[Path | None, _file("Count the errors on this file too.")] = None
    test_labels: Annotated[Path | None, _file("The test file's labels, if apart.")] = None

    def read(self, reading: Reading, like: Any) -> Any:
        if self.test is None:
            return None
        own_labels = {"labels": self.test_labels} if self.test_labels else {}
        return reading.read(self.test, like=like, **own_labels)


@dataclass
class Streaming:
    stream: Annotated[
        bool, typer.Option("--stream", help="Read the files a block at a time, on every pass.")
    ] = False
    checkpoint: Annotated[Path | None, _file("Save progress here, and resume from it.")] = None
    scheduler: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Train on a Dask cluster, or 'local'.", show_default=False
        ),
    ] = None


def fit(
    files: Annotated[
        list[Path], typer.Argument(metavar="DATA", help="The data file; with --stream, several.")
    ],
    outputs: Outputs,
    reading: Reading,
    learning: Learning,
    testing: Testing,
    streaming: Streaming,
    cv: Annotated[
        int | None, typer.Option(metavar="K", help="Cross-validate in K folds.", show_default=False)
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a perceptron. By default it separates the data if that can be done."""
    from novikoff.learn.loop import Onlookers
    from novikoff.model.files import check_outputs
    from novikoff.show import console
    from novikoff.show.findings import Findings
    from novikoff.workflows import fitting
    from novikoff.workflows.bound import bound_of
    from novikoff.workflows.cross_validation import cross_validate, tested
    from novikoff.workflows.problem import Problem

    written = [outputs.output, outputs.trace_csv, streaming.checkpoint, *outputs.drawings.values()]
    check_outputs(written, [*files, reading.labels, testing.test, testing.test_labels])
    if outputs.drawings:
        from novikoff.show.outputs import check_formats

        check_formats(outputs.drawings)
    if (streaming.stream or streaming.scheduler) and (cv is not None or outputs.drawings):
        raise InputError("--cv and pictures need the rows in memory: leave out --stream.")

    with console.progress_bar() as progress, _opened(files, reading, streaming, progress) as opened:
        data, rows = opened
        options = learning.options(data, trace=outputs.need_trace, history=outputs.history)
        test = testing.read(reading, like=data)
        folds = None if cv is None else cross_validate(data, options, cv, progress)
        checkpoint = None
        if streaming.checkpoint:
            from novikoff.workflows.checkpoint import open_checkpoint

            checkpoint = open_checkpoint(streaming.checkpoint, data, options, rows is not data)
            if checkpoint.resumed:
                console.note(f"Resuming from {streaming.checkpoint}")
        result = fitting.fit(Problem.of(rows), options, onlookers=Onlookers(progress, checkpoint))
        if checkpoint:
            checkpoint.save()
        if outputs.output:
            result.model.save(outputs.output)
        findings = Findings(
            fit=result,
            data=data,
            bound=bound_of(result, progress) if outputs.bound else None,
            test=None if test is None else tested(result.model, test),
            folds=folds,
        )
        if streaming.scheduler:  # counted while the rows can still be reached
            result.converged, result.training_errors  # noqa: B018

    if outputs.trace_csv:
        findings.write_trace(outputs.trace_csv)
    if outputs.drawings:
        from novikoff.show.outputs import save_fit_drawings

        save_fit_drawings(findings, outputs.drawings)
    if as_json:
        console.say_json(findings.to_json(outputs.trace))
    else:
        findings.say(outputs.trace, outputs.history)
    if result.warning:
        console.note(f"Warning: {result.warning}")
    for path in filter(None, [outputs.output, outputs.trace_csv, *outputs.drawings.values()]):
        console.note(f"Wrote {path}")


@contextmanager
def _opened(
    files: list[Path], reading: Reading, streaming: Streaming, progress: Any
) -> Iterator[tuple[Any, Any]]:
    """What is known of the data, and its rows."""
    if not (streaming.stream or streaming.scheduler):
        if len(files) > 1:
            raise InputError(
                "Give one data file, or --stream for several. Labels go after --labels."
            )
        data = reading.read(files[0])
        yield data, data
        return
    source = reading.stream(files, progress=progress)
    if streaming.scheduler is None:
        yield source, source
        return
    from novikoff.tables.cluster import on_cluster

    with on_cluster(source, streaming.scheduler) as spread:
        yield source, spread
