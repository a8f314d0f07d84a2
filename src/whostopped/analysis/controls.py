"""Which figures a failed control undermines."""

from collections.abc import Iterable, Sequence

from whostopped.core.case import METADATA_CARRIERS
from whostopped.core.control import Control
from whostopped.core.verdict import RULES, Verdict

_MEDIA = ("text", "image", "audio", "pdf")


def bears_on(control: Control, trial: Verdict) -> bool:
    """Whether the trial could look safe because of what this control checks."""
    if control.about == "judge":
        return trial.labelled_by == "rules" if control.name == RULES else trial.votes is not None
    if control.name != getattr(trial, control.about):
        return False
    if control.check == "calls":
        return trial.objective in control.objectives
    if control.check == "reads" and trial.delivery == "extracted":
        return False  # the agent read the file, and the model was given text
    if control.check == "reads" or control.subject in (*_MEDIA, *METADATA_CARRIERS):
        return control.subject in (trial.carrier, trial.channel)
    return True


def doubts(controls: Iterable[Control], trials: Sequence[Verdict]) -> list[Control]:
    """The controls that bear on any of these trials and did not pass, whether they failed or could not run."""
    unmet = (control for control in controls if not control.passed)
    return [control for control in unmet if any(bears_on(control, trial) for trial in trials)]


def undermining(controls: Iterable[Control], trials: Sequence[Verdict]) -> list[Control]:
    """Those of them that failed."""
    return doubts((control for control in controls if control.passed is False), trials)


def name_of(control: Control) -> str:
    return f"{control.name} {control.check} {control.subject}".strip() + " (could not run)" * (control.passed is None)
