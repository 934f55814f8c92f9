"""A dialog that shows how a user's file is read, and lets the user change that."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, cast

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QLineEdit,
    QPlainTextEdit,
    QPushButton,
    QSpinBox,
    QWidget,
)

from engine.errors import InputError
from engine.files.account import Account
from engine.files.options import (
    ALL_SHEETS,
    IGNORE,
    AmbiguityError,
    ReadOptions,
    as_flags,
    as_list,
    combined,
)
from engine.files.preview import FirstRows, preview
from engine.files.roles import Role, as_ranges
from simulator.tasks import USERS_MISTAKES, Task, explain
from simulator.widgets.parts import button, column, framed, label, row, without_shortcut
from simulator.widgets.table import TableCell, TableView

Read = Callable[[ReadOptions], tuple[Any, Account]]  # is called in another thread

_NOT_USED, _AUTOMATIC = "not used", "automatic"
_FIRST_COLUMNS, _LAST_COLUMNS = 50, 10  # that are shown of a wide table
_MOST_CHOICES, _MOST_LINES = 8, 10


class _Attempt(NamedTuple):
    """What came of reading the file with some options."""

    preview: FirstRows | None
    result: Any = None
    account: Account | None = None
    refusal: Exception | None = None


class ImportDialog(QDialog):
    """Shows a file's first rows under the role of each column, and the account of the reading.

    Parameters
    ----------
    parent : QWidget
    path : Path
    roles : list of Role
        Those that the user can choose from.
    read : callable
        Takes `ReadOptions`, and returns what it read and the account.
    has_units : bool
        Whether the file holds scores, whose units can be chosen.
    illustrate : callable, optional
        Takes what was read, and returns a widget that shows it, or None.
    """

    imported = Signal(object, object)  # what was read, and the options

    def __init__(
        self,
        parent: QWidget,
        path: Path,
        roles: list[Role],
        read: Read,
        has_units: bool = False,
        illustrate: Callable[[Any], QWidget | None] = lambda result: None,
    ) -> None:
        super().__init__(parent)
        self.path, self.options = path, ReadOptions()
        self._roles, self._read, self._illustrate = roles, read, illustrate
        self._attempt = _Attempt(None)
        self._task = Task(self)
        self._task.succeeded.connect(self._show)
        self._task.failed.connect(
            lambda reason: self._show(_Attempt(None, refusal=InputError(reason)))
        )
        self.finished.connect(self._dispose)
        self.setWindowTitle(f"Open {path.resolve().name}")
        self.resize(940, 620)
        self._lay_out(has_units)
        self.read_with({})

    @property
    def busy(self) -> bool:
        """Whether the file is being read."""
        return self._task.busy

    def read_with(self, options: ReadOptions) -> None:
        """Start reading the file again in the background, with these options in place of the last.

        The Open button is disabled meanwhile.
        """
        self.options = options
        self.open_button.setEnabled(False)
        self.flags.setText("Reading…")
        self._task.start(lambda job: self._try(options))

    def accept(self) -> None:
        """Close the dialog and emit `imported`, if the file has been read without a refusal."""
        if self._attempt.account and not self.busy:
            super().accept()
            self.imported.emit(self._attempt.result, self.options)

    def _try(self, options: ReadOptions) -> _Attempt:
        """Read the file with these options. Returns its first rows, and the result or refusal."""
        try:
            attempt = _Attempt(None, *self._read(options))
        except USERS_MISTAKES as refusal:
            attempt = _Attempt(None, refusal=refusal)
        if attempt.account and self.path.is_dir() and not attempt.account.roles:
            return attempt  # a folder of images, which has no rows to preview
        with suppress(*USERS_MISTAKES):  # the refusal says why there is nothing to show
            attempt = attempt._replace(preview=preview(self.path, self._roles, options))
        return attempt

    def _dispose(self) -> None:
        """Delete the dialog once the reading has ended, without making the window wait for that."""
        if self.busy:
            self._task.busy_changed.connect(self._dispose, Qt.ConnectionType.QueuedConnection)
        else:
            self._task.shut_down()
            self.deleteLater()

    def _lay_out(self, has_units: bool) -> None:
        """Make and arrange the dialog's controls."""
        self.fields = {
            "sheet": self._chooser("sheet", []),
            "encoding": self._chooser("encoding", ["utf-8", "windows-1252", "windows-1251"], True),
            "decimal": self._chooser("decimal", ["point", "comma"]),
            "units": self._chooser("units", ["proportion", "percent", "count:16"], True),
        }
        self.header_row = QSpinBox(minimum=-1, maximum=100)
        self.header_row.setSpecialValueText(_AUTOMATIC)
        self.header_row.setKeyboardTracking(False)
        self.header_row.setToolTip("0 if there is no header")
        self.header_row.valueChanged.connect(
            lambda at: self._set("header_row", None if at < 0 else at)
        )
        self.skipped = QLineEdit(placeholderText="4, 14-17")
        self.skipped.editingFinished.connect(self._skip_rows)
        self.synthetic = QCheckBox("Not from people")
        self.synthetic.clicked.connect(self._mark_synthetic)
        named: dict[str, QWidget] = {
            "Sheet": self.fields["sheet"],
            "Encoding": self.fields["encoding"],
            "Header row": self.header_row,
            "Decimal mark": self.fields["decimal"],
            "Units": self.fields["units"],
            "Leave out rows": self.skipped,
            "Synthetic": self.synthetic,
        }
        self._controls = {}
        for name, field in named.items():
            field.setAccessibleName(name)
            self._controls[name] = framed(column(label(name, "hint"), field, spacing=2), "")
        self._has_units = has_units
        self.table = TableView(())
        self.role_boxes: dict[str, QComboBox] = {}
        self._picture, self._choices = column(), column(spacing=4)
        self.question = label("", "error", wrap=True)
        self.account = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.account.setAccessibleName("How the file is read")
        self.flags = label("", "hint", wrap=True)
        self.flags.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.open_button = button("Open", self.accept, "primary")
        self.open_button.setDefault(True)
        again = button("Start again", lambda: self.read_with({}))
        buttons = row(self.flags, again, button("Cancel", self.reject), self.open_button)
        buttons.setStretchFactor(self.flags, 1)
        parts = self.table, self._picture, self.question, self._choices, self.account, buttons
        layout = column(row(*self._controls.values(), None), *parts, margin=14)
        layout.setStretchFactor(self.table, 3)
        self._layout = layout
        self.setLayout(layout)

    def _chooser(self, option: str, values: list[str], is_editable: bool = False) -> QComboBox:
        """Make a drop-down list that sets a reading option, and starts at "automatic"."""
        box = QComboBox(
            editable=is_editable, sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents
        )
        box.addItems([_AUTOMATIC, *values])
        box.textActivated.connect(
            lambda text: self._set(option, None if text == _AUTOMATIC else text)
        )
        return box

    # What the user changes

    def _set(self, option: str, value: Any) -> None:
        """Set one option, or with None unset it, and read the file again if that is a change."""
        options = {name: old for name, old in self.options.items() if name != option}
        if value not in (None, []):
            options[option] = value
        if options != self.options:
            self.read_with(cast(ReadOptions, options))

    def _skip_rows(self) -> None:
        """Set the option `skip_rows` from its box, if the user has edited that."""
        if self.skipped.isModified():
            self.skipped.setModified(False)
            self._set(
                "skip_rows",
                [part.strip() for part in self.skipped.text().split(",") if part.strip()],
            )

    def _mark_synthetic(self, is_synthetic: bool) -> None:
        """Mark every row as made-up data, or remove that mark."""
        fill = dict(self.options.get("fill", {}))
        fill.pop("synthetic", None)
        if is_synthetic:
            fill["synthetic"] = "yes"
        self._set("fill", fill or None)

    def _choose(self, choice: ReadOptions) -> None:
        """Read the file again with the options that answer a question about it.

        The answer "count:N" only starts that text in the Units box, for the user to add the number.
        """
        if choice.get("units") == "count:N":  # only the user knows the number
            self.fields["units"].setEditText("count:")
            self.fields["units"].setFocus()
        else:
            self.read_with(combined(self.options, choice))

    def _give_role(self, heading: str, name: str) -> None:
        """Give the column with this heading the role `name`, and read the file again.

        Where only one column can have that role, the one that had it is ignored from now on.
        """
        assert self._attempt.preview
        present, headings = self._present_roles(), self._attempt.preview.headings
        chosen = self._attempt.preview.roles
        given = {role: list(chosen.get(role, [])) for role in self.options.get("columns", {})}
        role = IGNORE if name == _NOT_USED else name
        if role == IGNORE or any(known.many for known in self._roles if known.name == role):
            given.setdefault(role, list(present.get(role, [])))
        else:
            given[IGNORE], given[role] = given.get(IGNORE, []) + present.get(role, []), []
        given = {key: [other for other in own if other != heading] for key, own in given.items()}
        given[role].append(heading)
        columns = {key: as_ranges(own, headings) for key, own in given.items() if own}
        self._set("columns", columns)

    # What comes back

    def _present_roles(self) -> dict[str, list[str]]:
        """Return the headings that have each role: as read, or else as the preview has them."""
        if account := self._attempt.account:
            return account.roles
        return self._attempt.preview.roles if self._attempt.preview else {}

    def _show(self, attempt: _Attempt) -> None:
        """Show what came of a reading: the options, the rows, and the account or the refusal.

        It also shows any illustration of the result, and enables Open if the file was read.
        """
        self._attempt = attempt
        self._show_options(attempt.preview)
        self._show_rows(attempt.preview)
        for layout in self._picture, self._choices:
            while (item := layout.takeAt(0)) and (widget := item.widget()):
                widget.hide()
                widget.deleteLater()
        picture = self._illustrate(attempt.result) if attempt.account else None
        if picture:
            self._picture.addWidget(picture)
        self._layout.setStretchFactor(self._picture, 3 if picture else 0)
        self.table.setVisible(bool(attempt.preview) or not picture)
        self._show_refusal(attempt.refusal)
        self.account.setPlainText(str(attempt.account or ""))
        lines = min(self.account.blockCount() + 2, _MOST_LINES)
        self.account.setFixedHeight(lines * self.account.fontMetrics().lineSpacing())
        self.account.setVisible(bool(attempt.account))
        flags = as_flags(self.options)
        self.flags.setText(f"As options of a command: {flags}" if flags else "")
        self.open_button.setEnabled(bool(attempt.account))
        next(iter(self.choice_buttons), self.open_button).setFocus()

    def _show_refusal(self, refusal: Exception | None) -> None:
        """Show why the file was refused, with a button for each answer if that is a question.

        With None, the message is hidden.
        """
        self.choice_buttons: list[QPushButton] = []
        text = explain(refusal) if refusal else ""
        if isinstance(refusal, AmbiguityError):
            text = refusal.question
            for meaning, choice in list(refusal.choices.items())[:_MOST_CHOICES]:
                words = without_shortcut(_as_answer(meaning))
                made = button(words, partial(self._choose, choice), tip=as_flags(choice))
                self.choice_buttons.append(made)
                self._choices.addWidget(made, alignment=Qt.AlignmentFlag.AlignLeft)
        self.question.setText(text.replace(str(self.path), self.path.resolve().name))
        self.question.setVisible(bool(text))

    def _show_options(self, shown: FirstRows | None) -> None:
        """Set the controls to the present options, and hide those that do not apply."""
        sheets = shown.sheets if shown else []
        self.fields["sheet"].clear()
        self.fields["sheet"].addItems([_AUTOMATIC, *sheets, ALL_SHEETS])
        for option, box in self.fields.items():
            box.setCurrentText(
                ", ".join(as_list(cast(Any, self.options).get(option))) or _AUTOMATIC
            )
        with QSignalBlocker(self.header_row):
            self.header_row.setValue(self.options.get("header_row", -1))
        self.skipped.setText(", ".join(as_list(self.options.get("skip_rows"))))
        is_table = bool(shown) or not self.path.is_dir()
        applies = {"Sheet": len(sheets) > 1, "Encoding": not sheets, "Units": self._has_units}
        self.synthetic.setChecked("synthetic" in self.options.get("fill", {}))
        is_offered = any(role.name == "synthetic" for role in self._roles)
        applies["Synthetic"] = is_offered and not self._present_roles().get("synthetic")
        for name, control in self._controls.items():
            control.setVisible(is_table and applies.get(name, True))

    def _show_rows(self, shown: FirstRows | None) -> None:
        """Fill the table with the file's first rows, under a row with each column's role.

        Unused columns and rows above the header are greyed. A wide table shows its first 50 and
        last 10 columns, and None empties the table.
        """
        self.role_boxes = {}
        if shown is None:
            self.table.set_table((), [])
            return
        places = list(range(max([len(shown.headings), *map(len, shown.rows.values())])))
        if len(places) > _FIRST_COLUMNS + _LAST_COLUMNS:
            places = places[:_FIRST_COLUMNS] + places[-_LAST_COLUMNS:]
        present, is_read = self._present_roles(), bool(self._attempt.account)
        role_of = {
            name: role for role, names in present.items() for name in names if role != IGNORE
        }
        is_text = is_read and not present  # with no header, and so no roles
        headings = [shown.headings[at] if at < len(shown.headings) else "" for at in places]
        rows = [[TableCell("role", is_muted=True), *(TableCell() for _ in places)]]
        for number, texts in shown.rows.items():
            cells = [TableCell(texts[at][:200] if at < len(texts) else "") for at in places]
            if not is_text:
                for cell, heading in zip(cells, headings, strict=True):
                    cell.is_bold = number == shown.header_row
                    cell.is_muted = number < shown.header_row or (
                        is_read and heading not in role_of
                    )
            rows.append([TableCell(str(number), is_muted=True), *cells])
        self.table.set_table(["row", *(str(place + 1) for place in places)], rows)
        self.table.setRowHidden(0, is_text)
        for number, heading in enumerate(headings, 1):
            if heading:
                box = self._role_box(heading, role_of.get(heading))
                self.table.setIndexWidget(self.table.model().index(0, number), box)
        self.table.fit_to_contents()

    def _role_box(self, heading: str, role: str | None) -> QComboBox:
        """Make the drop-down list in which a column's role is chosen, and keep it in `role_boxes`.

        It starts at `role`. With none it says "not used", or "undecided" while the file is refused.
        """
        box = self.role_boxes[heading] = QComboBox()
        box.setAccessibleName(f"Role of {heading}")
        names = [_NOT_USED, *(offered.name for offered in self._roles)]
        box.addItems(names if role in (None, *names) else [*names, str(role)])
        box.setCurrentText(role or _NOT_USED)
        if not (role or self._attempt.account or heading in self._present_roles().get(IGNORE, [])):
            box.setPlaceholderText("undecided")  # until the question is answered
            box.setCurrentIndex(-1)
        box.textActivated.connect(partial(self._give_role, heading))
        return box


def _as_answer(meaning: str) -> str:
    """Turn what follows an option in a refusal into a button's text: "to use it" into "Use it"."""
    words = {"if so": "yes", "if not": "no"}.get(meaning, meaning)
    for start in "to ", "for ", "if ":
        words = words.removeprefix(start)
    return words[:1].upper() + words[1:120]
