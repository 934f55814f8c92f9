"""Which simulation is on show, and which two of its branches."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit, QWidget

from simulator.explore.document import RunDocument
from simulator.explore.model.frames import title_of
from simulator.explore.playback import Playback
from simulator.widgets.parts import button, label, row, set_choices


class Chooser(QWidget):
    def __init__(self, playback: Playback, document: RunDocument, titles: dict[str, str]) -> None:
        super().__init__()
        self._playback, self._document, self._names = playback, document, list(titles)
        self._shown: tuple[object, ...] | None = None
        self.simulation, self.selected, self.beside = boxes = QComboBox(), QComboBox(), QComboBox()
        for box, letters in zip(boxes, (24, 13, 13), strict=True):
            box.setSizeAdjustPolicy(
                QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
            )
            box.setMinimumContentsLength(letters)
            box.setMaxVisibleItems(30)
        self.simulation.addItems(list(titles.values()))
        self.simulation.activated.connect(self._open)
        self.selected.activated.connect(self._select)
        self.beside.activated.connect(self._set_beside)
        self._beside_text = label("beside", "hint")
        self.words = QLineEdit(placeholderText="Type two words", maxLength=100)
        self.words.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.words.setAccessibleName("Words to learn")
        self.words.returnPressed.connect(self._learn_words)
        paper = button(
            "Simulation 3",
            partial(document.open_built_in, "self-refreshing"),
            tip="The paper's own, with random codes",
        )
        own = button("Your own…", document.type_sequences, tip="Type or paste sequences to learn")
        self.extras = own, paper  # for which large type leaves no room
        watching = label("Watching", "hint"), self.selected, self._beside_text, self.beside
        self.setLayout(row(self.simulation, self.words, own, paper, None, *watching))
        playback.frame_arrived.connect(self._show_frame)
        self._show_frame()

    def _learn_words(self) -> None:
        self._document.learn_words(self.words.text().replace(",", " ").split())
        self.words.clearFocus()  # so that Space plays and pauses again

    def _open(self, index: int) -> None:
        self._document.open_built_in(self._names[index])
        self._shown = None  # the user may have said no
        self._show_frame()

    def _select(self, index: int) -> None:
        name = self._playback.frame.branches[index]
        self._playback.do(lambda player: player.select(name))

    def _set_beside(self, index: int) -> None:
        frame = self._playback.frame
        name, beside = frame.selected.name, frame.branches[index]
        if beside == name:  # then the two change places
            name = frame.shown[-1].name
        self._playback.do(lambda player: player.select(name, beside))

    def _show_frame(self) -> None:
        frame = self._playback.frame
        name, pair = frame.simulation.name, [each.name for each in frame.shown]
        if (name, frame.branches, pair) == self._shown:
            return
        if self._shown and name != self._shown[0] and not self.words.hasFocus():
            self.words.clear()
        self._shown = name, frame.branches, pair
        self.simulation.setPlaceholderText(name)
        self.simulation.setCurrentIndex(self._names.index(name) if name in self._names else -1)
        for box, branch in zip((self.selected, self.beside), pair, strict=False):
            set_choices(box, [title_of(each) for each in frame.branches])
            box.setCurrentIndex(frame.branches.index(branch))
        self.beside.setVisible(len(pair) > 1)
        self._beside_text.setVisible(len(pair) > 1)
