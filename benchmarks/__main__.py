"""Run the benchmarks: python -m benchmarks [AREA ...] [--seed N] [--quick] [--publish]"""

import argparse
import compileall
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import novikoff
from benchmarks.page import measure, publish

AREAS = (
    "defaults", "accuracy", "tables", "passes", "endings", "latency", "verdicts", "blame",
    "kernels", "text", "reading", "raw_rows", "drawing", "scale", "shuffles", "tricks",
)  # fmt: skip


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    parser.add_argument("--seed", type=int, default=0, help="draws the data and some shapes")
    parser.add_argument("--quick", action="store_true", help="a tenth of the sizes")
    parser.add_argument("--publish", action="store_true", help="update docs/benchmarks.csv")
    asked = parser.parse_args()
    if unknown := set(asked.areas) - set(AREAS):
        parser.error(f"no such area: {', '.join(unknown)}")
    if asked.publish and asked.quick:
        parser.error("only full runs are published")
    # As pip does on installing. Without bytecode, each command would parse our source again.
    compileall.compile_dir(novikoff.__path__[0], quiet=1)
    for area in asked.areas or AREAS:
        # A process for each, so that no area's threads or memory weigh on the next.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            results = pool.submit(measure, area, asked.seed, asked.quick).result()
        if asked.publish:
            publish(area, asked.seed, results)


if __name__ == "__main__":
    main()
