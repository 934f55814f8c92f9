"""`rsrn study ...` and `rsrn session`."""

from pathlib import Path
from typing import Annotated

import typer

from simulator.cli.console import progress

commands = typer.Typer()
study_commands = typer.Typer(help="Create, follow, merge and export a study of people.")
commands.add_typer(study_commands, name="study")

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]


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
