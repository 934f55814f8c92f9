"""The interface of a model that competes in a comparison, for ours and users' own alike."""

import copy
import math
import reprlib
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.errors import InputError

if TYPE_CHECKING:
    from analysis.comparison.trials import ParticipantTrials, TrialEvent

Values = Mapping[str, Any]
UNRELATED = 0.5  # the mean squared distance between two random binary codes
_WIDE = 4  # a range of such a ratio is searched evenly in its logarithm


class Range(NamedTuple):
    """The bounds between which a fit searches a value.

    Parameters
    ----------
    low, high : float
    is_whole : bool
        Whether only whole numbers will do.
    """

    low: float
    high: float
    is_whole: bool = False

    def unrounded(self, share: Any) -> Any:
        """Return the value at a share (0 to 1) of the way from `low` to `high`.

        A wide range is measured on a logarithmic scale, and any other on a linear one.
        """
        if self._is_wide:
            return self.low * (self.high / self.low) ** share
        return self.low + (self.high - self.low) * share

    def at(self, share: float) -> float:
        """Return the value at a share of the way from `low` to `high`, rounded for reports.

        It is rounded to a whole number if the range is of whole numbers, and otherwise to three
        significant digits. A wide range is measured on a logarithmic scale.
        """
        value = self.unrounded(share)
        return round(value) if self.is_whole else float(f"{round(value, 12):.3g}")

    def share_of(self, value: float) -> float:
        """Return how far along the range a value lies, from 0 to 1. It inverts `unrounded`.

        A value outside the range counts as the nearer bound.
        """
        value = min(max(value, self.low), self.high)
        if self._is_wide:
            return math.log(value / self.low, self.high / self.low)
        return (value - self.low) / (self.high - self.low)

    @property
    def _is_wide(self) -> bool:
        """Whether the range is positive and spans a ratio of 4 or more, so its scale is a log."""
        return self.low > 0 and self.high >= _WIDE * self.low


# People's paces are log-normal. These are the ranges of their median and of their log SD.
PACE = {"mapping": Range(1, 30), "pace_sd": Range(0, 2)}


class Contender:
    """A model of how one participant learns. Subclass it, and write `start`, `predict` and `learn`.

    Each twin of a participant is a shallow copy of the contender, on which `start` is called.
    A response rule turns its predictions into the probability of each answer.

    Attributes
    ----------
    name : str
        Its `source` in tables, and what `--contender` takes.
    label : str
        For reports. By default the name.
    free : dict of Range
        The values of its own that a fit searches.
    defaults : dict
        What they are without a fit, by default the middle of each range, and any other values of
        its own that `--set` may change.
    has_pace : bool
        Whether it uses ``values["pace"]``: how much a presentation teaches this participant.
    """

    name: str
    label: str = ""
    free: Mapping[str, Range] = {}
    defaults: Values = {}
    has_pace: bool = True
    is_baseline: bool = False
    rule: Values = {}  # values of the response rule that are never fitted for it

    def start(self, items: tuple[str, ...], values: Values, generator: np.random.Generator) -> None:
        """Reset this copy to stand for a new participant, who knows nothing yet.

        A subclass must write this method. Here it raises `InputError`.

        Parameters
        ----------
        items : tuple of str
            Every item that this participant will meet.
        values : mapping
            Its own values, and `pace`.
        generator : numpy.random.Generator
            For any random numbers, so that results can be repeated.
        """
        raise InputError(f"The contender {self.name} needs a method start.")

    def predict(self, material: str, shown: tuple[str, ...]) -> ArrayLike:
        """Say what comes after the first items of a sequence, without learning.

        A subclass must write this method. Here it raises `InputError`.

        Parameters
        ----------
        material : str
            The list that the sequence belongs to.
        shown : tuple of str
            The sequence's items so far. The last is the cue.

        Returns
        -------
        array, shape (items,)
            Each item's distance from what it expects: 0 for a perfect match, and about 0.5 for an
            item that has nothing to do with it. For probabilities `p`, return ``0.5 * (1 - p)``.
        """
        raise InputError(f"The contender {self.name} needs a method predict.")

    def learn(self, material: str, sequence: tuple[str, ...]) -> None:
        """Learn from one presentation of a sequence. It comes after the trial's predictions.

        A subclass must write this method. Here it raises `InputError`.

        Parameters
        ----------
        material : str
            The list that the sequence belongs to.
        sequence : tuple of str
            Its items, in order.
        """
        raise InputError(f"The contender {self.name} needs a method learn.")

    def answered(self, material: str, answer: str | None, is_correct: bool) -> None:
        """Receive the participant's answer, after predicting it. By default this does nothing.

        Parameters
        ----------
        material : str
            The list that was asked about.
        answer : str or None
            None is "don't know".
        is_correct : bool
            Whether it was the expected item.
        """

    # What a comparison calls. Only our networks and the baselines override these.

    @property
    def title(self) -> str:
        """Its name in reports: the label, if it has one."""
        return self.label or self.name

    @property
    def uses_answers(self) -> bool:
        """Whether the answers that are given affect it, which is so if it overrides `answered`."""
        return type(self).answered is not Contender.answered

    @property
    def learns(self) -> bool:
        """Whether its predictions depend on what it was taught. Only some baselines' do not."""
        return True

    def takes(self, name: str) -> bool:
        """Return whether it has a value of this name, among its free values or its defaults."""
        return name in self.free or name in self.defaults

    def checked(self, values: Values) -> dict[str, Any]:
        """Return some of its own values, which may be text, each converted to its type.

        A free value is a float or an int, and any other has the type of its default. Refuses a
        value that cannot be converted.
        """
        typed = dict(values)
        for name, value in values.items():
            if name in self.free:
                kind: Any = int if self.free[name].is_whole else float
            else:
                kind = type(self.defaults[name])
            try:
                if kind is bool and isinstance(value, str):
                    typed[name] = {"true": True, "false": False}[value.lower()]
                else:
                    typed[name] = kind(value)
            except (KeyError, TypeError, ValueError):
                raise InputError(f"{name} must be of type {kind.__name__}, not {value}.") from None
        return typed

    def twin(self, trials: "ParticipantTrials", values: Values, seed: int) -> "Contender":
        """Return a new twin for these trials, which is a copy on which `start` was called."""
        twin = copy.copy(self)
        twin.start(trials.items, values, np.random.default_rng(seed))
        return twin

    def follow(self, trials: "ParticipantTrials", values: Values, seed: int) -> np.ndarray:
        """Run a new twin through a participant's trials. Returns its distances (answers, items)."""
        with self.explaining_errors(values):
            return self.twin(trials, values, seed).meet(trials.events, len(trials.items))

    @contextmanager
    def explaining_errors(self, values: Values | None = None) -> Iterator[None]:
        """Turn an error in a user's class into an `InputError` that names the line and `values`.

        An error that did not pass through the user's code is ours, and is raised as it is.
        """
        try:
            yield
        except Exception as error:
            files = {
                method.__code__.co_filename
                for kind in type(self).__mro__
                if not kind.__module__.startswith("analysis.comparison.")
                for method in vars(kind).values()
                if hasattr(method, "__code__")
            }
            own = [at for at in traceback.extract_tb(error.__traceback__) if at.filename in files]
            if isinstance(error, InputError):
                if not values:
                    raise
                message = str(error)
            elif own:
                message = (
                    f"The contender {self.name} failed in {own[-1].filename}, line "
                    f"{own[-1].lineno}: {type(error).__name__}: {str(error).rstrip('.')}."
                )
            else:
                raise
            used = {k: v for k, v in (values or {}).items() if self.has_pace or k != "pace"}
            if used:
                message += f" It had {in_words(used)}."
            raise InputError(message) from error

    def meet(self, events: Iterable["TrialEvent"], items: int) -> np.ndarray:
        """Have this twin learn what is taught and predict what is asked, in some events.

        After each prediction it is told the answer that was given. `items` is the number of items.
        Returns its distances, shaped (questions, items).
        """
        predictions = []
        for material, sequence, is_taught, answer, is_correct in events:
            if is_taught:
                self.learn(material, sequence)
            else:
                predictions.append(np.array(self.predict(material, sequence)))
                self.answered(material, answer, is_correct)
        return self.as_distances(predictions, items)

    def as_distances(self, predictions: list[Any], items: int) -> np.ndarray:
        """Stack results of `predict` into an array shaped (predictions, items).

        Refuses them unless each has a finite number for every item.
        """
        try:
            distances = np.array(predictions, np.float32).reshape(len(predictions), items)
        except (TypeError, ValueError):
            distances = np.array(np.nan)
        if not np.isfinite(distances).all():
            raise InputError(
                f"The contender {self.name}: predict must return a finite number for each of the "
                f"{items} items{_first_fault(predictions, items)}."
            )
        return distances


def in_words(values: Values) -> str:
    """Return values as in "rate = 0.1, decay = 2"."""
    return ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in values.items()
    )


def _first_fault(predictions: list[Any], items: int) -> str:
    """Return a clause that says what is wrong with the first bad prediction, or ""."""
    for number, predicted in enumerate(predictions, 1):
        given = np.asarray(predicted)
        if given.dtype.kind not in "biuf":
            fault = f"is {reprlib.repr(given.tolist())}"
        elif given.size != items:
            fault = f"has the shape {given.shape}" if given.ndim else "is a single number"
        elif not np.isfinite(given).all():
            fault = f"contains {given[~np.isfinite(given)][0]}"
        else:
            continue
        which = f"prediction {number}" if len(predictions) > 1 else "prediction"
        return f", but its {which} {fault}"
    return ""
