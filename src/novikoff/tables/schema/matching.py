"""Where a model's columns are in another file."""

from dataclasses import replace

import numpy as np

from novikoff.data.dataset import UNKNOWN, UNLABELLED
from novikoff.data.preparation import Preparation
from novikoff.errors import InputError
from novikoff.features.encoding import inputs_of
from novikoff.features.table import Column, Table
from novikoff.tables.loader import TableLoader
from novikoff.tables.names import names_a_label, names_an_id
from novikoff.tables.read_options import Like, find_name, pick
from novikoff.tables.reader import Reader
from novikoff.tables.schema.classes import class_codes
from novikoff.tables.schema.roles import LEAST_NUMBERED_ROWS, Schema, counts_rows
from novikoff.util.language import N_, _, ngettext
from novikoff.util.wording import listed

Found = tuple[list[int], int | None, int | None]  # the features, the label and the id


def match_schema(loader: TableLoader, like: Like) -> Schema:
    """For a file that is read like a model's training file, from its first rows."""
    reader, label, preparation = loader.first, loader.own_label, like.preparation
    if reader.sparse:
        if all(c.holds_numbers and not c.flags_gaps for c in preparation.inputs):
            return Schema(target_name=label)
        message = _("{file} holds sparse rows, but the model needs named columns.")
        raise InputError(message.format(file=reader.name))
    has_target = label is None
    given = loader.options.target if has_target else None
    target = None if given is None else pick(given, reader.names, "--target")
    own_names = reader.named and set(preparation.features) <= set(reader.names)
    if reader.texts and like.only_text:
        features, target, id_column = [*reader.texts], find_name("label", reader.names), None
    elif reader.named and (preparation.named or (own_names and not reader.unnamed)):
        features, target, id_column = _by_name(reader, preparation, target, has_target)
    else:
        features, target, id_column = _by_position(reader, loader.head, like, target, has_target)
    others = sorted({*range(len(reader.names))} - {*features, target})
    if id_column is None:
        id_column = next((at for at in others if names_an_id(reader.names[at])), None)
    inputs = dict(zip(features, inputs_of(preparation), strict=True))
    left_out = dict.fromkeys(others, N_("not in the model"))
    schema = Schema(inputs, target_name=label, id=id_column, left_out=left_out)
    if target is not None:
        schema.take_label(reader, target)
    return schema


def _by_name(reader: Reader, preparation: Preparation, target: int | None, labelled: bool) -> Found:
    names, exact = reader.names, {name: at for at, name in enumerate(reader.names)}
    found = {
        name: exact[name] if name in exact else find_name(name, names)
        for name in preparation.features
    }
    if absent := [name for name, at in found.items() if at is None]:
        message = _("{file} lacks {absent}, which the model needs. Its columns are {columns}.")
        raise InputError(
            message.format(file=reader.name, absent=listed(absent), columns=listed(names, most=12))
        )
    features = [at for at in found.values() if at is not None]
    if target is None and labelled:
        target = find_name(preparation.target or "", names)
        unknown = [at for at, name in enumerate(names) if name not in preparation.columns]
        plain = [at for at in unknown if names_a_label(names[at]) and at not in features]
        if target is None and len(plain) == 1:
            target = plain[0]
    return features, target, find_name(preparation.id_column or "", names)


def _by_position(
    reader: Reader, head: Table, like: Like, target: int | None, labelled: bool
) -> Found:
    """The file has the training file's columns, or only the features; and the label or not."""
    preparation, width = like.preparation, len(reader.names)
    if width < len(preparation.features):
        raise _wrong_width(reader, preparation)
    features, label = list(preparation.features), preparation.target or "label"
    whole = list(preparation.columns) or features
    whole = whole if label in whole else [*whole, label]
    used = {*features, label}
    lean = [name for name in whole if name in used]
    unlabelled = [[name for name in names if name != label] for names in (whole, lean)]
    called = [at for at, name in enumerate(reader.names) if names_a_label(name)]
    if target is None and labelled and len(called) == 1 and width > len(features):
        target = called[0]
    if target is not None:
        orders = [[*names[:target], label, *names[target:]] for names in unlabelled]
    else:
        orders = [whole, lean, *unlabelled] if labelled else unlabelled
    if reader.named and names_an_id(reader.names[0]) and preparation.id_column is None:
        orders = [["", *names] for names in orders]
    fitting = [names for names in dict.fromkeys(map(tuple, orders)) if len(names) == width]
    if not fitting:
        raise _wrong_width(reader, preparation)

    order = fitting[0]
    numbered = counts_rows(head.numbers)[0]
    if len(fitting) > 1:  # one has the label and the other an id
        if numbered or not _holds_classes(head.column(order.index(label)), like):
            order = fitting[1]
        elif len(head) < LEAST_NUMBERED_ROWS and not isinstance(like.classes[0], str):
            message = _(
                "{file} has one column more than the model's features, which could be an id or "
                "the label. Name the label with --target, or add a header to both files."
            )
            raise InputError(message.format(file=reader.name))
    elif label in order and target is None:
        at = order.index(label)
        if not _holds_classes(head.column(at), like):
            if numbered and len(unlabelled[0]) == width - 1:
                order = ("", *unlabelled[0])
            else:
                _check_not_shifted(reader, head, at, like)
    places = {name: at for at, name in enumerate(order)}
    id_column = places.get(preparation.id_column or "")
    return [places[name] for name in features], places.get(label), id_column


def _holds_classes(column: Column, like: Like) -> bool:
    codes = class_codes(column, like.classes.tolist(), replace(like.preparation, positive=None))
    return bool((codes != UNKNOWN).all() or (like.preparation.positive and (codes == 1).any()))


def _check_not_shifted(reader: Reader, head: Table, at: int, like: Like) -> None:
    """Stop if the column in the label's place has no class of the model's at all."""
    classes = like.classes.tolist()
    codes = class_codes(head.column(at), classes, like.preparation)
    if np.isin(codes, (UNKNOWN, UNLABELLED)).all():
        message = _(
            "Column {n} of {file} stands where the label should, but holds none of the model's "
            "classes ({classes}). Keep only the features ({features}), or give --target {n} if "
            "it is the label."
        )
        features = listed(like.preparation.features)
        raise InputError(
            message.format(n=at + 1, file=reader.name, classes=listed(classes), features=features)
        )


def _wrong_width(reader: Reader, preparation: Preparation) -> InputError:
    features, width = preparation.features, len(reader.names)
    message = _(
        "{file} has {columns}, but the model needs {needed} ({features}), with or without a label."
    )
    columns = ngettext("{n:,} column", "{n:,} columns", width).format(n=width)
    needed = ngettext("{n:,} feature", "{n:,} features", len(features)).format(n=len(features))
    return InputError(
        message.format(file=reader.name, columns=columns, needed=needed, features=listed(features))
    )
