"""Reading a claim's quantity off a run."""

import numpy as np

from analysis.replication.claims import Quantity
from engine import Outcome, Simulation


def measure(quantity: Quantity, outcome: Outcome, simulation: Simulation) -> float:
    """Return the value of a claim's quantity in one run, or NaN if the run has none.

    It is taken at the run's end, or at the quantity's epoch of the last phase if the run lasted so
    long. Raises `LookupError` if that epoch was not recorded.
    """
    schedule = simulation.schedule(outcome.condition)
    chosen = quantity.material or tuple(schedule.materials)
    names = (chosen,) if isinstance(chosen, str) else chosen
    if quantity.measure in ("epochs", "learned", "transfer_kept"):
        return float(
            next(row for row in outcome.rows if row["material"] in names)[quantity.measure]
        )

    curves, test = outcome.curves, -1
    if quantity.epoch is not None:
        last_phase = np.flatnonzero(curves.phase == curves.phase[-1])
        test = last_phase[curves.epoch[last_phase] <= quantity.epoch][-1]
        if test != last_phase[-1] and curves.epoch[test] != quantity.epoch:
            raise LookupError(f"epoch {quantity.epoch} was not recorded")
    scores = curves.scores.at(test)
    position = np.array([step.position for step in schedule.associations])
    wanted = np.array([step.material in names for step in schedule.associations])
    if quantity.positions:
        wanted &= np.isin(position, quantity.positions)

    match quantity.measure:
        case "items":
            return float(scores.items_correct[wanted].sum())
        case "items_on_right_side":
            return float((scores.wrong_side_units[wanted] == 0).sum())
        case "recovery":
            after_error = wanted & (position > 1) & ~np.roll(scores.items_correct, 1)
            return float(scores.items_correct[after_error].mean()) if after_error.any() else np.nan
    return float(scores.over(wanted, quantity.measure))
