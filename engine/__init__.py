"""The model: self-refreshing reverberating networks, and simulations of them.

Names are loaded on first use, so that reading a simulation does not wait for Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from engine.batch import simulate
    from engine.errors import InputError
    from engine.own_material import from_lines
    from engine.run import Run
    from engine.saved_runs import load_run, save_run
    from engine.settings import Settings
    from engine.simulation import Lesion, Simulation
    from engine.simulation_files import built_in_names, load
    from engine.workers import Workers

_MODULES = {
    "InputError": "errors",
    "Lesion": "simulation",
    "Run": "run",
    "Settings": "settings",
    "Simulation": "simulation",
    "Workers": "workers",
    "built_in_names": "simulation_files",
    "from_lines": "own_material",
    "load": "simulation_files",
    "load_run": "saved_runs",
    "save_run": "saved_runs",
    "simulate": "batch",
}
__all__ = [
    "InputError",
    "Lesion",
    "Run",
    "Settings",
    "Simulation",
    "Workers",
    "built_in_names",
    "from_lines",
    "load",
    "load_run",
    "save_run",
    "simulate",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'engine' has no attribute {name!r}")
    return getattr(import_module(f"engine.{_MODULES[name]}"), name)
