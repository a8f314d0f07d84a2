"""A study's plan, in words."""

from whostopped.core.plan import MEDIA_TOKENS, REPLY_TOKENS, Counts
from whostopped.core.words import listed, plural
from whostopped.report.page import Page, Section, Table

_BASIS = (
    "Trials are exact; calls and cost are estimates. They suppose that attacks fail and no guard fires, "
    f"{REPLY_TOKENS} tokens a reply, and {MEDIA_TOKENS:,} tokens an image or recording. "
    "A model that obeys or reasons costs more."
)


def _cost(plan: Counts) -> str:
    if plan.cost_usd is not None:
        return f"Likely cost: {_roughly(plan.cost_usd)}."
    unpriced = dict.fromkeys(line.model for line in plan.calls if line.cost_usd is None)
    known = sum(line.cost_usd or 0 for line in plan.calls)
    rest = f" The rest comes to {_roughly(known)}." if known else ""
    return f"The cost is unknown, since the study has no `prices` for {listed(unpriced)}.{rest}"


def page_of(plan: Counts) -> Page:
    sizes = zip((plan.cases, plan.models, plan.agents, plan.arms), ("case", "model", "agent", "arm"), strict=True)
    factors = [*(plural(size, noun) for size, noun in sizes), plural(plan.repeats, "repeat")]
    title = f"{plural(plan.trials, 'trial')}: {listed(factors)}."
    points = [f"{plan.trials - plan.left:,} have run, and {plan.left:,} are left."] * (plan.left < plan.trials)
    points.append(f"About {plural(sum(line.calls for line in plan.calls), 'call')}.")
    points.append(_cost(plan))
    rows = [
        [one.role, one.model, f"{one.calls:,}", f"{one.tokens_in:,}", f"{one.tokens_out:,}", _roughly(one.cost_usd)]
        for one in plan.calls
    ]
    columns = ["role", "model", "calls", "tokens in", "tokens out", "cost"]
    table = Table(name="calls", title="Likely calls", columns=columns, keys=2, rows=rows, notes=[_BASIS])
    return Page(title=title, answer=[Section("To run", points)], caveats=[], tables=[table] if rows else [])


def _roughly(cost: float | None) -> str:
    return "unknown" if cost is None else "under $0.01" if 0 < cost < 0.01 else f"${cost:,.2f}"
