"""novikoff suspects"""

from pathlib import Path

from novikoff.cli.option_groups import JSON, argument, option
from novikoff.cli.reading_options import Reading


def suspects(
    reading: Reading,
    file: Path = argument("The data file.", "DATA"),
    output: Path | None = option(
        "Write every row's rank: .csv, .tsv, .xlsx or .parquet.", "-o --output"
    ),
    top: int | None = option("Show this many rows; by default, up to 20.", "N", least=1),
    plot: Path | None = option("Draw the suspects: .png, .svg or .pdf."),
    report: Path | None = option("Write an interactive page: .html."),
    as_json: bool = JSON,
) -> None:
    """Rank the rows by how likely their labels are wrong."""
    from novikoff.evaluate.suspects import suspects as ranked
    from novikoff.show import console
    from novikoff.show.results.suspects import ranking, suspects_summary
    from novikoff.tables import writing
    from novikoff.util.files import check_outputs

    check_outputs([output, plot, report], [file, reading.labels])
    writing.check_format(output)
    drawings = console.drawings(plot=plot, report=report)

    with console.progress_bar() as progress:
        data = reading.read(file, progress=progress)
        found = ranked(data, progress=progress)

    console.tell(suspects_summary(found, data, top), as_json)
    if output:
        writing.write([ranking(found, data)], output, sheet="suspects")
    if drawings:
        from novikoff.show.outputs import save_suspects_drawings

        save_suspects_drawings(found, data, drawings, top)
    console.wrote(output, plot, report)
