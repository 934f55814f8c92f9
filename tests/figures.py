"""Reading numbers back out of a matplotlib figure, as a reader with a ruler would."""

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex


def line(axes, label):
    (found,) = (each for each in axes.lines if each.get_label() == label)
    return found


def points(axes, label):
    """The x and y of a labelled series, which must be in view on axes that run the usual way."""
    x, y = (np.asarray(values, float) for values in line(axes, label).get_data())
    for values, (low, high) in (x, axes.get_xlim()), (y, axes.get_ylim()):
        assert low <= np.nanmin(values) <= np.nanmax(values) <= high
    return x, y


def spread(axes, label):
    """The low and high end of the error bar or band at each point of a labelled series."""
    series = line(axes, label)
    colour, vertices = to_hex(series.get_color()), []
    for drawn in axes.collections:
        if isinstance(drawn, LineCollection) and to_hex(drawn.get_color()[0]) == colour:
            bars = (bar for bar in drawn.get_segments() if len(bar) == 2)
            vertices += [bar for bar in bars if bar[0, 0] == bar[1, 0]]
        elif isinstance(drawn, PolyCollection) and to_hex(drawn.get_facecolor()[0]) == colour:
            vertices += [path.vertices for path in drawn.get_paths()]
    x, y = np.vstack(vertices).T
    ends = [y[np.isclose(x, at)] for at in series.get_xdata()]
    return np.array([(own.min(), own.max()) if len(own) else (np.nan, np.nan) for own in ends]).T


def ticks(axis):
    """Each tick's text, by its place."""
    labels = (label.get_text() for label in axis.get_ticklabels())
    return dict(zip(axis.get_ticklocs(), labels, strict=True))


def plot_named(document, name):
    (plot,) = (each for each in document.plots if each.name == name)
    return plot.draw()
