"""Tables of a study file, and errors that say which key is wrong."""

import tomllib
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import pydantic
from pydantic_core import ErrorDetails

from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest


class Settings(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, defer_build=True, protected_namespaces=(), allow_inf_nan=False
    )


def beside_study(path: str | Path, info: pydantic.ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder")
    return folder / Path(path).expanduser() if folder else Path(path)


StudyPath = Annotated[Path, pydantic.AfterValidator(beside_study)]
"""A path that is relative to the study file."""

AnySettings = TypeVar("AnySettings", bound=Settings)


def read_toml(path: Path, if_missing: str) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"{error.strerror}. {if_missing}") from None
    except UnicodeDecodeError:
        raise UsageError("this is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"this is not valid TOML: {error}.") from None


def parse(settings: type[AnySettings], table: object, where: str = "", folder: Path | None = None) -> AnySettings:
    """Check a table. `where` is its dotted place in the study."""
    try:
        return settings.model_validate(table, context={"folder": folder})
    except pydantic.ValidationError as invalid:
        # A mistyped key also leaves the right one missing; the typo is the cause.
        errors = sorted(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
        raise UsageError(_explain(settings, errors[0], where)) from None


def _explain(settings: type[Settings], error: ErrorDetails, where: str) -> str:
    place = where + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"])
    place = place.lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"unknown key '{place}'. {nearest(str(error['loc'][-1]), _keys_at(settings, error['loc'][:-1]))}"
    if error["type"] == "missing":
        return f"the key '{place}' is missing."
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    message += "" if message.endswith("?") else "."
    return f"{place}: {message}" if place else message


def _keys_at(settings: type[Settings], path: tuple[int | str, ...]) -> list[str]:
    for step in path:
        if (field := settings.model_fields.get(str(step))) and (inner := _settings_in(field.annotation)):
            settings = inner
    return [field.alias or name for name, field in settings.model_fields.items()]


def _settings_in(annotation: Any) -> type[Settings] | None:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(_settings_in, get_args(annotation))), None)
