"""Whatever the API reference lists says what it takes and what it returns, and its examples run."""

import doctest
import inspect
import pkgutil
import re

import numpy as np
import pytest

import analysis
import engine
import human_exp
from tests.manual import ROOT

DIRECTIVE = re.compile(r"^\.\. auto(\w+):: ([\w.]+)(\(\))?\n((?: +.*\n)*)", re.MULTILINE)
WITH_EXAMPLES = [
    *("engine.load", "engine.from_lines", "engine.from_examples", "engine.Simulation"),
    *("engine.Settings", "engine.simulate", "engine.Run", "engine.Network", "engine.Method"),
    *("engine.Setting", "engine.measure", "engine.history.History", "analysis.means"),
    *("human_exp.load_design", "human_exp.Protocol", "human_exp.Study", "analysis.analyze"),
    *("human_exp.dry_run.dry_run", "analysis.open_scores"),
]


def listed():
    """Yield each name on the page, and whether the page shows its signature."""
    page = (ROOT / "docs" / "reference.rst").read_text(encoding="utf-8")
    for kind, name, hides_signature, options in DIRECTIVE.findall(page):
        if kind != "module":
            yield name, not hides_signature
        members = re.findall(r"\w+", options.partition(":members:")[2])
        if ":members:" in options and not members:
            members = [key for key in vars(pkgutil.resolve_name(name)) if not key.startswith("_")]
        for member in members:
            yield f"{name}.{member}", True


LISTED = dict(listed())


def resolve(name):
    owner, _, last = name.rpartition(".")
    return getattr(pkgutil.resolve_name(owner), last, None)  # None for an instance's attribute


def entries(docstring, heading):
    """The lines that start an entry in one section of a numpydoc docstring."""
    section = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", docstring, re.M | re.S)
    return re.findall(r"^\S.*", section[1], re.M) if section else []


def gaps_in(name):
    thing = resolve(name)
    if thing is None:
        return
    docstring = inspect.cleandoc(thing.__doc__ or "")
    if not docstring:
        yield "a docstring"
    if not (callable(thing) and LISTED[name]) or isinstance(thing, type(engine.ReadOptions)):
        return
    if inspect.isclass(thing) and not inspect.isfunction(thing.__init__):
        return  # an exception that takes only its message
    signature = inspect.signature(thing)
    names = " ".join(line.partition(":")[0] for line in entries(docstring, "Parameters"))
    documented, taken = set(re.findall(r"\w+", names)), signature.parameters.keys() - {"self"}
    yield from (f"the parameter {parameter}" for parameter in sorted(taken - documented))
    if not any(given.kind is given.VAR_KEYWORD for given in signature.parameters.values()):
        yield from (f"no parameter {parameter}" for parameter in sorted(documented - taken))
    returns = not inspect.isclass(thing) and signature.return_annotation is not None
    if returns and not (entries(docstring, "Returns") or entries(docstring, "Yields")):
        yield "what it returns"


def test_everything_listed_has_its_parameters_and_what_it_returns():
    assert len(LISTED) > 150
    assert [f"{name} should have {gap}" for name in LISTED for gap in gaps_in(name)] == []


def has_example(name):
    return ">>>" in (getattr(resolve(name), "__doc__", None) or "")


@pytest.mark.parametrize("name", sorted({*WITH_EXAMPLES, *filter(has_example, LISTED)}))
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = vars(inspect.getmodule(resolve(name))) | {"__name__": "__main__"}
    names |= {"engine": engine, "analysis": analysis, "human_exp": human_exp, "np": np}
    example = doctest.DocTestParser().get_doctest(resolve(name).__doc__, names, name, name, 0)
    options = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    failed, attempted = doctest.DocTestRunner(optionflags=options).run(example)
    assert (failed, attempted > 0) == (0, True)
