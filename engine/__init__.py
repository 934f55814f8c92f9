"""The model: self-refreshing reverberating networks, their rivals, and simulations of them.

>>> results = engine.simulate(engine.load("self-refreshing"))
>>> results.table()

Names are loaded on first use, so that reading a simulation does not wait for Numba.
"""

from typing import TYPE_CHECKING

from engine.lazy import lazy_names

if TYPE_CHECKING:
    from engine.batch.jobs import simulate as simulate
    from engine.batch.results import Results as Results
    from engine.batch.results import load_results as load_results
    from engine.batch.workers import Workers as Workers
    from engine.declarations import Setting as Setting
    from engine.errors import InputError as InputError
    from engine.files.simulations import built_in_names as built_in_names
    from engine.files.simulations import from_words as from_words
    from engine.files.simulations import load as load
    from engine.history.saved_runs import load_run as load_run
    from engine.history.saved_runs import save_run as save_run
    from engine.materials.grammars import Grammar as Grammar
    from engine.materials.own import from_examples as from_examples
    from engine.materials.own import from_lines as from_lines
    from engine.measures.definitions import Responses as Responses
    from engine.measures.definitions import measure as measure
    from engine.methods.method import Method as Method
    from engine.network import Network as Network
    from engine.run import Run as Run
    from engine.schedule import Change as Change
    from engine.schedule import Lesion as Lesion
    from engine.schedule import Phase as Phase
    from engine.settings import Settings as Settings
    from engine.simulation import Simulation as Simulation

_MODULES = {
    "Change": "schedule",
    "Grammar": "materials.grammars",
    "InputError": "errors",
    "Lesion": "schedule",
    "Method": "methods.method",
    "Network": "network",
    "Phase": "schedule",
    "Responses": "measures.definitions",
    "Results": "batch.results",
    "Run": "run",
    "Setting": "declarations",
    "Settings": "settings",
    "Simulation": "simulation",
    "Workers": "batch.workers",
    "built_in_names": "files.simulations",
    "from_examples": "materials.own",
    "from_lines": "materials.own",
    "from_words": "files.simulations",
    "load": "files.simulations",
    "load_results": "batch.results",
    "load_run": "history.saved_runs",
    "measure": "measures.definitions",
    "save_run": "history.saved_runs",
    "simulate": "batch.jobs",
}
__all__ = list(_MODULES)
__getattr__, __dir__ = lazy_names(__name__, _MODULES)
