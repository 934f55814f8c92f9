"""The steps of a session's trials, read from its log: each item that was shown or asked for."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from human_exp.json_lines import Entry
from human_exp.protocol.sequences import items_of


class Step(NamedTuple):
    """One position of a sequence in one trial. If `asked`, a `RecalledItem` has its answer."""

    trial: int  # counted from 1, without the practice and the sums
    task: str  # the kind of trial
    phase: str
    block: int | None
    moment: int | None
    material: str
    sequence: str
    position: int
    asked: bool
    columns: Mapping[str, Any]  # what its kind adds to the table of trials


def steps_of(events: Sequence[Entry]) -> list[Step]:
    """Return a step for each item that a log shows as presented or asked for, in order.

    The practice, addition problems, cues and anything shown again after a crash are left out. Each
    step has the values of its kind's own columns, and of any rating.
    """
    steps: list[Step] = []
    trials: dict[tuple[int, str, str], int] = {}
    seen: set[tuple[int, int]] = set()  # a cue is shown again after a crash
    added: dict[tuple[int, int], dict[str, Any]] = defaultdict(dict)  # such as ratings
    for event in events:
        if event["event"] == "added":
            added[event["step"], event["number"]] |= event["columns"]
    for event in events:
        if event.get("phase") == "practice":
            continue
        asked = event["event"] == "recalled"
        for position in [event["position"]] if asked else _positions_shown(event):
            material, sequence = event.get("material", "old"), event["sequence"]
            trial = trials.setdefault((event["step"], material, sequence), len(trials) + 1)
            if (trial, position) not in seen:
                seen.add((trial, position))
                task = event.get("task", "recall" if asked else "show")
                place = event["phase"], event.get("block"), event.get("moment")
                answer = event["step"], event.get("number", position)
                columns = event.get("columns", {}) | added.get(answer, {})
                steps.append(
                    Step(trial, task, *place, material, sequence, position, asked, columns)
                )
    return steps


def _positions_shown(event: Entry) -> range:
    """Return the positions of a sequence that an event presented, if it presented any.

    The first is left out as the cue of the second, unless it is all of its sequence.
    """
    if event["event"] != "shown" or "sequence" not in event:
        return range(0)
    length = len(items_of(event["sequence"]))
    count = event.get("count", length if event["kind"] == "sequence" else 1)
    return range(min(2, length), count + 1)
