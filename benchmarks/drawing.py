"""What pictures cost: against scikit-learn's display, and a large report against a tiny one."""

import io
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.inspection import DecisionBoundaryDisplay

from benchmarks.harness import Result, race
from novikoff import Perceptron, generate, plot

ROOT = Path(__file__).parent.parent
SONAR = ROOT.parent / "shared" / "data" / "uci" / "sonar.all-data"
MOST_TIMES_THE_BOOK = 5
MOST_MEGABYTES = 10
BOOK = [ROOT / "examples" / "book.dat", "--textbook"]
TIMED = """
import time
from novikoff.cli.main import main
from novikoff.show import outputs

def timed(*arguments, save=outputs.save_fit_drawings):
    began = time.perf_counter()
    save(*arguments)
    print(time.perf_counter() - began)

outputs.save_fit_drawings = timed
main()
"""


def run(seed: int, quick: bool) -> Iterator[Result]:
    rounds = 1 if quick else 2
    for rows in (200, 100_000):
        X, y = generate(rows, 2, noise=0.01, seed=seed)
        model = Perceptron().fit(X, y)
        ours, theirs = race(*(partial(_png, draw, model, X, y) for draw in (_ours, _theirs)))
        yield Result("A boundary as PNG", f"{rows:,} x 2", "DecisionBoundaryDisplay", ours, theirs)

    with tempfile.TemporaryDirectory() as folder:
        page, large = Path(folder, "report.html"), Path(folder, "large.npz")
        X, y = generate(1_000_000, 20, margin=0.05, seed=seed)
        np.savez(large, X=X, y=y)
        cases = {"1,000,000 x 20": [large]}
        if SONAR.exists():
            cases["sonar, 2.7 million updates"] = [SONAR, "--textbook", "--max-passes", "300000"]
        works = {"Drawing a report": _drawing, "All that --report adds, with tracing": _added}
        book = {work: timer(BOOK, page, rounds + 2) for work, timer in works.items()}
        for case, arguments in cases.items():
            for work, timer in works.items():
                taken, peer = timer(arguments, page, rounds), "the book's three points"
                yield Result(work, case, peer, taken, book[work], 1 / MOST_TIMES_THE_BOOK)
            size = page.stat().st_size / 1e6
            yield Result("Size of a report", case, "the limit", size, MOST_MEGABYTES, 1, "MB")


def _drawing(arguments: list, page: Path, rounds: int) -> float:
    """The drawing alone, with its imports, timed inside the command."""
    command = [sys.executable, "-c", TIMED, "fit", *map(str, arguments), "--report", str(page)]
    runs = (subprocess.run(command, check=True, capture_output=True) for _ in range(rounds))
    return min(float(done.stdout.split()[0]) for done in runs)


def _added(arguments: list, page: Path, rounds: int) -> float:
    """Through the command, so that tracing and imports count too."""
    command = [sys.executable, "-m", "novikoff", "fit", *map(str, arguments)]
    fit = partial(subprocess.run, check=True, capture_output=True)
    runners = partial(fit, command), partial(fit, [*command, "--report", str(page)])
    without, with_report = race(*runners, rounds=rounds, patience=12)
    return with_report - without


def _png(draw, model, X, y) -> None:
    canvas = Figure()
    draw(model, X, y, canvas.add_subplot())
    canvas.savefig(io.BytesIO(), format="png")


def _ours(model, X, y, ax) -> None:
    plot.boundary(model, X, y, ax=ax)


def _theirs(model, X, y, ax) -> None:
    DecisionBoundaryDisplay.from_estimator(model, X, response_method="predict", ax=ax)
    ax.scatter(*X.T, c=y)
