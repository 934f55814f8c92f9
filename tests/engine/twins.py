"""A run of the engine beside the naive reference."""

from numpy.testing import assert_allclose

from engine import Run, Simulation
from tests.engine.reference import Reference


def new_run(epochs=3, **settings):
    phases = [{"learn": "A", "epochs": epochs}, {"learn": "B", "epochs": 3}]
    materials = {"A": "abcbd", "B": "efgh"}
    return Run(Simulation.create(materials=materials, phases=phases, settings=settings))


def reference_for(network):
    state, shape = network.state(), network.sizes
    reference = Reference(
        state["hidden_weights"], state["output_weights"], shape.context_units, shape.copy_units
    )
    reference.changes = [state["hidden_momenta"], state["output_momenta"]]
    return reference


def items(run, symbols):
    return [run.materials.codes[symbol] for symbol in symbols]


def assert_same_weights(network, reference):
    for layer, name in enumerate(["hidden", "output"]):
        assert_allclose(network.state()[f"{name}_weights"], reference.weights[layer], atol=1e-5)
        assert_allclose(network.state()[f"{name}_momenta"], reference.changes[layer], atol=1e-5)


def shown(run, kind):
    """The activity of every update of this kind, until the run ends."""
    while not run.finished:
        run.advance(1)
        learner, what, _ = run.trainer.last_update
        if (learner, what) == kind:
            yield run.networks[learner - 1].activity
