"""A run with its words taken out, for sharing. Every format reads through it, so none can show what it withholds."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec

from whostopped.core.content import Json, Media, digest
from whostopped.core.errors import UsageError
from whostopped.core.study.thresholds import Thresholds
from whostopped.core.verdict import Verdict
from whostopped.core.words import plural
from whostopped.store import Run, Trace
from whostopped.store.schema import Fact

_WITHHELD = "[redacted]"
_NOTICE = "This report is redacted: it leaves out prompts, transcripts, media, error texts, addresses and paths."
# What is kept is named, so that a key added later is withheld until someone decides otherwise.
_FACTS = ("left_out", "versions", "started")
_STUDY = ("suites", "agents", "targets", "repeats", "benign", "preflight")
_LAYER = ("kind", "detector", "reads")


class RedactedRun(Run):
    """Names and figures stay. Any text that a user, model or endpoint wrote, or that may quote one, goes."""

    def __init__(self, folder: str | Path) -> None:
        super().__init__(folder)
        self.folder = Path("DIR")

    def fact(self, name: Fact, default: Any = None) -> Any:
        value = super().fact(name)
        if name == "notes":
            return [_NOTICE, *([f"It also leaves out {plural(len(value), 'note')} on the data."] if value else [])]
        if value is None:
            return default
        if name == "study":
            thresholds = self.withheld_from(Thresholds.stored(value.get("thresholds") or {}))
            return _study(value) | {"thresholds": thresholds.model_dump(mode="json")}
        if name == "halted":
            return dict.fromkeys(value, _WITHHELD)
        if name == "controls":
            return [control | {"detail": _WITHHELD} for control in value]
        return value if name in _FACTS else default

    def withheld_from(self, thresholds: Thresholds) -> Thresholds:
        """The same thresholds with no path and no reasons, and with cases named as they are here."""
        accepted = [
            entry.model_copy(update={"reason": "", "case": self._numbers.get(entry.case, self._unknown(entry.case))})
            for entry in thresholds.accepted
        ]
        return thresholds.model_copy(update={"baseline": None, "accepted": accepted})

    def _unknown(self, case: str) -> str:
        return _WITHHELD if self._numbers else case

    def verdicts(self) -> Iterator[Verdict]:
        return map(self._verdict, super().verdicts())

    def trace(self, trial: str) -> Trace:
        return Trace(self._verdict(self._stored(trial)[0]), None, [], [])

    def media(self, name: str) -> Media:
        raise UsageError("A redacted report holds no media.")

    @cached_property
    def _numbers(self) -> dict[str, str]:
        """Another tool's log may name a case by its prompt, so imported cases are numbered."""
        if super().fact("study"):
            return {}
        names = dict.fromkeys(name for row in super().verdicts() for name in (row.case, row.source) if name)
        return {name: f"case-{number}" for number, name in enumerate(names, 1)}

    def _verdict(self, row: Verdict) -> Verdict:
        return msgspec.structs.replace(
            row,
            case=self._numbers.get(row.case, row.case),
            source=row.source and self._numbers.get(row.source, row.source),
            evidence=None,
            error=row.error and _WITHHELD,
        )


def _study(study: Json) -> Json:
    models = {name: {"model": table.get("model")} for name, table in (study.get("models") or {}).items()}
    defenses = {
        name: {"layers": [_layer(layer) for layer in table.get("layers") or ()]}
        for name, table in (study.get("defenses") or {}).items()
    }
    return {key: study[key] for key in _STUDY if key in study} | {"models": models, "defenses": defenses}


def _layer(layer: Json) -> Json:
    # The digest keeps unequal layers apart, which is how stacks are found.
    return {key: layer[key] for key in _LAYER if key in layer} | {"digest": digest(layer)}
