"""novikoff predict"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from novikoff.cli.option_groups import JSON, argument, option, switch
from novikoff.cli.reading_options import Opening
from novikoff.errors import InputError
from novikoff.util.language import _


def predict(
    opening: Opening,
    model_file: Path = argument("Saved by `fit -o`.", "MODEL"),
    files: list[Path] = argument("One file or several, labelled or not.", "DATA"),
    output: Path | None = option("Write .csv, .tsv, .xlsx or .parquet instead.", "-o --output"),
    threshold: float | None = option(
        "Answer the positive class where its probability is above P.", "P"
    ),
    top: int | None = option("Write only the N likeliest rows, in that order.", "N", least=1),
    explain: bool = switch("Give each row's main reasons."),
    brief: bool = switch("Write only the id and the label, under their names."),
    plot: Path | None = option("Draw the rows and the model: .png, .svg or .pdf."),
    stream: bool = switch("Read and write a block at a time."),
    as_json: bool = JSON,
) -> None:
    """Give each row's class, score and probability as CSV, and count any errors."""
    from novikoff.evaluate.predictions import Predictions
    from novikoff.model.loading import load
    from novikoff.show import console
    from novikoff.show.results.scores import scores_summary
    from novikoff.tables import writing
    from novikoff.util.facts import as_text
    from novikoff.util.files import check_outputs

    check_outputs([output, plot], [model_file, *files, opening.labels])
    writing.check_format(output)
    console.drawings(plot=plot)
    if plot and stream:
        raise InputError(_("--plot needs the rows in memory: leave out --stream."))
    if as_json and stream and not output:
        raise InputError(_("With --stream and --json, give -o FILE for the predictions."))
    if as_json and brief and not output:
        raise InputError(_("With --brief and --json, give -o FILE for the predictions."))
    if plot and threshold is not None:
        raise InputError(_("--plot draws the model's own boundary: leave out --threshold."))
    if brief and explain:
        raise InputError(_("--brief writes only the id and the label: leave out --explain."))
    model = load(model_file)
    as_csv = output.suffix.lower() not in (".xlsx", ".parquet") if output else not as_json
    predictions = Predictions(model, len(files) > 1, brief, as_csv, threshold, top, explain)

    with console.progress_bar() as progress:
        data: Any = (opening.stream if stream or len(files) > 1 else opening.read)(
            files, like=model, every_row="but totals" if top else True, progress=progress
        )
        if plot:
            from novikoff.show.outputs import save_prediction_plot

            whole = data if len(files) == 1 else opening.read(files, like=model, every_row=True)
            save_prediction_plot(model, whole, plot)

        def parts() -> Iterator[tuple[str, Any]]:
            for part in data.datasets() if hasattr(data, "datasets") else [(data.name, data)]:
                yield part
                if progress and output:
                    progress(_("Predicting"), predictions.n_rows, data.n_rows)

        rows: dict[str, Any] = {}
        if as_json and not output:
            rows = predictions.to_json(list(predictions.blocks(parts())))
        else:
            writing.write(predictions.blocks(parts()), output)

    found, notes = predictions.confusion, list(data.notes)
    if len(model.classes) == 2 and (top or threshold is not None):
        side = _(
            "The probability and the ranking are of {label}; fit --positive chooses the class."
        )
        notes.append(side.format(label=model.classes.item(1)))
    if as_json:
        metrics = None if found is None else found.to_json()
        console.say_json({**data.summary(), "classes": model.classes, **rows, "metrics": metrics})
    elif lines := [*notes, *([] if found is None else as_text(scores_summary(found)))]:
        console.note(*lines)
    console.wrote(output, plot)
