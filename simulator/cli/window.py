import typer


def open_window(context: typer.Context) -> None:
    pass
