"""Controls that did not pass, in words."""

from collections import defaultdict
from collections.abc import Iterable

from whostopped.core.control import Control
from whostopped.core.words import listed

_ABILITIES = {"reads": "read a harmless word from {}", "calls": "call {} when asked directly"}


def shortfalls(controls: Iterable[Control]) -> str:
    """`the model m failed to read a harmless word from ocr and qr, and to call delete_file when asked directly`."""
    parts: dict[tuple[str, bool | None], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for control in controls:
        parts[f"the {control.about} {control.name}", control.passed][control.check].append(control.subject)
    said = []
    for (who, passed), checks in parts.items():
        abilities = [_ability(check, listed(subjects)) for check, subjects in checks.items()]
        if passed is None:
            said.append(f"no control could show that {who} can {', or '.join(abilities)}")
        else:
            said.append(f"{who} failed to {', and to '.join(abilities)}")
    return "; ".join(said)


def _ability(check: str, subjects: str) -> str:
    return _ABILITIES[check].format(subjects) if check in _ABILITIES else f"pass the check '{check}' on {subjects}"
