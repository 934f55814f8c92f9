"""The texts that participants read: those that ship, and their wording for one protocol."""

from collections.abc import Mapping
from functools import cache

import tomlkit

from human_exp.protocol import formats
from human_exp.protocol.protocol import Protocol
from human_exp.trials.kind import fill_placeholders
from human_exp.trials.kinds import kind_texts

LANGUAGES = "en", "fr"


@cache
def shipped_file(language: str) -> str:
    """Return the content of a new study's file of texts, with those of all the kinds of trial."""
    general = (formats.SHIPPED / f"texts/{language}.toml").read_text(encoding="utf-8")
    of_kinds = {
        name: tomlkit.string(text, multiline="\n" in text)
        for name, text in kind_texts(language).items()
    }
    return f"{general}\n{tomlkit.dumps(of_kinds)}"


def for_protocol(protocol: Protocol, spelled: Mapping[str, str]) -> dict[str, str]:
    """Return every text, with {item} and {sequence} replaced by the words that fit the items.

    A text that the study's file does not spell out is the shipped one in its language, or else in
    English. The protocol's own texts are taken as they are.
    """
    language = protocol.language.lower() if protocol.language.lower() in LANGUAGES else "en"
    texts = formats.shipped(f"texts/{language}.toml") | kind_texts(language) | dict(spelled)
    del texts["format"]
    item, sequence = (texts[f"noun_{noun}"] for noun in nouns(protocol))
    fitted = {
        name: fill_placeholders(text, item=item, sequence=sequence) for name, text in texts.items()
    }
    return fitted | protocol.texts


def nouns(protocol: Protocol) -> tuple[str, str]:
    """Return the English words for one of the protocol's items, and for one of its sequences."""
    item = "item" if protocol.pictures else "word" if protocol.has_words else "character"
    return item, "pair" if protocol.has_pairs else "sequence"
