"""The sizes past which a file is refused, before memory is taken for it."""

import math
from contextlib import suppress
from pathlib import Path

from novikoff.errors import InputError
from novikoff.util.language import N_, _
from novikoff.util.wording import sentences, size

MAX_INDEX = 100_000_000  # of a sparse feature; the weights alone then take 800 MB
MAX_CATEGORIES = 10_000  # in one column, and classes in a label
MAX_CHOSEN_CATEGORIES = 1_000_000  # in a column that the user gives as categories
MAX_WORDS = 100_000  # of one column of text; those in the most rows are kept
MAX_EXPANSION = 500  # times the packed size, for an archive that unpacks to more than...
FREE_EXPANSION = 256_000_000
MAX_SHEET_CELLS = 50_000_000
SAVE_TO_STREAM = N_("Save it as CSV or Parquet, and use --stream.")
OWN_CGROUPS, CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    """Refuse an archive that would fill the disk, such as a zip bomb."""
    if unpacked > max(FREE_EXPANSION, MAX_EXPANSION * packed):
        message = _(
            "{file} unpacks to over {most} times its size, which real data does not. "
            "If you trust it, unpack it yourself, or save it as CSV."
        )
        raise InputError(message.format(file=name, most=MAX_EXPANSION))


def _cgroup_memory() -> float:
    """The bytes that Linux allows a container or a batch job, which psutil and joblib ignore."""
    limits = [math.inf]
    for line in OWN_CGROUPS.read_text().splitlines() if OWN_CGROUPS.exists() else []:
        _number, controller, name = line.split(":", 2)
        file = "memory.limit_in_bytes" if controller else "memory.max"  # cgroups v1 or v2
        own = Path(name.lstrip("/"))
        for group in own, *own.parents:  # The limit of each enclosing group applies too.
            with suppress(OSError, ValueError):
                limits.append(int((CGROUPS / controller / group / file).read_text()))
    return min(limits)


def available_memory() -> int:
    """The bytes that this process can still take."""
    import psutil

    allowed = _cgroup_memory() - psutil.Process().memory_info().rss
    return int(min(psutil.virtual_memory().available, allowed))


def check_memory(name: str, needed: float, advice: str | None = None) -> None:
    """Refuse a file that would not fit in memory."""
    # Any machine has 64 MB, so small files need not import psutil.
    if needed > 64e6 and needed > (free := available_memory()):
        message = _("{file} needs about {needed} of memory, and {free} is free.")
        shortage = message.format(file=name, needed=size(needed), free=size(free))
        raise InputError(sentences(shortage, advice or _("Use --stream.")))
