"""The `rsrn` command. Commands import what they need when run, so that help answers at once."""

import io
import sys
from pathlib import Path

import typer

from engine.batch import collect_garbage_rarely
from engine.errors import InputError
from simulator.cli import analysis, comparison, lab, manual, script, simulations, window
from simulator.disk_errors import disk_error

app = typer.Typer(
    help="RSRN Lab: self-refreshing memory in reverberating recurrent networks. "
    "Without a command, opens the window.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def _before_any_command(context: typer.Context) -> None:
    """Open the window if no command is given.

    Before a command that uses no screen, make the garbage collector run rarely, for speed.
    """
    if not context.invoked_subcommand:
        window.open_window()
    elif context.invoked_subcommand not in ("open", "session", "study"):  # which may use a screen
        collect_garbage_rarely()


app.command("open")(window.open_file)
app.command()(manual.manual)
app.command(context_settings={"allow_interspersed_args": False})(script.python)
for commands in simulations.commands, lab.commands, analysis.commands, comparison.commands:
    app.add_typer(commands)


def main(arguments: list[str] | None = None) -> None:
    """Run the `rsrn` command, and exit with its status. A lone file name opens the window.

    A user's mistake gets one line and exit status 2. Any other error is logged and raised.
    """
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):  # Windows redirects in an encoding that lacks −
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    arguments = sys.argv[1:] if arguments is None else arguments
    if len(arguments) == 1 and Path(arguments[0]).suffix:  # no command has a dot in its name
        arguments = ["open", *arguments]
    try:
        sys.exit(app(arguments, prog_name="rsrn", standalone_mode=False))
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = error.format_message()
    except OSError as error:
        message = disk_error(error)
    except (typer.Abort, KeyboardInterrupt):
        sys.exit(130)
    except Exception as error:
        from simulator import error_log

        error_log.record_exception(error)
        error.add_note(f"{error_log.ADVICE} {error_log.path()}")
        raise
    print("rsrn:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(2)
