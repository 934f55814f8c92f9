"""Help › About: the version, how to cite RSRN Lab, and the licences of all that it comes with."""

import re
from collections.abc import Callable
from functools import partial
from importlib.metadata import Distribution, distributions, version
from pathlib import Path

from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QListWidget,
    QPlainTextEdit,
    QWidget,
)

from simulator.widgets.parts import column, label, row

# An installer puts here the licences that no Python package carries, such as Python's own.
_OTHER_LICENCES = Path(__file__).with_name("licences")
_LICENCE_FILE = re.compile(r"\.dist-info/.*(licen[sc]e|copying|notice)", re.IGNORECASE)
_REFERENCES = """\
The RSRN Lab developers. RSRN Lab (Version {version}) [Computer software].

Ans, B., Rousset, S., French, R. M., & Musca, S. (2004). Self-refreshing memory in artificial \
neural networks: learning temporal sequences without catastrophic forgetting. Connection Science.

French, R. M., Ans, B., & Rousset, S. (2001). Pseudopatterns and dual-network memory models: \
advantages and shortcomings. In Connectionist Models of Learning, Development and Evolution \
(pp. 13–22). Springer."""


class AboutDialog(QDialog):
    """A dialog with the version, the references to cite, and each package's licence."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        release = version("rsrn-lab")
        self._licences = _licences()
        self.references = QPlainTextEdit(_REFERENCES.format(version=release), readOnly=True)
        self.references.setAccessibleName("How to cite")
        self.packages = QListWidget()
        self.packages.setAccessibleName("Packages")
        self.licence = QPlainTextEdit(readOnly=True)
        self.licence.setAccessibleName("Licence")
        self.packages.addItems(list(self._licences))
        self.packages.currentTextChanged.connect(self._show_licence)
        self.packages.setCurrentRow(0)
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(self.reject)

        licences = row(self.packages)
        licences.addWidget(self.licence, 3)
        layout = column(
            label(f"RSRN Lab {release}", "heading"),
            label("Free software under the GNU GPL, version 3 or later, with no warranty."),
            label("How to cite it and the papers that it implements", "strong"),
            margin=16,
        )
        layout.addWidget(self.references, 1)
        layout.addWidget(label("Licences", "strong"))
        layout.addLayout(licences, 2)
        layout.addWidget(close)
        self.setLayout(layout)
        self.setWindowTitle("About RSRN Lab")
        self.resize(880, 640)

    def _show_licence(self, name: str) -> None:
        """Read the named licence, and show its text."""
        self.licence.setPlainText(self._licences[name]())


def _licences() -> dict[str, Callable[[], str]]:
    """Return a function that reads each licence's text, by the name and version of what it covers.

    RSRN Lab comes first, and the rest in alphabetical order.
    """
    readers = {
        f"{package.name} {package.version}": partial(_package_licence, package)
        for package in distributions()
    }
    for path in _OTHER_LICENCES.glob("*.txt"):
        readers[path.stem] = partial(path.read_text, "utf-8")
    names = sorted(readers, key=lambda name: (not name.startswith("rsrn-lab "), name.casefold()))
    return {name: readers[name] for name in names}


def _package_licence(package: Distribution) -> str:
    """Return the text of a package's licence files, or else the licence in its metadata."""
    files = [file for file in package.files or [] if _LICENCE_FILE.search(file.as_posix())]
    texts = [file.read_binary().decode(errors="replace") for file in files]
    metadata = package.metadata
    return "\n\n".join(
        texts or metadata.get_all("License-Expression") or metadata.get_all("License") or []
    )
