"""The protocol's rules, written from the paper's description and checked against a raw log."""

from itertools import groupby

PARTS = {1: "show recall", 2: "recall", 3: "show recall", 4: "show sum recall"}


def trials_of(events):
    """Each finished presentation, sum and recall, in order."""
    trials = []
    for event in events:
        if event.get("phase") == "practice" and "sequence" in event:
            continue
        if event["event"] == "shown" and event["kind"] == "sequence":
            trials.append(event | {"what": "show"})
        elif event["event"] == "summed":
            trials.append(event | {"what": "sum"})
        elif event["event"] == "resting" and event["step"] != trials[-1]["step"]:
            trials.append(event | {"what": "rest"})
        elif event["event"] == "recalled":
            if event["position"] == 2:
                trials.append(event | {"what": "recall", "typed": []})
            assert event["position"] == len(trials[-1]["typed"]) + 2
            trials[-1]["typed"].append(event.get("read_as", event["answer"]))
    return trials


def check_log(events, protocol):
    times = [event["t"] for event in events]
    assert times == sorted(times)
    trials = trials_of(events)
    assert len({trial["step"] for trial in trials}) == len(trials)
    for trial in trials:
        if trial["what"] == "sum":
            assert all(protocol.smallest_term <= t <= protocol.largest_term for t in trial["terms"])
        if trial["what"] == "recall":
            assert len(trial["typed"]) == len(trial["sequence"]) - 1
    assert [(t["what"], t["phase"]) for t in trials[:1]] == [("sum", "practice")]

    learning = [trial for trial in trials if trial["phase"].startswith("subphase")]
    learned = _check_learning(learning, protocol)
    (gate,) = (event for event in events if event["event"] == "gate")
    first_stimulus, limit = learning[0]["onsets"][0], 60 * protocol.gate_minutes
    assert abs(gate["t"] - first_stimulus - gate["seconds"]) < 0.05
    assert gate["passed"] == (gate["seconds"] < limit)
    after = trials[1 + len(learning) :]
    if gate["passed"]:
        assert learned
        _check_final(after, protocol, events[0])
    else:
        assert not after
        # The gate is checked between sequences, so at most one sequence's trial ends late.
        assert sum(trial["t"] - first_stimulus >= limit for trial in learning) <= 3


def _check_learning(trials, protocol):
    """Returns whether it ended with a perfect round of sub-phase 5."""
    blocks = [(key, list(b)) for key, b in groupby(trials, lambda t: (t["phase"], t["block"]))]
    planned = [(n, block) for n in PARTS for block in range(1, protocol.learning[n - 1].blocks + 1)]
    planned += [(5, number) for number in range(1, len(blocks) + 1)]
    count, perfect = len(protocol.materials["old"]), False
    for index, ((key, block), (subphase, number)) in enumerate(zip(blocks, planned, strict=False)):
        assert key == (f"subphase_{subphase}", number)
        assert not perfect, "nothing follows a perfect round"
        recalls = [trial for trial in block if trial["what"] == "recall"]
        if subphase == 5:
            perfect = sum(r["typed"] == list(r["sequence"][1:]) for r in recalls) == count
            pattern = ["sum", "recall"] * count + ["show"] * (0 if perfect else count)
        else:
            pattern = PARTS[subphase].split() * count
            shows = [trial["sequence"] for trial in block if trial["what"] == "show"]
            assert subphase == 2 or shows == [recall["sequence"] for recall in recalls]
        last = index == len(blocks) - 1
        assert [trial["what"] for trial in block] == (pattern[: len(block)] if last else pattern)
        for what in "show", "recall":
            sequences = [trial["sequence"] for trial in block if trial["what"] == what]
            assert len(set(sequences)) == len(sequences)
            assert set(sequences) <= set(protocol.materials["old"])
    return perfect


def _check_final(trials, protocol, start):
    new = protocol.materials["new"][0] if start["condition"] == "interference" else None
    order = iter(protocol.orders(start["condition"])[start["group"] - 1])
    expected = [("rest", None)]
    for moment in range(1, max(protocol.test_moments) + 1):
        expected.append(("show" if new else "rest", new))
        if moment in protocol.test_moments:
            old = protocol.materials["old"][next(order) - 1]
            expected += [("sum", None), ("recall", old), ("sum", None)]
            expected += [("recall", new)] if new else []
    assert [(trial["what"], trial.get("sequence")) for trial in trials] == expected
