"""Scoring typed answers, without regard to letter case, by the rules of the study's language."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from rapidfuzz.distance import DamerauLevenshtein

_SHORTEST_WITH_TYPO = 4  # letters; one edit turns a shorter word into too many others
# In these languages i and ı are two letters, whose capitals are İ and I.
_TURKIC = "tr", "az"
_APOSTROPHES = str.maketrans("’‘ʼ", "'''")  # word processors write ’, and keyboards type '


def fold(text: str, language: str) -> str:
    """Return text in a form that ignores case, extra spaces and the style of apostrophes.

    In Turkish and Azerbaijani, i and ı stay two letters.
    """
    text = " ".join(unicodedata.normalize("NFC", text).translate(_APOSTROPHES).split())
    if _is_turkic(language):
        text = text.replace("I", "ı")
    return unicodedata.normalize("NFC", text.replace("İ", "i").casefold())


def capitals(text: str, language: str) -> str:
    """Return the text in capitals. A letter without a capital of its own, such as ß, is kept."""
    if _is_turkic(language):
        text = text.replace("i", "İ")
    return "".join(letter.upper() if len(letter.upper()) == 1 else letter for letter in text)


def _is_turkic(language: str) -> bool:
    """Return whether a language is Turkish or Azerbaijani, which have a dotless i."""
    return language.lower().replace("_", "-").partition("-")[0] in _TURKIC


class Scorer:
    """Reads and scores the typed answers of one protocol.

    Parameters
    ----------
    items : iterable of str
        Every item of the protocol.
    language : str
        The protocol's language, such as "en" or "tr".
    accept : mapping
        For some items, other answers that count as right.
    typos : int
        The edits that are forgiven: a wrong, missing or added letter, or two that are swapped.
    """

    def __init__(
        self, items: Iterable[str], language: str, accept: Mapping[str, Sequence[str]], typos: int
    ) -> None:
        items = list(items)
        self._language = language
        self._typos = typos
        self._accepted = {
            self.fold(item): [*map(self.fold, others)] for item, others in accept.items()
        }
        self._spellings = {self.fold(item): item for item in items}
        self._in_capitals = all(item == item.upper() for item in items)

    def fold(self, text: str) -> str:
        """Return the text without differences of case or spacing, in the protocol's language."""
        return fold(text, self._language)

    def echo(self, typed: str) -> str:
        """Return what the screen shows of typed text: capitals, if all the items are in them."""
        return capitals(typed, self._language) if self._in_capitals else typed

    def read(self, typed: str) -> str:
        """Return the item that the typed text equals in any case, or else the text as echoed."""
        shown = self.echo(typed)
        return self._spellings.get(self.fold(shown), shown)

    def is_item(self, typed: str) -> bool:
        """Return whether the typed text is any item of the protocol, apart from its case."""
        return self.fold(self.echo(typed)) in self._spellings

    def is_exact(self, typed: str, expected: str) -> bool:
        """Return whether the answer is the expected item, apart from its case."""
        return self.fold(expected) in (self.fold(typed), self.fold(self.echo(typed)))

    def is_right(self, typed: str, expected: str) -> bool:
        """Return whether the answer is the expected item, one accepted for it, or a typo of those.

        A typo counts only if the protocol forgives typos, in a word of four letters or more.
        Another item of the protocol is an intrusion, and never a typo.
        """
        answer, item = self.fold(typed), self.fold(expected)
        targets = [item, *self._accepted.get(item, ())]
        if self.is_exact(typed, expected) or answer in targets:
            return True
        if not self._typos or answer in self._spellings:
            return False
        return any(
            len(target) >= _SHORTEST_WITH_TYPO
            and DamerauLevenshtein.distance(answer, target) <= self._typos
            for target in targets
        )
