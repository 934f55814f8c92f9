"""Users' Python code: the one place where it is read, run, and sent to workers.

A worker must run exactly the code that this process has, whatever is on its own disk. So a file
travels as a copy, with what it needs from its folder, and an object travels by value.
"""

import ast
import functools
import io
import marshal
import site
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, ClassVar
from uuid import uuid4

from engine.errors import InputError
from engine.simulation.data_files import FileStamp, FileWatch

MAX_DATA_BYTES = 2**20  # of a data file that is copied with the code
_OUR_PACKAGES = {"engine", "human_exp", "analysis", "simulator"}
_CACHED_FUNCTION = type(functools.cache(len))

_importing = threading.RLock()  # a Dask worker has several threads, and they share `sys.modules`
_folders: dict[str, Path] = {}  # from which each `CodeFile` runs, by its module's name
_watches: dict[str, FileWatch] = {}  # of the files that each one opens, likewise
_temporary_folders: list[tempfile.TemporaryDirectory[str]] = []  # they last as long as the process


@dataclass(frozen=True)
class CodeFile:
    """A user's Python file as it was read, with the files of its folder that it needs.

    `contents` has the file itself, the modules that it imports from beside it, and the small data
    files that any of them names. Its keys are paths within the folder. `large_files` are the named
    data files that are too large to copy.
    """

    path: Path
    contents: dict[str, bytes] = field(repr=False)
    large_files: tuple[Path, ...] = ()
    # Each reading is a module of its own, so a process that lives long never serves an old one.
    module_name: str = field(default_factory=lambda: f"rsrn_plugin_{uuid4().hex}", compare=False)

    @classmethod
    def read(cls, path: Path) -> "CodeFile":
        """Read a Python file without running it, with the modules and data that it names."""
        path = path.absolute()
        contents: dict[str, bytes] = {}
        waiting, large_files = [path], []
        while waiting:
            file = waiting.pop()
            name = file.relative_to(path.parent).as_posix()
            is_data = file != path and file.suffix != ".py"
            if is_data and file.stat().st_size > MAX_DATA_BYTES:
                large_files.append(file)
            elif name not in contents:
                contents[name] = file.read_bytes()
                if file.suffix == ".py":
                    waiting += _files_needed(contents[name], path.parent)
        return cls(path, contents, tuple(large_files))

    @property
    def data_files(self) -> set[FileStamp]:
        """The stamps of the files beyond its `contents` that its code has used, in this process."""
        watch = _watches.get(self.module_name)
        return set(watch.stamps) if watch else set()

    @property
    def module_names(self) -> set[str]:
        """The top-level names of the modules among its contents, with the file's own."""
        tops = {name.partition("/")[0] for name in self.contents if name.endswith(".py")}
        return {top.removesuffix(".py") for top in tops}

    def is_newer_than(self, time: float) -> bool:
        """Whether any of its code has been saved since that time."""
        code = (self.path.parent / name for name in self.contents if name.endswith(".py"))
        return any(file.stat().st_mtime > time for file in code)

    def run(self) -> ModuleType:
        """Run the file as a module, once in each process, and return the module.

        An error in the file becomes an `InputError` that names the line.
        """
        with _importing:
            if self.module_name in sys.modules:
                return sys.modules[self.module_name]
            folder = self.provide_helpers()
            module = sys.modules[self.module_name] = ModuleType(self.module_name)
            module.__file__ = str(folder / self.path.name)
            try:
                exec(compile(self.contents[self.path.name], module.__file__, "exec"), vars(module))
            except Exception as error:
                del sys.modules[self.module_name]
                files = {str(folder / name) for name in self.contents}
                frames = traceback.extract_tb(error.__traceback__)
                own = [frame for frame in frames if frame.filename in files]
                place = f"{own[-1].filename}, line {own[-1].lineno}" if own else self.path
                raise InputError(f"{place}: {type(error).__name__}: {error}") from error
            return module

    def provide_helpers(self) -> Path:
        """Prepare this process to run the code, once. Returns the folder that it runs from.

        The modules beside it will be imported as they were read, and the files that it opens will
        be noted.
        """
        with _importing:
            if self.module_name not in _folders:
                folder = _folders[self.module_name] = self._folder()
                sources = {folder / name: content for name, content in self.contents.items()}
                _SourceLoader.sources |= sources
                _HelperFinder.provide(self.module_names - {self.path.stem}, folder)
                watch = _watches[self.module_name] = FileWatch(sources)
                for file in self.large_files:  # compiled libraries may open them unseen
                    watch.note(file)
            return _folders[self.module_name]

    def write(self, folder: Path) -> None:
        """Write the file, and the modules and data that were read with it, into a folder."""
        for name, content in self.contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)

    def _folder(self) -> Path:
        """Return the folder to run the code from.

        That is its own, if the files there are as they were read. Otherwise they are written to a
        temporary folder.
        """
        files = {self.path.parent / name: content for name, content in self.contents.items()}
        if all(file.is_file() and file.read_bytes() == files[file] for file in files):
            return self.path.parent
        _temporary_folders.append(temporary := tempfile.TemporaryDirectory(prefix="rsrn-plugin-"))
        self.write(Path(temporary.name))
        return Path(temporary.name)


class _SourceLoader(SourceFileLoader):
    """Loads a module as it was read, and not from a later file or from cached bytecode."""

    sources: ClassVar[dict[Path, bytes]] = {}

    def get_code(self, fullname: str) -> CodeType:
        """Compile the module from its remembered source or, failing that, from its file."""
        source = self.sources.get(Path(self.path))
        return self.source_to_code(
            self.get_data(self.path) if source is None else source, self.path
        )


class _HelperFinder:
    """Imports the modules that stand beside a user's file, without putting its folder on the path.

    There, a file such as `analysis.py` would hide a package of the same name.
    """

    folders: ClassVar[dict[str, Path]] = {}  # by the module's name

    @classmethod
    def provide(cls, names: set[str], folder: Path) -> None:
        """Have later imports of these modules come from this folder, and forget earlier imports."""
        for loaded in [name for name in sys.modules if name.partition(".")[0] in names]:
            del sys.modules[loaded]
        cls.folders |= dict.fromkeys(names, folder)
        invalidate_caches()
        if names and cls not in sys.meta_path:
            sys.meta_path.insert(0, cls)

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Tell Python's import system where a user's module is. Any other module gets None."""
        if (folder := cls.folders.get(name.partition(".")[0])) is None:
            return None
        spec = PathFinder.find_spec(name, path or [str(folder)])
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _SourceLoader(name, spec.loader.path)
        return spec


def is_installed(module: str) -> bool:
    """Whether a module belongs to Python, to an installed package or to RSRN Lab itself."""
    top = module.partition(".")[0]
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    is_known = top in sys.stdlib_module_names or top in _OUR_PACKAGES
    return is_known or PathFinder.find_spec(top, folders) is not None


def pickle_by_value(objects: Any, modules: Iterable[str]) -> bytes:
    """Pickle objects together with all the code that they use from these modules, as it is now."""
    import cloudpickle

    names = {"__main__", *modules}

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            """Pickle code with its file's name, and users' cached functions without the cache."""
            if isinstance(obj, CodeType):  # cloudpickle would drop the name of its file
                return marshal.loads, (marshal.dumps(obj),)
            if isinstance(obj, _CACHED_FUNCTION) and obj.__module__.partition(".")[0] in names:
                return _cached, (obj.__wrapped__, obj.cache_parameters())
            return super().reducer_override(obj)

    with _importing:
        registered = cloudpickle.list_registry_pickle_by_value()
        own = [sys.modules[name] for name in names - registered if name in sys.modules]
        for module in own:
            cloudpickle.register_pickle_by_value(module)
        try:
            Pickler(stream := io.BytesIO()).dump(objects)
        finally:
            for module in own:
                cloudpickle.unregister_pickle_by_value(module)
    return stream.getvalue()


def _cached(function: Callable[..., Any], parameters: Any) -> Callable[..., Any]:
    """Wrap an unpickled function in `functools.lru_cache` again, with its original parameters."""
    return functools.lru_cache(**parameters)(function)


def _files_needed(source: bytes, folder: Path) -> Iterator[Path]:
    """Yield the paths of the folder's modules that some code imports, and data files it names.

    Installed modules are passed over. Code that does not parse yields nothing.
    """
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):  # which running it will report
        return
    modules = []
    for node in nodes:
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            modules.append(node.module)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from _data_file(node.value, folder)
    for top in {module.partition(".")[0] for module in modules}:
        if is_installed(top):
            continue
        if (file := folder / f"{top}.py").is_file():
            yield file
        else:
            yield from (folder / top).rglob("*.py")


def _data_file(text: str, folder: Path) -> Iterator[Path]:
    """Yield the file within the folder that a string names, if there is one.

    Hidden files are passed over, since they may hold secrets.
    """
    name = Path(text)
    if name.suffix and not name.anchor and not any(part.startswith(".") for part in name.parts):
        with suppress(OSError, ValueError):  # most strings are no path
            if (folder / name).is_file():
                yield folder / name
