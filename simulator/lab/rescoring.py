"""The dialog in which near misses are rescored. It shows no participant and no condition."""

from PySide6.QtWidgets import QDialog, QDialogButtonBox, QWidget

from human_exp.study.rescoring import NearMiss
from simulator.widgets.parts import button, column, label, row
from simulator.widgets.table import TableCell, TableView

_HEADINGS = "Counts as right", "Expected", "Answer", "Times", "Letters off", "Decided by"
_HINT = (
    "Tick the answers that count as right, with a click or the space bar. A verdict holds for "
    "everyone who gave that answer. The logs stay as they are, and the report gives the strict "
    "result too."
)


class RescoringDialog(QDialog):
    """A table of near misses, in which those that count as right are ticked.

    Its result is Accepted, Rejected, WRITE_TABLE or READ_TABLE.
    """

    WRITE_TABLE, READ_TABLE = 2, 3

    def __init__(self, parent: QWidget, misses: list[NearMiss]) -> None:
        super().__init__(parent)
        self._misses = misses
        self._ticks = [TableCell(is_ticked=miss.correct) for miss in misses]
        self.table = TableView(_HEADINGS)
        self.table.set_rows(list(map(_row, self._ticks, misses)))
        tables = [
            button("Write a table…", lambda: self.done(self.WRITE_TABLE), tip="To score elsewhere"),
            button("Read verdicts…", lambda: self.done(self.READ_TABLE), tip="From such a table"),
        ]
        for own in tables:  # each closes the dialog, which would lose the ticks
            own.setAutoDefault(False)
            self.table.ticked.connect(lambda own=own: own.setEnabled(not self.verdicts()))
        choices = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(choices.Save | choices.Cancel)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.setWindowTitle("Rescore near misses")
        hint = label(_HINT, "hint", wrap=True)
        self.setLayout(column(hint, self.table, row(*tables, None, buttons), margin=12))
        self.resize(720, 560)

    def verdicts(self) -> dict[str, bool]:
        """Return whether each near miss whose tick was changed now counts as right, by key."""
        pairs = zip(self._misses, self._ticks, strict=True)
        return {
            miss.key: not miss.correct for miss, tick in pairs if tick.is_ticked != miss.correct
        }


def _row(tick: TableCell, miss: NearMiss) -> tuple[object, ...]:
    """Return a near miss as a row of the table, which starts with its tick box."""
    decided_by = "hand" if miss.by_hand else "protocol"
    return tick, miss.expected, miss.answer, miss.times, miss.edits, decided_by
