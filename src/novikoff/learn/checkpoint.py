"""Saving a fit as it goes, so that one that is killed can go on. See docs/large-data.md."""

import io
import json
import time
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from novikoff.data.checksums import sha256_of
from novikoff.data.dataset import Dataset
from novikoff.data.source import Array
from novikoff.errors import InputError
from novikoff.learn.options import Options
from novikoff.learn.run import Run
from novikoff.util.files import PathLike, replacing
from novikoff.util.language import _
from novikoff.util.wording import sentences

FORMAT = "novikoff-checkpoint"
VERSION = 3
SECONDS_BETWEEN = 2.0
TIME_SHARE = 0.05  # the most of a fit's time that saving may take
NO_BEARING = ("n_jobs", "verbose", "cache_size")  # on the result


def open_checkpoint(
    path: PathLike, data: Any, options: Options, distributed: bool = False,
    start: Array | None = None,
) -> "CheckpointFile":  # fmt: skip
    """`data` is a Dataset or a stream. The file need not exist yet."""
    if options.form == "dual" or options.keep == "vote":
        raise InputError(_("A checkpoint holds the primal form only, not dual or voted runs."))
    if options.trace:
        raise InputError(
            _("A checkpoint does not hold a trace, which animations and reports need.")
        )
    if isinstance(options.order, str) and options.order == "random-mistake":
        raise InputError(
            _(
                "The order 'random-mistake' cannot be resumed, since each draw depends on all "
                "before it. Use 'shuffle' or 'random' with a checkpoint."
            )
        )
    settings = {name: value for name, value in asdict(options).items() if name not in NO_BEARING}
    settings["class_weight"] = repr(options.class_weight)
    settings["scheduler"] = distributed
    settings["start"] = None if start is None else np.asarray(start, np.float64).tolist()
    fingerprint = sha256_of(data) if isinstance(data, Dataset) else data.fingerprint
    return CheckpointFile(Path(path), fingerprint, json.loads(json.dumps(settings)), options)


class CheckpointFile:
    """A fit is one or more runs in turn. The file holds each as it last stood.

    Fit with its `options`: they hold the goal that the stored runs were after.
    """

    def __init__(self, path: Path, data: str, settings: dict[str, Any], options: Options) -> None:
        self.path, self.options = path, options
        self.header = {"format": FORMAT, "version": VERSION, "data": data, "settings": settings}
        self.older_runs: list[dict[str, Array]] = []  # for released/checkpoints.py
        self.stored = self._read() if path.exists() else {}
        self.resumed, self.read_only = bool(self.stored or self.older_runs), False
        self.runs: list[Run] = []
        self.due = 0.0

    @property
    def start(self) -> Array | None:
        """The weights that an older file had reached, if this fit went on from those."""
        return self.stored.get("start")

    def restore(self, run: Run) -> None:
        if run not in self.runs:
            self.restored(run, _entries(self.stored, len(self.runs)))
            self.runs.append(run)

    def restored(self, run: Run, stored: dict[str, Array]) -> Run:
        try:
            if stored:
                run.resume(stored)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise self._damaged(error) from error
        return run

    def offer(self, run: Run) -> None:
        # The arrays are the run's own, not copies. Only its counters change after its last offer.
        arrays = run.progress() | {"lanes": run.state.subproblems.copy()}
        number = self.runs.index(run)
        self.stored |= {f"{number}/{name}": array for name, array in arrays.items()}
        if time.monotonic() >= self.due:
            self.save()

    def save(self) -> None:
        """Call this only from `offer`, or once the fit is over."""
        if self.read_only:
            return
        began = time.monotonic()
        text = json.dumps(self.header | {"goal": self.options.goal})
        header = np.frombuffer(text.encode(), np.uint8)
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            np.savez(file, header=header, **self.stored)  # type: ignore[arg-type]
        self.due = began + max(SECONDS_BETWEEN, (time.monotonic() - began) / TIME_SHARE)

    def _read(self) -> dict[str, Array]:
        try:
            # Each array is read to its end, which is where its checksum is tested.
            with zipfile.ZipFile(self.path) as archive:
                stored = {
                    name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                    for name in archive.namelist()
                }
            header = json.loads(stored.pop("header").tobytes())
            if header["format"] != FORMAT:
                raise ValueError("it has another format")
            version, data, settings = int(header["version"]), header["data"], {**header["settings"]}
            if version == 1:
                stored, settings, header["goal"] = _from_version_1(stored, settings, self.options)
            goal = str(header.get("goal"))
            if version == 2 and settings["keep"] is None:  # so only a goal's runs were averaged
                runs = [_entries(stored, number) for number in range(4)]
                self.older_runs = [run for run in runs if len(run.get("moments", ()))]
                classic = {} if len(runs[0].get("moments", ())) else runs[0]
                stored = {f"0/{name}": array for name, array in classic.items()}
        except Exception as error:  # a broken archive fails in a dozen ways
            raise self._damaged(error) from error
        if version > VERSION:
            message = _("{path} was written by a newer novikoff. Upgrade novikoff.")
            raise InputError(message.format(path=self.path))
        if data != self.header["data"]:
            message = _("{path} is a checkpoint of other data, or of data read in another way.")
            raise _refusal(message.format(path=self.path))
        wanted: Any = self.header["settings"]
        if version == 2 and settings["start"] is not None and settings["tol"] == "auto":
            settings["tol"] = wanted["tol"]  # a start then chose the classic rule by itself
        settings = {"intercept_scaling": 1.0, "streak": None} | settings  # older files lack these
        # An older file holds unscaled weights, so its run goes on in floating point.
        wanted["exact"] = settings.get("exact") is True
        if differing := [name for name in settings if settings[name] != wanted.get(name)]:
            message = _("{path} is a checkpoint with other settings ({settings}).")
            then = ", ".join(f"{name}={settings[name]!r}" for name in differing)
            raise _refusal(message.format(path=self.path, settings=then))
        self.options = replace(self.options, goal=goal, exact=wanted["exact"])
        return stored

    def _damaged(self, error: Exception) -> InputError:
        message = _("{path} is damaged, or is not a novikoff checkpoint ({reason}).")
        return _refusal(message.format(path=self.path, reason=error))


def _refusal(reason: str) -> InputError:
    return InputError(sentences(reason, _("To start again, delete it or give another name.")))


def _entries(stored: dict[str, Array], number: int) -> dict[str, Array]:
    """Those of one run."""
    prefix = f"{number}/"
    return {name.removeprefix(prefix): stored[name] for name in stored if name.startswith(prefix)}


def _from_version_1(
    stored: dict[str, Array], settings: dict[str, Any], options: Options
) -> tuple[dict[str, Array], dict[str, Any], str]:
    """It knew no goals and no given start: a default fit was after a separator.

    Its first run holds the classic updates. Any later ones were short averages on columns scaled
    in another way, and are made again.
    """
    first = {name: array for name, array in stored.items() if name.startswith("0/")}
    goal = "auto" if options.particular else "separate"
    asked = "auto" if options.goal == "auto" else goal
    return first, settings | {"goal": asked, "start": None}, goal
