"""Certificates: a verdict and its evidence as versioned JSON. See docs/separability.md.

Checking one uses the checker alone. Nothing here imports the solver.
"""

import json
from dataclasses import dataclass
from fractions import Fraction
from hashlib import sha256
from math import inf
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from novikoff.data.preparation import Preparation
from novikoff.data.source import Array, Source
from novikoff.errors import InputError
from novikoff.model.json_arrays import matrix_from_json, vector_from_json
from novikoff.proof import NOT_SEPARABLE, ONLY_BY_ROUNDING, SEPARABLE, UNDECIDED, checker
from novikoff.util.files import PathLike, read_versioned, write_json
from novikoff.util.language import N_, _

FORMAT = "novikoff-certificate"
VERSION = 3  # version 2 added `fewest`, and version 3 the flags, dates and pairs of a preparation
WEIGHT_TOLERANCE = 1e-6  # between a witness's stored weights and the true ones
CHANGED = N_("it was changed or damaged after it was written")
# The stored preparation settles the rest of what `read` was told.
OPENING = (
    "target", "weights", "sheet", "header", "separator", "decimal", "encoding", "format", "missing",
    "day_first",
)  # fmt: skip


class Refuted(Exception):
    """A claim of the certificate that does not hold."""


@dataclass(frozen=True, eq=False)
class Certificate:
    """A verdict and its evidence, which can be saved, and checked without the solver.

    Attributes
    ----------
    fields : dict
        The contents of the JSON file.
    """

    fields: dict[str, Any]

    @classmethod
    def sealed(cls, **claims: Any) -> "Certificate":
        fields = {"format": FORMAT, "version": VERSION, **claims}
        return cls(fields | {"checksum": _checksum(fields)})

    @classmethod
    def load(cls, path: PathLike) -> "Certificate":
        return cls(read_versioned(path, "certificate", VERSION, "check"))

    def save(self, path: PathLike) -> None:
        write_json(path, self.fields)

    @property
    def intact(self) -> bool:
        claims = {name: value for name, value in self.fields.items() if name != "checksum"}
        return self.fields.get("checksum") == _checksum(claims)

    @property
    def preparation(self) -> Preparation:
        return Preparation.from_json(self.fields.get("preparation"))

    @property
    def classes(self) -> Array:
        labels = self.fields.get("classes")
        if (
            not isinstance(labels, list)
            or len({type(label) for label in labels}) != 1
            or not isinstance(labels[0], str | int | float)
        ):
            raise InputError(_("The certificate's classes are damaged."))
        classes = np.array(labels)  # which makes floats of 1 and 2^63 together
        return classes if classes.tolist() == labels else np.array(labels, object)

    def reading(self, beside: PathLike) -> dict[str, Any]:
        """Options for `read`. A file of labels is looked for, by name, beside the data."""
        given = self.fields.get("reading") or {}
        if not isinstance(given, dict) or not all(
            isinstance(given.get(name, ""), str | int) for name in OPENING
        ):
            raise InputError(_("The certificate's reading options are damaged."))
        options = {name: given[name] for name in OPENING if name in given}
        if "labels" in given:
            options["labels"] = Path(beside).parent / PureWindowsPath(str(given["labels"])).name
        return options

    def fault(self, source: Source, classes: Array) -> str | None:
        """Why the certificate does not hold for these rows, or None if it does."""
        try:
            _require(self.intact, _(CHANGED))
            _Audit(self.fields, source).run(classes)
        except Refuted as refuted:
            return str(refuted)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, IndexError, OverflowError) as error:
            return _("a field is missing or malformed ({error})").format(error=error)
        return None


def stored(numbers: Array) -> Any:
    """Floats as they are, and integers, which can have thousands of digits, in hexadecimal."""
    exact = numbers.dtype == object
    return np.asarray(np.frompyfunc(hex, 1, 1)(numbers) if exact else numbers).tolist()


def stored_support(rows: Array, rivals: Array, weights: Array) -> dict[str, Any]:
    return {"rows": rows.tolist(), "rivals": rivals.tolist(), "weights": stored(weights)}


def mistake_bound(radius: float, margin: float) -> float:
    """(R/gamma)^2, rounded up."""
    if not (margin > 0 and radius < inf):
        return inf
    return checker.rounded((Fraction(radius) / Fraction(margin)) ** 2, up=True)


def _checksum(fields: dict[str, Any]) -> str:
    return sha256(json.dumps(fields, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def _require(holds: Any, otherwise: str) -> None:
    if not holds:
        raise Refuted(otherwise)


def _integers(texts: Any) -> Array:
    return np.frompyfunc(lambda text: int(text, 16), 1, 1)(np.array(texts, object))


def _places(listed: Any, limit: float = inf) -> Array:
    sound = isinstance(listed, list) and all(type(at) is int and 0 <= at < limit for at in listed)
    _require(sound, _("it names a row, class or witness that does not exist"))
    return np.array(listed, np.int64)


@dataclass(frozen=True, eq=False)
class _Audit:
    fields: dict[str, Any]
    source: Source

    @property
    def fit_intercept(self) -> bool:
        if not isinstance(self.fields["fit_intercept"], bool):
            raise TypeError("fit_intercept")
        return self.fields["fit_intercept"]

    def run(self, classes: Array) -> None:
        fields, source = self.fields, self.source
        for name, found, message in (
            ("rows", source.n_rows, _("it is for {stored} rows, not {found}")),
            ("columns", source.n_features, _("it is for {stored} columns, not {found}")),
            ("classes", classes.tolist(), _("it is for the classes {stored}, not {found}")),
        ):
            _require(fields[name] == found, message.format(stored=fields[name], found=found))
        _require(fields["sha256"] == checker.digest(source), _("the values or labels have changed"))
        checks = {
            SEPARABLE: (self.plane, self.gap, self.bound, self.ceiling),
            NOT_SEPARABLE: (self.witness,),
            ONLY_BY_ROUNDING: (self.plane, self.near_witness, self.ceiling),
            UNDECIDED: (self.ceiling,),
        }
        _require(fields["verdict"] in checks, _("its verdict is unknown"))
        for check in checks[fields["verdict"]]:
            check()
        if "fewest" in fields:
            self.errors_at_most(fields["fewest"])
            self.errors_at_least(fields["fewest"])

    def plane(self) -> None:
        least = checker.least_margin(self.source, self._plane(self.fields, "plane"))
        _require(least > 0, _("its plane does not separate the rows"))

    def gap(self) -> None:
        clear = checker.beyond_rounding(self.source, self._plane(self.fields, "plane"))
        _require(clear, _("its plane separates only by rounding"))

    def bound(self) -> None:
        radius, margin, bound = (
            self.fields[name] for name in ("radius", "margin", "mistake_bound")
        )
        radius, bound = (inf if value is None else value for value in (radius, bound))
        within = checker.within_radius(self.source, radius, self.fit_intercept)
        _require(within, _("a row is longer than its R"))
        reached = checker.reaches_margin(self.source, self._plane(self.fields, "direction"), margin)
        _require(reached, _("its direction does not reach its gamma"))
        _require(bound >= mistake_bound(radius, margin), _("its bound is below (R/gamma)^2"))

    def witness(self) -> None:
        (claim,) = self._combinations([self.fields["support"]])
        gap = np.abs(self._meeting_weights(claim) - claim.weights).max()
        _require(gap <= WEIGHT_TOLERANCE, _("its weights are wrong"))

    def near_witness(self) -> None:
        (claim,) = self._combinations([self.fields["support"]])
        close = checker.nearly_meet(self.source, claim, self.fit_intercept)
        _require(close, _("the hulls of its rows are further apart than rounding"))

    def ceiling(self) -> None:
        if (claimed := self.fields["margin_ceiling"]) is not None:
            (claim,) = self._combinations([self.fields["support"]])
            found = checker.margin_ceiling(claim, self.source.n_classes, self.fit_intercept)
            _require(claimed >= found, _("its rows do not hold gamma below its ceiling"))

    def errors_at_most(self, fewest: dict[str, Any]) -> None:
        errors = checker.errors_of(self.source, self._plane(fewest, "plane"))[1]
        _require(errors <= fewest["at_most"] < inf, _("its plane makes more errors than it says"))

    def errors_at_least(self, fewest: dict[str, Any]) -> None:
        witnesses = list(fewest["witnesses"])
        for claim in self._combinations(witnesses):
            self._meeting_weights(claim)
        cases: list[int | checker.Packing] = []
        for case in fewest["cases"]:
            if isinstance(case, dict):
                places = _places(case["witnesses"], len(witnesses))
                cases.append(checker.Packing(places, np.array(case["shares"], np.float64)))
            else:
                cases.append(_places([case]).item())
        rows = [_places(witness["rows"]) for witness in witnesses]
        proved = checker.errors_at_least(self.source, rows, cases)
        enough = 0 <= fewest["at_least"] <= proved
        _require(enough, _("its witnesses prove fewer errors than it says"))

    def _meeting_weights(self, claim: checker.Combination) -> Array:
        weights = checker.meeting_weights(claim, self.fit_intercept)
        if weights is None:
            raise Refuted(_("the hulls of its rows do not meet"))
        return weights

    def _plane(self, fields: dict[str, Any], name: str) -> Array:
        k = self.source.n_classes
        shape = (1 if k == 2 else k, self.source.n_features + 1)
        if fields is self.fields and isinstance(fields[name][0][0], str):
            plane = _integers(fields[name])
            if plane.shape != shape:
                raise ValueError(name)
        else:
            plane = matrix_from_json(fields, name, *shape)
        biased = plane[:, -1].any() and not self.fit_intercept
        _require(not biased, _("it is for planes through the origin, but has a bias"))
        return plane

    def _combinations(self, supports: list[dict[str, Any]]) -> list[checker.Combination]:
        """Their rows are gathered in one pass."""
        if not supports:
            return []
        rows = [_places(support["rows"]) for support in supports]
        named = np.unique(np.concatenate(rows))
        X, y = checker.gather(self.source, named)
        claims = []
        for support, at in zip(supports, (np.searchsorted(named, r) for r in rows), strict=True):
            rivals = _places(support["rivals"], self.source.n_classes)
            if isinstance(support["weights"][0], str):
                weights = _integers(support["weights"])
            else:
                weights = vector_from_json(support, "weights", len(at))
            sound = weights.shape == rivals.shape == at.shape and weights.min() >= 0
            _require(sound, _("its weights are wrong"))
            _require((y[at] != rivals).all(), _("it sets a row against its own class"))
            claims.append(checker.Combination(X[at], y[at], rivals, weights))
        return claims
