"""Explore's entries in the menu bar."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from simulator.explore import slides
from simulator.explore.document import recent_files
from simulator.explore.model.player import Player
from simulator.explore.view import ExploreView
from simulator.plots.view import PlotView
from simulator.tasks import USERS_MISTAKES, explain
from simulator.widgets import files
from simulator.widgets.parts import without_shortcut

StandardKey = QKeySequence.StandardKey


def fill_file_menu(menu: QMenu, explore: ExploreView) -> None:
    """Add the entries that open, save and export."""
    document = explore.document
    menu.addAction("&Gallery…", "Ctrl+G", document.browse)
    built_in = menu.addMenu("B&uilt-in simulation")
    for name, title in explore.titles.items():
        built_in.addAction(without_shortcut(title), partial(document.open_built_in, name))
    menu.addAction("&Your own sequences…", StandardKey.New, document.type_sequences)
    menu.addAction("&Build a simulation…", document.build_simulation)
    menu.addAction("E&dit this simulation…", document.edit_simulation)
    menu.addAction("&Open…", StandardKey.Open, document.choose_file)
    menu.addAction("Open a folder of &images…", document.choose_images)
    menu.addAction("Open a folder of resul&ts…", document.choose_results)
    recent = menu.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_list_recent, recent, explore))
    menu.addSeparator()
    menu.addAction("&Save run", StandardKey.Save, lambda: document.save())
    menu.addAction("Save run &as…", "Ctrl+Shift+S", document.save_as)
    menu.addAction("&Export as a simulation…", "Ctrl+E", document.export_simulation)
    menu.addAction("Export this tab as a &figure…", partial(_export_tab, explore))
    menu.addAction("Export an a&nimation…", partial(_export_animation, explore))
    plots = menu.addMenu("Export &plot")
    plots.aboutToShow.connect(partial(_list_plots, plots, explore))
    menu.addSeparator()


def fill_run_menu(menu: QMenu, explore: ExploreView) -> None:
    """Add the entries that play and step, and those that swap and remove branches."""
    menu.addActions(explore.transport.actions())
    menu.addSeparator()
    menu.addAction("Watch the other branch", "W", lambda: explore.playback.do(Player.swap))
    menu.addAction("Remove this branch", explore.document.remove_branch)


def fill_view_menu(menu: QMenu, explore: ExploreView) -> None:
    """Add an entry for each tab, and one for the side panel."""
    tabs = explore.tabs
    for index in range(tabs.count()):
        menu.addAction(tabs.tabText(index), str(index + 1), partial(tabs.setCurrentIndex, index))
    menu.addAction("Settings, cuts and lesions", "C", explore.side_button.click)


def _export_tab(explore: ExploreView) -> None:
    """Ask for a file, and save the tab on show there as a slide.

    A notice says that it was exported, or why not.
    """
    tabs, playback = explore.tabs, explore.playback
    if path := files.to_save(
        explore, "Export this tab", tabs.tabText(tabs.currentIndex()), files.FIGURES
    ):
        try:
            slides.Slide.of(explore.page).save(path)
        except USERS_MISTAKES as error:
            playback.failed.emit(explain(error))
        else:
            playback.informed.emit(f"Exported {path.name}.")


def _export_animation(explore: ExploreView) -> None:
    """Ask for a GIF file, and start recording the tab on show into it.

    Reverberation is recorded as its cue settles, and any other tab as the run goes by. The
    Replications tab is refused with a notice.
    """
    page, playback = explore.page, explore.playback
    if not page.follows_the_run:
        playback.failed.emit("Replications do not move. Choose another tab to animate.")
    elif path := files.to_save(
        explore, "Export an animation", playback.frame.simulation.name, {"Animation": "gif"}
    ):
        if page is explore.reverberation:
            explore.recorder.record(
                page, slides.shots_of_reverberation(explore.reverberation), path, 0.4
            )
        else:
            explore.recorder.record(page, slides.shots_of_run(playback), path, 0.2)


def _list_recent(menu: QMenu, explore: ExploreView) -> None:
    """Refill a menu with an entry that opens each recent file, or with "Nothing yet"."""
    menu.clear()
    for path in recent_files():
        menu.addAction(without_shortcut(str(path)), partial(explore.document.open_file, path))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def _list_plots(menu: QMenu, explore: ExploreView) -> None:
    """Fill a menu with the export menu of each visible plot."""
    menu.clear()
    for view in explore.findChildren(PlotView):
        if view.isVisible() and view.plot:
            view.menu.setTitle(without_shortcut(view.plot.title))
            menu.addMenu(view.menu)
    if menu.isEmpty():
        menu.addAction("This tab has none").setEnabled(False)
