"""novikoff play"""

import signal
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from novikoff.cli.option_groups import JSON, argument, option
from novikoff.cli.reading_options import Reading, as_typed
from novikoff.errors import InputError
from novikoff.util.language import _

LAST_PORT = 65535


def play(
    reading: Reading,
    file: Path | None = argument("Points to start from: two features, two classes.", "DATA"),
    port: int = option("The port to listen on (default: any free one).", "N", 0),
    browser: bool = option(
        "Open the page (default), or only print its address.", "--browser/--no-browser", True
    ),
    as_json: bool = JSON,
) -> None:
    """Open a playground in the browser: move points, and watch the perceptron learn."""
    import asyncio
    import threading
    import webbrowser

    from novikoff.cli.typed import POINTS_FILE
    from novikoff.play.board import Board
    from novikoff.play.command import DataFile
    from novikoff.play.server import Playground
    from novikoff.show import console
    from novikoff.util.facts import Fact

    if not 0 <= port <= LAST_PORT:
        raise InputError(_("--port must be from 1 to {last}.").format(last=LAST_PORT))
    opened = None
    if file is not None:
        data = reading.read(file)
        lasts = file.is_file() and file.name != POINTS_FILE  # unlike a pipe, or typed points
        arguments = [str(file), *as_typed(asdict(reading))] if lasts else []
        opened = DataFile(data, Board.from_dataset(data), arguments)
        for note in data.notes:
            console.note(note)
    playground = Playground(opened, port)

    def ready() -> None:
        console.tell([Fact("", playground.url, url=playground.url)], as_json)
        console.note(_("The playground is at that address. Press Ctrl-C to close it."))
        if browser:  # some browsers hold up their caller until they close
            threading.Thread(target=webbrowser.open, args=[playground.link], daemon=True).start()

    # Closing the terminal ends the command as Ctrl-C does, which removes any temporary file.
    for ending in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
        if signal.getsignal(ending) == signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        console.note(_("Getting ready. The first time, this can take a minute."))
        playground.warm_up()
        asyncio.run(playground.serve(ready))
