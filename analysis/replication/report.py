"""The replication as one HTML page and one CSV file."""

from collections import Counter
from pathlib import Path
from typing import Any

from analysis.replication.claims import Claim, plans_and_claims
from analysis.replication.verdicts import READINGS, RULE, VERDICTS, Finding, Replication
from analysis.reports import write_report
from analysis.simulations import figures
from analysis.simulations.summaries import MeanInterval
from engine.files.tables import write_csv


def write(replication: Replication, folder: str | Path) -> None:
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    write_csv(folder / "replication.csv", map(_row, replication.findings))
    sections = [
        {
            "simulation": results.simulation,
            "note": plans_and_claims()[0][name].note,
            "findings": [each for each in replication.findings if each.claim.simulation == name],
            "figures": figures.draw(results),
        }
        for name, results in replication.results.items()
    ]
    write_report(
        folder / "report.html",
        "replication.html",
        seed=replication.seed,
        rule=RULE,
        readings=READINGS,
        verdict_counts=verdict_counts(replication),
        sections=sections,
        published=_published,
        ours=_ours,
    )


def verdict_counts(replication: Replication) -> tuple[list[str], list[list[Any]]]:
    """Headings and rows: how many claims got each verdict, by simulation and reading."""
    counts = Counter(
        (finding.claim.simulation, reading, verdict)
        for finding in replication.findings
        for reading, verdict in finding.verdicts.items()
    )

    def text(name: str, reading: str) -> str:
        given = [(verdict, counts[name, reading, verdict]) for verdict in VERDICTS]
        return ", ".join(f"{verdict} {count}" for verdict, count in given if count)

    rows = [[name, *(text(name, reading) for reading in READINGS)] for name in replication.results]
    return ["simulation", *(f"{reading} reading" for reading in READINGS)], rows


def _row(finding: Finding) -> dict[str, Any]:
    claim = finding.claim
    row: dict[str, Any] = {
        "simulation": claim.simulation,
        "where": claim.where,
        "claim": claim.text,
        "published": claim.value,
        "our_bound": "" if claim.value is not None else _published(claim),
    }
    for reading in READINGS:
        ours = finding.estimates[reading]._asdict() | {"verdict": finding.verdicts[reading]}
        row |= {f"{reading}_{name}": value for name, value in ours.items()}
    return row | {"ours_is_synthetic": True}


def _published(claim: Claim) -> str:
    if claim.value is not None:
        return f"{claim.value:,g}"
    return f"above {claim.above:g}" if claim.above is not None else f"below {claim.below:g}"


def _ours(estimate: MeanInterval) -> tuple[str, str]:
    """The mean, and under it the interval with the number of replications."""
    size = max(abs(estimate.mean), abs(estimate.high - estimate.mean))
    digits = 0 if size >= 100 else 1 if size >= 1.5 else 3
    mean, low, high = (f"{value:,.{digits}f}".replace("-", "−") for value in estimate[:3])
    if estimate.n < 2:
        return mean if estimate.n else "", f"n = {estimate.n}"
    return mean, f"{low} to {high}, n = {estimate.n}"
