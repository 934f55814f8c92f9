"""`rsrn study ...` and `rsrn session`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from simulator.cli.console import print_table, progress

commands = typer.Typer()
study_commands = typer.Typer(help="Create, follow, merge and export a study of people.")
commands.add_typer(study_commands, name="study")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
Participant = Annotated[str, typer.Argument(metavar="ID", help="The participant's ID.")]
Windowed = Annotated[bool, typer.Option("--windowed", help="In a window, not full screen.")]
ScreenNumber = Annotated[int, typer.Option(help="Which of the computer's screens, from 1.")]


@commands.command()
def session(
    folder: Folder,
    participant: Annotated[str, typer.Option(metavar="ID", help="Letters, digits, - and _.")],
    pilot: Annotated[bool, typer.Option("--pilot", help="Keep apart from the real data.")] = False,
    speed: Annotated[float, typer.Option(help="Run a pilot this many times as fast.")] = 1,
    windowed: Windowed = False,
    screen: ScreenNumber = 1,
) -> None:
    """Run one participant's session, or resume it where it stopped."""
    from human_exp.running import run_session
    from human_exp.screen import open_screen
    from human_exp.status import outcome
    from human_exp.study import Study

    opener = partial(open_screen, windowed=windowed, number=screen)
    print(outcome(run_session(Study(folder), participant, opener, pilot=pilot, speed=speed)))


@study_commands.command()
def new(
    folder: Folder,
    language: Annotated[str, typer.Option(help="What participants read: en or fr.")] = "en",
) -> None:
    """Make a study with the paper's protocol, ready to run or to edit."""
    from human_exp.protocol_files import checked_protocol
    from human_exp.study import Study

    Study.create(folder, checked_protocol({"language": language}))
    print(f"Made {folder}. Its protocol.toml and texts can be edited until the first real session.")


@study_commands.command("dry-run")
def dry_run(
    folder: Folder,
    participants: Annotated[int, typer.Option(help="Robots to run, the excluded among them.")],
    out: Annotated[Path, typer.Option(metavar="COPY", help="A new folder for the copy.")],
    seed: Annotated[int, typer.Option(help="With the copy's name, decides the robots.")] = 1,
) -> None:
    """Have robots fill a copy of the study, marked synthetic."""
    from human_exp.dry_run import dry_run
    from human_exp.study import Study

    with progress("Robots") as report:
        dry_run(Study(folder), participants, out, seed, report)
    print(f"{out} has {participants} synthetic sessions.")


@study_commands.command()
def status(
    folder: Folder,
    sessions: Annotated[
        bool, typer.Option("--sessions", help="List every session and note, too.")
    ] = False,
) -> None:
    """Count each group's sessions. No score is shown."""
    from human_exp.status import GROUP_HEADINGS, Row, overview
    from human_exp.study import Study

    state = overview(Study(folder))
    print(state.summary)
    print_table(GROUP_HEADINGS, state.groups)
    rows = [row for row in state.sessions + state.pilots if sessions or row.open]
    if rows:
        print()
        print_table(Row._fields, rows)
    if sessions and state.records.notes:
        print()
        print_table(("at", "participant", "note"), state.records.notes)
    for problem in state.problems:
        print("Problem:", problem)


@study_commands.command()
def protocol(folder: Folder) -> None:
    """Show each setting, and whether it is the paper's, our choice or changed."""
    from human_exp.protocol import declarations
    from human_exp.study import Study

    print_table(("setting", "value", "source", "meaning"), declarations(Study(folder).protocol))


@study_commands.command()
def check(folder: Folder, windowed: Windowed = False, screen: ScreenNumber = 1) -> None:
    """Test the protocol, the folder, the screen, the font and the timing."""
    from human_exp.checks import check
    from human_exp.screen import open_screen
    from human_exp.study import Study

    findings = check(Study(folder), partial(open_screen, windowed=windowed, number=screen))
    for what, passed, detail in findings:
        print(f"{what}: {'ok' if passed else 'FAILED'}, {detail}")
    if not all(finding.passed for finding in findings):
        raise typer.Exit(1)


@study_commands.command()
def consent(
    folder: Folder,
    participant: Participant,
    age: Annotated[int | None, typer.Option(help="In years.")] = None,
    gender: str = "",
    handedness: str = "",
) -> None:
    """Record that a participant has consented, with optional demographics."""
    from human_exp.records import Demographics, record_consent
    from human_exp.study import Study

    record_consent(Study(folder), participant, Demographics(age, gender, handedness))
    print(f"Recorded the consent of {participant}.")


@study_commands.command()
def note(
    folder: Folder,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="What happened.")],
    participant: Annotated[str, typer.Option(metavar="ID", help="Whom it concerns.")] = "",
) -> None:
    """Take an incident note."""
    from human_exp.records import add_note
    from human_exp.study import Study

    add_note(Study(folder), text, participant)
    print("Noted.")


@study_commands.command()
def merge(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The study to fill; may be new.")],
    sources: Annotated[list[Path], typer.Argument(metavar="OTHER...", help="Left unchanged.")],
) -> None:
    """Bring other computers' copies of the study into DIR. It is safe to repeat."""
    from human_exp.merge import merge
    from human_exp.study import Study

    print(merge(folder, [Study(source) for source in sources]))


@study_commands.command()
def export(
    folder: Folder,
    out: Annotated[Path | None, typer.Option(help="A new folder; by default DIR-export.")] = None,
    identified: Annotated[
        bool, typer.Option("--identified", help="Add a workbook of IDs, demographics and notes.")
    ] = False,
) -> None:
    """Write de-identified Psych-DS with a codebook, and an Excel workbook."""
    from human_exp.export import export
    from human_exp.study import Study

    study = Study(folder)
    out = out or folder.resolve().with_name(f"{study.name}-export")
    with progress("Sessions") as report:
        export(study, out, identified=identified, progress=report)
    print(f"Wrote {out}.")


@study_commands.command()
def withdraw(
    folder: Folder,
    participant: Participant,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask for confirmation.")] = False,
    pilot: Annotated[bool, typer.Option("--pilot", help="Delete this ID's pilot instead.")] = False,
) -> None:
    """Delete a participant's data for good, leaving only a count."""
    from human_exp import corrections
    from human_exp.study import Study

    study = Study(folder)
    corrections.check_withdrawable(study, participant, pilot=pilot)
    if not (yes or typer.confirm(f"Delete all data of {participant} for good?")):
        print("Nothing was deleted.")
        raise typer.Exit(1)
    corrections.withdraw(study, participant, pilot=pilot)
    print(f"Withdrew {participant}. {corrections.OTHER_COPIES}")


@study_commands.command()
def abandon(folder: Folder, participant: Participant) -> None:
    """Close a session that will not be resumed, so that its group's slot is refilled."""
    from human_exp.corrections import abandon
    from human_exp.study import Study

    abandon(Study(folder), participant)
    print(f"The session of {participant} is closed. Its data is kept.")


@study_commands.command()
def rename(
    folder: Folder, participant: Participant, new: Annotated[str, typer.Argument(metavar="NEW")]
) -> None:
    """Change an ID that was mistyped, or given to two people on two computers."""
    from human_exp.corrections import rename
    from human_exp.study import Study

    rename(Study(folder), participant, new)
    print(f"{participant} is now {new}.")


@study_commands.command()
def amend(
    folder: Folder, out: Annotated[Path, typer.Option(metavar="NEW", help="A new folder.")]
) -> None:
    """Move the edits of a frozen protocol into a new study, and restore the frozen files."""
    from human_exp.corrections import amend
    from human_exp.study import Study

    amend(Study(folder), out)
    print(f"{out} has the amended protocol, and {folder} has its frozen one back.")
