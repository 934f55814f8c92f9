"""Users' own methods and measures, and the one place where their files are run."""

import runpy
import sys
import traceback
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

from engine import methods
from engine.errors import InputError, UntrustedError
from engine.measures import definitions
from engine.measures.definitions import Measure
from engine.measures.optional import OPTIONAL
from engine.methods.method import Method
from engine.simulation.settings import Settings, settings_with

Plugin = type[Method] | Measure
Trust: TypeAlias = "bool | Iterable[Plugin] | Plugins"

UNSAVED = "unsaved.py"  # stands for code that had no file, as in a notebook
_HOOKS = "begin_phase", "before_epoch"
_MODULE = "rsrn_plugin"  # never importable, so that workers are sent the code itself


@dataclass(frozen=True)
class Plugins:
    """What a simulation adds to the built-in methods and measures."""

    parts: tuple[Plugin, ...] = ()
    files: dict[Path, bytes] = field(default_factory=dict, compare=False, repr=False)
    # Stands for code that has no file of its own, and so may differ from one time to the next.
    token: str = field(default="", compare=False, repr=False)

    @classmethod
    def of(cls, given: Any) -> "Plugins":
        """Take classes and measures as they are. No file is run."""
        if isinstance(given, Plugins):
            return given
        parts = tuple(dict.fromkeys(given if isinstance(given, list | tuple) else [given]))
        for part in parts:
            if not _is_plugin(part):
                raise InputError(
                    f"{part!r} is neither a subclass of engine.Method with a name, nor a function "
                    "under @engine.measure."
                )
        found = [_file_of(part) for part in parts]
        files = {path: path.read_bytes() for path in found if path}
        return cls(parts, files, "" if all(found) else uuid4().hex)

    @classmethod
    def named(cls, names: Any, folder: Path, trust: Trust) -> "Plugins":
        """The plugins that a stored file names. With `trust=True` their files are run.

        `trust` may instead hold the methods and measures themselves.
        """
        if not isinstance(trust, bool):
            return cls.of(trust if isinstance(trust, Plugins) else list(trust))
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, list) or not all(str(each).endswith(".py") for each in names):
            raise InputError('plugins must name Python files, as in plugins = ["mine.py"].')
        paths = [_found(name, folder) for name in names]
        if paths and not trust:
            raise UntrustedError(paths)
        parts = tuple(part for path in paths for part in _run(path))
        return cls(parts, {path: path.read_bytes() for path in paths})

    def __post_init__(self) -> None:
        for built_in, own in (
            (methods.BUILT_IN, self.methods),
            ((*definitions.BUILT_IN, *OPTIONAL.values()), self.measures),
        ):
            names = [each.name for each in (*built_in, *own)]
            for name in names:
                if names.count(name) > 1:
                    raise InputError(f"The name {name} is taken. Give yours another.")
        for method in self.methods:
            for name in vars(method).keys() - dir(Method):
                for hook in get_close_matches(name, _HOOKS, 1, cutoff=0.85):
                    raise InputError(f"{method.__name__}.{name} is never called. Name it {hook}.")
        for each in self.measures:
            if each.name in self.settings.model_fields:
                raise InputError(f"The name {each.name} is a setting's. Give the measure another.")

    @property
    def missing_files(self) -> list[str]:
        """What a stored simulation must name beside `files`, so that opening it asks for that."""
        return [UNSAVED] if self.token else []

    @property
    def methods(self) -> tuple[type[Method], ...]:
        return tuple(part for part in self.parts if not isinstance(part, Measure))

    @property
    def measures(self) -> tuple[Measure, ...]:
        return tuple(part for part in self.parts if isinstance(part, Measure))

    @property
    def settings(self) -> type[Settings]:
        every: Any = methods.BUILT_IN + self.methods
        return settings_with(every) if self.methods else Settings


def _is_plugin(part: Any) -> bool:
    is_method = isinstance(part, type) and issubclass(part, Method) and "name" in vars(part)
    return is_method or isinstance(part, Measure)


def _module_of(part: Plugin) -> str:
    return (part.function if isinstance(part, Measure) else part).__module__


def _file_of(part: Plugin) -> Path | None:
    """The file that defines it.

    A notebook has none, nor has the running script, which does more.
    """
    module = _module_of(part)
    file = module != "__main__" and getattr(sys.modules.get(module), "__file__", None)
    return Path(file) if file else None


def _found(name: str, folder: Path) -> Path:
    """A file that came from another computer finds its code beside itself."""
    path, beside = folder / name, folder / name.replace("\\", "/").rpartition("/")[2]
    if not (path.is_file() or beside.is_file()):
        advice = f"Its plugin {beside.name} is missing. Put that in {folder}."
        if name == UNSAVED:
            advice += (
                " It stands for methods or measures that had no file, as in a notebook. In Python "
                "you can give them instead, as in trust=[MyMethod]."
            )
        raise InputError(advice)
    return path if path.is_file() else beside


def _run(path: Path) -> list[Plugin]:
    try:
        names = runpy.run_path(str(path), run_name=_MODULE)
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        place = f"{path}, line {lines[-1]}" if lines else path
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error
    parts = [each for each in names.values() if _is_plugin(each) and _module_of(each) == _MODULE]
    for each in names.values():
        is_own = isinstance(each, type) and issubclass(each, Method) and each.__module__ == _MODULE
        if is_own and not (each in parts or each.__subclasses__()):
            raise InputError(f'{path}: {each.__name__} needs a name, as in name = "mine".')
    if not parts:
        raise InputError(f"{path} defines no engine.Method with a name, and no @engine.measure.")
    return list(dict.fromkeys(parts))
