"""A model as an ONNX file, with the preparation of its columns inside. See docs/models.md."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from novikoff.data.cells import GapMarks
from novikoff.data.preparation import X0, Input, Preparation
from novikoff.errors import InputError
from novikoff.model.base import Model
from novikoff.model.loading import load
from novikoff.model.onnx_patterns import category_patterns
from novikoff.util.extras import require
from novikoff.util.files import PathLike, check_outputs, replacing
from novikoff.util.language import _
from novikoff.util.text import json_text
from novikoff.util.wording import listed

if TYPE_CHECKING:
    from novikoff.model.onnx_graph import Graph

NUMBERS, CATEGORIES = "X", "categories"


def export(model: Any, path: PathLike, *, float32: bool = False) -> dict[str, Any]:
    """Write a model as an ONNX graph, with the preparation of its columns inside.

    Parameters
    ----------
    model : estimator, loaded model, or the path of a model file
    path : str or Path
    float32 : bool, default=False
        Whether to work in float32, for runtimes that have no float64.

    Returns
    -------
    dict
        The graph's `file`, `kind`, `opset`, `classes`, `inputs` and `outputs`.
    """
    onnx = require("onnx", "onnx")
    from novikoff.model.onnx_graph import IR_VERSION, OPSET, Graph, add_outputs, labels_of

    if isinstance(model, str | os.PathLike):
        check_outputs([path], [model])
        model = load(model)
    model = getattr(model, "model_", model)
    if not isinstance(model, Model):
        raise InputError("model must be a fitted estimator, a loaded model, or a model file.")
    if texts := [column.name for column in model.preparation.inputs if column.words is not None]:
        message = _(
            "This model reads {columns} as text, and ONNX has no standard operator that splits "
            "text into words as novikoff does. Use `novikoff predict`, or novikoff.load in Python."
        )
        raise InputError(message.format(columns=listed(texts)))
    graph, labels = Graph(np.float32 if float32 else np.float64), labels_of(model)
    add_outputs(graph, model, _prepared(graph, model.preparation))

    numbers, categories = _by_kind(model.preparation)
    kinds = (NUMBERS, graph.dtype, numbers), (CATEGORIES, object, categories)
    inputs = [
        _port(name, dtype, len(columns)) | {"columns": [column.name for column in columns]}
        for name, dtype, columns in kinds
        if columns
    ]
    if not inputs:  # the model was fitted on a bare array
        inputs = [_port(NUMBERS, graph.dtype, len(model.preparation.features)) | {"columns": None}]
    outputs = [
        _port("label", labels.dtype),
        _port("scores", graph.dtype, *([len(labels)] if len(labels) > 2 else [])),
        *([] if model.slope is None else [_port("probabilities", graph.dtype, len(labels))]),
    ]

    def declared(port: dict[str, Any]) -> Any:
        dtype = np.dtype(object if port["type"] == "string" else port["type"])
        kind = onnx.helper.np_dtype_to_tensor_dtype(dtype)
        return onnx.helper.make_tensor_value_info(port["name"], kind, port["shape"])

    proto = onnx.helper.make_model(
        onnx.helper.make_graph(
            graph.nodes, f"novikoff {model.kind} model", [*map(declared, inputs)],
            [*map(declared, outputs)], graph.constants,
        ),
        opset_imports=[onnx.helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="novikoff",
    )  # fmt: skip
    described = {"classes": labels.tolist(), "inputs": inputs}
    if dates := [column.name for column in numbers if column.dates]:
        described["days_since_1970"] = dates
    onnx.helper.set_model_props(proto, {key: json_text(value) for key, value in described.items()})
    with replacing(path) as scratch:
        scratch.write_bytes(proto.SerializeToString())
    return {"file": str(path), "kind": model.kind, "opset": OPSET, **described, "outputs": outputs}


def _port(name: str, dtype: Any, *shape: int) -> dict[str, Any]:
    kind = "string" if np.dtype(dtype).kind == "O" else np.dtype(dtype).name
    return {"name": name, "type": kind, "shape": ["rows", *shape]}


def _by_kind(preparation: Preparation) -> tuple[list[Input], list[Input]]:
    return (
        [column for column in preparation.inputs if column.categories is None],
        [column for column in preparation.inputs if column.categories is not None],
    )


def _prepared(graph: "Graph", preparation: Preparation) -> str:
    numbers, categories = _by_kind(preparation)
    X = NUMBERS
    if any(column.fill is not None for column in numbers) or categories:
        # The graph has the numbers, their gaps, and then the categories; `order` sorts them.
        parts, order, seen = _filled(graph, preparation, numbers), [], 0
        matches: list[str] = []
        for column in preparation.inputs:
            if column.holds_numbers:
                order += [seen, len(numbers) + seen][: column.width]
                seen += 1
                continue
            cells = graph.op("Gather", CATEGORIES, np.array([categories.index(column)]), axis=1)
            for pattern in category_patterns(preparation, column):
                order.append(2 * len(numbers) + len(matches))
                matches.append(graph.op("RegexFullMatch", cells, pattern=pattern))
        if matches:
            matched = graph.op("Concat", *matches, axis=1)
            parts.append(graph.op("Cast", matched, to=graph.number_type))
        X = graph.op("Gather", graph.op("Concat", *parts, axis=1), np.array(order), axis=1)
    if preparation.centres is not None:
        X = graph.op("Sub", X, graph.numbers(preparation.centres))
    if preparation.scales is not None:
        X = graph.op("Div", X, graph.numbers(preparation.scales))
    if preparation.normalize == X0:
        X = graph.op("Pad", X, np.array([0, 1, 0, 0]), graph.numbers(1))
    if preparation.normalize:
        lengths = graph.op("ReduceL2", X, np.array([1]))
        X = graph.op("Div", X, graph.op("Max", lengths, graph.numbers(np.finfo(graph.dtype).tiny)))
    return X


def _filled(graph: "Graph", preparation: Preparation, numbers: list[Input]) -> list[str]:
    """The numbers with their gaps filled, and a 1 for each of those gaps."""
    if not numbers:
        return []
    gaps = graph.op("IsNaN", NUMBERS)
    for mark in GapMarks(preparation.na).numbers:
        gaps = graph.op("Or", gaps, graph.op("Equal", NUMBERS, graph.numbers(mark)))
    fills = graph.numbers(np.array([column.fill for column in numbers], np.float64))
    return [graph.op("Where", gaps, fills, NUMBERS), graph.op("Cast", gaps, to=graph.number_type)]
