"""A draft preregistration, from a study's protocol: `rsrn study preregister`."""

from analysis.documents import Document, Section, Table, percent
from analysis.experiment.methods import analysis_methods
from analysis.experiment.power import Plan, Power, planned_layout, simulate_power
from analysis.experiment.wording import contrast_wording, heading
from engine.words import counted
from human_exp.protocol import Protocol, declarations
from human_exp.protocol.analysis_plan import describe
from human_exp.protocol.description import Description
from human_exp.protocol.prose import allocation, procedure
from human_exp.session.eligibility import rules
from human_exp.study import Study


def preregister(study: Study, simulations: int = 4000) -> Document:
    """Draft a preregistration of a study. Square brackets mark what the researcher must add.

    If every contrast has a size and an SD, it includes a power analysis of so many `simulations`.
    It warns if real sessions have begun. Refuses a protocol that is unfit to run, or that was
    edited after it was frozen. Nothing is written.
    """
    with study.reading() as contents:
        script, begun = contents.unedited_script(), len(contents.ledger.allocations)
        pilots, synthetic = len(contents.pilots), contents.ledger.synthetic
    protocol, description = script.protocol, describe(script.protocol)
    power = None
    if description.contrasts and all(
        None not in (contrast.size, contrast.sd) for contrast in description.contrasts
    ):
        power = simulate_power(Plan(protocol=protocol, simulations=simulations))
    existing = (
        f"When this was drafted, this copy of the study had begun "
        f"{counted(begun, 'synthetic session' if synthetic else 'session')} and "
        f"{counted(pilots, 'pilot')}. The protocol and its texts have the SHA-256 hash "
        f"{script.hash}, which every session's log and every export repeats."
    )
    design = f"Participants will be {allocation(protocol)}. The procedure, as it will be reported:"
    questions = [
        f"Asked {question.when} the experiment: {question.wording}"
        for question in protocol.questions
    ]
    exclusions = (
        f"{rules(protocol)} No score is shown to the experimenter while the study runs. The place "
        "of a session that is left out is filled again. Pilots are not analysed with the study."
    )
    settings = Table(["Setting", "Value"], [setting[:2] for setting in declarations(protocol)])
    sections = [
        Section(
            "Question", ["[State the research question, the authors and the ethical approval.]"]
        ),
        Section("Existing data", [existing], headline=True),
        Section("Hypotheses", [_hypotheses(description)], headline=True),
        Section("Design and procedure", [design, *procedure(protocol), *questions]),
        Section("Stopping rule", [_stopping_rule(protocol, power)], headline=True),
        *(power.document.sections if power else ()),
        Section("Exclusions", [exclusions]),
        Section("Analysis", _analysis_paragraphs(protocol, description)),
        Section("The protocol", [settings]),
    ]
    notices = []
    if begun and not synthetic:
        notices.append("DATA EXISTS: sessions have begun, so this is no preregistration of them.")
    return Document(f"Draft preregistration of {study.name}", sections, notices)


def _hypotheses(description: Description) -> Table | str:
    """Return the table of the predictions, or a sentence that there are none."""
    rows = [
        [
            contrast.name,
            heading(description.outcome(contrast.outcome)),
            contrast_wording(contrast, description.factors),
            "below zero" if contrast.expect == "lower" else "above zero",
        ]
        for contrast in description.contrasts
    ]
    if not rows:
        return (
            "The protocol has no contrasts, so nothing is predicted. [Add them to protocol.toml.]"
        )
    return Table(["Contrast", "Outcome", "Difference", "Predicted"], rows, "Each is two-sided.")


def _analysis_paragraphs(protocol: Protocol, description: Description) -> list[str]:
    """Return the paragraphs on how the data will be analysed."""
    layout = planned_layout(protocol)
    layouts = {outcome.name: layout for outcome in description.outcomes}
    paragraphs = [
        "The hypotheses are decided by the contrasts on the scores. Every other test is "
        "exploratory. The analysis, as it will be reported:",
        analysis_methods(description, layouts, bool(description.contrasts)),
    ]
    if len(layouts) > 1 and any(len(levels) > 1 for levels in layout.levels.values()):
        paragraphs.append(
            "A factor is left out of the ANOVA of an outcome that is measured at only one of its "
            "levels."
        )
    return paragraphs


def _stopping_rule(protocol: Protocol, power: Power | None) -> str:
    """Return the paragraph on when recruitment stops, with the power at that number if known.

    Where the target or the power is missing, square brackets ask the researcher for it.
    """
    if protocol.target:
        rule = f"Recruitment stops when {protocol.target} sessions can be analysed."
    else:
        rule = "[The protocol has no target. Choose the number to analyse, and set target.]"
    if not power:
        return f"{rule} [Give each contrast a size and an sd, and its power appears here.]"
    if not protocol.target:
        return rule
    shares = power.with_analysed(protocol.target)
    powers = ", ".join(f"{percent(share)}% for {name}" for name, share in shares.items())
    return (
        f"{rule} With the effects assumed below, the power is then {powers}. The numbers "
        "below count all recruits, with those who will be lost."
    )
