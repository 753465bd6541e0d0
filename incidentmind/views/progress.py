"""Progress on standard error, for work that turns out to be long."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

PATIENCE_SECONDS = 0.3  # quick work draws nothing, and does not pay for importing the bar


class _Bar:
    def __init__(self, label: str, total: int | None, in_bytes: bool) -> None:
        self._label, self._total, self._in_bytes = label, total, in_bytes
        self._done = 0
        self._progress: Progress | None = None

    def advance(self, amount: int) -> None:
        self._done += amount
        if self._progress:
            self._progress.update(self._progress.task_ids[0], completed=self._done)

    def start(self) -> None:
        from rich import progress as parts
        from rich.console import Console

        columns: list[parts.ProgressColumn] = [parts.SpinnerColumn(), parts.TextColumn(self._label, markup=False)]
        if self._total:
            columns += [parts.BarColumn(), parts.MofNCompleteColumn()]
        if self._in_bytes:
            columns.append(parts.FileSizeColumn())
        progress = parts.Progress(
            *columns, parts.TimeElapsedColumn(), console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        progress.add_task("", total=self._total, completed=self._done)
        progress.start()
        self._progress = progress

    def stop(self) -> None:
        if self._progress:
            self._progress.stop()


@contextmanager
def progress_bar(label: str, total: int | None, in_bytes: bool) -> Iterator[Callable[[int], None]]:
    bar = _Bar(label, total, in_bytes)
    timer = threading.Timer(PATIENCE_SECONDS, bar.start)
    timer.start()
    try:
        yield bar.advance
    finally:
        timer.cancel()
        timer.join()
        bar.stop()
