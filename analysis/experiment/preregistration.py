"""A draft preregistration, from a study's protocol: `rsrn study preregister`."""

from analysis.documents import Document, Section, Table, percent
from analysis.experiment import methods
from analysis.experiment.hypotheses import wording
from analysis.experiment.power import Plan, Power, simulate_power
from engine.words import counted
from human_exp.protocol import Protocol, declarations
from human_exp.protocol.prose import allocation, procedure
from human_exp.session.eligibility import rules
from human_exp.study import Study


def preregister(study: Study, simulations: int = 4000) -> Document:
    """Square brackets mark what only the researcher can say."""
    with study.reading() as contents:
        script, begun = contents.unedited_script(), len(contents.ledger.allocations)
        pilots, synthetic = len(contents.pilots), contents.ledger.synthetic
    protocol = script.protocol
    power = None
    if protocol.contrasts and all(None not in (c.size, c.sd) for c in protocol.contrasts):
        power = simulate_power(Plan(protocol=protocol, simulations=simulations))
    existing = (
        f"When this was drafted, this copy of the study had begun "
        f"{counted(begun, 'synthetic session' if synthetic else 'session')} and "
        f"{counted(pilots, 'pilot')}. The protocol and its texts have the SHA-256 hash "
        f"{script.hash}, which every session's log and every export repeats."
    )
    design = f"Participants will be {allocation(protocol)}. The procedure, as it will be reported:"
    questions = [f"Asked {q.when} the experiment: {q.wording}" for q in protocol.questions]
    exclusions = (
        f"{rules(protocol)} No score is shown to the experimenter while the study runs. The place "
        "of a session that is left out is filled again. Pilots are not analysed with the study."
    )
    plan = (
        "The hypotheses are decided by the contrasts on the scores. Every other test is "
        "exploratory. The analysis, as it will be reported:"
    )
    settings = Table(["Setting", "Value"], [each[:2] for each in declarations(protocol)])
    sections = [
        Section(
            "Question", ["[State the research question, the authors and the ethical approval.]"]
        ),
        Section("Existing data", [existing], headline=True),
        Section("Hypotheses", [_hypotheses(protocol)], headline=True),
        Section("Design and procedure", [design, *procedure(protocol), *questions]),
        Section("Stopping rule", [_stopping(protocol, power)], headline=True),
        *(power.document.sections if power else ()),
        Section("Exclusions", [exclusions]),
        Section("Analysis", [plan, methods.planned_tests(protocol), methods.MIXED_MODEL]),
        Section("The protocol", [settings]),
    ]
    late = "DATA EXISTS: sessions have begun, so this is no preregistration of them."
    return Document(
        f"Draft preregistration of {study.name}", sections, [late] * (begun > 0 and not synthetic)
    )


def _hypotheses(protocol: Protocol) -> Table | str:
    rows = [
        [each.name, wording(each), "below zero" if each.expect == "lower" else "above zero"]
        for each in protocol.contrasts
    ]
    if not rows:
        return (
            "The protocol has no contrasts, so nothing is predicted. [Add them to protocol.toml.]"
        )
    note = "After so many presentations of the new material. Each is tested two-sided."
    return Table(["Contrast", "Recall of the old material", "Predicted"], rows, note)


def _stopping(protocol: Protocol, power: Power | None) -> str:
    unknown = " [Give each contrast a size and an sd, and its power appears here.]" * (not power)
    if not protocol.target:
        return (
            f"[The protocol has no target. Choose the number to analyse, and set target.]{unknown}"
        )
    rule = f"Recruitment stops when {protocol.target} sessions can be analysed.{unknown}"
    if not power:
        return rule
    shares = power.with_analysed(protocol.target)
    each = ", ".join(f"{percent(share)}% for {name}" for name, share in shares.items())
    return (
        f"{rule} With the effects assumed below, the power is then {each}. The numbers "
        "below count all recruits, with those who will be lost."
    )
