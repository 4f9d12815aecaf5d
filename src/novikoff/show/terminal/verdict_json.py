"""A separability verdict as JSON: in the user's units, with rows numbered as in the file."""

from typing import Any

import numpy as np

from novikoff.data.source import Array
from novikoff.model.residue import cleared
from novikoff.proof.separability import Separability
from novikoff.show.terminal import fewest as fewest_told
from novikoff.show.terminal.row_names import row_files, row_numbers


def verdict_json(
    proof: Separability, data: Any, pairs: bool, weak: bool, fewest: bool
) -> dict[str, Any]:
    fields = data.summary() | proof.to_json()
    if (origin := origin_of_integers(proof)) is not None:
        fields["origin"] = origin
    fields["rests_on"] = data.rests_on()
    fields["feature_names"] = fields["features"] and proof.preparation.feature_names[:]
    for name in ("support_rows", "witness_rows"):
        if (rows := getattr(proof, name)) is not None:
            fields[name] = row_numbers(rows, data)
            if files := row_files(rows, data):
                fields[name.replace("rows", "files")] = files
    if proof.separable:
        coef, intercept = in_user_units(proof, proof.coef, proof.intercept)
        two = len(proof.classes) == 2
        fields["coef"], fields["intercept"] = (coef[0], intercept[0]) if two else (coef, intercept)
    fields["shared_point"] = shared_point(proof)
    if len(proof.classes) > 2:
        fields["against_rest"] = [
            {"class": split.label, "verdict": split.verdict} for split in proof.against_rest
        ]
    if pairs:
        fields["pairs"] = [
            {"classes": [split.label, split.other], "verdict": split.verdict}
            for split in proof.pairs
        ]
    if weak:
        found = proof.weak
        plane = (
            (None, None)
            if found.coef is None
            else in_user_units(proof, found.coef, found.intercept)
        )
        fields["weak"] = {
            "kind": found.kind,
            "columns": column_names(proof, found.columns),
            "rows": row_numbers(found.rows, data),
            **dict(zip(("coef", "intercept"), plane, strict=True)),
        }
    if fewest:
        fields["fewest"] = fewest_told.to_json(proof.fewest, data, proof.classes)
    return fields


def in_user_units(proof: Separability, coef: Any, intercept: Any) -> tuple[Array, Array]:
    """A bias that the change of units cancels is given as zero, and not as its rounding."""
    before = np.atleast_1d(intercept)
    if origin_of_integers(proof) is not None:  # no float could hold the bias from zero
        return np.atleast_2d(coef), before
    coef, intercept = proof.preparation.in_user_units(np.atleast_2d(coef), before)
    return coef, cleared(intercept, np.abs(before))


def origin_of_integers(proof: Separability) -> list[int] | None:
    """What each column is measured from, if some hold integers too large for floats."""
    centres, scales = proof.preparation.centres, proof.preparation.scales
    return [int(centre) for centre in centres] if centres and scales is None else None


def shared_point(proof: Separability) -> Array | None:
    if (point := proof.shared_point) is None:
        return None
    return proof.preparation.values_in_user_units(point[None])[0]


def column_names(proof: Separability, columns: Array) -> list[str]:
    return [proof.preparation.feature_names[column] for column in columns.tolist()]
