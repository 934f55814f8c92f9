"""Which simulation is on show, and which two of its branches."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QSizePolicy, QWidget

from engine.materials.letters import MAX_WORDS
from simulator.explore.document import RunDocument
from simulator.explore.model.frames import title_of
from simulator.explore.playback import Playback
from simulator.widgets.parts import ChoiceBox, button, label, row, set_choices

_WIDEST_PIXELS = 900


class SimulationChooser(QWidget):
    """The gallery's button, the box for words, and the buttons for one's own material."""

    def __init__(self, document: RunDocument) -> None:
        super().__init__()
        self._document = document
        self.gallery_button = button("Gallery…", document.browse, tip="The built-in simulations")
        self.words = QLineEdit(placeholderText=f"Type 2 to {MAX_WORDS} words", maxLength=100)
        self.words.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.words.setAccessibleName("Words to learn")
        self.words.returnPressed.connect(self._learn_words)
        own = button("Your own…", document.type_sequences, tip="Type or paste sequences to learn")
        edit = button("Edit…", document.edit_simulation, tip="Its materials, phases and conditions")
        self.extras = own, edit  # hidden in a presentation, whose large type needs the room
        self.setLayout(row(self.gallery_button, self.words, own, edit))
        document.opened.connect(self.words.clear)

    def _learn_words(self) -> None:
        """Open and play a simulation of the typed words, after offering to save the run."""
        self._document.learn_words(self.words.text().replace(",", " ").split())
        self.words.clearFocus()  # so that Space plays and pauses again


class BranchChooser(QWidget):
    """Two lists: the branch to watch, and the one to show beside it."""

    def __init__(self, playback: Playback) -> None:
        super().__init__()
        self._playback = playback
        self._shown: tuple[object, ...] | None = None
        self.selected, self.beside = (
            ChoiceBox("Watched branch", 7),
            ChoiceBox("Branch beside it", 7),
        )
        self.selected.activated.connect(self._select)
        self.beside.activated.connect(self._set_beside)
        self._beside_text = label("beside", "hint")
        layout = row(label("Watching", "hint"), self.selected, self._beside_text, self.beside)
        layout.setStretchFactor(self.selected, 8)  # a slider's branch has the longer name
        layout.setStretchFactor(self.beside, 7)
        self.setLayout(layout)
        for box in self.selected, self.beside:
            box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        playback.frame_arrived.connect(self._show_frame)
        self._show_frame()
        self.setMaximumWidth(_WIDEST_PIXELS)

    def _select(self, index: int) -> None:
        """Watch the branch with this index."""
        name = self._playback.frame.branches[index]
        self._playback.do(lambda player: player.select(name))

    def _set_beside(self, index: int) -> None:
        """Show this branch beside the watched one. If it is the watched one, swap the two."""
        frame = self._playback.frame
        name, beside = frame.selected.name, frame.branches[index]
        if beside == name:  # then the two change places
            name = frame.shown[-1].name
        self._playback.do(lambda player: player.select(name, beside))

    def _show_frame(self) -> None:
        """List the latest frame's branches, and select the two on show.

        With only one branch, the second list is hidden.
        """
        frame = self._playback.frame
        pair = [snapshot.name for snapshot in frame.shown]
        if (frame.branches, pair) == self._shown:
            return
        self._shown = frame.branches, pair
        for box, branch in zip((self.selected, self.beside), pair, strict=False):
            set_choices(box, [title_of(name) for name in frame.branches])
            box.setCurrentIndex(frame.branches.index(branch))
        self.beside.setVisible(len(pair) > 1)
        self._beside_text.setVisible(len(pair) > 1)
