"""The light and the dark look. A widget opts into a style through its `role` property."""

from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from string import Template

from PySide6.QtGui import QColor, QFont, QPalette
from PySide6.QtWidgets import QApplication


@dataclass(frozen=True)
class Theme:
    """The colours of one look, as hex codes."""

    name: str
    page: str
    card: str
    field: str
    rule: str
    ink: str
    muted: str
    accent: str
    on_accent: str
    tint: str  # behind what is selected
    unit: str  # when fully active
    wrong: str
    negative: str  # a weight or a correlation. A positive one has the colour of a unit
    # These are for materials alone.
    series: tuple[str, ...]  # after Okabe and Ito, whose colours survive colour blindness

    def colour(self, index: int | None) -> str:
        """Return the colour of the material with this number, or grey for None."""
        return self.muted if index is None else self.series[index % len(self.series)]


LIGHT = Theme(
    name="light",
    page="#F2F4F7",
    card="#FFFFFF",
    field="#FFFFFF",
    rule="#DCE1E8",
    ink="#1D2733",
    muted="#626E7E",
    accent="#54489E",
    on_accent="#FFFFFF",
    tint="#E9E7F6",
    unit="#33465E",
    wrong="#D81B60",
    negative="#8C7A12",
    series=("#0072B2", "#D55E00", "#009E73", "#B8609A", "#B98000", "#3C9BD0", "#1D2733"),
)
DARK = Theme(
    name="dark",
    page="#14181E",
    card="#1E242D",
    field="#2C3542",
    rule="#343D4A",
    ink="#E4E9F0",
    muted="#97A3B4",
    accent="#B9AEF7",
    on_accent="#10161E",
    tint="#33324F",
    unit="#C9D6E8",
    wrong="#FF5C93",
    negative="#B5A642",
    series=("#56B4E9", "#F08A3C", "#2FC79B", "#E29BC4", "#F0E442", "#A3E0F0", "#E4E9F0"),
)
THEMES = {theme.name: theme for theme in (LIGHT, DARK)}

_LEAST_POINTS = 10
_SIZES = {"usual": 1, "heading": 1.2, "narration": 1.15, "small": 0.9}
_WIDTHS = {"side": 350, "index": 160}

_current = LIGHT


def current() -> Theme:
    """Return the theme in use."""
    return _current


@cache
def _usual_font() -> QFont:
    """Return the application's font as it was before any theme was applied."""
    return QApplication.font()


def apply(theme: Theme, zoom: float = 1) -> None:
    """Give the whole application a theme's colours, with all type `zoom` times its usual size."""
    global _current
    _current, font = theme, QFont(_usual_font())
    font.setPointSizeF(zoom * max(font.pointSizeF(), _LEAST_POINTS))
    sizes = {f"{name}_size": f"{font.pointSizeF() * times:.1f}pt" for name, times in _SIZES.items()}
    sizes |= {f"{name}_width": f"{zoom * pixels:.0f}px" for name, pixels in _WIDTHS.items()}
    role = QPalette.ColorRole
    palette = QPalette(QColor(theme.card), QColor(theme.page))
    for colour, roles in {
        theme.ink: (role.WindowText, role.Text, role.ButtonText, role.ToolTipText),
        theme.field: (role.Base, role.Button, role.ToolTipBase),
        theme.page: (role.Window, role.AlternateBase),
        theme.accent: (role.Highlight, role.Link, role.Accent),
        theme.on_accent: (role.HighlightedText,),
        theme.muted: (role.PlaceholderText,),
    }.items():
        for part in roles:
            palette.setColor(part, QColor(colour))
    for part in role.WindowText, role.Text, role.ButtonText:
        palette.setColor(QPalette.ColorGroup.Disabled, part, QColor(theme.muted))
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setStyleSheet("")  # replacing a sheet is far slower than clearing and setting
    application.setPalette(palette)
    application.setFont(font)
    sheet = Template(Path(__file__).with_name("theme.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(asdict(theme) | sizes))
