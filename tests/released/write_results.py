"""Writes results.gz for a release: run it with that release, from inside its folder here.

It holds results that were pickled by themselves, by pickle and by joblib, each with what that
release then got from it.
"""

import gzip
import io
import pickle
import warnings
from pathlib import Path

import joblib
import numpy as np
from released.write_pickles import rows

import novikoff
from novikoff import DualPerceptron, Perceptron, VotedPerceptron

X, y = rows()
FEW = {"max_iter": 2, "trace": True}


def trace_of(kind, **parameters):
    return lambda: kind(**FEW, **parameters).fit(X, y).trace_


def csv_of(trace):
    trace.to_csv("trace.csv")
    text = Path("trace.csv").read_text()
    Path("trace.csv").unlink()
    return text


def named(*names):
    return lambda result: [np.asarray(getattr(result, name)).tolist() for name in names]


def used_verdict():
    verdict = novikoff.separability(X, y)
    assert verdict.certificate and verdict.pairs and verdict.weak
    return verdict


# How each is made, and what is then asked of it.
CASES = {
    "trace": (trace_of(Perceptron), csv_of),
    "dual trace": (trace_of(DualPerceptron), csv_of),
    "kernel trace": (trace_of(DualPerceptron, kernel="poly", gamma=1.0), csv_of),
    "voted trace": (trace_of(VotedPerceptron), csv_of),
    "history": (lambda: Perceptron(**FEW).fit(X, y).history_, named("updates", "errors", "loss")),
    "preparation": (lambda: novikoff.read("table.csv").preparation, lambda found: found.to_json()),
    "experiment": (
        lambda: novikoff.experiment(X, y, runs=3, max_iter=2),
        named("updates", "passes", "training_error", "converged"),
    ),
    "generated": (lambda: novikoff.generate(5), named("X", "y", "coef", "flipped")),
    "certificate": (lambda: used_verdict().certificate, lambda found: [found.intact, found.fields]),
    "weak": (lambda: used_verdict().weak, named("kind", "columns", "rows")),
    "dataset": (
        lambda: novikoff.read(np.c_[X, y == "a"], standardize=True),
        named("X", "y", "classes", "feature_names", "row_numbers", "notes"),
    ),
    "verdict": (used_verdict, named("verdict", "classes", "radius", "n_rows")),
}


def stored(make, ask):
    result, file = make(), io.BytesIO()
    joblib.dump(result, file)
    return {"pickle": pickle.dumps(result), "joblib": file.getvalue(), "answer": ask(result)}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results = {name: stored(*case) for name, case in CASES.items()}
    Path("results.gz").write_bytes(gzip.compress(pickle.dumps(results), mtime=0))
