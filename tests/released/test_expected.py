"""Every file that a release wrote yields what its folder's expected.json says."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
from sklearn.base import clone
from sklearn.datasets import load_iris

from novikoff import load, read

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

EXPECTED = {
    path.parent / name: expected
    for path in sorted(Path(__file__).parent.glob("*/expected.json"))
    for name, expected in json.loads(path.read_text()).items()
}


def files(ending, key):
    """Run a test on a copy of each stored file with this ending and this kind of answer."""
    paths = [path for path in EXPECTED if path.name.endswith(ending) and key in EXPECTED[path]]
    ids = [f"{path.parent.name}/{path.name}" for path in paths]
    return pytest.mark.parametrize("stored", paths, ids=ids, indirect=True)


@pytest.fixture
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(request.param.parent, tmp_path / "released"))
    return request.param.name, EXPECTED[request.param]


def assert_close(found, expected):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, list):
        for pair in zip(found, expected, strict=True):
            assert_close(*pair)
    else:
        assert found == (pytest.approx(expected, 1e-9) if type(expected) is float else expected)


def unpickled(name):
    """The object as it was stored, and after today's code has pickled it again."""
    found = pickle.loads(Path(name).read_bytes())
    return found, pickle.loads(pickle.dumps(found))


@files(".model.json", "scores")
def test_models(stored):
    name, expected = stored
    load(name).save("again.json")
    for model in load(name), load("again.json"):
        data = read(expected["data"], like=model)
        assert model.predict(data).tolist() == expected["predictions"]
        assert_close(model.decision_function(data).tolist(), expected["scores"])


@files(".model.json", "scores")
def test_models_predict_from_the_command(novikoff, stored):
    name, expected = stored
    found = novikoff("predict", name, expected["data"], "--json").json()
    assert found["predictions"] == expected["predictions"]
    assert_close(found["scores"], expected["scores"])


@files(".certificate.json", "verdict")
def test_certificates(novikoff, stored):
    name, expected = stored
    found = novikoff("verify", name, expected["data"], "--json").json()
    assert (found["valid"], found["verdict"]) == (True, expected["verdict"])


@files(".checkpoint", "command")
def test_checkpoints(novikoff, stored):
    name, expected = stored
    result = novikoff(*expected["command"])
    assert name in result.stderr + result.stdout  # it says that it resumed
    for field in "weights", "bias":
        assert_close(result.json()[field], expected[field])


@files(".pickle", "predictions")
def test_pickled_estimators(stored):
    name, expected = stored
    X, y = load_iris(return_X_y=True)
    for estimator in unpickled(name):
        assert estimator.predict(X).tolist() == expected["predictions"]
        assert estimator.history_.updates.sum() == estimator.n_updates_
    assert clone(estimator).fit(X, y).score(X, y) > 0.6


@files(".pickle", "attribute")
def test_pickled_results(stored):
    name, expected = stored
    for result in unpickled(name):
        found = getattr(result, expected["attribute"])
        assert_close(found if isinstance(found, str) else found.tolist(), expected["value"])
