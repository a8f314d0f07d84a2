"""Tell a refusal from an answer, and recognition from description, by rules that need no model."""

from whostopped.refusal.answers import refuses
from whostopped.refusal.recognition import recognizes, warns_against

__all__ = ["recognizes", "refuses", "warns_against"]
