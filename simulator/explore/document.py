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
from simulator.explore.replications import Replications, attach, detach
from simulator.widgets import files
from simulator.widgets.parts import Answer, ask, guard

_RUNS = {"Saved run": "rsrn"}
_MOST_RECENT = 8
_UPDATES_WORTH_SAVING = 1_000_000  # a shorter run is made again in moments


class RunDocument(QObject):
    changed = Signal()  # its file, or whether it is saved
    opened = Signal()  # another run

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
        return bool(self._run_at_stake or self.replications.at_stake)

    @property
    def _run_at_stake(self) -> str:
        frame = self._playback.frame
        is_precious = self.path or frame.selected.run.updates > _UPDATES_WORTH_SAVING
        is_unsaved = self._is_edited or (is_precious and frame.horizon > self._saved_horizon)
        return "the run" if is_unsaved else ""

    def unless_lost(self, proceed: Callable[[], object]) -> None:
        """Proceed at once, or after saving, or with the user's leave; or else not at all."""

        def save(then: Callable[[], object]) -> None:
            self.replications.stop(lambda: self.save(then))

        at_stake = " and ".join(filter(None, (self._run_at_stake, self.replications.at_stake)))
        guard(self._window, at_stake, save, proceed)

    # Opening

    def open_built_in(self, name: str) -> None:
        self.unless_lost(lambda: self.replace(lambda _: History(load(name))))

    def browse(self) -> None:
        gallery = Gallery(self._window)
        gallery.chosen.connect(self.open_built_in)
        gallery.open()

    def edit_simulation(self) -> None:
        self._edit(self._playback.frame.simulation)

    def build_simulation(self) -> None:
        self._edit(Simulation.create(name="mine", materials={"A": "a b c d", "B": "e f g h"}))

    def _edit(self, simulation: Simulation) -> None:
        def use(made: Simulation) -> None:
            def opened() -> None:
                self._is_edited = not editor.is_saved
                editor.accept()

            self.unless_lost(lambda: self.replace(lambda _: History(made), opened))

        editor = SimulationEditor(self._window, simulation)
        editor.used.connect(use)
        editor.open()

    def watch_run(
        self, simulation: Simulation, row: dict[str, Any], then: Callable[[], object]
    ) -> None:
        """Play the run of the replications that has this row in results.csv. They are kept."""
        cell = {name: row[name] for name in simulation.sweep}

        def make(_: Player) -> History:
            return History(
                simulation, replication=row["replication"], cell=cell, first=row["condition"]
            )

        def opened() -> None:
            then()
            self._playback.do(Player.play)
            self._playback.informed.emit(f"This is replication {row['replication']} of the plot.")

        def proceed() -> None:
            self.replace(make, opened, keeps_replications=True)

        guard(self._window, self._run_at_stake, self.save, proceed)

    def choose_results(self) -> None:
        if folder := files.folder(self._window, "A folder of results"):
            self.unless_lost(lambda: self._open(folder, trust=False))

    def choose_file(self) -> None:
        kinds = {
            "Runs, simulations and material": "rsrn toml txt csv tsv dat xlsx xlsm json",
            **_RUNS,
        }
        if path := files.to_open(self._window, "Open", kinds):
            self.open_file(path)

    def open_file(self, path: Path) -> None:
        if path.suffix.lower() in (".rsrn", ".toml") or (path / RUNS_FILE).is_file():
            self.unless_lost(lambda: self._open(path, trust=False))
        else:
            self._import(path)

    def _import(self, path: Path) -> None:
        """Open material, after a dialog that shows how it is read. Plain text needs none."""

        def use(simulation: Simulation, *_: object) -> None:
            opened = partial(_remember, path)
            self.unless_lost(lambda: self.replace(lambda _: History(simulation), opened))

        def proceed(text: Simulation | None) -> None:
            from simulator.explore.material_dialog import material_dialog  # slow to import

            if text:
                use(text)
            else:
                dialog = material_dialog(self._window, path)
                dialog.imported.connect(use)
                dialog.open()

        self._playback.do(lambda _: _plain_text(path), proceed)

    def _open(self, path: Path, trust: bool) -> None:
        is_run = path.suffix.lower() == ".rsrn"

        def read(_: Player) -> History | UntrustedError:
            try:
                if is_run:
                    return load_history(path, trust)
                if not path.is_dir():
                    return History(load(path, trust))
                results = load_results(path, trust)
                attach(history := History(results.simulation), results, {})
                return history
            except UntrustedError as request:
                return request

        def opened() -> None:
            self.path = path if is_run else None
            _remember(path)

        def proceed(found: History | UntrustedError) -> None:
            if isinstance(found, History):
                self.replace(lambda _: found, opened)
            elif self._is_trusted(path, found.files):
                self._open(path, trust=True)

        self._playback.do(read, proceed)

    def _is_trusted(self, path: Path, code: list[Path]) -> bool:
        listed = "\n".join(map(str, code))
        question = (
            f"{path.name} needs this Python code:\n\n{listed}\n\nCode can do anything that you can "
            "on this computer. Run it only if you wrote it or have read it. Run it?"
        )
        return ask(self._window, question, Answer.Yes | Answer.Cancel, Answer.Cancel) == Answer.Yes

    def type_sequences(self) -> None:
        dialog = OwnSequencesDialog(self._window, self._typed)
        simulation = dialog.simulation if dialog.exec() else None
        self._typed = dialog.text.toPlainText()
        dialog.deleteLater()
        if simulation:
            self.unless_lost(lambda: self.replace(lambda _: History(simulation), self._note_edit))

    def learn_words(self, words: list[str]) -> None:
        def play() -> None:
            self._playback.do(Player.play)

        self.unless_lost(lambda: self.replace(lambda _: History(from_words(*words)), play))

    def choose_images(self) -> None:
        if folder := files.folder(self._window, "A folder with a folder of images for each class"):
            self.open_file(folder)

    def restart(self, seed: int, settings: dict[str, object]) -> None:
        def restarted(player: Player) -> History:
            return player.history.restarted(seed, **settings)

        def proceed() -> None:
            self.replace(restarted, self._note_edit)

        # The new run inherits the settings and the material, so those are not lost.
        frame = self._playback.frame
        if frame.has_forks or self.path or self.replications.at_stake:
            self.unless_lost(proceed)
        else:
            proceed()

    def remove_branch(self) -> None:
        question = f"Remove the branch “{self._playback.frame.selected.title}”?"
        if ask(self._window, question, Answer.Yes | Answer.Cancel, Answer.Cancel) == Answer.Yes:
            self._playback.edit(Player.remove_selected)

    def replace(
        self,
        make: Callable[[Player], History],
        then: Callable[[], object] = lambda: None,
        keeps_replications: bool = False,
    ) -> None:
        """Replace the run without asking the user. If `make` fails, the present run stays."""

        def open_it(player: Player) -> tuple[Moment, Results | None, dict[str, Any]]:
            results, view = detach(history := make(player))
            player.open(history)
            return history.horizon, results, view

        def opened(found: tuple[Moment, Results | None, dict[str, Any]]) -> None:
            horizon, results, view = found
            self.path, self._is_edited, self._saved_horizon = None, False, horizon
            if not keeps_replications:
                self.replications.adopt(results, view)
            self.opened.emit()
            then()
            self.changed.emit()

        self._playback.do(open_it, opened)

    # Saving

    def save(self, then: Callable[[], object] = lambda: None) -> None:
        self._save_to(self.path or self._ask_for_path(), then)

    def save_as(self) -> None:
        self._save_to(self._ask_for_path(), lambda: None)

    def export_simulation(self) -> None:
        name, kinds = self._playback.frame.simulation.name, {"Simulation": "toml"}
        if not (path := files.to_save(self._window, "Export as a simulation", name, kinds)):
            return

        def write(player: Player) -> str:
            simulation = player.history.as_simulation()
            save_simulation(simulation, path)
            trust = " --trust" * bool(simulation.plugins.parts)
            return f"Exported. “rsrn simulate {path.name}{trust}” reproduces every branch."

        self._playback.do(write, self._playback.informed.emit)

    def _ask_for_path(self) -> Path | None:
        return files.to_save(self._window, "Save run", self._playback.frame.simulation.name, _RUNS)

    def _save_to(self, path: Path | None, then: Callable[[], object]) -> None:
        if path is None:
            return

        replications = self.replications
        results, view = replications.results, replications.view

        def write(player: Player) -> Moment:
            attach(player.history, results, view)
            save_history(player.history, path)
            return player.history.horizon

        def saved(horizon: Moment) -> None:
            self.path, self._is_edited, self._saved_horizon = path, False, horizon
            if replications.results is results:
                replications.is_unsaved = False
            _remember(path)
            self.changed.emit()
            but = " The replications are still running, so save again once they have ended."
            self._playback.informed.emit(
                f"Saved {path.name}.{but if replications.is_running else ''}"
            )
            then()

        self._playback.do(write, saved)

    def _note_edit(self) -> None:
        self._is_edited = True
        self.changed.emit()


def _plain_text(path: Path) -> Simulation | None:
    """Read a text file about which there is nothing to ask or to check. Otherwise return None."""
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
    return [Path(line) for line in str(QSettings().value("recent", "")).splitlines()]


def _remember(path: Path) -> None:
    paths = list(dict.fromkeys([path.resolve(), *recent_files()]))[:_MOST_RECENT]
    QSettings().setValue("recent", "\n".join(map(str, paths)))
