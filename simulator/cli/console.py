"""Progress and tables in the terminal. Users' text is never read as markup."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

_PATIENCE_SECONDS = 1.5


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that takes the work done and its total, and shows them on stderr."""
    if not sys.stderr.isatty():
        yield _tenths(label)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(label), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def aside() -> Callable[[str], None]:
    """Prints lines on stderr, once there has been long enough a wait to want them."""
    due = time.perf_counter() + _PATIENCE_SECONDS
    return lambda line: (
        print(line, file=sys.stderr, flush=True) if time.perf_counter() > due else None
    )


def _tenths(label: str) -> Callable[[int, int], None]:
    shown = -1

    def show(done: int, total: int) -> None:
        nonlocal shown
        if (tenth := 10 * done // max(total, 1)) != shown:
            shown = tenth
            print(f"{label}: {done} of {total}", file=sys.stderr, flush=True)

    return show


def print_table(headings: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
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
