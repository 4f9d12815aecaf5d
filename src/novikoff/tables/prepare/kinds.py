"""What each column holds, judged on all the rows: numbers, categories, text or nothing of use."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from novikoff.data import cells
from novikoff.data.cells import is_dressed_number, is_number, is_stray
from novikoff.errors import InputError
from novikoff.tables.detect.roles import LEAST_NUMBERED_ROWS, Roles, is_prose
from novikoff.tables.prepare.survey import Survey
from novikoff.tables.prepare.tally import Tally
from novikoff.tables.read_options import name_key
from novikoff.tables.table import Table
from novikoff.util.language import N_, _
from novikoff.util.wording import quoted

EMPTY, DATES, COPY = N_("empty"), N_("dates"), N_("a copy of the label")
NAMES, FREE_TEXT, NEARLY_EMPTY = N_("names or codes"), N_("free text"), N_("nearly empty")

MANY_VALUES = 20
ROWS_FOR_A_CATEGORY = 4  # with fewer on average, many values are names: each learns its own rows
SENTENCE = 5  # words
SPILL_GAPS = 0.95  # in a column that only a stray comma of the text has filled
SAMPLE = 200  # different values are enough to tell what a column's look like
PERSON_NAME = re.compile(r"(?:sur|last|first|family|given|full|nick|user)?name|姓名?|名字|e-?mail")
OPEN_ENDED = re.compile(r"[<>≤≥]=? ?[\d.]+|[\d.]+ ?(?:\+|(?:or )?more|及?以[上下])|more|many")
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def plainly_text(head: Table, roles: Roles) -> bool:
    """Whether the first rows show every feature to be sentences, so that no scan need find out."""
    if roles.text or roles.categorical or len(head) < MANY_VALUES:
        return False
    return all(is_prose(head, at) for at in roles.features)


def settled(survey: Survey, insisted: bool) -> Roles:
    """The roles, now that it is known what each column holds. `insisted` is for --features.

    Free text is left out if there is any other feature, and is `text` if there is none.
    """
    roles = survey.roles
    left_out, categorical = dict(roles.left_out), set(roles.categorical)
    if survey.copies is not None and not insisted:
        left_out |= dict.fromkeys(survey.copies.copies(), COPY)
    for at in roles.features:
        if at in left_out or at in roles.text:
            continue
        has_words = survey.n_words[at] > 0
        if has_words and at not in categorical and (roles.settled or _meant_as_numbers(survey, at)):
            raise _stray_word(survey, at)
        if not roles.settled and (why := _useless(survey, at, insisted)):
            if insisted and why != FREE_TEXT:
                message = _("--features: {column} cannot be used ({why}).")
                raise InputError(message.format(column=survey.names[at], why=_(why)))
            left_out[at] = why
        elif has_words:
            categorical.add(at)
    text = set(roles.text)
    free_text = {at for at, why in left_out.items() if why == FREE_TEXT}
    others = [at for at in roles.features if at not in left_out]
    if insisted:
        text |= free_text
    elif free_text and all(reasons := [_idle_beside_text(survey, at) for at in others]):
        text |= free_text
        left_out |= zip(others, map(str, reasons), strict=True)
    left_out = {at: why for at, why in left_out.items() if at not in text}
    features = [at for at in roles.features if at not in left_out]
    categorical = (categorical - text) & set(features)
    return replace(
        roles, features=features, categorical=categorical, text=text, left_out=left_out,
        settled=True,
    )  # fmt: skip


def _idle_beside_text(survey: Survey, at: int) -> str | None:
    """Why a column is too poor a feature to keep the text out, if it is."""
    if at in survey.roles.categorical or not survey.n_words[at]:
        return None
    if survey.n_missing(at) > SPILL_GAPS * survey.n_rows:
        return NEARLY_EMPTY
    return NAMES if len(survey.tallies[at]) == survey.n_rows else None


def _sample(tally: Tally) -> list[str]:
    """Some of the column's different words."""
    return [*islice((str(word) for word in tally.spellings if is_stray(word)), SAMPLE)]


def _share(words: Iterable[str], test: Callable[[Any], object]) -> float:
    passed = [bool(test(word)) for word in words]
    return sum(passed) / max(len(passed), 1)


def _words_each(tally: Tally) -> float:
    """How many words a value has on average. Two characters of Chinese count as one."""
    texts = [text[:1000] for text in _sample(tally)]
    n_words = (len(UNSPACED.sub("", t).split()) + len(UNSPACED.findall(t)) / 2 for t in texts)
    return sum(n_words) / max(len(texts), 1)


def is_open_ended(tally: Tally) -> bool:
    """Whether the values are a few counts, and a repeated one such as `3+`."""
    words = [key for key in tally.spellings if is_stray(key)]
    return 0 < len(words) < len(tally) <= MANY_VALUES and all(
        OPEN_ENDED.fullmatch(str(word)) and tally.times(word) > 1 for word in words
    )


def _meant_as_numbers(survey: Survey, at: int) -> bool:
    """Whether a column with words in it was meant to hold numbers."""
    n_numbers, n_words = survey.n_numbers(at), survey.n_words[at]
    tally = survey.tallies[at]
    if is_open_ended(tally):
        return False
    words = _sample(tally)
    if _share(words, is_dressed_number) > 0.5:
        return True
    if _share(words, cells.QUANTITY.fullmatch) > 0.9 and not cells.are_dates(tally.spellings):
        return n_numbers >= n_words or len(tally) > min(10, tally.total() / 2)
    kinds = sum(isinstance(word, str) and word[:1].isalpha() for word in tally.spellings)
    is_code = kinds > MANY_VALUES and 10 * n_words > n_numbers  # such as tickets
    return n_numbers >= n_words and not is_code


def _useless(survey: Survey, at: int, insisted: bool) -> str | None:
    chosen = at in survey.roles.categorical
    if not survey.n_words[at] and not chosen:
        return None if survey.n_numbers(at) else EMPTY
    tally = survey.tallies[at]
    if not tally:
        return EMPTY
    if not chosen:
        if cells.are_dates(tally.spellings):
            return DATES
        n_words, mostly_differ = _words_each(tally), 2 * len(tally) > tally.total()
        if n_words >= SENTENCE and len(tally) >= (4 if mostly_differ else MANY_VALUES):
            return FREE_TEXT
        # With nothing else to go on, even a few short phrases are text.
        if len(survey.roles.features) == 1 and n_words > 1.5 and mostly_differ:
            return FREE_TEXT
        if not insisted and _are_names(survey, at):
            return FREE_TEXT if n_words >= 2.5 else NAMES
    if tally.is_full:
        name = survey.names[at]
        if chosen:
            message = _(
                "{column} has over {n:,} different values, which is too many categories. "
                "Leave it out with --drop {name}."
            )
        else:
            message = _(
                "{column} has over {n:,} different values, which may be too many categories. "
                "Give --drop {name}, --categorical {name} or --text {name}."
            )
        raise InputError(message.format(column=name, n=tally.most, name=quoted(name)))
    return None


def _are_names(survey: Survey, at: int) -> bool:
    """A category for each row would make any table separable, even XOR."""
    tally = survey.tallies[at]
    n_values, n_rows = len(tally), max(tally.total(), sum(tally.weights.values()))
    personal = PERSON_NAME.fullmatch(name_key(survey.names[at]))
    if n_values >= MANY_VALUES:
        share = 2 if tally.is_full else ROWS_FOR_A_CATEGORY
        return bool(personal) or share * n_values > n_rows

    def all_differ(at: int) -> bool:
        return survey.n_words[at] > 0 and len(survey.tallies[at]) == survey.n_rows

    if not all(map(all_differ, survey.places)) and n_values >= 3 and all_differ(at):
        return n_rows == survey.n_rows
    if personal and n_values >= 3 and len(survey.places) > 1:
        return 2 * n_values > n_rows
    return n_values >= LEAST_NUMBERED_ROWS and n_values > 0.8 * n_rows


def _stray_word(survey: Survey, at: int) -> InputError:
    where, word = survey.first_word[at]
    if is_number(word):
        message = _(
            "{cell}: the marks in {word} are ambiguous or unlike the others. "
            "Give --decimal point or --decimal comma."
        )
    elif survey.roles.settled:
        message = _("{cell}: {word} is not a number. Mend the cell.")
    else:
        message = _(
            "{cell}: {word} is not a number. Mend the cell, or give --categorical {name} or "
            "--drop {name}. If it marks a missing cell, give --na {word}."
        )
    return InputError(message.format(cell=where, word=quoted(word), name=quoted(survey.names[at])))
