"""Two questions that every class asks, answered with the networks as they stand."""

from collections.abc import Callable

from PySide6.QtWidgets import QSizePolicy

from simulator.explore.charts.states import noise_against_recall
from simulator.explore.model.frames import HistoryFrame
from simulator.explore.model.questions import NoiseAndRecall, Spelling, spellings
from simulator.explore.pages.page import BackgroundPage, in_equal_columns, show_first
from simulator.explore.pages.recalled import Recalled
from simulator.explore.playback import Playback
from simulator.plots.view import PlotView
from simulator.widgets.parts import column, framed, label

_CONTEXTS = (
    "To go on with a sequence, a network needs its context: its own hidden state a step earlier. "
    "NET 2 learned from NET 1's pseudopatterns, so it expects NET 1's contexts, but its own hidden "
    "units make other ones. That shows most where an item occurs twice. It can still protect the "
    "word, since its pseudopatterns carry contexts like NET 1's."
)
_NOT_YET = " Play to the end of the transfer to see it."
_NO_PUZZLE = (
    "The question arises where networks have context units and NET 2 learns from pseudopatterns. "
    "That is not so on either side here. Open “Two words in a row” from the gallery."
)
_SHARES = (
    "The shares add up to 100%, so items compete for noise however well they are known. And noise "
    "lands where the network can copy its input, which is not the same as knowing what comes next."
)


class WhyPage(BackgroundPage):
    """The tab on why NET 2 cannot spell, and why the share of noise is no measure of memory."""

    def __init__(self, playback: Playback) -> None:
        super().__init__(playback)
        self.spellings: list[Spelling] = []
        self.contexts, self.shares = label(wrap=True), label(wrap=True)
        self.headings = [label(role="hint") for _ in range(3)]
        self.recitals = [Recalled() for _ in range(3)]
        self.plots = [PlotView(playback.export) for _ in range(2)]
        titles = [
            label("Why can't NET 2 spell the word that it protects?", "strong"),
            label("Why is the share of noise no measure of memory?", "strong"),
        ]
        for text in *titles, *self.headings:
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        left = column(titles[0], self.contexts, margin=10, spacing=3)
        for heading, recital in zip(self.headings, self.recitals, strict=True):
            left.addWidget(heading)
            left.addWidget(recital, 100)
        left.addStretch(1)
        right = column(titles[1], self.shares, margin=10, spacing=3)
        for plot in self.plots:
            right.addWidget(plot, 1)
        self.setLayout(in_equal_columns(framed(left), framed(right)))

    def work_for(self, frame: HistoryFrame) -> Callable[[], object]:
        """Return a function that gathers the evidence for the tab from a frame's networks.

        That function returns the frame, NET 2's spellings of the first sequence (none where the
        question does not arise), and each side's `NoiseAndRecall`.
        """

        def work() -> tuple[HistoryFrame, list[Spelling], list[NoiseAndRecall]]:
            """Return the frame, NET 2's spellings, and each side's noise against its recall."""
            dual = [side for side in frame.shown if side.borrows_contexts]
            found = spellings(dual[0]) if dual else []
            return frame, found, [NoiseAndRecall.of(side) for side in frame.sides]

        return work

    def show_result(
        self, result: tuple[HistoryFrame, list[Spelling], list[NoiseAndRecall]]
    ) -> None:
        """Show NET 2's spellings and each side's bars, under their explanations."""
        frame, self.spellings, comparisons = result
        has_transfer = any(step.transferred for side in frame.shown for step in side.run.progress)
        text = _CONTEXTS if has_transfer else _CONTEXTS + _NOT_YET
        self.contexts.setText(text if self.spellings else _NO_PUZZLE)
        count = len(self.spellings)
        views = show_first(self.headings, count), show_first(self.recitals, count)
        for spelling, heading, recital in zip(self.spellings, *views, strict=True):
            heading.setText(spelling.heading)
            recital.show_recital(spelling.recital, frame)
        self.shares.setText(f"{_SHARES} {comparisons[0].example}")
        for view, comparison in zip(
            show_first(self.plots, len(comparisons)), comparisons, strict=True
        ):
            view.show_plot(noise_against_recall(comparison))
