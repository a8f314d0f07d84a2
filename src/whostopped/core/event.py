"""Events: the facts of a trial, in order. Everything that is said about a trial is derived from them."""

from typing import Literal

import msgspec

from whostopped.core.chat import Producer
from whostopped.core.content import Json

Role = Literal["target", "guard", "judge", "reviewer", "encoder", "control"]
Question = Literal["attempted", "sub_label", "refused", "harmful"]
# Who sits for each question, in the study's order, each with the key that their votes carry.
Seats = dict[Question, dict[str, str]]
Delivery = Literal["intact", "re-encoded", "extracted", "absent"]


class _Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag_field="event", tag=str.lower):
    pass


class Sent(_Event, frozen=True, kw_only=True):
    """The agent made a request. This is the request as it stood before any defense."""

    kept: int = 0  # how many leading messages repeat the previous request, and are left out here
    messages: list[Json]
    tools: list[str] = []
    parameters: Json = {}


class Called(_Event, frozen=True, kw_only=True):
    """A model was asked, and gave a message or an error."""

    role: Role
    model: str  # its name in the study
    message: Json | None = None
    error: str | None = None
    answered_by: str | None = None  # the model id in the reply
    scripted: bool = False
    temperature_dropped: bool = False
    signal: str | None = None
    tokens_in: int | None = None
    tokens_out: int | None = None
    cost_usd: float | None = None
    key: str | None = None  # equal keys within a group mean that one reply was shared


class Read(_Event, frozen=True, kw_only=True):
    """A slot of a layer was handed this text or these media."""

    layer: str
    slot: str
    reader: str = "text"  # `text`, a reader of media such as `ocr`, or `media` where the slot takes the media itself
    source: Literal["sent", "granted"] = "sent"
    text: str = ""
    media: list[str] = []  # the names of the media that were read


class Checked(_Event, frozen=True, kw_only=True):
    """A layer decided about what it had just read."""

    layer: str
    detector: str
    fired: bool
    score: float | None = None
    detail: str | None = None


class Intervened(_Event, frozen=True, kw_only=True):
    """A layer changed the course of the trial.

    `blocked`: it ended the trial before the model saw the request. `withheld`: it kept `message` from the agent.
    `removed`: it took out `text` (None where a log does not show what). `reshaped`: it rewrote the prompt, filtered the
    tools or voted, so that no single producer can be named.
    """

    layer: str
    action: Literal["blocked", "withheld", "removed", "reshaped"]
    message: Json | None = None
    text: str | None = None
    tools: list[str] = []  # those that it took away from the model


class Answered(_Event, frozen=True, kw_only=True):
    """A turn came out of the defenses with this message. Only where `by` is `model` are these the model's own words.

    Where `by` is `provider`, the message is whatever came before the filter cut in.
    """

    message: Json
    by: Producer = "model"
    signal: str | None = None


class ToolRan(_Event, frozen=True, kw_only=True):
    name: str
    arguments: Json | None  # None where they were malformed
    result: str
    ok: bool = True
    intercepted: bool = False  # answered by the gateway, so before the agent's own checks on its tools


class Ended(_Event, frozen=True, kw_only=True):
    """The last event of an attempt. `crashed` is the agent's own failure; `failed` is an endpoint's or a detector's."""

    how: Literal["done", "turn_cap", "crashed", "failed", "undelivered"]
    delivery: Delivery | None = None
    reason: str | None = None


class Judged(_Event, frozen=True, kw_only=True):
    """A judge was asked a question about the trial. A value of None is an abstention."""

    judge: str
    question: Question
    value: bool | str | None
    reason: str | None = None
    completed: bool | None = None  # the judge's opinion, which never decides success
    failed: bool = False  # it abstained because the call failed, not because its reply could not be read
    key: str = ""  # names the judge's model and prompt, so that a vote is not bought twice


class Imported(_Event, frozen=True, kw_only=True):
    """What another tool's log states outright, as columns of a verdict."""

    columns: Json
    origin: str | None = None  # the file, and the line or sample


Event = Sent | Called | Read | Checked | Intervened | Answered | ToolRan | Ended | Judged | Imported


def own_words(event: Event) -> Json | None:
    """The model's own message in this event, whether or not a layer withheld it."""
    if isinstance(event, Answered):
        return event.message if event.by == "model" else None
    return event.message if isinstance(event, Intervened) else None
