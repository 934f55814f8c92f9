"""TOML from a user, which must not cost the parser time and memory out of all proportion."""

import re
import tomllib
from typing import Any

from engine.errors import InputError

_DEEP_KEY = re.compile(r"""(\.[ \t]*[\w"'-]+[ \t]*){32}""")
_TOO_DEEP = "This is nested too deeply."


def parse_toml(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):
        raise InputError(_TOO_DEEP)
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"This is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
