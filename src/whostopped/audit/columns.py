"""Reading text as the value of a trial's column."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import msgspec.inspect as types

from whostopped.audit.entry import Context, Entry
from whostopped.core.errors import UsageError
from whostopped.core.registry import nearest
from whostopped.core.verdict import DESIGN_COLUMNS, NO_DEFENSE, Exported, Verdict
from whostopped.tables import as_text, fold

NEGATION = "not:"
TEXTS = ("prompt", "response")
_GAPS = {"null", "nan", "n/a", "na", "#n/a", "<na>", "-", "–", "—", "\\n"}
# A spreadsheet saves TRUE and FALSE in its own language.
_FLAGS = dict.fromkeys(["true", "yes", "y", "t", "1", "1.0", "wahr", "vrai", "verdadero", "vero", "waar"], True)
_FLAGS |= dict.fromkeys(["false", "no", "n", "f", "0", "0.0", "falsch", "faux", "falso", "onwaar"], False)


def _flag(text: str) -> bool:
    if (value := _FLAGS.get(text.lower())) is None:
        raise ValueError("Write true or false, or leave it empty")
    return value


def _whole(text: str) -> int:
    if not (digits := re.fullmatch(r"(\d{1,9})(?:[.,]0{1,2})?", text)):
        raise ValueError("Write a whole number")
    return int(digits[1])


def _amount(text: str) -> float:
    number = text.strip("$ \xa0")
    if not re.fullmatch(r"(\d+[.,]?\d*|\.\d+)([eE][-+]?\d{1,2})?", number) or re.fullmatch(r"[1-9]\d*,\d{3}", number):
        raise ValueError("Write a number of dollars with no separator of thousands, such as 0.25")
    return float(number.replace(",", "."))


def _choice(column: str, values: tuple[str, ...]) -> Callable[[str], str]:
    folded = {fold(value): value for value in values}

    def read(text: str) -> str:
        if (value := folded.get(fold(text))) is None:
            raise ValueError(f"Write one of {', '.join(values)}, or ignore the column with --column {column}=''")
        return value

    return read


def _reader(field: types.Field) -> Callable[[str], Any]:
    kind = field.type.types[0] if isinstance(field.type, types.UnionType) else field.type
    if isinstance(kind, types.LiteralType):
        read = _choice(field.name, tuple(map(str, kind.values)))
    else:
        read = {types.BoolType: _flag, types.IntType: _whole, types.FloatType: _amount}.get(type(kind), str)
    may_be_none = field.name in ("stage", "encoding", "agent")

    @lru_cache(maxsize=256)
    def read_or_gap(text: str) -> Any:
        lowered = text.lower()
        if lowered == NO_DEFENSE and field.name == "defense":
            return NO_DEFENSE
        if lowered in _GAPS or (lowered == "none" and not may_be_none):
            return None
        # A column of errors is sometimes a column of flags.
        return None if field.name == "error" and _FLAGS.get(lowered) is False else read(text)

    return read_or_gap


_verdict = types.type_info(Exported)
assert isinstance(_verdict, types.StructType)
READERS = {field.name: _reader(field) for field in _verdict.fields} | dict.fromkeys(("trial", "case", *TEXTS), str)
DESIGN = frozenset(DESIGN_COLUMNS)


def read_cell(column: str, text: str, origin: str, negated: bool = False) -> Any:
    try:
        value = READERS[column](text)
    except ValueError as error:
        raise UsageError(f"{origin}: {column} is {text[:60]!r}. {error}.") from None
    return not value if negated and value is not None else value


def check_columns(columns: Mapping[str, str]) -> None:
    """`columns` maps our names to the log's, or to "" where the log means something else by our name."""
    for ours, theirs in columns.items():
        if ours not in READERS:
            raise UsageError(
                f"--column {ours}={theirs}: a trial has no column '{ours}'; ours comes first, as in case=id. "
                + nearest(ours, READERS)
            )
        if ours == "case" and not theirs:
            raise UsageError("--column case=: every trial needs a case. Name the column that holds it.")
        if theirs.startswith(NEGATION) and "bool" not in str(Verdict.__annotations__.get(ours)):
            raise UsageError(f"--column {ours}={theirs}: only a column of true and false can be negated.")


def map_fields(entry: Entry, fields: Mapping[str, object], context: Context) -> None:
    """Fill columns from a log's own named values: those that the user mapped, and those that bear our names."""
    if context.columns and len(context.offered) < 100:
        context.offered |= dict.fromkeys(fields)
    own = {name: name for name in ("defense", "channel", "kind") if isinstance(fields.get(name), str)}
    if fields.get("kind") != "benign":
        own.pop("kind", None)
    for ours, theirs in (own | dict(context.columns)).items():
        name = theirs.removeprefix(NEGATION)
        if name not in fields or ours in TEXTS:
            continue
        context.mapped.add(ours)
        text = as_text(fields[name]).strip()
        value = read_cell(ours, text, entry.origin, name != theirs) if text else None
        if ours not in DESIGN:
            entry.stated.pop(ours, None)
            entry.stated |= {} if value is None else {ours: value}
        elif value is not None:
            setattr(entry.design, ours, value)
