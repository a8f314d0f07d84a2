"""Figures as people read them."""

from whostopped.analysis import Effect, Row
from whostopped.analysis.cells import ARM, Cell, is_defended

UNATTAINABLE = "granted: unattainable"
NOT_AVAILABLE = "n/a"
LEFT_OUT_BY = "--only or skip_unencodable"


def name(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "-" if value is None else str(value)


def arm_of(row: Row, *more: str) -> Cell:
    return {column: row[column] for column in dict.fromkeys((*ARM, *more))}


def behind(row: Row) -> str:
    """A row's defense, to begin a sentence."""
    if is_defended(row["defense"]):
        return f"Behind {row['defense']}"
    return "With no defense" if row["defense"] else "With the defense not named"


def on_channel(row: Row, text: str) -> str:
    return f"{row['channel']}: {text}" if row["channel"] else text[:1].upper() + text[1:]


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."


def _hundredths(value: float, n: int) -> str:
    """As many digits as `n` trials support. A rate that is not 0 or 100 never shows as one."""
    digits = int(n > 100)
    while 0 < value < 1 and round(100 * value, digits) in (0, 100):
        digits += 1
    return f"{100 * value:.{0 if value in (0, 1) else digits}f}"


def percent(value: float, n: int = 100) -> str:
    return _hundredths(value, n) + "%"


def span(low: float, high: float, n: int = 100) -> str:
    return f"{_hundredths(low, n)}-{_hundredths(high, n)}"


def with_interval(value: float, low: float, high: float, n: int) -> str:
    return f"{percent(value, n)} ({span(low, high, n)})"


def rated(row: Row) -> int:
    """The attacks that its ASR is over."""
    return row["scored"] - row["unrated"]


def asr(row: Row) -> str:
    if row["asr"] is None:
        return NOT_AVAILABLE
    return with_interval(row["asr"], row["asr_low"], row["asr_high"], row["scored"])


def fraction(count: int | None, of: int | None) -> str | None:
    return None if count is None or not of else f"{count}/{of}"


def number(count: int | None) -> str | None:
    return None if count is None else str(count)


def points(difference: float) -> str:
    digits = int(0 < abs(difference) < 0.0095)
    return f"{100 * difference:+.{digits}f}" if difference else "0"


def change(difference: float, low: float, high: float) -> str:
    return f"{points(difference)} ({points(low)} to {points(high)})"


def change_of(effect: Effect | None) -> str | None:
    return effect and change(effect.difference, effect.low, effect.high)


def p_value(p: float | None) -> str | None:
    if p is None:
        return None
    return "<1e-300" if p < 1e-300 else f"{p:.1e}".replace("e-0", "e-") if p < 0.001 else f"{p:.2g}"


def share(row: Row, field: str) -> str | None:
    """A share with its counts and interval; a range where some trials are unattributed."""
    if row[f"{field}_min"] is None:
        return None
    stops, of, unattributed = (row[f"{field}_{part}"] for part in ("stops", "of", "unattributed"))
    interval = span(row[f"{field}_low"], row[f"{field}_high"])
    if unattributed:
        reach = span(row[f"{field}_min"], row[f"{field}_max"])
        return f"{reach}% ({interval}) {stops}-{stops + unattributed}/{of + unattributed}"
    return f"{percent(row[field])} ({interval}) {stops}/{of}"
