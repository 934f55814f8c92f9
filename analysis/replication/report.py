"""The replication as one HTML page and one CSV file."""

from collections import Counter
from pathlib import Path
from typing import Any

from analysis.documents import Document, Illustration, Part, Section, Table, Verdict
from analysis.replication.claims import Claim, plans_and_claims
from analysis.replication.verdicts import READINGS, RULE, VERDICTS, Finding, Replication
from analysis.simulations import figures
from analysis.simulations.summaries import MeanInterval
from engine.files.tables import write_csv

_READINGS = (
    "The 2004 paper says that the first sequence is learned “perfectly”, and states a single "
    "criterion, 0.1. Under the literal reading earlier material is learned to the criterion. Under "
    "the mastery reading it is learned to 0.01. That is our inference, found by trying readings "
    "against the between-sequences row of Table 1."
)


def write(replication: Replication, folder: str | Path) -> None:
    """Write replication.csv and report.html into a folder, which is made if it does not exist."""
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "replication.csv", map(_row, replication.findings))
    document(replication).write(folder, with_figure_files=False)


def document(replication: Replication) -> Document:
    """Build the report: the rule, the count of verdicts, and a section for each simulation."""
    notice = (
        f"Our figures are synthetic: they come from the model, with seed {replication.seed}. Each "
        "is a mean over replications, with its 95% t interval."
    )
    sections = [
        Section("How to read this", [_READINGS, RULE, Table(*verdict_counts(replication))]),
        *(_section(replication, name) for name in replication.results),
    ]
    return Document("Self-refreshing memory: published results beside ours", sections, [notice])


def _section(replication: Replication, name: str) -> Section:
    """Build one simulation's section, with its table of claims and its figures."""
    results = replication.results[name]
    simulation = results.simulation
    headings = ["Where", "Claim", "Published, or our bound"]
    for reading in READINGS:
        headings += [f"{reading.capitalize()} reading", "Verdict"]
    rows = [_cells(finding) for finding in replication.findings if finding.claim.simulation == name]
    shown = "mastery" if simulation.phases[0].until == "mastery" else "literal"
    caption = f"Under the {shown} reading, with every replication."
    parts: list[Part] = [
        f"rsrn simulate {simulation.name} · {simulation.source}",
        f"{simulation.description} {plans_and_claims()[0][name].note}",
        Table(headings, rows),
    ]
    for kind, figure in figures.draw(results).items():
        parts.append(Illustration.of(f"{name}-{kind}", figure, caption))
    return Section(simulation.title, parts)


def _cells(finding: Finding) -> list[object]:
    """Return a claim's row of the report: where, what, the published value, and then ours.

    Our estimate and its verdict are given for each reading of the stopping rule.
    """
    cells: list[object] = [finding.claim.where, finding.claim.text, _published_text(finding.claim)]
    for reading in READINGS:
        cells += [_estimate_text(finding.estimates[reading]), _coloured(finding.verdicts[reading])]
    return cells


def _coloured(verdict: str) -> Verdict:
    """Return a verdict as a cell that is good, fair or bad. A calibrated one has no colour."""
    match verdict:
        case "replicates":
            return Verdict(verdict, "good")
        case "near":
            return Verdict(verdict, "fair")
        case "does not":
            return Verdict(verdict, "bad")
    return Verdict(verdict, "")


def verdict_counts(replication: Replication) -> tuple[list[str], list[list[Any]]]:
    """Return headings and rows that count the verdicts, by simulation and reading."""
    counts = Counter(
        (finding.claim.simulation, reading, verdict)
        for finding in replication.findings
        for reading, verdict in finding.verdicts.items()
    )

    def text(name: str, reading: str) -> str:
        """List one simulation's verdicts under a reading, as in "replicates 3, near 1"."""
        given = [(verdict, counts[name, reading, verdict]) for verdict in VERDICTS]
        return ", ".join(f"{verdict} {count}" for verdict, count in given if count)

    rows = [[name, *(text(name, reading) for reading in READINGS)] for name in replication.results]
    return ["simulation", *(f"{reading} reading" for reading in READINGS)], rows


def _row(finding: Finding) -> dict[str, Any]:
    """Return a finding's row of replication.csv."""
    claim = finding.claim
    row: dict[str, Any] = {
        "simulation": claim.simulation,
        "where": claim.where,
        "claim": claim.text,
        "published": claim.value,
        "our_bound": "" if claim.value is not None else _published_text(claim),
    }
    for reading in READINGS:
        ours = finding.estimates[reading]._asdict() | {"verdict": finding.verdicts[reading]}
        row |= {f"{reading}_{name}": value for name, value in ours.items()}
    return row | {"ours_is_synthetic": True}


def _published_text(claim: Claim) -> str:
    """Format a claim's published number, or else our bound for it, as in "above 100"."""
    if claim.value is not None:
        return f"{claim.value:,g}"
    return f"above {claim.above:g}" if claim.above is not None else f"below {claim.below:g}"


def _estimate_text(estimate: MeanInterval) -> str:
    """Format our mean with its interval, if it has one, and the number of replications."""
    size = max(abs(estimate.mean), abs(estimate.high - estimate.mean))
    digits = 3
    if size >= 100:
        digits = 0
    elif size >= 1.5:
        digits = 1
    mean, low, high = (f"{value:,.{digits}f}".replace("-", "−") for value in estimate[:3])
    if estimate.n < 2:
        return f"{mean} (n = 1)" if estimate.n else "n = 0"
    return f"{mean} ({low} to {high}, n = {estimate.n})"
