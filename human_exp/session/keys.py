"""The keys that a session asks for. Its own keyboard check and `rsrn study check` both use this."""

import string

from human_exp.protocol import Protocol
from human_exp.protocol.scoring import capitals

_MOVING_LETTERS = "AZQWYM"  # between QWERTY, AZERTY and QWERTZ keyboards


def answer_keys(protocol: Protocol) -> list[str]:
    """Return the characters that right answers need, sorted and each once, in capitals.

    A letter that has no capital of its own stays as it is, and the space is left out.
    """
    fold, on_keys = protocol.scorer.fold, {}
    for character in protocol.answer_characters.replace(" ", ""):
        folded = fold(character) if len(fold(character)) == 1 else character
        capital = capitals(folded, protocol.language)
        on_keys[folded] = capital if fold(capital) == folded else folded
    return sorted(on_keys.values())


def keyboard_lines(protocol: Protocol) -> tuple[str, str]:
    """Return the two lines to type in the keyboard check: the digits, and then letters.

    The second has the letters that move between QWERTY, AZERTY and QWERTZ, if answers need any of A
    to Z, and every other character that answers need. It can be empty.
    """
    keys = [key for key in answer_keys(protocol) if key not in string.digits]
    others = "".join(key for key in keys if key not in string.ascii_letters)
    has_latin_letters = len(others) < len(keys)
    return string.digits, (_MOVING_LETTERS if has_latin_letters else "") + others
