"""novikoff generate"""

from pathlib import Path
from typing import Literal

from novikoff.cli.option_groups import JSON, option
from novikoff.util.language import _

CELLS_AT_ONCE = 2_000_000


def generate(
    rows: int = option("How many rows.", "N", 100),
    features: int = option("How many columns.", "N", 2),
    margin: float = option("No row is nearer than this to the true boundary.", default=0.1),
    noise: float = option("The share of labels to flip.", default=0.0),
    kind: Literal["linear", "xor"] = option("The true boundary.", default="linear"),
    seed: int = option("The same seed gives the same data.", "N", 0),
    output: Path | None = option("Write .csv, .tsv, .xlsx or .parquet instead.", "-o --output"),
    as_json: bool = JSON,
) -> None:
    """Make two-class data with a chosen size, margin and noise, as CSV."""
    from novikoff.data.preparation import NumberedNames
    from novikoff.evaluate.generate import generate
    from novikoff.show import console
    from novikoff.show.notation import equation
    from novikoff.tables import writing
    from novikoff.util.files import check_outputs

    check_outputs([output], [])
    writing.check_format(output)
    data = generate(rows, features, margin=margin, noise=noise, kind=kind, seed=seed)
    names = NumberedNames(range(1, features + 1))
    if output or not as_json:
        size = CELLS_AT_ONCE // features + 1
        parts = (slice(start, start + size) for start in range(0, rows, size))
        columns = (zip([*names, "label"], [*data.X[at].T, data.y[at]], strict=True) for at in parts)
        writing.write(map(dict, columns), output, sheet="data")

    flipped = data.flipped + 2  # as numbered in the file, under its header
    if as_json:
        fields = {"rows": rows, "features": names[:], "kind": kind, "margin": margin}
        truth = {"weights": data.coef, "bias": data.intercept, "flipped_rows": flipped}
        console.say_json(fields | truth | ({} if output else {"X": data.X, "y": data.y}))
        return
    rule = "-x1*x2" if data.coef is None else equation(data.coef, data.intercept or 0.0, names)
    said = _("The label is the sign of {rule}, flipped in {flipped:,} of {rows:,} rows.")
    console.note(said.format(rule=rule, flipped=len(flipped), rows=rows))
    console.wrote(output)
