"""Plugins: the methods and measures of a user's own that a simulation adds to the built-in ones."""

import hashlib
import pickle
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias
from uuid import uuid4

from engine import methods
from engine.errors import InputError, UntrustedError, closest
from engine.measures import definitions
from engine.measures.definitions import Measure
from engine.measures.optional import OPTIONAL
from engine.methods.method import Method
from engine.simulation.data_files import FileStamp
from engine.simulation.settings import Settings
from engine.simulation.user_code import CodeFile, is_installed, pickle_by_value

Plugin = type[Method] | Measure
Trust: TypeAlias = "bool | Iterable[Plugin] | Plugins"

UNSAVED = "unsaved.py"  # stands for code that had no file, as in a notebook
_HOOKS = "begin_phase", "before_epoch"


@dataclass(frozen=True)
class Plugins:
    """A simulation's own methods and measures, and the files that they come from.

    Attributes
    ----------
    parts : tuple
        The subclasses of `Method`, and the measures.
    files : tuple of CodeFile
    token : str
        Random text if some of the code is in no file, so that its `digest` equals no other.
    is_from_files : bool
        Whether the parts were made by running the files, and not given as Python objects.
    """

    parts: tuple[Plugin, ...] = ()
    files: tuple[CodeFile, ...] = field(default=(), compare=False, repr=False)
    token: str = field(default="", compare=False, repr=False)
    is_from_files: bool = field(default=False, compare=False, repr=False)

    @classmethod
    def of(cls, given: Any) -> "Plugins":
        """Make plugins from Python objects: a method or a measure, or a list of them.

        Refuses any other object. The files that define them are read, so that they can be sent to
        workers and stored with results.
        """
        if isinstance(given, Plugins):
            return given
        parts = tuple(dict.fromkeys(given if isinstance(given, list | tuple) else [given]))
        files: dict[Path, CodeFile] = {}
        token = ""
        for part in parts:
            if not _is_plugin(part):
                raise InputError(
                    f"{part!r} is neither a subclass of engine.Method with a name, nor a function "
                    "under @engine.measure."
                )
            file = _file_of(part)
            if file and not file.is_newer_than(part.defined_at):
                files[file.path] = file
            else:
                token = uuid4().hex
        return cls(parts, tuple(files.values()), token)

    @classmethod
    def named(cls, names: Any, folder: Path, trust: Trust) -> "Plugins":
        """Load the plugins that a simulation file names. Their files are run only if trusted.

        `trust` may instead hold the methods and measures themselves. Raises `UntrustedError` if
        there are files and no trust.
        """
        if not isinstance(trust, bool):
            return cls.of(trust if isinstance(trust, Plugins) else list(trust))
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, list) or not all(str(name).endswith(".py") for name in names):
            raise InputError('plugins must name Python files, as in plugins = ["mine.py"].')
        paths = list(dict.fromkeys(_find(str(name), folder) for name in names))
        if paths and not trust:
            raise UntrustedError(paths)
        return _from_files(tuple(map(CodeFile.read, paths)))

    def __post_init__(self) -> None:
        """Refuse a name that is taken, and a misspelled `begin_phase` or `before_epoch`."""
        for built_in, own in (
            (methods.BUILT_IN, self.methods),
            ((*definitions.BUILT_IN, *OPTIONAL.values()), self.measures),
        ):
            names = [part.name for part in (*built_in, *own)]
            for name in names:
                if names.count(name) > 1:
                    raise InputError(f"The name {name} is taken. Give yours another.")
        for method in self.methods:
            for name in vars(method).keys() - dir(Method):
                if hook := closest(name, _HOOKS, cutoff=0.85):
                    raise InputError(f"{method.__name__}.{name} is never called. Name it {hook}.")
        for measure in self.measures:
            if measure.name in self.defaults.declarations:
                raise InputError(
                    f"The name {measure.name} is a setting's. Give the measure another."
                )

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle them for a worker: as files for it to run, or as objects with their code.

        Raises `InputError` if an object cannot be pickled.
        """
        if self.is_from_files or not self.parts:
            return _from_files, (self.files,)
        modules = {_module_of(part).partition(".")[0] for part in self.parts}
        modules.update(*(file.module_names for file in map(_file_of, self.parts) if file))
        try:
            pickled = pickle_by_value(self.parts, (m for m in modules if not is_installed(m)))
        except (TypeError, pickle.PicklingError) as error:  # such as a lock, or an open file
            if self.token:
                raise InputError(
                    f"Your method or measure cannot be sent to a worker: {error}. Put it in a "
                    "file, import it again, or use one worker."
                ) from None
            return _from_files, (self.files, [part.name for part in self.parts])
        return _from_pickle, (pickled, self.files, self.token)

    @cached_property
    def methods(self) -> tuple[type[Method], ...]:
        """The subclasses of `Method` among the parts."""
        return tuple(part for part in self.parts if not isinstance(part, Measure))

    @cached_property
    def measures(self) -> tuple[Measure, ...]:
        """The measures among the parts."""
        return tuple(part for part in self.parts if isinstance(part, Measure))

    @cached_property
    def defaults(self) -> Settings:
        """The default `Settings`, with the settings that these methods declare among them."""
        return Settings(methods.BUILT_IN + self.methods)

    @property
    def digest(self) -> str:
        """A checksum of the code, of the modules beside it, and of the small files it names."""
        digest = hashlib.sha256(self.token.encode())
        for file in self.files:
            for name, content in sorted(file.contents.items()):
                digest.update(name.encode() + hashlib.sha256(content).digest())
        return digest.hexdigest()

    @property
    def data_files(self) -> list[FileStamp]:
        """The stamps of the data files that the plugins' code has read so far, in this process."""
        return sorted({stamp for file in self.files for stamp in file.data_files})

    @property
    def missing_files(self) -> list[str]:
        """The list ["unsaved.py"] if some of the code is in no file, and otherwise [].

        The name is stored in place of that code, so that opening the results asks for it.
        """
        return [UNSAVED] if self.token else []


def _from_files(files: tuple[CodeFile, ...], names: list[str] | None = None) -> Plugins:
    """Run the files, and return the plugins that they define, or only those of these names."""
    parts = [part for file in files for part in _defined_in(file)]
    if names:
        parts = [next(part for part in parts if part.name == name) for name in names]
    return Plugins(tuple(parts), files, is_from_files=True)


def _from_pickle(pickled: bytes, files: tuple[CodeFile, ...], token: str) -> Plugins:
    """Rebuild plugins in a worker, from their pickled objects and their files."""
    for file in files:
        file.provide_helpers()
    return Plugins(pickle.loads(pickled), files, token)


def _defined_in(file: CodeFile) -> list[Plugin]:
    """Run a file, and return the methods and measures that it defines itself.

    Raises `InputError` if there is none, or if a method lacks its name.
    """
    values = list(vars(file.run()).values())
    candidates = filter(_may_be_plugin, values)
    own = [value for value in candidates if _module_of(value) == file.module_name]
    for value in own:
        if not (_is_plugin(value) or value.__subclasses__()):
            raise InputError(f'{file.path}: {value.__name__} needs a name, as in name = "mine".')
    if not (parts := list(dict.fromkeys(filter(_is_plugin, own)))):
        raise InputError(
            f"{file.path} defines no engine.Method with a name, and no @engine.measure."
        )
    return parts


def _may_be_plugin(value: Any) -> bool:
    """Whether a value is a measure, or any subclass of `Method`."""
    return isinstance(value, Measure) or (isinstance(value, type) and issubclass(value, Method))


def _is_plugin(value: Any) -> bool:
    """Whether a value is a measure, or a subclass of `Method` that sets its own name."""
    return _may_be_plugin(value) and "name" in vars(value)


def _module_of(part: Plugin) -> str:
    """Return the name of the module that defines a method or a measure."""
    return (part.function if isinstance(part, Measure) else part).__module__


def _file_of(part: Plugin) -> CodeFile | None:
    """Read the file that defines a plugin, as it is now.

    Returns None for a notebook, which has no such file, and for the running script, which does more
    than define it.
    """
    module = _module_of(part)
    path = getattr(sys.modules.get(module), "__file__", None)
    if module == "__main__" or not (path and Path(path).is_file()):
        return None
    return CodeFile.read(Path(path))


def _find(name: str, folder: Path) -> Path:
    """Return the path of a plugin that a simulation file in this folder names.

    If it is not at that path, it is looked for in the folder itself, as for a simulation that came
    from another computer. Raises `InputError` if it is missing.
    """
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
