"""Self-contained HTML reports, from the templates beside this file. Everything is escaped."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from analysis.style import styled


@styled
def _embedded(figure: Figure) -> str:
    figure.savefig(image := io.BytesIO(), format="svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("analysis"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["embedded"] = _embedded


def write_report(path: Path, template: str, **values: Any) -> None:
    """Templates extend `base.html`, and show a figure with `src="{{ figure | embedded }}"`."""
    path.write_text(_TEMPLATES.get_template(template).render(values), encoding="utf-8")
