"""What a study will take: its trials, and its likely calls."""

from dataclasses import dataclass

# Round figures: what a provider charges for media, and how much a model says, are not known before a call.
MEDIA_TOKENS = 1000
REPLY_TOKENS = 300


@dataclass(frozen=True)
class LikelyCalls:
    """The likely calls to one model in one role. `cost_usd` is None where the study gives the model no prices."""

    role: str
    model: str
    calls: int
    tokens_in: int
    tokens_out: int
    cost_usd: float | None


@dataclass(frozen=True)
class Counts:
    """`left` and `calls` leave out what the run folder, if one was named, already holds."""

    cases: int
    models: int
    agents: int
    arms: int
    repeats: int
    trials: int
    left: int
    calls: list[LikelyCalls]

    @property
    def cost_usd(self) -> float | None:
        """None where any call has no price."""
        costs = [line.cost_usd for line in self.calls]
        return None if None in costs else sum(filter(None, costs), 0.0)
