"""novikoff fit"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from novikoff.cli.option_groups import JSON, option, switch
from novikoff.cli.reading_options import Reading
from novikoff.cli.sources import FILES, Streaming, Testing
from novikoff.cli.training_options import Learning
from novikoff.errors import InputError
from novikoff.util.files import check_outputs, replacing
from novikoff.util.language import _

if TYPE_CHECKING:
    from novikoff.evaluate.bound import Bound
    from novikoff.learn.fit import Fit


@dataclass
class Outputs:
    output: Path | None = option("Save the model.", "-o --output")
    trace: bool = switch("Show every update.")
    trace_csv: Path | None = option("Write every update, in full, as CSV.")
    table: Literal["markdown", "latex"] | None = option(
        "Print the updates, alpha and the Gram matrix as the book's tables."
    )
    table_file: Path | None = option(
        "Write those tables to a file instead: LaTeX if it ends in .tex."
    )
    history: bool = switch("Show each pass: updates, errors left, loss.")
    bound: bool = switch("Show Novikoff's bound, and its proof in the trace.")
    plot: Path | None = option("Draw the result: .png, .svg or .pdf.")
    curves: Path | None = option("Draw the learning curves and the bound.")
    animate: Path | None = option("Animate the updates: .gif.")
    report: Path | None = option("Write an interactive page: .html.")
    hulls: bool = switch("With --plot or --report, draw the convex hull of each class.")
    target_line: str | None = option("With --plot, also draw this w then b, such as 1,1,-4.", "W,B")

    def __post_init__(self) -> None:
        if self.table_file and not self.table:
            self.table = "latex" if self.table_file.suffix.lower() == ".tex" else "markdown"

    @property
    def files(self) -> list[Path | None]:
        return [self.output, self.trace_csv, self.table_file, *self.drawings.values()]

    @property
    def drawings(self) -> dict[str, Path]:
        paths = {name: getattr(self, name) for name in ("plot", "curves", "animate", "report")}
        return {name: path for name, path in paths.items() if path}

    @property
    def need_trace(self) -> bool:
        return any([self.trace, self.trace_csv, self.table, self.curves, self.animate, self.report])


def fit(
    outputs: Outputs,
    reading: Reading,
    learning: Learning,
    testing: Testing,
    streaming: Streaming,
    files: list[Path] = FILES,
    checkpoint_file: Path | None = option(
        "Save progress here, and resume from it.", "--checkpoint"
    ),
    from_file: Path | None = option(
        "Go on from this saved model, with its preparation.", "--from MODEL"
    ),
    cv: int | None = option("Cross-validate in K folds.", "K"),
    shuffles: int | None = option(
        "With --cv, test the score against N shuffles of the labels.", "N"
    ),
    as_json: bool = JSON,
) -> None:
    """Train a perceptron: a separator on small tables, the best model for new rows on wide data."""
    from novikoff import fitting
    from novikoff.data.problem import Problem
    from novikoff.engine import jit
    from novikoff.evaluate.bound import bound_of
    from novikoff.evaluate.cross_validation import cross_validate, tested
    from novikoff.learn import starts
    from novikoff.learn.loop import Callbacks
    from novikoff.show import console
    from novikoff.show.results.updates import write_trace
    from novikoff.tables.reading import extending

    written = [*outputs.files, checkpoint_file]
    check_outputs(written, [*files, reading.labels, testing.test, testing.test_labels])
    check_outputs([path for path in written if path != outputs.output], [from_file])
    target = None
    if outputs.target_line is not None:
        from novikoff.cli.typed import parse_line

        if not outputs.plot:
            raise InputError(_("--target-line needs --plot FILE."))
        target = parse_line(outputs.target_line)
    console.drawings(**outputs.drawings)
    if shuffles is not None and cv is None:
        raise InputError(_("--shuffles needs --cv K."))
    if not streaming.in_memory and (cv is not None or outputs.drawings):
        raise InputError(_("--cv and pictures need the rows in memory: leave out --stream."))
    if outputs.table and ((as_json and not outputs.table_file) or learning.goal == "predict"):
        raise InputError(_("--table prints classic updates as text: leave out --json and --goal."))

    model = like = earlier = None
    if from_file:
        model = _model_to_go_on_from(from_file, reading, learning, cv)
        like = extending(model)
    if cv is None:
        jit.seconds_allowed = jit.ONE_COMMAND
    with (
        console.progress_bar() as progress,
        streaming.open(files, reading, progress, checkpoint_file, like) as opened,
    ):
        data, rows = opened
        options = learning.options(data, trace=outputs.need_trace, history=outputs.history)
        start = learning.start(data)
        if model is not None:
            joint = options.multi_class == "joint" or not (
                options.particular or options.multi_class
            )
            carried = starts.carried_over(model, data.preparation, data.classes, joint)
            starts.require_summary(carried, options)
            start, earlier = carried.weights, carried.summary
            options = replace(options, fit_intercept=model.fits_intercept)
        if outputs.table:
            from novikoff.show.homework import check_size

            check_size(data, options)
            options = replace(options, exact=True)
            if options.goal == "auto" and not (options.particular or start is not None):
                options = replace(options, goal="separate")
        test = testing.read(reading, like=data)
        folds = None if cv is None else cross_validate(data, options, cv, progress, start, shuffles)
        checkpoint = None
        if checkpoint_file:
            from novikoff.learn.checkpoint import open_checkpoint

            checkpoint = open_checkpoint(checkpoint_file, data, options, rows is not data, start)
            options = checkpoint.options
            if checkpoint.resumed:
                console.note(_("Resuming from {path}").format(path=checkpoint_file))
            start = start if checkpoint.start is None else checkpoint.start
        problem, callbacks = Problem.of(rows), Callbacks(progress, checkpoint)
        if checkpoint and checkpoint.older_runs:
            from novikoff.released.checkpoints import fit_from

            result = fit_from(checkpoint, problem, start, callbacks)
        else:
            result = fitting.fit(problem, options, start, callbacks, earlier)
        if checkpoint:
            checkpoint.save()
        if outputs.output:
            result.model.save(outputs.output)
        bound = bound_of(result, progress) if outputs.bound else None
        result.test, result.cv = None if test is None else tested(result.model, test), folds
        _complete_figures(result, data, rows)
        if streaming.scheduler:  # counted while the rows can still be reached
            result.converged, result.training_errors  # noqa: B018

    if outputs.trace_csv:
        write_trace(outputs.trace_csv, result, data, bound)
    if outputs.drawings:
        from novikoff.show.outputs import save_fit_drawings

        save_fit_drawings(result, data, bound, outputs.drawings, outputs.hulls, target)
    _print(result, data, bound, outputs, as_json)
    if result.warning:
        warning = result.warning.replace("max_iter", "--max-passes")
        console.note(_("Warning: {warning}").format(warning=warning))
    console.wrote(*outputs.files)


def _model_to_go_on_from(path: Path, reading: Reading, learning: Learning, cv: int | None) -> Any:
    from novikoff.learn.starts import linear_to_go_on_from
    from novikoff.model.loading import load
    from novikoff.show import console

    dual = learning.kernel or learning.form == "dual" or learning.keep == "vote"
    if cv is not None or learning.init or dual:
        raise InputError(
            _("--from cannot be used with --cv, --init, a kernel, the dual form or votes.")
        )
    model = linear_to_go_on_from(load(path))
    other_class = reading.positive not in (None, str(model.classes[-1]))
    if other_class or (model.fits_intercept and not learning.has_bias):
        raise InputError(_("--from keeps the model's own positive class and intercept."))
    columns = reading.drop, reading.features, reading.categorical, reading.text
    if any([*columns, reading.standardize, reading.normalize, reading.classes]):
        console.note(
            _("With --from, the model's own preparation is used, whatever is asked for here.")
        )
    return model


def _complete_figures(result: "Fit", data: Any, rows: Any) -> None:
    """Count the training errors by weight, and name any column that makes the score trivial."""
    from novikoff.data.dataset import Dataset
    from novikoff.data.problem import Problem
    from novikoff.evaluate.deciding_columns import deciding_columns
    from novikoff.model.confusion import evaluate

    # A stream's weights may begin in any block. The fit's own rows have the class weights too.
    unweighted = isinstance(data, Dataset) and data.weights is None
    if not (unweighted or result.separated_for_certain or result.spot_check):
        result.confusion = evaluate(result.model, Problem.of(rows).source, weighted=True)
    name = "cv" if result.cv else "test"
    if (held_out := getattr(result, name)) and isinstance(data, Dataset):
        setattr(result, name, replace(held_out, deciding=deciding_columns(data)))


def _print(
    result: "Fit", data: Any, bound: "Bound | str | None", outputs: Outputs, as_json: bool
) -> None:
    from novikoff.show import console
    from novikoff.show.results.dual import dual_summary
    from novikoff.show.results.fit import fit_summary
    from novikoff.show.results.updates import history_table, trace_fact
    from novikoff.util.facts import Part, as_text

    if outputs.table:
        from novikoff.show.homework import homework

        text = homework(result, data, outputs.table)
        if not outputs.table_file:
            console.say(*text.split("\n"))  # alone, so that it can be piped
            console.note(*as_text(fit_summary(result, data, bound)))
            return
        with replacing(outputs.table_file) as scratch:  # a shell's > does not always give UTF-8
            scratch.write_text(text + "\n", encoding="utf-8")
    parts: list[Part] = [*dual_summary(result, data)] if result.options.form == "dual" else []
    parts += [trace_fact(result, data, bound)] if outputs.trace else []
    parts += [history_table(result.outcome.history)] if outputs.history else []
    console.tell([*parts, *fit_summary(result, data, bound)], as_json)
