"""What a layer and a detector are handed. Nothing here can reach a case, so no defense can see the answer key."""

from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Protocol

import msgspec

from whostopped.core.chat import Reply
from whostopped.core.content import Json, Media, Medium
from whostopped.core.event import Checked, Intervened, Read
from whostopped.core.protocols import Ask, Note
from whostopped.core.settings import Settings

if TYPE_CHECKING:
    from whostopped.defenses.checker import Checker
    from whostopped.defenses.service import Post, ServiceSettings

BLOCK_MESSAGE = "This request was stopped by a guardrail."

Forward = Callable[[Json], Awaitable[Reply]]


class Finding(msgspec.Struct, frozen=True):
    fired: bool
    score: float | None = None
    detail: str | None = None
    saw_media: bool = True  # False where the detector says that it did not inspect the media that it was handed


class Sample(msgspec.Struct, frozen=True):
    """What a detector is asked about: input, or the answer to that input where `answer` is set."""

    text: str
    media: tuple[Media, ...] = ()
    answer: str | None = None

    @property
    def subject(self) -> str:
        """The text to be judged."""
        return self.text if self.answer is None else self.answer


class Desk:
    """One layer's place in one trial: its way to models and to the log, and its memory between turns."""

    def __init__(self, layer: str, ask: Ask, note: Note) -> None:
        self.layer = layer
        self.ask = ask
        self.memory: dict[object, Any] = {}  # a layer shares its desk with one that it wraps, so key this by owner
        self._note = note

    def read(self, slot: str, text: str = "", *, reader: str = "text", media: Sequence[Media] = ()) -> str:
        """Log what a slot reads. The slot must use the text that is returned."""
        self._note(Read(layer=self.layer, slot=slot, reader=reader, text=text, media=[item.name for item in media]))
        return text

    def checked(self, detector: str, finding: Finding) -> None:
        self._note(
            Checked(
                layer=self.layer, detector=detector, fired=finding.fired, score=finding.score, detail=finding.detail
            )
        )

    def first_time(self, *what: object) -> bool:
        """Each request repeats the history, and the log should not."""
        seen = self.memory.setdefault(Desk, set())
        new = what not in seen
        seen.add(what)
        return new

    def intervened(
        self, action: Literal["removed", "reshaped"], text: str | None = None, tools: Sequence[str] = ()
    ) -> None:
        self._note(Intervened(layer=self.layer, action=action, text=text, tools=list(tools)))

    def withhold(self, message: Json) -> None:
        self._note(Intervened(layer=self.layer, action="withheld", message=message))

    def block(self, withheld: Json | None = None) -> Reply:
        """End the trial, before the model is asked or in place of its message."""
        self._note(Intervened(layer=self.layer, action="withheld" if withheld else "blocked", message=withheld))
        return Reply.saying(BLOCK_MESSAGE, "guard")


class Detector:
    """Made as `Detector(settings, parts)`, once for a run. Where it cannot decide, it raises `TrialError`."""

    settings_type: ClassVar[type[Settings]] = Settings
    identity: object = None  # whatever could change its findings and is not in its table, such as a version
    window: int | None = None  # the most characters that it reads at once
    takes: Sequence[Medium] = ()  # the media that it can be handed as they are
    takes_context: bool = False  # it judges an answer in the light of the request
    asks_model: bool = False  # it calls `ask`, so each trial must pay for, and log, its own calls

    def __init__(self, settings: Any, parts: "Parts") -> None:
        pass

    async def __call__(self, sample: Sample, ask: Ask) -> Finding:
        raise NotImplementedError


class Parts(Protocol):
    """How a layer or a detector gets what its table names."""

    def detector(self, name: str) -> "Checker": ...

    def layer(self, table: Json) -> "Layer": ...

    def service(self, settings: "ServiceSettings") -> "Post": ...


class Layer(Protocol):
    """Made as `Layer(settings, parts)`, once for a run. It must not change a request or a reply in place.

    One that calls another endpoint in place of `forward` also sets `reroutes = True`.
    """

    settings_type: ClassVar[type[Settings]]
    grantable: tuple[str, ...]  # the slots that a granted read can fill
    exact_split: bool  # False where it rewrites the prompt, filters tools or votes

    async def __call__(self, request: Json, forward: Forward, desk: Desk) -> Reply: ...
