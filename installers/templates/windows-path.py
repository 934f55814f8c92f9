"""Adds the folder of the `rsrn` command to the user's PATH, or with `remove` takes it out.

The installer leaves this to Python, since its own strings would cut a long PATH short.
"""

import sys
import winreg
from pathlib import Path

folder = str(Path(__file__).with_name("command"))
with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
    try:
        path, kind = winreg.QueryValueEx(key, "Path")
    except FileNotFoundError:
        path, kind = "", winreg.REG_EXPAND_SZ
    entries = path.split(";") if path else []
    entries = [entry for entry in entries if entry.casefold() != folder.casefold()]
    if sys.argv[1] == "add":
        entries.append(folder)
    winreg.SetValueEx(key, "Path", 0, kind, ";".join(entries))
