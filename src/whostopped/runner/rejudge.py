"""Putting other judges to a folder that has already run."""

from whostopped.core.secrets import public
from whostopped.runner.judging import Sitting
from whostopped.runner.kit import Kit
from whostopped.runner.limits import Budget, Limits
from whostopped.runner.progress import Tally
from whostopped.runner.rescore import reseat
from whostopped.store import RunWriter


async def judge_again(kit: Kit, store: RunWriter, budget: Budget, *, progress: bool) -> None:
    """Seat the kit's judges in place of the folder's, and buy the votes that it lacks."""
    budget.check(kit)
    names = kit.study.judges.models()
    for name in names:  # a missing key must show before the folder's present judges are unseated
        await kit.endpoints[name].start()
    reseat(store, kit.bench.seats)
    if recorded := store.fact("study"):
        table = kit.study.model_dump(mode="json", include={"judges": True, "models": set(names)})
        table["models"] = recorded.get("models", {}) | table["models"]
        store.set_fact("study", public(recorded | table))
    limits = Limits(kit, Tally(), budget)
    await Sitting(kit, store, limits).run(progress=progress)
    others = {model: why for model, why in (store.fact("halted") or {}).items() if model not in names}
    store.set_fact("halted", others | limits.halted)
