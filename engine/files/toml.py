"""Parsing a user's TOML, without letting deep nesting exhaust time or memory."""

import re
import tomllib
from typing import Any

from engine.errors import InputError

_DEEP_KEY = re.compile(r"""(\.[ \t]*[\w"'-]+[ \t]*){32}""")
_TOO_DEEP = "This is nested too deeply."


def parse_toml(text: str) -> dict[str, Any]:
    """Parse TOML text. Raise `InputError` if it is invalid or nested too deeply."""
    if _DEEP_KEY.search(text):
        raise InputError(_TOO_DEEP)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
