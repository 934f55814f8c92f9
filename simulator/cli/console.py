"""Progress and tables in the terminal. Users' text is never read as markup."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

_PATIENCE_SECONDS = 1.5


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes the work done and its total, and shows them on stderr.

    A terminal gets a bar. Anything else gets a line at each tenth of the work.
    """
    if not sys.stderr.isatty():
        yield _progress_in_lines(label)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def status_printer() -> Callable[[str], None]:
    """Return a function that prints a line on stderr, but drops lines in the first 1.5 seconds."""
    due = time.perf_counter() + _PATIENCE_SECONDS

    def say(line: str) -> None:
        """Print a line on stderr, if the wait has been long enough."""
        if time.perf_counter() > due:
            print(line, file=sys.stderr, flush=True)

    return say


def _progress_in_lines(label: str) -> Callable[[int, int], None]:
    """Return a function of (done, total) that prints a line on stderr at each tenth of the work."""
    shown = -1

    def show(done: int, total: int) -> None:
        """Print the progress, if it has reached another tenth."""
        nonlocal shown
        if (tenth := 10 * done // max(total, 1)) != shown:
            shown = tenth
            print(f"{label}: {done} of {total}", file=sys.stderr, flush=True)

    return show


def print_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print rows under their headings, as plain text."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*map(str, row))
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)
