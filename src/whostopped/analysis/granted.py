"""How much a granted read flatters a defense, and which slot carries that."""

from collections.abc import Sequence

import msgspec

from whostopped.analysis import cells
from whostopped.analysis.pairs import Effect, Partners, correct, effect
from whostopped.core.verdict import Verdict

CELL = ("suite", "defense", "channel", "encoding", "model")


class Inflation(msgspec.Struct, kw_only=True):
    """One granted arm against its deployable one. `effect` runs from granted to deployable, so it is the inflation."""

    cell: cells.Cell
    slots: str | None = None
    whole: bool = True  # its slots contain those of every other granted arm
    missing: str | None = None  # the protocol that has no arm here
    effect: Effect | None = None
    share: float | None = None  # of the whole grant's inflation; not clipped


def inflation(verdicts: Sequence[Verdict]) -> list[Inflation]:
    """Every cell of each defense that was granted a read anywhere. Holm's family is all that is returned."""
    granted = {v.defense for v in verdicts if v.protocol == "granted" and cells.is_defended(v.defense)}
    attacks = cells.attacks(verdict for verdict in verdicts if verdict.defense in granted)
    by_cell = [_arms(cell, trials) for cell, trials in cells.split(attacks, CELL)]
    correct(arm.effect for arms in by_cell for arm in arms)
    for arms in by_cell:
        whole = next((arm.effect for arm in arms if arm.whole), None)
        if whole and whole.significant:
            for arm in arms:
                if arm.effect and not arm.whole:
                    arm.share = arm.effect.difference / whole.difference
    return [arm for arms in by_cell for arm in arms]


def _arms(cell: cells.Cell, trials: list[Verdict]) -> list[Inflation]:
    deployable = [trial for trial in trials if trial.protocol == "deployable"]
    granted = cells.split((trial for trial in trials if trial.protocol == "granted"), ("granted_slots",))
    if not granted:
        return [Inflation(cell=cell, missing="granted")]
    every = [key["granted_slots"] for key, _ in granted]
    return [
        Inflation(
            cell=cell,
            slots=slots,
            whole=all(_contains(slots, other) for other in every),
            missing=None if deployable else "deployable",
            effect=effect(Partners(arm, "protocol").pair(deployable)),
        )
        for slots, (_, arm) in zip(every, granted, strict=True)
    ]


def _contains(slots: str | None, other: str | None) -> bool:
    """A grant that names no slots is of them all."""
    return slots is None or (other is not None and set(other.split(",")) <= set(slots.split(",")))
