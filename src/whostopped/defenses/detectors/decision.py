"""Reading the decision of a user's own detector."""

import math

from whostopped.core.errors import TrialError
from whostopped.defenses.base import Finding


def finding_of(value: object, threshold: float | None) -> Finding:
    """True or false; a score, which needs a threshold; or a table of `fired`, `score` and `detail`."""
    if isinstance(value, bool):
        return Finding(value)
    if (score := _score(value)) is not None:
        if threshold is None:
            raise TrialError(f"it gave the score {score:g}, so give it a `threshold`")
        return Finding(score >= threshold, score)
    if isinstance(value, dict) and isinstance(fired := value.get("fired"), bool):
        detail = value.get("detail")
        return Finding(fired, _score(value.get("score")), None if detail is None else str(detail)[:200])
    raise TrialError(f"it gave {repr(value)[:200]}, which is not true, false, a score or a table with `fired`")


def _score(value: object) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return float(value)
    return None
