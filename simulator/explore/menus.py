"""Explore's entries in the menu bar."""

from functools import partial

from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QMenu

from simulator.explore.document import recent_files
from simulator.explore.model.player import Player
from simulator.explore.view import ExploreView
from simulator.plots.view import PlotView

Key = QKeySequence.StandardKey


def fill_file_menu(menu: QMenu, explore: ExploreView) -> None:
    document = explore.document
    built_in = menu.addMenu("&Built-in simulation")
    for name, title in explore.titles.items():
        built_in.addAction(_literal(title), partial(document.open_built_in, name))
    menu.addAction("&Your own sequences…", Key.New, document.type_sequences)
    menu.addAction("&Open…", Key.Open, document.choose_file)
    recent = menu.addMenu("Open &recent")
    recent.aboutToShow.connect(partial(_list_recent, recent, explore))
    menu.addSeparator()
    menu.addAction("&Save run", Key.Save, lambda: document.save())
    menu.addAction("Save run &as…", "Ctrl+Shift+S", document.save_as)
    menu.addAction("&Export as a simulation…", "Ctrl+E", document.export_simulation)
    plots = menu.addMenu("Export &plot")
    plots.aboutToShow.connect(partial(_list_plots, plots, explore))
    menu.addSeparator()


def fill_run_menu(menu: QMenu, explore: ExploreView) -> None:
    menu.addActions(explore.transport.actions())
    menu.addSeparator()
    menu.addAction("Watch the other branch", "W", lambda: explore.session.do(Player.swap))
    menu.addAction("Remove this branch", explore.document.remove_branch)


def fill_view_menu(menu: QMenu, explore: ExploreView) -> None:
    tabs = explore.tabs
    for index in range(tabs.count()):
        menu.addAction(tabs.tabText(index), str(index + 1), partial(tabs.setCurrentIndex, index))
    menu.addAction("Settings, cuts and lesions", "C", explore.side_button.click)


def _list_recent(menu: QMenu, explore: ExploreView) -> None:
    menu.clear()
    for path in recent_files():
        menu.addAction(_literal(str(path)), partial(explore.document.open_file, path))
    if menu.isEmpty():
        menu.addAction("Nothing yet").setEnabled(False)


def _list_plots(menu: QMenu, explore: ExploreView) -> None:
    menu.clear()
    for view in explore.findChildren(PlotView):
        if view.isVisible() and view.plot:
            view.menu.setTitle(_literal(view.plot.title))
            menu.addMenu(view.menu)
    if menu.isEmpty():
        menu.addAction("This tab has none").setEnabled(False)


def _literal(text: str) -> str:
    return text.replace("&", "&&")
