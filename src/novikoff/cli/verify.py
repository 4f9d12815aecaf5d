"""novikoff verify"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import typer

from novikoff.cli.option_groups import JSON, argument
from novikoff.cli.reading_options import Opening, as_typed
from novikoff.cli.sources import FILES, STREAM
from novikoff.errors import InputError
from novikoff.util.language import _

FAILED = 1


def verify(
    opening: Opening,
    certificate: Path = argument("What `novikoff check -o` wrote.", "CERTIFICATE"),
    files: list[Path] = FILES,
    stream: bool = STREAM,
    as_json: bool = JSON,
) -> None:
    """Check a certificate against the data, without the solver."""
    from novikoff.proof.certificate import CHANGED, Certificate
    from novikoff.show import console
    from novikoff.show.results.certificate import certificate_summary
    from novikoff.util.facts import Fact

    claims = Certificate.load(certificate)
    data: Any = None
    options, fault = {}, _(CHANGED)
    if claims.intact:
        given = {name: value for name, value in asdict(opening).items() if value is not None}
        options = claims.reading(beside=files[0]) | given
        data, fault = _checked(claims, files, options, stream)
    if fault:
        said = _("The certificate fails: {fault}.").format(fault=fault)
        console.tell([Fact("", said, valid=False, verdict=None, fault=fault)], as_json)
        raise typer.Exit(FAILED)
    console.tell(certificate_summary(claims.fields, data, options, as_typed(options)), as_json)


def _checked(claims: Any, files: list[Path], options: dict[str, Any], stream: bool) -> Any:
    """The data, read as the certificate's was, and why the certificate fails on it, or None."""
    from novikoff.data.source import ArraySource
    from novikoff.show.console import progress_bar
    from novikoff.tables.audit import preparation_fault

    with progress_bar() as progress:
        if stream or len(files) > 1:
            from novikoff.tables.streaming import stream as read_blocks

            data: Any = read_blocks(files, like=claims, progress=progress, **options)
            source = data
        else:
            from novikoff.tables.reading import read

            data = read(files[0], like=claims, progress=progress, **options)
            if data.codes is None:
                message = _("{file} has no labels. Give them with --labels or --target.")
                if target := claims.preparation.target:
                    message = _(
                        "The certificate's labels are in {column}, which {file} lacks. "
                        "Give them with --labels or --target."
                    )
                raise InputError(message.format(file=data.name, column=target))
            if data.codes.min() < 0:
                return data, _("the data has a label that is not among its classes")
            source = ArraySource(data.X, data.codes, len(data.classes), data.weights)
        # The claims are about the prepared rows, so the preparation must not be taken on trust.
        fault = claims.fault(source, data.classes) or preparation_fault(files, claims, **options)
    return data, fault
