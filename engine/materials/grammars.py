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

_MOST_HELD_OUT = 1 / 3  # of what the grammar would give
_TRIES = 200  # for each string wanted


class Walk(NamedTuple):
    symbols: String
    chance: float


class Grammar(SimulationTable):
    """A string starts in the first state that is named, and ends in the one with no way out.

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
        Symbols in a string.
    """

    transitions: Annotated[tuple[str, ...], Field(min_length=2, max_length=2000)]
    strings: int = Field(default=20, ge=1, le=5000)
    test_strings: int = Field(default=30, ge=1, le=1000)
    longest: int = Field(default=16, ge=2, le=200)

    @property
    def alphabet(self) -> list[str]:
        return list(dict.fromkeys(each.split()[1] for each in self.transitions))

    def slips(self) -> Iterator[str]:
        """Describe what looks like a mistyped state: one that is never reached, or a second end."""
        ways = _ways(self.transitions)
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
        """One epoch's strings."""
        walks = (walk.symbols for walk in self._walks(generator, 10 * _TRIES * self.strings))
        return list(islice((each for each in walks if each not in unseen), self.strings))

    def legal_after(self, symbols: Sequence[str]) -> list[set[str]]:
        """The symbols that may follow each one. There are none once it has broken the rules."""
        ways, legal = _ways(self.transitions), []
        states = {next(iter(ways))}
        for symbol in symbols:
            states = {to for state in states for s, to in ways.get(state, ()) if s == symbol}
            legal.append({s for state in states for s, _ in ways.get(state, ())})
        return legal

    def _walks(self, generator: np.random.Generator, tries: int) -> Iterator[Walk]:
        ways = _ways(self.transitions)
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
        for each in self.transitions:
            if len(each.split()) != 3:
                raise InputError(f'{each!r} is not a state, a symbol and a state, as "0 B 1" is.')
        if len({each.symbols for each in self._walks(np.random.default_rng(0), _TRIES)}) < 3:
            raise InputError(
                f"It gives hardly any strings of 2 to {self.longest} symbols. A string ends in a "
                "state that has no way out."
            )
        return self


@lru_cache(maxsize=64)
def test_strings(grammar: Grammar, seed: int) -> tuple[tuple[String, ...], tuple[String, ...]]:
    """Grammatical ones, and for each a twin in which one symbol breaks the rules."""
    generator, chances = np.random.default_rng(seed), dict[String, float]()
    walks = list(grammar._walks(generator, max(_TRIES, 20 * grammar.test_strings)))
    room = _MOST_HELD_OUT * sum(dict(walks).values())
    for symbols, chance in walks:
        # A common string would use up the room, and leave the test with few.
        is_rare = chance <= max(room / 8, min(each.chance for each in walks[:50]))
        if is_rare and len(chances) < grammar.test_strings and (not chances or chance <= room):
            room -= chance * (symbols not in chances)
            chances[symbols] = chance
    twins = (_broken(grammar, each, generator) for each in chances)
    return tuple(chances), tuple(filter(None, twins))


def _broken(grammar: Grammar, string: String, generator: np.random.Generator) -> String | None:
    legal = grammar.legal_after(string)
    breaches = [
        (*string[:at], symbol, *string[at + 1 :])
        for at in range(1, max(2, len(string) - 1))
        for symbol in grammar.alphabet
        if symbol not in legal[at - 1]
    ]
    return breaches[generator.integers(len(breaches))] if breaches else None


@lru_cache(maxsize=64)
def _ways(transitions: tuple[str, ...]) -> dict[str, list[tuple[str, str]]]:
    """The ways out of each state: a symbol, and the state that it leads to."""
    ways: dict[str, list[tuple[str, str]]] = {}
    for state, symbol, to in map(str.split, transitions):
        ways.setdefault(state, []).append((symbol, to))
    return ways
