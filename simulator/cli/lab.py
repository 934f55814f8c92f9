"""`rsrn study ...` and `rsrn session`."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import InputError
from engine.files.options import ReadOptions
from simulator.cli.console import print_table, progress
from simulator.cli.options import PluginOption, SetOption, TrustOption, reads_tables, set_and_swept

if TYPE_CHECKING:
    from human_exp.study.running import OpenScreen

commands = typer.Typer()
study_commands = typer.Typer(help="Create, follow, merge and export a study of people.")
commands.add_typer(study_commands, name="study")

DESIGN_HELP = (
    "paper, control, test-once, next-day, paired-associates, mixed-lists, recognition, "
    "blocked-interleaved, or a TOML file of your own."
)
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
ParticipantId = Annotated[str, typer.Argument(metavar="ID", help="The participant's ID.")]
Windowed = Annotated[bool, typer.Option("--windowed", help="In a window, not full screen.")]
Age = Annotated[int | None, typer.Option(help="In years.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")]
ScreenChoice = Annotated[
    str,
    typer.Option(
        metavar="N|X,Y", help="A screen's number from 1, or its top left corner in pixels."
    ),
]
MarkerPort = Annotated[
    str,
    typer.Option(metavar="PORT", help="This computer's serial port, in place of the protocol's."),
]


def _screen_opener(windowed: bool, screen: str, marker_port: str) -> "OpenScreen":
    """Return a function that opens the session's window as the options ask.

    Refuses a --screen that is neither a number nor X,Y.
    """
    from human_exp.screen.desktop import Position
    from human_exp.screen.window import open_screen

    try:
        choice = Position(*map(int, screen.split(","))) if "," in screen else int(screen)
    except (TypeError, ValueError):
        raise InputError(f"--screen takes a number or X,Y, not {screen!r}.") from None
    return partial(open_screen, windowed=windowed, screen=choice, marker_port=marker_port)


def _confirmed(question: str) -> bool:
    """Ask a yes-or-no question in the terminal. With nobody there to answer, return False."""
    try:
        return typer.confirm(question)
    except typer.Abort:
        print()
        return False


@commands.command()
def session(
    folder: Folder,
    participant: Annotated[str, typer.Option(metavar="ID", help="Letters, digits, - and _.")],
    pilot: Annotated[bool, typer.Option("--pilot", help="Keep apart from the real data.")] = False,
    speed: Annotated[float, typer.Option(help="Run a pilot this many times as fast.")] = 1,
    windowed: Windowed = False,
    screen: ScreenChoice = "1",
    marker_port: MarkerPort = "",
    consent: Annotated[
        bool, typer.Option("--consent", help="Record that consent was given on paper.")
    ] = False,
    age: Age = None,
    gender: str = "",
    handedness: str = "",
) -> None:
    """Run one participant's session, or resume it where it stopped.

    If consent is needed and is not on record, it asks whether that was given on paper. At the end
    it prints how the session ended.
    """
    from human_exp.study import Study
    from human_exp.study.records import Demographics
    from human_exp.study.running import run_session
    from human_exp.study.status import outcome

    question = f"No consent of {participant} is on record. Have they given it on paper?"
    session = run_session(
        Study(folder),
        participant,
        _screen_opener(windowed, screen, marker_port),
        pilot=pilot,
        speed=speed,
        confirm_consent=lambda: consent or _confirmed(question),
        demographics=Demographics(age, gender, handedness),
    )
    print(outcome(session))


@study_commands.command()
def new(
    folder: Folder,
    language: Annotated[
        str | None, typer.Option(help="What participants read: en (the default) or fr.")
    ] = None,
    design: Annotated[str, typer.Option(metavar="NAME|FILE", help=DESIGN_HELP)] = "paper",
) -> None:
    """Create a study from a design, ready to run or to edit."""
    from human_exp import Study, load_design

    Study.create(folder, load_design(design, **{"language": language} if language else {}))
    print(f"Made {folder}. Its protocol.toml and texts can be edited until the first real session.")


@study_commands.command("dry-run")
def dry_run(
    folder: Folder,
    participants: Annotated[int, typer.Option(help="Robots to run, the excluded among them.")],
    out: Annotated[Path, typer.Option(metavar="COPY", help="A new folder for the copy.")],
    seed: Annotated[int, typer.Option(help="With the copy's name, decides the robots.")] = 1,
    model: Annotated[bool, typer.Option("--model", help="Networks take part, not robots.")] = False,
    settings: SetOption = None,
    plugin: PluginOption = None,
    trust: TrustOption = False,
) -> None:
    """Have robots or networks fill a new copy of the study, marked synthetic.

    The study itself is not changed. --set and --plugin need --model.
    """
    from human_exp.dry_run import dry_run
    from human_exp.study import Study

    if (settings or plugin) and not model:
        raise InputError("--set and --plugin change the networks. Add --model.")
    study, recruits = Study(folder), []
    if model:
        from analysis.comparison.model import contenders_in, lone_contender
        from analysis.comparison.sitting import recruiter

        own = contenders_in(plugin or [], trust)
        chosen = lone_contender(set_and_swept(settings, None)[0], own)
        recruits = [recruiter(study.protocol, *chosen)]
    with progress("Networks" if model else "Robots") as report:
        dry_run(study, participants, out, seed, report, *recruits)
    print(f"{out} has {participants} synthetic sessions.")


@study_commands.command()
def status(
    folder: Folder,
    sessions: Annotated[
        bool, typer.Option("--sessions", help="List every session and note, too.")
    ] = False,
    conditions: Annotated[
        bool, typer.Option("--conditions", help="Show groups and conditions. Not for assistants.")
    ] = False,
) -> None:
    """Count the sessions. No score is shown, and no condition unless you ask.

    It also lists the sessions that are still open, and any problems with the study.
    """
    from human_exp.study import Study
    from human_exp.study.status import GROUP_HEADINGS, SessionRow, overview

    state = overview(Study(folder), conditions=conditions)
    print(state.summary)
    print_table(GROUP_HEADINGS, state.groups)
    if state.blind:
        print("Conditions are hidden from assistants. Add --conditions to see them.")
    rows = [
        row for row in state.sessions + state.pilots + state.without_log if sessions or row.open
    ]
    if rows:
        print()
        print_table(SessionRow._fields, rows)
    if sessions and state.notes:
        print()
        print_table(("at", "participant", "note"), state.notes)
    for problem in state.problems:
        print("Problem:", problem)


@study_commands.command()
def protocol(folder: Folder) -> None:
    """Print the protocol's settings, and how long a session takes.

    Each setting is marked as the paper's, our choice or changed.
    """
    from human_exp.preview import length_of
    from human_exp.protocol import declarations
    from human_exp.study import Study

    with Study(folder).reading() as contents:
        script = contents.script
    print_table(("setting", "value", "source", "meaning"), declarations(script.protocol))
    print(length_of(script))


@study_commands.command()
def check(
    folder: Folder,
    windowed: Windowed = False,
    screen: ScreenChoice = "1",
    marker_port: MarkerPort = "",
    keyboard: Annotated[bool, typer.Option(help="Ask for each key that is needed.")] = True,
) -> None:
    """Test the protocol, the folder, the screen, fonts, timing, markers and the keyboard.

    It opens the session's window, prints a line for each test, and exits with status 1 if any
    failed.
    """
    from human_exp.study import Study
    from human_exp.study.checks import check

    findings = check(
        Study(folder), _screen_opener(windowed, screen, marker_port), keyboard=keyboard
    )
    for what, passed, detail in findings:
        print(f"{what}: {'ok' if passed else 'FAILED'}, {detail}")
    if not all(finding.passed for finding in findings):
        raise typer.Exit(1)


@study_commands.command()
def consent(
    folder: Folder,
    participant: ParticipantId,
    age: Age = None,
    gender: str = "",
    handedness: str = "",
) -> None:
    """Record that a participant has consented, with optional demographics."""
    from human_exp.study import Study
    from human_exp.study.consent import record_consent
    from human_exp.study.records import Demographics

    record_consent(Study(folder), participant, Demographics(age, gender, handedness))
    print(f"Recorded the consent of {participant}.")


@study_commands.command()
def note(
    folder: Folder,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What happened.")],
    participant: Annotated[str, typer.Option(metavar="ID", help="Whom it concerns.")] = "",
) -> None:
    """Add an incident note to the study."""
    from human_exp.study import Study
    from human_exp.study.consent import add_note

    add_note(Study(folder), text, participant)
    print("Noted.")


@study_commands.command()
def merge(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study to fill; may be new.")],
    sources: Annotated[list[Path], typer.Argument(metavar="OTHER...", help="Left unchanged.")],
    yes: Yes = False,
) -> None:
    """Bring other computers' copies of the study into DIR. It is safe to repeat.

    If files with a withdrawn person's data lie outside the study, it asks whether to delete them.
    --yes deletes them without asking.
    """
    from human_exp.study import Study, erasure
    from human_exp.study.merge import merge

    merged = merge(folder, [Study(source) for source in sources])
    print(merged)
    if merged.left_outside and (yes or _confirmed("Delete those that lie outside the study now?")):
        print(erasure.tidy(Study(folder), outside=True))


@study_commands.command()
def export(
    folder: Folder,
    out: Annotated[Path | None, typer.Option(help="A new folder; by default DIR-export.")] = None,
    identified: Annotated[
        bool, typer.Option("--identified", help="Add a workbook of IDs, demographics and notes.")
    ] = False,
) -> None:
    """Write de-identified Psych-DS with a codebook, and an Excel workbook."""
    from human_exp.study import Study
    from human_exp.study.export import export

    study = Study(folder)
    out = out or folder.resolve().with_name(f"{study.name}-export")
    with progress("Sessions") as report:
        outcome = export(study, out, identified=identified, progress=report)
    print(outcome)


@study_commands.command()
def withdraw(
    folder: Folder,
    participant: ParticipantId,
    yes: Yes = False,
    pilot: Annotated[bool, typer.Option("--pilot", help="Delete this ID's pilot instead.")] = False,
) -> None:
    """Delete a participant's data for good, with the exports and analyses that hold it.

    Without --yes it first lists what would go and asks, and exits with status 1 if you decline.
    """
    from human_exp.study import Study, erasure

    study = Study(folder)
    if not yes:
        print(erasure.preview(study, participant, pilot=pilot))
        if not _confirmed(f"Delete all data of {participant} for good?"):
            print("Nothing was deleted.")
            raise typer.Exit(1)
    print(erasure.withdraw(study, participant, pilot=pilot))


@study_commands.command()
def keep(
    folder: Folder,
    participant: ParticipantId,
    withdrawal: Annotated[
        str, typer.Argument(metavar="CODE", help="If the message gives one.")
    ] = "",
) -> None:
    """Record that the person with this ID is not someone who withdrew."""
    from human_exp.study import Study, erasure

    erasure.keep(Study(folder), participant, withdrawal)
    print(f"{participant} is kept.")


@study_commands.command()
def tidy(folder: Folder, yes: Yes = False) -> None:
    """Erase what has reappeared of those who withdrew, and file stray logs and records.

    Without --yes, it asks before deleting anything that lies outside the study.
    """
    from human_exp.study import Study, erasure

    study = Study(folder)
    if not yes and (listed := erasure.preview_outside(study)):
        print(listed)
        yes = _confirmed("Delete these too?")
    print(erasure.tidy(study, outside=yes))


@study_commands.command()
def redact(
    folder: Folder,
    word: Annotated[str, typer.Argument(metavar="WORD", help="An ID or a name.")],
) -> None:
    """Blank out an ID or a name in all notes and reasons for exclusion, for good."""
    from human_exp.study import Study
    from human_exp.study.mentions import redact

    print(redact(Study(folder), word))


@study_commands.command()
def abandon(folder: Folder, participant: ParticipantId) -> None:
    """Close a session that will not be resumed, so that its group's slot is refilled."""
    from human_exp.study import Study
    from human_exp.study.corrections import abandon

    abandon(Study(folder), participant)
    print(f"The session of {participant} is closed. Its data is kept.")


@study_commands.command()
def exclude(
    folder: Folder,
    participant: ParticipantId,
    reason: Annotated[str, typer.Argument(metavar="REASON", help="It appears in the report.")],
) -> None:
    """Keep a session out of the analysis, and refill its slot. No score is shown."""
    from human_exp.study import Study, corrections

    print(corrections.exclude(Study(folder), participant, reason))


@study_commands.command()
@reads_tables
def rescore(
    folder: Folder,
    table: Annotated[
        Path | None, typer.Argument(metavar="[TABLE]", help="The table, with your verdicts.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the table, as a new CSV file.")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """List the distinct near misses, or record verdicts on them. No condition is shown.

    With --out it writes them as a table to fill in. With TABLE it records that table's verdicts. It
    refuses the two together.
    """
    from human_exp.study import Study, rescoring

    study = Study(folder)
    if table and out:
        raise InputError("--out writes the table, and TABLE reads it back. Give one of them.")
    if reading and not table:
        raise InputError("The options for reading a file need a TABLE of verdicts.")
    if table:
        print(rescoring.rescore(study, rescoring.read_verdicts(table, **reading)))
    elif out:
        print(rescoring.write_table(study, out))
    elif misses := rescoring.near_misses(study):
        rows = [(m.expected, m.answer, m.times, "right" if m.correct else "wrong") for m in misses]
        print_table(("expected", "answer", "times", "counts as"), rows)
        print("To rescore them, write a table with --out FILE, fill it in, and give it as TABLE.")
    else:
        print(f"{folder} has no near misses.")


@study_commands.command()
def reinstate(folder: Folder, participant: ParticipantId) -> None:
    """Undo `exclude`, so that the session is analysed again."""
    from human_exp.study import Study, corrections

    print(corrections.reinstate(Study(folder), participant))


@study_commands.command()
def rename(
    folder: Folder,
    participant: ParticipantId,
    new: Annotated[str, typer.Argument(metavar="NEW")],
    swap: Annotated[bool, typer.Option("--swap", help="NEW's holder gets ID in return.")] = False,
    session_only: Annotated[
        bool, typer.Option("--session-only", help="Consent from before the session stays with ID.")
    ] = False,
) -> None:
    """Correct an ID, swap two, or join a session to the consent recorded under NEW.

    --swap and --session-only cannot be given together.
    """
    from human_exp.study import Study, corrections

    if swap and session_only:
        raise InputError("--swap moves each person's records too. Drop it or --session-only.")
    if swap:
        print(corrections.swap(Study(folder), participant, new))
    else:
        print(corrections.rename(Study(folder), participant, new, session_only=session_only))


@study_commands.command()
def amend(
    folder: Folder, out: Annotated[Path, typer.Option(metavar="NEW", help="A new folder.")]
) -> None:
    """Move the edits of a frozen protocol into a new study, and restore the frozen files."""
    from human_exp.study import Study
    from human_exp.study.corrections import amend

    amend(Study(folder), out)
    print(f"{out} has the amended protocol, and {folder} has its frozen one back.")
