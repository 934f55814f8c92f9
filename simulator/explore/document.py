"""Opening and saving work, and asking before any is lost."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QSettings, Signal

from engine import Results, Simulation, from_words, load, load_results
from engine.batch import RUNS_FILE
from engine.errors import InputError, UntrustedError
from engine.history import History, Moment, load_history, save_history
from engine.simulation import open_material, save_simulation
from simulator.explore.editor import SimulationEditor
from simulator.explore.gallery import Gallery
from simulator.explore.model.player import Player
from simulator.explore.own_sequences import OwnSequencesDialog
from simulator.explore.playback import Playback
from simulator.explore.replications import Replications, attach_results, detach_results
from simulator.widgets import files
from simulator.widgets.parts import confirm, offer_to_save

_RUNS = {"Saved run": "rsrn"}
_MOST_RECENT = 8
_UPDATES_WORTH_SAVING = 1_000_000  # a shorter run is made again in moments


class RunDocument(QObject):
    """The open run with its replications: opens, replaces and saves it, and guards it."""

    changed = Signal()  # the file has changed, or whether the work is saved
    opened = Signal()  # another run has been opened

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self._playback, self._window = playback, playback.window
        self.path: Path | None = None
        self._is_edited = False
        self._saved_horizon = playback.frame.horizon
        self._typed = ""
        self.replications = Replications(self)
        self.replications.failed.connect(playback.failed)
        self.replications.changed.connect(self.changed)
        playback.edited.connect(self._note_edit)

    @property
    def is_unsaved(self) -> bool:
        """Whether the run or its replications have anything that would be lost."""
        return bool(self._unsaved_run or self.replications.unsaved_work)

    @property
    def _unsaved_run(self) -> str:
        """The words "the run" if it has anything to lose, and otherwise an empty string.

        It has if it was edited by hand. It also has if it has gone further since it was opened or
        saved, and either has a file or is over a million updates long.
        """
        frame = self._playback.frame
        is_worth_saving = self.path or frame.selected.run.updates > _UPDATES_WORTH_SAVING
        is_unsaved = self._is_edited or (is_worth_saving and frame.horizon > self._saved_horizon)
        return "the run" if is_unsaved else ""

    def after_offering_to_save(self, proceed: Callable[[], object]) -> None:
        """Offer to save any unsaved work, and call `proceed` unless that is cancelled.

        Saving stops any replications that are running.
        """

        def save(then: Callable[[], object]) -> None:
            """Stop any replications, save, and call `then`."""
            self.replications.stop(lambda: self.save(then))

        unsaved_work = " and ".join(
            filter(None, (self._unsaved_run, self.replications.unsaved_work))
        )
        offer_to_save(self._window, unsaved_work, save, proceed)

    # Opening

    def open_built_in(self, name: str) -> None:
        """Open a built-in simulation, after offering to save the present work."""
        self.after_offering_to_save(lambda: self.replace(lambda _: History(load(name))))

    def browse(self) -> None:
        """Open the gallery. A built-in simulation that is chosen there replaces the present run."""
        gallery = Gallery(self._window)
        gallery.chosen.connect(self.open_built_in)
        gallery.open()

    def edit_simulation(self) -> None:
        """Open the present simulation in the editor's dialog."""
        self._edit(self._playback.frame.simulation)

    def build_simulation(self) -> None:
        """Open the editor's dialog on a new simulation with two short sequences."""
        self._edit(Simulation.create(name="mine", materials={"A": "a b c d", "B": "e f g h"}))

    def _edit(self, simulation: Simulation) -> None:
        """Open a simulation in the editor's dialog.

        When the user presses Use, the edited simulation replaces the present run, after an offer to
        save that.
        """

        def use(made: Simulation) -> None:
            """Open the form's simulation, after offering to save the present work."""

            def opened() -> None:
                """Note whether the simulation is unsaved, and close the form."""
                self._is_edited = not editor.is_saved
                editor.accept()

            self.after_offering_to_save(lambda: self.replace(lambda _: History(made), opened))

        editor = SimulationEditor(self._window, simulation)
        editor.used.connect(use)
        editor.open()

    def watch_run(
        self, simulation: Simulation, row: dict[str, Any], then: Callable[[], object]
    ) -> None:
        """Open and play the run that has this row of results, and call `then` once it is open.

        It first offers to save the present run, and the user may cancel. The replications are kept.
        """
        cell = {name: row[name] for name in simulation.sweep}

        def make(_: Player) -> History:
            """Start the history of that replication, cell and condition."""
            return History(
                simulation, replication=row["replication"], cell=cell, first=row["condition"]
            )

        def opened() -> None:
            """Call `then`, play, and say which replication this is."""
            then()
            self._playback.do(Player.play)
            self._playback.informed.emit(f"This is replication {row['replication']} of the plot.")

        def proceed() -> None:
            """Open the run, and keep the replications."""
            self.replace(make, opened, keeps_replications=True)

        offer_to_save(self._window, self._unsaved_run, self.save, proceed)

    def choose_results(self) -> None:
        """Ask for a folder of results, and open it after offering to save the present work."""
        if folder := files.folder(self._window, "A folder of results"):
            self.after_offering_to_save(lambda: self._open(folder, trust=False))

    def choose_file(self) -> None:
        """Ask for a saved run, a simulation or material, and open it."""
        kinds = {
            "Runs, simulations and material": "rsrn toml txt csv tsv dat xlsx xlsm json",
            **_RUNS,
        }
        if path := files.to_open(self._window, "Open", kinds):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        """Open a saved run, a simulation or a folder of results, or else import material.

        It offers to save the present work, and asks before running any plugin's code.
        """
        if path.suffix.lower() in (".rsrn", ".toml") or (path / RUNS_FILE).is_file():
            self.after_offering_to_save(lambda: self._open(path, trust=False))
        else:
            self._import(path)

    def _import(self, path: Path) -> None:
        """Open a user's material as a simulation, after offering to save the present work.

        A dialog first shows how the file is read. Plain text that raises no question needs none.
        """

        def use(simulation: Simulation, *_: object) -> None:
            """Open the imported simulation, after offering to save the present work."""
            opened = partial(_remember, path)
            self.after_offering_to_save(lambda: self.replace(lambda _: History(simulation), opened))

        def proceed(text: Simulation | None) -> None:
            """Use the text if it could be read plainly, and otherwise open the import dialog."""
            from simulator.explore.material_dialog import material_dialog  # slow to import

            if text:
                use(text)
            else:
                dialog = material_dialog(self._window, path)
                dialog.imported.connect(use)
                dialog.open()

        self._playback.do(lambda _: _plain_text(path), proceed)

    def _open(self, path: Path, trust: bool) -> None:
        """Replace the present run with a saved run, a simulation or a folder of results.

        Without `trust`, it asks before running any code that the file needs. The file becomes a
        recent one.
        """
        is_run = path.suffix.lower() == ".rsrn"

        def read(_: Player) -> History | UntrustedError:
            """Read the file as a history, or return the request to trust its code."""
            try:
                if is_run:
                    return load_history(path, trust)
                if not path.is_dir():
                    return History(load(path, trust))
                results = load_results(path, trust)
                attach_results(history := History(results.simulation), results, {})
                return history
            except UntrustedError as request:
                return request

        def opened() -> None:
            """Note the file as recent, and as the one to save to if it is a run."""
            self.path = path if is_run else None
            _remember(path)

        def proceed(found: History | UntrustedError) -> None:
            """Open the history, or ask for trust and read the file again."""
            if isinstance(found, History):
                self.replace(lambda _: found, opened)
            elif self._is_trusted(path, found.files):
                self._open(path, trust=True)

        self._playback.do(read, proceed)

    def _is_trusted(self, path: Path, code: list[Path]) -> bool:
        """Ask whether to run the Python files `code` that a file needs, and return the answer."""
        listed = "\n".join(map(str, code))
        question = (
            f"{path.name} needs this Python code:\n\n{listed}\n\nCode can do anything that you can "
            "on this computer. Run it only if you wrote it or have read it. Run it?"
        )
        return confirm(self._window, question)

    def type_sequences(self) -> None:
        """Ask the user to type sequences, and open them as a simulation.

        It offers to save the present work before replacing it. The text is kept for the next time,
        even if the user cancels.
        """
        dialog = OwnSequencesDialog(self._window, self._typed)
        simulation = dialog.simulation if dialog.exec() else None
        self._typed = dialog.text.toPlainText()
        dialog.deleteLater()
        if simulation:
            self.after_offering_to_save(
                lambda: self.replace(lambda _: History(simulation), self._note_edit)
            )

    def learn_words(self, words: list[str]) -> None:
        """Open a simulation that learns these words in turn, and play it.

        If the words can be learned, it offers to save the present work, and the user may cancel.
        """

        def play() -> None:
            """Start playing the new run."""
            self._playback.do(Player.play)

        def use(simulation: Simulation) -> None:
            """Open the words' simulation, after offering to save the present work."""
            self.after_offering_to_save(lambda: self.replace(lambda _: History(simulation), play))

        self._playback.do(lambda _: from_words(*words), use)

    def choose_images(self) -> None:
        """Ask for a folder of images, and import it."""
        if folder := files.folder(self._window, "A folder with a folder of images for each class"):
            self.open_file(folder)

    def restart(self, seed: int, settings: dict[str, object]) -> None:
        """Start the simulation again with this seed and these settings.

        Saving is offered first if there are branches, a saved file or unsaved replications.
        """

        def restarted(player: Player) -> History:
            """Return a new history of the player's simulation, with the seed and the settings."""
            return player.history.restarted(seed, **settings)

        def proceed() -> None:
            """Replace the run with the restarted one."""
            self.replace(restarted, self._note_edit)

        # The new run inherits the settings and the material, so those are not lost.
        frame = self._playback.frame
        if frame.has_forks or self.path or self.replications.unsaved_work:
            self.after_offering_to_save(proceed)
        else:
            proceed()

    def remove_branch(self) -> None:
        """Remove the watched branch, if the user confirms."""
        question = f"Remove the branch “{self._playback.frame.selected.title}”?"
        if confirm(self._window, question):
            self._playback.edit(Player.remove_selected)

    def replace(
        self,
        make: Callable[[Player], History],
        then: Callable[[], object] = lambda: None,
        keeps_replications: bool = False,
    ) -> None:
        """Replace the run with the history that `make` returns, without asking, and call `then`.

        `make` runs in the player's thread, and if it fails the present run stays. Unless
        `keeps_replications`, the replications are replaced by any that were saved with the history.
        Emits `opened` and `changed`.
        """

        def open_it(player: Player) -> tuple[Moment, Results | None, dict[str, Any]]:
            """Make and open the history.

            Return its furthest moment, and any results saved with it.
            """
            results, view = detach_results(history := make(player))
            player.open(history)
            return history.horizon, results, view

        def opened(found: tuple[Moment, Results | None, dict[str, Any]]) -> None:
            """Mark the new run as unedited, take over its replications, and announce it."""
            horizon, results, view = found
            self.path, self._is_edited, self._saved_horizon = None, False, horizon
            if not keeps_replications:
                self.replications.replace_with(results, view)
            self.opened.emit()
            then()
            self.changed.emit()

        self._playback.do(open_it, opened)

    # Saving

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        """Save the run to its file, or ask for one, and call `then` once it is saved."""
        self._save_to(self.path or self._ask_for_path(), then)

    def save_as(self) -> None:
        """Ask for a file, and save the run there."""
        self._save_to(self._ask_for_path(), lambda: None)

    def export_simulation(self) -> None:
        """Ask for a file, and write a simulation that has a condition for each branch.

        A notice then gives the command that runs it.
        """
        name, kinds = self._playback.frame.simulation.name, {"Simulation": "toml"}
        if not (path := files.to_save(self._window, "Export as a simulation", name, kinds)):
            return

        def write(player: Player) -> str:
            """Write the simulation, and return a notice for the user."""
            simulation = player.history.as_simulation()
            save_simulation(simulation, path)
            trust = " --trust" if simulation.plugins.parts else ""
            return f"Exported. “rsrn simulate {path.name}{trust}” reproduces every branch."

        self._playback.do(write, self._playback.informed.emit)

    def _ask_for_path(self) -> Path | None:
        """Ask where to save the run. Returns None if the user cancels."""
        return files.to_save(self._window, "Save run", self._playback.frame.simulation.name, _RUNS)

    def _save_to(self, path: Path | None, then: Callable[[], object]) -> None:
        """Save the run with its replications, and call `then`. With no path, do nothing.

        The player's thread writes the file, which then becomes the run's path and a recent file.
        """
        if path is None:
            return

        replications = self.replications
        results, view = replications.results, replications.view

        def write(player: Player) -> Moment:
            """Write the history with the results, and return its furthest moment."""
            attach_results(player.history, results, view)
            save_history(player.history, path)
            return player.history.horizon

        def saved(horizon: Moment) -> None:
            """Mark the work as saved, tell the user, and call `then`."""
            self.path, self._is_edited, self._saved_horizon = path, False, horizon
            if replications.results is results:
                replications.is_unsaved = False
            _remember(path)
            self.changed.emit()
            text = f"Saved {path.name}."
            if replications.is_running:
                text += " The replications are still running, so save again once they have ended."
            self._playback.informed.emit(text)
            then()

        self._playback.do(write, saved)

    def _note_edit(self) -> None:
        """Mark the run as edited by hand, and emit `changed`."""
        self._is_edited = True
        self.changed.emit()


def _plain_text(path: Path) -> Simulation | None:
    """Return the simulation of a .txt file that is plain Unicode text, with no table in it.

    For any other file return None, as also for a refusal that a reading option could mend. Other
    refusals are raised.
    """
    import_module("engine.materials.sources")  # here, so that the window need not wait for it
    if path.suffix.lower() != ".txt":
        return None
    try:
        simulation, account = open_material(path)
    except InputError as refusal:
        if " --" in str(refusal):  # an option can mend it
            return None
        raise
    return simulation if not account.roles and "UTF" in account.summary else None


def recent_files() -> list[Path]:
    """Return the files that were opened or saved last, the latest first."""
    return [Path(line) for line in str(QSettings().value("recent", "")).splitlines()]


def _remember(path: Path) -> None:
    """Put a file at the head of the eight recent files, which the user's preferences store."""
    paths = list(dict.fromkeys([path.resolve(), *recent_files()]))[:_MOST_RECENT]
    QSettings().setValue("recent", "\n".join(map(str, paths)))
