"""The human results of Ans, Rousset, French & Musca (2004), section 5.1.2.

Figure 9's values are not available. With eight participants a group and scores in quarters, one
whole-number solution fits each printed contrast, which fixes the changes but not the level.
"""

from typing import NamedTuple

import numpy as np

from analysis.statistics.contrasts import ContrastTest, t_test
from analysis.statistics.means import Means

SOURCE = "Ans, Rousset, French & Musca (2004)"
ORIGIN = f"derived from the reported statistics of {SOURCE}"
MOMENTS = (1, 5, 10, 20)
RECRUITED, KEPT, GROUPS = 35, 32, 4
NEW_RECALL_AT_END = 0.99  # printed in the text
NEW_RECALL_AT_FIRST = 0.48, 0.63  # derived from its F and MSe, if the curve never falls
LOWEST_OLD_RECALL = 0.60, 0.74  # derived: every mean is above 60%, and none above 100%


class ReportedChange(NamedTuple):
    """A change in old recall between two moments, as the paper reports it."""

    earlier: int
    later: int
    loss: float  # derived: earlier minus later, as a proportion of the characters
    F: float  # printed
    MSe: float  # printed

    @property
    def size(self) -> float:
        """The size of the change, whichever its direction."""
        return abs(self.loss)

    @property
    def se(self) -> float:
        """The standard error of the mean change, derived from F."""
        return self.size / self.F**0.5

    @property
    def sd(self) -> float:
        """The SD of one participant's change."""
        return self.se * KEPT**0.5

    @property
    def contrast(self) -> ContrastTest:
        """The loss (earlier less later) as a t test like our own, with the printed MSe."""
        change = Means(np.array(self.loss), np.array(self.se), KEPT - GROUPS)
        return t_test(change, self.sd**2)._replace(MSe=self.MSe)


DROP = ReportedChange(1, 5, 27 / 128, 11.57, 0.06)
RISE = ReportedChange(5, 10, -29 / 128, 17.57, 0.05)

# Old recall at each moment less that at the first, as the lowest and highest value allowed.
OLD_RECALL_CHANGES = ((0.0, 0.0), (-DROP.size,) * 2, (RISE.size - DROP.size,) * 2, (0.05, 0.09))

PRINTED_EFFECTS = {
    "old_recall": {
        "group": "F(1, 28) = 0.35, p = .78 (which fits 3 and 28 df)",
        "moment": "F(3, 84) = 7.91",
        "group × moment": "F(9, 84) = 1.15, p = .16 (which fits F = 1.51)",
    },
    "new_recall": {"moment": "F(3, 84) = 69.34"},
}
