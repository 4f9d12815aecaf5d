"""A model's scores and labels as ONNX operators."""

import math
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from novikoff.data.matrix import dense
from novikoff.data.source import Array, Matrix
from novikoff.errors import InputError
from novikoff.model.base import Model
from novikoff.model.kernel import KernelModel, Support
from novikoff.model.linear import LinearModel
from novikoff.model.voted import VotedModel
from novikoff.util.language import _

OPSET = 20  # the first that matches text against a pattern
IR_VERSION = 9  # the oldest that has that opset
MOST_BYTES = 2_000_000_000  # Protocol Buffers end at 2 GiB


class Graph:
    """Operators in order. Each value is known by its name; an array becomes a constant."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self.number_type = helper.np_dtype_to_tensor_dtype(self.dtype)
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.n_bytes = 0

    def op(self, kind: str, *inputs: str | Array, name: str = "", **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        name = name or f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [name], **attributes))
        return name

    def numbers(self, values: Matrix) -> Array:
        """The values in the graph's own precision."""
        self.check_room(np.shape(values))
        given = np.asarray(dense(values), np.float64)
        with np.errstate(over="ignore"):
            numbers = given.astype(self.dtype)
        if np.isinf(numbers).any():
            raise InputError(_("The model holds numbers too large for float32. Export in float64."))
        self.n_bytes += numbers.nbytes
        return numbers

    def check_room(self, shape: tuple[int, ...]) -> None:
        if self.n_bytes + math.prod(shape) * self.dtype.itemsize > MOST_BYTES:
            raise InputError(_("This model is larger than the 2 GB that one ONNX file can hold."))

    def affine(self, X: str, coef: Matrix, intercept: Array) -> str:
        return self.op("Add", self.op("MatMul", X, self.numbers(coef.T)), self.numbers(intercept))

    def _constant(self, array: Array) -> str:
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def add_outputs(graph: Graph, model: Model, X: str) -> None:
    """What `predict`, `decision_function` and `predict_proba` give for the prepared rows X."""
    scores = _scores(graph, model, X)
    if len(model.classes) == 2:
        graph.op("Squeeze", scores, np.array([1]), name="scores")
        positive = graph.op("Greater", "scores", graph.numbers(0))
        positions = graph.op("Cast", positive, to=helper.TensorProto.INT64)
    else:
        graph.op("Identity", scores, name="scores")
        positions = graph.op("ArgMax", "scores", axis=1, keepdims=0)
    graph.op("Gather", labels_of(model), positions, name="label")
    if model.slope is not None:
        logits = graph.op("Mul", scores, graph.numbers(model.slope))
        if len(model.classes) == 2:  # the first class scores zero
            logits = graph.op("Pad", logits, np.array([0, 1, 0, 0]))
        graph.op("Softmax", logits, axis=1, name="probabilities")


def labels_of(model: Model) -> Array:
    labels = np.array(model.classes.tolist())
    if labels.dtype.kind not in "Ubif" or labels.tolist() != model.classes.tolist():
        raise InputError("Only text, booleans, and numbers below 2^63 can be exported as labels.")
    return labels.astype(object) if labels.dtype.kind == "U" else labels


def _scores(graph: Graph, model: Model, X: str) -> str:
    if isinstance(model, LinearModel):
        return graph.affine(X, model.coef, model.intercept)
    assert isinstance(model, KernelModel | VotedModel)
    support, n_features = model.support, model.preparation.n_features
    if not len(support):
        blank = np.zeros((1, n_features))
        return graph.affine(X, blank, model.scores(blank)[0])
    if isinstance(model, VotedModel):
        return _votes(graph, model, X)
    if support.kernel.name == "linear":
        return graph.affine(X, model.dual_coef @ support.rows, model.intercept)
    return graph.affine(_kernel_values(graph, support, X), model.dual_coef, model.intercept)


def _votes(graph: Graph, model: VotedModel, X: str) -> str:
    """Each hyperplane's score after each update is a running sum: rows by updates by lines."""
    places, joint = np.arange(len(model.start_votes)), model.rivals is not None
    own = model.lines[:, None] == places
    taken = False if model.rivals is None else model.rivals[:, None] == places
    steps = model.steps[:, None] * (1.0 * own - taken)
    votes = model.votes[:, None] * (own | joint)
    totals = np.maximum(votes.sum(axis=0) + model.start_votes * (not joint), 1)

    values = _kernel_values(graph, model.support, X)
    values = graph.op("Gather", values, model.slots[:, None], axis=1)
    sums = graph.op("CumSum", graph.op("Mul", values, graph.numbers(steps)), np.array(1))
    scores = graph.op("Add", sums, graph.numbers(steps.cumsum(axis=0) * model.fit_intercept))
    if joint:
        won = graph.op("Equal", graph.op("ArgMax", scores, axis=2), places)
    else:
        won = graph.op("Greater", scores, graph.numbers(0))
    cast = graph.op("Mul", graph.op("Cast", won, to=graph.number_type), graph.numbers(2 * votes))
    counted = graph.op("ReduceSum", cast, np.array([1]), keepdims=0)
    return graph.op("Sub", graph.op("Div", counted, graph.numbers(totals)), graph.numbers(1))


def _kernel_values(graph: Graph, support: Support, X: str) -> str:
    """K(x, z) for each row x and each support row z."""
    kernel, Z = support.kernel, support.rows
    if kernel.function is not None:
        raise InputError("A callable kernel is Python code, which an ONNX file cannot hold.")
    if kernel.name == "precomputed":
        return graph.op("Gather", X, support.positions.astype(np.int64), axis=1)
    if kernel.scaling is not None:  # as in `Kernel.scaled`
        centre, scale, reach = graph.numbers(kernel.scaling)
        clipped = graph.op("Min", graph.op("Max", graph.op("Sub", X, centre), -reach), reach)
        X, Z = graph.op("Mul", clipped, scale), kernel.scaled(Z)
    if kernel.name == "linear":
        return graph.op("MatMul", X, graph.numbers(Z.T))
    if kernel.name == "poly":
        base = graph.affine(X, kernel.gamma * Z.astype(np.float64), np.array(kernel.coef0))
        return graph.op("Pow", base, graph.numbers(kernel.degree))
    # |x - z|^2 is expanded, which keeps its digits only near the origin.
    graph.check_room(Z.shape)
    Z = dense(Z).astype(np.float64)
    centre = graph.numbers(Z.mean(axis=0))
    Z, X = Z - centre, graph.op("Sub", X, centre)
    squares = graph.op("ReduceSumSquare", X, np.array([1]))
    rest = graph.affine(X, 2 * kernel.gamma * Z, -kernel.gamma * np.vecdot(Z, Z))
    own = graph.op("Mul", squares, graph.numbers(kernel.gamma))
    return graph.op("Exp", graph.op("Sub", rest, own))
