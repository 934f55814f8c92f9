"""Finite-state grammars, such as Reber's, which give fresh strings in every epoch."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from engine.errors import InputError
from engine.files.validation import SimulationTable
from engine.words import listed

UNGRAMMATICAL = " (ungrammatical)"
String = tuple[str, ...]

_MOST_HELD_OUT = 1 / 3  # the test strings' total probability, at most
_TRIES = 200  # for each string wanted


class Walk(NamedTuple):
    """A string that a grammar gave, with the probability of the path that gave it."""

    symbols: String
    chance: float


class Grammar(SimulationTable):
    """A finite-state grammar, which gives fresh strings to learn in every epoch.

    A string starts in the first state that is named, and ends in the one with no way out.

    Parameters
    ----------
    transitions : sequence of str
        Each is a state, a symbol and the next state, as in "0 B 1". A state's ways out are equally
        likely.
    strings : int
        Fresh ones in each epoch.
    test_strings : int
        The most that are set aside for tests, and never shown. Each has an ungrammatical twin.
    longest : int
        The most symbols in a string.
    """

    transitions: Annotated[tuple[str, ...], Field(min_length=2, max_length=2000)]
    strings: int = Field(default=20, ge=1, le=5000)
    test_strings: int = Field(default=30, ge=1, le=1000)
    longest: int = Field(default=16, ge=2, le=200)

    @property
    def alphabet(self) -> list[str]:
        """The symbols of its transitions, each once."""
        return list(dict.fromkeys(transition.split()[1] for transition in self.transitions))

    def state_errors(self) -> Iterator[str]:
        """Yield a message if there are several end states, and one if a state is never reached.

        Either is most likely a mistyped state.
        """
        ways = _ways_out(self.transitions)
        reached = [next(iter(ways))]
        for state in reached:
            reached += dict.fromkeys(to for _, to in ways.get(state, ()) if to not in reached)
        if len(ends := [state for state in reached if state not in ways]) > 1:
            yield (
                f"the states {listed(ends)} have no way out, so a string could end in each. "
                "Correct the one that is mistyped or, if all are endings, give them one name."
            )
        if unreached := [state for state in ways if state not in reached]:
            yield (
                f"nothing leads from the first state, {reached[0]}, to {listed(unreached)}. "
                "Correct that, or remove those transitions."
            )

    def fresh(self, unseen: Collection[String], generator: np.random.Generator) -> list[String]:
        """Draw one epoch's random strings, without any of those that must stay `unseen`."""
        strings = (walk.symbols for walk in self._walks(generator, 10 * _TRIES * self.strings))
        return list(islice((string for string in strings if string not in unseen), self.strings))

    def legal_after(self, symbols: Sequence[str]) -> list[set[str]]:
        """Return, for each symbol of a string, the symbols that may come next.

        There are none once the string has broken the rules.
        """
        ways, legal = _ways_out(self.transitions), []
        options = next(iter(ways.values()))  # the ways out of all the states that it may be in
        for symbol in symbols:
            states = {state for allowed, state in options if allowed == symbol}
            options = [way for state in states for way in ways.get(state, ())]
            legal.append({allowed for allowed, _ in options})
        return legal

    def _walks(self, generator: np.random.Generator, tries: int) -> Iterator[Walk]:
        """Take so many random paths, and yield those that end with 2 to `longest` symbols."""
        ways = _ways_out(self.transitions)
        for _ in range(tries):
            state, symbols, chance = next(iter(ways)), [], 1.0
            for draw in generator.random(self.longest).tolist():
                chance /= len(ways[state])
                symbol, state = ways[state][int(draw * len(ways[state]))]
                symbols.append(symbol)
                if state not in ways:
                    if len(symbols) > 1:
                        yield Walk(tuple(symbols), chance)
                    break

    @model_validator(mode="after")
    def _check(self) -> Self:
        """Raise `InputError` for a malformed transition, or if it gives under three strings."""
        for transition in self.transitions:
            if len(transition.split()) != 3:
                raise InputError(
                    f'{transition!r} is not a state, a symbol and a state, as "0 B 1" is.'
                )
        if len({walk.symbols for walk in self._walks(np.random.default_rng(0), _TRIES)}) < 3:
            raise InputError(
                f"It gives hardly any strings of 2 to {self.longest} symbols. A string ends in a "
                "state that has no way out."
            )
        return self


@lru_cache(maxsize=64)
def test_strings(grammar: Grammar, seed: int) -> tuple[tuple[String, ...], tuple[String, ...]]:
    """Choose a grammar's strings for tests. Returns them, and their ungrammatical versions.

    In such a version one symbol breaks the rules. Test strings are never taught, so rare ones are
    chosen: a few common ones would use up the probability that may be held out.
    """
    generator = np.random.default_rng(seed)
    walks = list(grammar._walks(generator, max(_TRIES, 20 * grammar.test_strings)))
    chance_left = _MOST_HELD_OUT * sum(dict(walks).values())
    low_chance = min(walk.chance for walk in walks[:50])
    chosen: list[String] = []
    for symbols, chance in walks:
        if len(chosen) == grammar.test_strings:
            break
        is_rare = chance <= max(chance_left / 8, low_chance)
        if is_rare and symbols not in chosen and (not chosen or chance <= chance_left):
            chosen.append(symbols)
            chance_left -= chance
    twins = (_with_one_violation(grammar, string, generator) for string in chosen)
    return tuple(chosen), tuple(filter(None, twins))


def _with_one_violation(
    grammar: Grammar, string: String, generator: np.random.Generator
) -> String | None:
    """Return the string with a random inner symbol replaced by one that the grammar forbids there.

    Returns None if there is no such replacement.
    """
    legal = grammar.legal_after(string)
    breaches = [
        (*string[:at], symbol, *string[at + 1 :])
        for at in range(1, max(2, len(string) - 1))
        for symbol in grammar.alphabet
        if symbol not in legal[at - 1]
    ]
    return breaches[generator.integers(len(breaches))] if breaches else None


@lru_cache(maxsize=64)
def _ways_out(transitions: tuple[str, ...]) -> dict[str, list[tuple[str, str]]]:
    """Return the ways out of each state, each as a symbol and the state that it leads to."""
    ways: dict[str, list[tuple[str, str]]] = {}
    for state, symbol, to in map(str.split, transitions):
        ways.setdefault(state, []).append((symbol, to))
    return ways
