"""What the playground's tests share."""

import asyncio
import queue
import threading
from contextlib import contextmanager, suppress

import novikoff as nk
from novikoff.play.board import Board
from novikoff.play.command import DataFile
from novikoff.play.presets import presets
from novikoff.play.server import Playground

BOOK = presets()["book"]["board"]


@contextmanager
def serving(file=None):
    playground, started = Playground(file), queue.Queue()

    def ready():
        started.put((asyncio.get_running_loop(), asyncio.current_task()))

    def run():
        with suppress(asyncio.CancelledError):
            asyncio.run(playground.serve(ready))

    (thread := threading.Thread(target=run, daemon=True)).start()
    loop, task = started.get(timeout=30)
    try:
        yield playground
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()


def opened(path, *arguments, **options):
    data = nk.read(path, **options)
    return DataFile(data, Board.from_dataset(data), [str(path), *arguments])
