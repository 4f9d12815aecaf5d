"""Where a command's rows come from: one file in memory, a stream of files, or a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from novikoff.cli.option_groups import argument, option, switch
from novikoff.cli.reading_options import Reading
from novikoff.errors import InputError
from novikoff.util.language import _

FILES = argument("The data file; with --stream, several.", "DATA")
STREAM = switch("Read the files a block at a time, on every pass.")


@dataclass
class Streaming:
    stream: bool = STREAM
    scheduler: str | None = option("Work on a Dask cluster, or 'local'.", "ADDRESS")

    @property
    def in_memory(self) -> bool:
        return not (self.stream or self.scheduler)

    @contextmanager
    def open(
        self,
        files: list[Path],
        reading: Reading,
        progress: Any,
        checkpoint: Path | None = None,
        like: Any = None,
    ) -> Iterator[tuple[Any, Any]]:
        """What is known of the data, and its rows: as the `checkpoint` has them, if it exists."""
        from novikoff.tables.read_options import EARLIER

        if self.in_memory and len(files) > 1:
            raise InputError(
                _("Give one data file, or --stream for several. Labels go after --labels.")
            )
        opened: Any = partial(reading.stream, files, progress=progress)
        if self.in_memory:
            opened = partial(reading.read, files[0])
        source: Any = opened(like=like)
        if checkpoint and checkpoint.is_file() and not _is_of(checkpoint, source):
            with suppress(InputError):
                source = earlier if _is_of(checkpoint, earlier := opened(like=EARLIER)) else source
        if self.scheduler is None:
            yield source, source
            return
        from novikoff.tables.cluster import on_cluster

        with on_cluster(source, self.scheduler) as spread:
            yield source, spread


def _is_of(checkpoint: Path, data: Any) -> bool:
    """Whether a checkpoint holds the fingerprint of these rows. Damage is reported later."""
    import numpy as np

    from novikoff.data.checksums import sha256_of

    with suppress(Exception), np.load(checkpoint) as stored:
        fingerprint = data.fingerprint if hasattr(data, "blocks") else sha256_of(data)
        return fingerprint.encode() in stored["header"].tobytes()
    return False


@dataclass
class Testing:
    test: Path | None = option("Count the errors on this file too.")
    test_labels: Path | None = option("The test file's labels, if apart.")

    def read(self, reading: Reading, like: Any) -> Any:
        if self.test is None:
            if self.test_labels:
                raise InputError(_("--test-labels needs --test FILE."))
            return None
        own_labels = {"labels": self.test_labels} if self.test_labels else {}
        return reading.read(self.test, like=like, **own_labels)
