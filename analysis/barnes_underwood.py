"""People learning A-B and then A-C paired associates (Barnes & Underwood, 1959)."""

ORIGIN = (
    "Barnes & Underwood (1959); approximate, read from the redrawn figure in O'Reilly et al., "
    "Computational Cognitive Neuroscience (CC BY 4.0)"
)
TRIALS = (1, 5, 10, 20)  # on the A-C list
RECALLED = {"AB": (0.85, 0.68, 0.63, 0.52), "AC": (0.41, 0.78, 0.91, 0.93)}
