"""A study whose protocol tests old material at moments."""

from analysis.paper.dataset import RecallDataset, with_neighbouring_moments
from analysis.scores.dataset import Dataset
from human_exp.protocol import Protocol
from human_exp.protocol.squares import is_confounded
from human_exp.session.results import Performance

_OF_THE_DESIGN = "materials", "learning", "testing", "test_moments", "tested_once", "factors"


def with_recall_design(dataset: Dataset, protocol: Protocol) -> Dataset:
    """Return the dataset as a `RecallDataset` if it has old recall at moments, or else as it is.

    If it has no contrasts, it gets those between neighbouring moments. Its notes gain any warnings
    that moments are confounded with sequences.
    """
    description = dataset.description
    names = [outcome.name for outcome in description.outcomes]
    if "old_recall" not in names or "moment" not in description.factors:
        return dataset
    parts = dataset.common_fields()
    if not description.contrasts:
        parts["description"] = with_neighbouring_moments(description, dataset.trials)
    if dataset.sessions:
        parts["notes"] += tuple(_imbalances(protocol, dataset.sessions.analysed))
    moments = tuple(map(int, description.factors["moment"].levels))
    return RecallDataset(**parts, moments=moments)


def is_the_papers(protocol: Protocol | None) -> bool:
    """Return whether a protocol has the 2004 experiment's materials, parts, moments and factors.

    One whose groups take all possible orders of the tests does not count.
    """
    if protocol is None or protocol.square == "all":
        return False
    papers = Protocol()
    return all(getattr(protocol, name) == getattr(papers, name) for name in _OF_THE_DESIGN)


def _imbalances(protocol: Protocol, analysed: list[Performance]) -> list[str]:
    """Return warnings that moments are confounded with sequences.

    There is one for each condition in which only some counterbalancing groups have participants,
    and one if the protocol's own square of test orders is not balanced.
    """
    filled = {session.cell for session in analysed}
    causes = []
    for condition in protocol.conditions:
        cells = protocol.cells_of(condition)
        count = len(filled.intersection(cells))
        if 0 < count < len(cells) and protocol.orders(condition):
            whose = f" ({condition})" if protocol.factors else ""
            causes.append(f"Only {count} of the {len(cells)} groups have participants{whose}")
    if not isinstance(protocol.square, str) and is_confounded(protocol.square):
        causes.append("The square is not balanced")
    return [
        f"{cause}, so differences between moments may be differences between sequences."
        for cause in causes
    ]
