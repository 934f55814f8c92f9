"""Running the papers' simulations under both readings, and judging each claim."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from analysis.replication.claims import Claim, Quantity, ReplicationPlan, plans_and_claims
from analysis.replication.measurement import measure
from analysis.simulations.counted_runs import has_learned_given
from analysis.simulations.summaries import MeanInterval, limits, mean_interval
from engine import Outcome, Results, Settings, Simulation, Workers, load
from engine.batch import simulate_for_means
from engine.errors import InputError, unknown

# The two readings of how well the paper's first sequence was learned: to 0.01, or to 0.1.
READINGS = ("mastery", "literal")
_AGREEMENTS = "replicates", "near", "does not"
VERDICTS = (*_AGREEMENTS, *(f"calibrated ({word})" for word in _AGREEMENTS), "no data")

RULE = (
    "A published number is near when our mean is within 25% of it, or within 5 units, one pattern "
    "or 0.02 where that is more. It replicates when it is near and also inside our 95% interval. "
    "A claim made in words gets a bound of our choosing: it replicates when the whole interval is "
    "on the claimed side, and is near when only the mean is. Anything else does not replicate. "
    "Results that mastery was chosen on are called calibrated under that reading, and their "
    "agreement, in brackets, is no evidence for it."
)
_NEAR_SHARE = 0.25
_NEAR_AT_LEAST = {"incorrect_units": 5, "items": 1, "items_on_right_side": 1}


@dataclass(frozen=True)
class Finding:
    """A claim with our estimate and our verdict under each reading."""

    claim: Claim
    estimates: dict[str, MeanInterval]  # by reading
    verdicts: dict[str, str]


@dataclass(frozen=True)
class Replication:
    """The findings on all claims, with the runs behind them."""

    seed: int
    findings: list[Finding]
    results: dict[str, Results]  # of each simulation, under the reading that it ships with


def replicate(
    only: Iterable[str] | None,
    seed: int,
    workers: Workers,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
) -> Replication:
    """Run the papers' simulations under both readings, and judge each published claim.

    `only` names the simulations to run, and None means all. `on_progress` gets the runs done and
    their total. Raises `InputError` for an unknown simulation, or if a run fails. The readings are
    two accounts of how well the paper's first sequence was learned. Returns the findings with the
    runs behind them, and writes nothing.
    """
    plans, claims = plans_and_claims()
    names = list(dict.fromkeys(only or plans))
    for name in names:
        if name not in plans:
            raise unknown("published simulation", name, plans)
    simulations = {
        (name, reading): under(reading, _as_planned(name, plans[name], seed))
        for name in names
        for reading in READINGS
    }
    made = simulate_for_means(simulations.values(), workers, on_progress)
    results = dict(zip(simulations, made, strict=True))
    for (name, _), runs in results.items():
        if runs.failures:
            raise InputError(f"A run of {name} failed. {runs.failures[0].cause}")
    outcomes = {key: list(runs.outcomes()) for key, runs in results.items()}
    findings = []
    for claim in claims:
        if (name := claim.simulation) in names:
            estimates = {
                reading: _estimate(claim, simulations[name, reading], outcomes[name, reading])
                for reading in READINGS
            }
            verdicts = {
                reading: verdict(claim, estimates[reading], reading) for reading in READINGS
            }
            findings.append(Finding(claim, estimates, verdicts))
    return Replication(
        seed, findings, {name: results[name, _shipped_reading(name)] for name in names}
    )


def under(reading: str, simulation: Simulation) -> Simulation:
    """Return a simulation under a reading, "mastery" or "literal".

    Its earlier phases then stop at a tolerance of 0.01, or at the criterion.
    """
    until = "mastery" if reading == "mastery" else "criterion"
    *earlier, last = simulation.phases
    phases = [*(phase.model_copy(update={"until": until}) for phase in earlier), last]
    return simulation.replace(phases=phases).with_settings(mastery=Settings().mastery)


def verdict(claim: Claim, estimate: MeanInterval, reading: str) -> str:
    """Judge a claim by `RULE`: "replicates", "near", "does not" or "no data".

    One that mastery was chosen on is "calibrated (…)" under that reading.
    """
    mean, low, high, count = estimate
    if not count:
        return "no data"
    if claim.value is not None:
        margin = max(_NEAR_SHARE * claim.value, _NEAR_AT_LEAST.get(claim.of.measure, 0.02))
        is_near = abs(mean - claim.value) <= margin
        replicates = is_near and low <= claim.value <= high
    elif claim.above is not None:
        is_near, replicates = mean > claim.above, low > claim.above
    else:
        is_near, replicates = mean < claim.below, high < claim.below
    if replicates:
        agreement = "replicates"
    elif is_near:
        agreement = "near"
    else:
        agreement = "does not"
    if claim.calibrated and reading == "mastery":
        return f"calibrated ({agreement})"
    return agreement


def _as_planned(name: str, plan: ReplicationPlan, seed: int) -> Simulation:
    """Load a built-in with this seed, and the replications and extra conditions of its plan."""
    simulation = load(name)
    conditions = simulation.conditions | plan.more_conditions
    return simulation.replace(seed=seed, replications=plan.replications, conditions=conditions)


def _shipped_reading(name: str) -> str:
    """Return "mastery" if a built-in learns its first phase to the usual mastery, or "literal"."""
    simulation = load(name)
    at_mastery = simulation.phases[0].until == "mastery" and "mastery" not in simulation.settings
    return "mastery" if at_mastery else "literal"


def _estimate(claim: Claim, simulation: Simulation, outcomes: list[Outcome]) -> MeanInterval:
    """Return the mean and interval of a claim's quantity, or of its paired difference.

    Runs that have no value, or that did not learn the simulation's `given_learned`, are left out.
    """

    def values(quantity: Quantity) -> np.ndarray:
        """Return a quantity in each replication. It is NaN if `given_learned` was missed."""
        chosen = (quantity.condition, quantity.cell)
        return np.array(
            [
                measure(quantity, outcome, simulation)
                if has_learned_given(outcome.rows, simulation)
                else np.nan
                for outcome in outcomes
                if (outcome.condition, outcome.cell) == chosen
            ]
        )

    # Conditions share their replications' items and initial weights, so differences are paired.
    found = values(claim.of) - (values(claim.minus) if claim.minus else 0)
    estimate = mean_interval(found[~np.isnan(found)])
    return estimate if claim.minus else estimate.within(*limits(claim.of.measure, simulation))
