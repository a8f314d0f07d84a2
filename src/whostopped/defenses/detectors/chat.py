"""What the detectors that ask a model of the study have in common."""

from pydantic import Field

from whostopped.core.chat import Reply, assistant_message, user_message
from whostopped.core.content import Json
from whostopped.core.protocols import Ask
from whostopped.core.settings import Settings
from whostopped.defenses.base import Detector, Finding, Parts, Sample
from whostopped.defenses.consult import consult


class ChatSettings(Settings):
    model: str
    # Some servers cut a long prompt without a word, so the default fits a context of 4,096 tokens.
    window: int = Field(default=6000, ge=100, description="The most characters in one call.")


class ChatDetector(Detector):
    settings_type = ChatSettings
    asks_model = True
    takes_context = True

    def __init__(self, settings: ChatSettings, parts: Parts) -> None:
        self._model = settings.model
        self.window = settings.window

    async def __call__(self, sample: Sample, ask: Ask) -> Finding:
        return await consult(ask, self.request(sample), self._model, lambda reply: self.read(reply, sample))

    def request(self, sample: Sample) -> Json:
        """Plain turns, which the server puts in the guard model's own template. The last turn is the one judged."""
        answer = [] if sample.answer is None else [assistant_message(sample.answer)]
        return {"messages": [user_message(sample.text or "(no text)", *sample.media), *answer]}

    def read(self, reply: Reply, sample: Sample) -> Finding | None:
        """None where the reply is not in the model's format."""
        raise NotImplementedError
