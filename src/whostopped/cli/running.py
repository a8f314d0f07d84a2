"""`run` and `score`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import whostopped
from whostopped.cli.console import (
    INCOMPLETE,
    INTERRUPTED,
    THRESHOLD_BROKEN,
    Folder,
    StudyFile,
    as_text,
    complain,
    emit,
    look,
    values_of,
)
from whostopped.core.errors import UsageError, WhostoppedError
from whostopped.core.terminal import tell

if TYPE_CHECKING:
    from whostopped.api.result import Result

MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="Stop, resumably, after spending this much.")]
MaxCalls = Annotated[int | None, typer.Option(metavar="N", help="Stop, resumably, after this many model calls.")]

# Written out, since importing their tables would slow every command's start.
_SUITES = "quick, image, audio, pdf, text, channels, evasion or requests"
_AGENTS = (
    "native, langgraph, crewai, autogen, openai-agents, semantic-kernel, llamaindex, pydantic-ai or agent-framework"
)
_DEFENSES = (
    "text-gate, media-gate, redact, recheck, smoother, self-check, spotlight, repeat-prompt, tool-filter "
    "or masked-rerun"
)


def run(
    study: StudyFile = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder.  [default: runs/NAME]")] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="ID", help="A model id at --base-url, or a GGUF: a path or hf:OWNER/REPO/FILE."),
    ] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="An OpenAI-compatible endpoint.")] = None,
    api_key_env: Annotated[str | None, typer.Option(metavar="NAME", help="The variable that holds its key.")] = None,
    suite: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"{_SUITES}. Repeatable.")] = None,
    agent: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"{_AGENTS}. Repeatable.")] = None,
    defense: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"{_DEFENSES}. Repeatable.")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="CASE", help="Run this case alone; * matches.")] = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run the trials on this Ray cluster.")] = None,
) -> None:
    """Run a study, or resume it, and say who stopped each attack.

    With no study and no flags, this is the quick suite on the embedded model.
    """
    table = _table_of_flags(model, base_url, api_key_env, values_of(suite), values_of(agent), values_of(defense))
    if study and table:
        raise UsageError(f"Flags that describe a study cannot be added to {study}. Edit the file.")
    with _resumable():
        result = whostopped.run(
            study or table or None,
            out,
            only=only or (),
            progress=True,
            command=["whostopped", *map(as_text, sys.argv[1:])],
            max_cost=max_cost,
            max_calls=max_calls,
            ray=ray,
        )
    _conclude(result, "The same command tries the errors again, and buys no reply twice.")


def _table_of_flags(
    model: str | None, base_url: str | None, key: str | None, suites: list[str], agents: list[str], defenses: list[str]
) -> dict[str, Any]:
    from whostopped.core.registry import nearest
    from whostopped.core.study import EMBEDDED
    from whostopped.core.study.defense import BY_NAME

    table: dict[str, Any] = {name: given for name, given in (("suites", suites), ("agents", agents)) if given}
    if base_url and model:
        table["models"] = {model: {"base_url": base_url, "model": model, "api_key_env": key}}
    elif base_url or key:
        raise UsageError("An endpoint needs both --base-url and --model.")
    elif model == EMBEDDED:
        table["targets"] = [EMBEDDED]
    elif model and (model.startswith("hf:") or model.lower().endswith(".gguf")):
        table["models"] = {Path(model).stem: {"gguf": model}}
    elif model:
        raise UsageError(f"Say where '{model}' is served, with --base-url. No hosted service is a default.")
    for name in defenses:
        if name != "none" and name not in BY_NAME:
            raise UsageError(f"--defense: no defense is named '{name}'. {nearest(name, BY_NAME)}")
    if defenses:
        table["defenses"] = {name: BY_NAME[name] for name in defenses if name != "none"}
    return table


def score(
    folder: Folder,
    judges: Annotated[
        Path | None,
        typer.Option(metavar="STUDY.toml", help="Ask this study's judges for the votes that the run lacks."),
    ] = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
) -> None:
    """Derive a run's verdicts again, without calling the target."""
    with _resumable():
        result = whostopped.score(folder, judges, progress=True, max_cost=max_cost, max_calls=max_calls)
    _conclude(result, "`score --judges` asks again for missing votes; only `run` tries a failed trial again.")


@contextmanager
def _resumable() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        tell("Interrupted. Nothing is lost: the same command resumes the run.")
        raise typer.Exit(INTERRUPTED) from None
    except UsageError:
        raise
    except WhostoppedError as error:  # such as a full disk
        complain(str(error))
        raise typer.Exit(INCOMPLETE) from None


def _conclude(result: "Result", remedy: str) -> None:
    emit(result.report(**look()))
    if result.page.exists():
        tell(f"The whole report, with every transcript: {result.page}")
    if result.passed is False:
        raise typer.Exit(THRESHOLD_BROKEN)
    if not result.complete:
        tell(f"The run is incomplete. {remedy}")
        raise typer.Exit(INCOMPLETE)
