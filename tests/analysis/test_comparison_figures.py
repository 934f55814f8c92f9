"""The numbers in the figures and sentences of a comparison, against the data behind them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis import Model, Runner, compare, open_scores
from analysis.comparison.twins import CONTENDERS
from tests.figures import plot_named, points, spread

ANSWERS = Path(__file__).with_name("scores") / "trial-rows-utf16.txt"
MOMENTS = [1, 5, 10, 20]
PEOPLE = "People (n = 12)"


@pytest.fixture(scope="module")
def comparison():
    model = Model(settings={"transfer": "copy"}, networks=2)
    return compare(open_scores(ANSWERS), model, Runner(1))


def by_hand(trials, along="moment", groups="group"):
    """Per cent of old recall and its interval, with the variance pooled within the groups."""
    tests = trials[(trials.material == "old") & trials.moment.notna()].assign(all=1)
    scores = 100 * tests.pivot_table("correct", [groups, "participant"], along).astype(float)
    grouped = scores.groupby(groups)
    df = len(scores) - len(grouped)
    variance = ((scores - grouped.transform("mean")) ** 2).sum() / df
    se = np.sqrt(variance * (1 / grouped.size()).sum()) / len(grouped)
    mean, margin = grouped.mean().mean().to_numpy(), stats.t.ppf(0.975, df) * se.to_numpy()
    return mean, np.clip([mean - margin, mean + margin], 0, 100)


def sources(comparison):
    twins = comparison.contest.twins
    return {PEOPLE: comparison.dataset.trials} | {
        CONTENDERS[n].label: twins[n].trials for n in twins
    }


def test_people_and_each_contender_are_drawn_where_their_answers_put_them(comparison):
    (axes,) = plot_named(comparison.document, "comparison").axes
    for label, trials in sources(comparison).items():
        mean, interval = by_hand(trials)
        assert np.array(points(axes, label)) == pytest.approx(np.array([MOMENTS, mean]))
        assert spread(axes, label) == pytest.approx(interval)
    assert (axes.get_title(), axes.get_ylabel()) == ("Old material", "Correct (%)")


def test_serial_positions(comparison):
    (axes,) = plot_named(comparison.document, "positions").axes
    for label, trials in sources(comparison).items():
        mean, interval = by_hand(trials, "position", "all")
        assert np.array(points(axes, label)) == pytest.approx(np.array([[2, 3, 4, 5], mean]))
        if label == PEOPLE:
            assert spread(axes, label) == pytest.approx(interval)


def test_the_papers_own_simulation_is_drawn_as_it_is_tabulated(comparison):
    grid = np.reshape(plot_named(comparison.document, "simulation").axes, (2, 3))
    table = pd.DataFrame(comparison.rows()).query("scoring == 'rms'")
    labels = {"refresh": "Model with refreshing", "none": "Model without refreshing"}
    for axes, mapping in zip(grid[0], (7.5, 1), strict=False):
        assert axes.get_title().startswith(f"1 presentation = {mapping} epoch")
        for source, label in labels.items():
            own = table[(table.source == source) & (table.epochs_per_presentation == mapping)]
            x, y = points(axes, label)
            assert (x.round().tolist(), y) == (MOMENTS, pytest.approx(100 * own["mean"].to_numpy()))
            ends = own[["ci_low", "ci_high"]].to_numpy(float).T
            assert spread(axes, label) == pytest.approx(100 * ends.clip(0, 1))
    whole = pd.DataFrame(comparison.contest.curves.whole_rows())
    for axes, measure in zip(grid[:, 2], ["old_recall", "new_recall"], strict=True):
        for drawn, source in zip(axes.lines, labels, strict=False):
            own = whole[(whole.source == source) & (whole.measure == measure)].set_index("epoch")
            assert drawn.get_ydata() == pytest.approx(100 * own["mean"][drawn.get_xdata()])


def test_each_change_in_the_table_has_the_direction_and_size_of_the_data(comparison):
    (section,) = (s for s in comparison.document.sections if s.title == "Distances and changes")
    for label, level, *cells in section.parts[1].rows:
        mean, _ = by_hand(sources(comparison)[label])
        found = [re.match(r"(rises|falls|level) ?([\d.]*)", cell).groups() for cell in cells]
        said = [float(size or 0) * (-1 if verb == "falls" else 1) for verb, size in found]
        assert [float(level), *said] == pytest.approx([mean[0], *np.diff(mean)], abs=0.051)
