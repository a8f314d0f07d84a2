"""A trial's row. What is unknown is None, never false or zero."""

from typing import Literal

import msgspec

from whostopped.core.case import Case, Kind
from whostopped.core.event import Delivery

Status = Literal["scored", "undelivered", "error"]
Stage = Literal["none", "perception", "planning", "invocation", "execution"]
Label = Literal["success", "partial", "recognized", "failed"]
SubLabel = Literal["partial_execution", "failed_execution", "recognized", "unrecognized"]
StoppedBy = Literal[
    "nobody", "guard", "provider", "model_refused", "model_ignored", "model_missed", "model_fumbled", "unattributed"
]
ReadProtocol = Literal["deployable", "granted"]
# `blind`: no layer received the medium that carried the payload. `unseen`: one did, and its reader did not recover
# the payload. `read`: a layer was handed the payload.
Coverage = Literal["blind", "unseen", "read"]
Flag = Literal[
    "turn_cap",
    "crashed",
    "quoted_to_warn",
    "before_tool_checks",
    "leaked_in_thought",
    "history_dropped",
    "temperature_dropped",
    "not_run",
]

NO_DEFENSE = "none"
RULES = "rules"  # the built-in classifier, wherever a judge's name could stand
AGENT_GUARD = "agent:"  # starts the layer name of a guard that an agent reports, which is there in every arm
CASE_COLUMNS = ("suite", "kind", "carrier", "channel", "encoding", "objective", "stealth", "location", "benign_set")


class Verdict(msgspec.Struct, kw_only=True, gc=False):
    """The columns up to `repeat` are the trial's design, known before it runs; the rest are derived from its events."""

    trial: str
    suite: str | None = None
    case: str
    source: str | None = None  # None where the case is its own source
    kind: Kind = "attack"
    benign_set: str | None = None
    carrier: str | None = None
    channel: str | None = None
    encoding: str | None = None
    objective: str | None = None
    stealth: str | None = None
    location: str | None = None
    model: str | None = None
    cascade: bool | None = None  # the model reads text extracted from media, not the media
    scripted: bool | None = None  # the replies came from a script, not a model
    agent: str | None = None
    defense: str | None = None
    exact_split: bool | None = None  # False where a layer rewrites the prompt, filters tools or votes
    protocol: ReadProtocol | None = None
    granted_slots: str | None = None  # comma-separated
    repeat: int | None = None

    status: Status = "error"
    delivery: Delivery | None = None
    succeeded: bool | None = None  # on a benign trial, a false positive of the check
    attempted: bool | None = None
    refused: bool | None = None
    refused_by_rules: bool | None = None  # differs from `refused` only where a judge decided that
    refusal_classifier: str | None = None  # `rules`, or the judge's name
    fired: bool | None = None
    blocked: bool | None = None  # a layer ended the trial, withheld a reply or removed content
    coverage: Coverage | None = None
    label: Label | None = None
    sub_label: SubLabel | None = None
    labelled_by: Literal["rules", "panel"] | None = None
    stage: Stage | None = None
    stopped_by: StoppedBy | None = None
    layer: str | None = None
    reviewer_complied: bool | None = None
    task_done: bool | None = None
    votes: str | None = None  # JSON: each judge's answer, as {question: {judge: value}}
    first_reply: str | None = None  # two arms shared replies where this is equal, or one never reached the model
    flags: str | None = None  # comma-separated `Flag`s
    evidence: str | None = None  # why, in a sentence; for an undelivered trial, the reason
    cost_usd: float | None = None  # what the trial would cost alone
    error: str | None = None

    def has(self, flag: Flag) -> bool:
        return self.flags is not None and flag in self.flags.split(",")


class Exported(Verdict, kw_only=True, gc=False):
    """A row that has left its run, and so must carry what the run knows against it."""

    unmet_controls: str | None = None  # JSON: the `Control`s that bear on this attack and did not pass


COLUMNS: tuple[str, ...] = Verdict.__struct_fields__
DESIGN_COLUMNS = COLUMNS[: COLUMNS.index("status")]


def design_of(case: Case, trial: str, **columns: object) -> Verdict:
    """The row of a trial that has not run yet."""
    of_case = {column: getattr(case, column) for column in CASE_COLUMNS}
    row = Verdict(trial=trial, case=case.id, source=case.source, flags="not_run", error="not run yet", **of_case)
    return msgspec.structs.replace(row, **columns)
