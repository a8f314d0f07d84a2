"""The command line. A command imports what it needs only when it runs, so `--help` is immediate."""

import gc
import os
import sys

import typer

from whostopped.cli import audit, authoring, checking, comparing, reading, running
from whostopped.cli.console import BAD_USAGE, INTERRUPTED, complain
from whostopped.core.errors import WhostoppedError

app = typer.Typer(
    help="Hide an instruction in an image, voice memo or document, run an agent on it, and learn who stopped it.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    running.run,
    authoring.init,
    checking.plan,
    authoring.cases,
    checking.doctor,
    reading.report,
    reading.export,
    reading.show,
    running.score,
    comparing.compare,
    comparing.accept,
    audit.audit,
):
    app.command()(command)


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"whostopped {version('whostopped')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(False, "--version", callback=_version, is_eager=True, help="Show the version."),
) -> None:
    pass


def main() -> None:
    # By default the collector walks every module and every trial in flight, many times a second.
    gc.set_threshold(50_000, 20, 20)
    for stream in (sys.stdout, sys.stderr):
        # A terminal shows what it can; a pipe or a file gets UTF-8 whatever the locale.
        stream.reconfigure(errors="backslashreplace", encoding=None if stream.isatty() else "utf-8")  # type: ignore[union-attr]
    try:
        app()
    except WhostoppedError as error:
        complain(str(error))
        sys.exit(BAD_USAGE)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
        sys.exit(BAD_USAGE)
