"""An installed font for whatever script the user's names are in."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache

from matplotlib import font_manager, rcParams

# Names that suggest a plain face with simplified Chinese forms, the best first.
LIKELY = ("Sans CJK SC", "Sans SC", "YaHei", "PingFang SC", "Sans GB", "Hei", "Sans CJK", "Sans")


def families_for(texts: Iterable[str]) -> list[str]:
    """The usual font, then others for any characters that it lacks."""
    return _families(frozenset("".join(texts)) - {"\n"}, tuple(rcParams["font.family"]))


@cache
def _families(characters: frozenset[str], usual: tuple[str, ...]) -> list[str]:
    families = list(usual)
    missing = _lacking(font_manager.FontProperties(family=families), characters)
    for name in _installed() if missing else ():
        left = _lacking(font_manager.FontProperties(family=[name]), missing)
        if left != missing:
            families.append(name)
        if not (missing := left):
            break
    if missing:
        warnings.warn(
            f"No installed font has {''.join(sorted(missing))[:10]}. "
            "For Chinese, Japanese or Korean, install Noto Sans CJK.",
            stacklevel=2,
        )
    return families


def _installed() -> Iterator[str]:
    def rank(name: str) -> tuple[int, str]:
        return next((at for at, part in enumerate(LIKELY) if part in name), len(LIKELY)), name

    def names() -> set[str]:
        return {font.name for font in manager.ttflist if "Last Resort" not in font.name}

    manager = font_manager.fontManager
    yield from sorted(known := names(), key=rank)
    # Matplotlib lists the fonts once and for all, so it misses any that were installed since.
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    yield from sorted(names() - known, key=rank)


def _lacking(font: font_manager.FontProperties, characters: frozenset[str]) -> frozenset[str]:
    face = font_manager.get_font(font_manager.findfont(font))
    return frozenset(letter for letter in characters if not face.get_char_index(ord(letter)))
