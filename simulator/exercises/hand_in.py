"""The page that a student hands in: one HTML file, with its figures inside it."""

from base64 import b64encode
from datetime import datetime
from html import escape
from importlib.metadata import version
from typing import NamedTuple

from engine.simulation import SettingsInUse
from simulator.exercises.exercise import Exercise
from simulator.explore.controls.knobs import STOPS
from simulator.explore.model.frames import HistoryFrame, Snapshot

_STYLE = """
body { font: 16px/1.5 sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em }
img { width: 100%; border: 1px solid #dce1e8 } .note { color: #626e7e }
blockquote { white-space: pre-wrap; background: #f2f4f7; margin: 0; padding: .6em 1em }
th { text-align: left; vertical-align: top; padding-right: 1.5em } section { break-inside: avoid }
"""


class StepRecord(NamedTuple):
    """What the window showed at the end of a step."""

    png: bytes
    caption: str
    settings: list[tuple[str, str]]  # a heading and its text


def settings_of(frame: HistoryFrame) -> list[tuple[str, str]]:
    """Return (heading, text) pairs: the simulation and seed, then each shown branch's settings."""
    simulation, run = frame.simulation, frame.selected.run
    origin = f"{simulation.name}, seed {simulation.seed}, replication {run.replication}"
    return [("Simulation", origin), *((side.title, _described(side)) for side in frame.sides)]


def _described(snapshot: Snapshot) -> str:
    """Return a line with a branch's main and changed settings, and the changes made in its run."""
    run = snapshot.run
    settings, declared = run.settings, run.settings.declarations
    names = dict.fromkeys([*filter(SettingsInUse.at_present(run).acts, STOPS), *settings.changed()])
    parts = [f"{declared[name].label}: {getattr(settings, name)}" for name in names]
    changes = run.simulation.changes_for(run.condition)
    for change in (changes[number] for number in run.changes_made):
        what = [f"{name} = {value}" for name, value in change.settings.items()]
        if change.lesion:
            what.append(f"lesion {change.lesion.model_dump(exclude_defaults=True)}")
        parts.append(f"in phase {change.phase}, after {change.update:,} updates, {', '.join(what)}")
    return "; ".join(parts)


def page(
    exercise: Exercise,
    student: str,
    prediction: str,
    explanation: str,
    steps: dict[int, StepRecord],
) -> str:
    """Return the HTML to hand in. `steps` has the record of each step done, by its number."""
    when = datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z")
    parts = [
        f'<!doctype html>\n<html lang="en"><meta charset="utf-8"><style>{_STYLE}</style>',
        f"<title>{escape(exercise.title)}: {escape(student)}</title>",
        f"<h1>{escape(exercise.title)}</h1><p><b>{escape(student)}</b></p>",
        f'<p class="note">{when}, RSRN Lab {version("rsrn-lab")}</p>',
        f"<h2>Prediction</h2><p>{escape(exercise.predict)}</p>",
        f"<blockquote>{escape(prediction)}</blockquote>",
    ]
    for number, record in sorted(steps.items()):
        step = exercise.steps[number - 1]
        source = f"data:image/png;base64,{b64encode(record.png).decode()}"
        rows = (f"<tr><th>{escape(a)}<td>{escape(b)}" for a, b in record.settings)
        parts += [
            f"<section><h2>Step {number}</h2><p>{escape(step.text)}</p>",
            f'<img alt="{escape(record.caption)}" src="{source}">',
            f"<table>{''.join(rows)}</table></section>",
        ]
    parts += [
        f"<h2>Explanation</h2><p>{escape(exercise.explain)}</p>",
        f"<blockquote>{escape(explanation)}</blockquote></html>\n",
    ]
    return "\n".join(parts)
