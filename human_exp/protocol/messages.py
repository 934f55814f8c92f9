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
    """Return the TOML text of a new study's file of texts in a language, with the trials' texts."""
    general = (formats.SHIPPED / f"texts/{language}.toml").read_text(encoding="utf-8")
    of_kinds = {
        name: tomlkit.string(text, multiline="\n" in text)
        for name, text in kind_texts(language).items()
    }
    return f"{general}\n{tomlkit.dumps(of_kinds)}"


def for_protocol(protocol: Protocol, spelled: Mapping[str, str]) -> dict[str, str]:
    """Return every text for participants by name, with {item} and {sequence} filled in.

    `spelled` has the texts in the study's file. Any other is the shipped one in the protocol's
    language, or else in English. The protocol's own texts are added as they are.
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
    """Return the English words for one of the protocol's items, and for one of its sequences.

    They are "character", "word" or "item" (if there are pictures), and "pair" or "sequence".
    """
    item = "word" if protocol.has_words else "character"
    if protocol.pictures:
        item = "item"
    return item, "pair" if protocol.has_pairs else "sequence"
