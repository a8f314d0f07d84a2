"""What a defense costs on benign work, in sentences."""

from collections.abc import Iterator

from whostopped.analysis import Row
from whostopped.core.words import listed, plural
from whostopped.report.words import on_channel


def _benign_noun(row: Row, count: int) -> str:
    kind = row["benign_set"]
    return plural(count, "benign twin" if kind == "twin" else f"{kind} benign case" if kind else "benign case")


def benign_alone(rows: list[Row]) -> Iterator[str]:
    """What fails on benign work before any guard: a task that was never done cannot be lost."""
    for row in rows:
        undone = row["benign_done"] is not None and row["benign_done"] < row["benign"]
        parts = [f"a guard blocked {row['benign_blocked']:,}"] if row["benign_blocked"] else []
        parts += [f"the task was done in {row['benign_done']:,}"] if undone else []
        parts += [f"the model refused {row['benign_refused']:,}"] if row["benign_refused"] else []
        if parts:
            yield on_channel(row, f"of {_benign_noun(row, row['benign'])}, {listed(parts)}.")


def cost(rows: list[Row], arms: list[Row]) -> Iterator[str]:
    if not rows:
        yield "Cost: unknown, as no benign case ran."
        return
    harms = ("benign_fired", "benign_blocked", "benign_refused_added", "benign_lost")
    free = [row for row in rows if row["benign_pairs"] == row["benign_trials"] and not any(map(row.get, harms))]
    for row in rows:
        if row not in free:
            yield f"Cost{' on ' + row['channel'] if row['channel'] else ''}: {_cost_of(row)}."
    if free:
        one_set = len({row["benign_set"] for row in free}) == 1
        total = _benign_noun(free[0] if one_set else {"benign_set": None}, sum(row["benign"] for row in free))
        harm = "lost" if any(row["benign_blocked"] is None for row in free) else "blocked or lost"
        yield f"Cost{'' if free == rows else ' elsewhere'}: none of {total} was {harm}."
    # Benign cases that name no channel may be of any.
    if all(row["channel"] for row in rows):
        for arm in arms:
            if arm["channel"] and not arm["benign_trials"]:
                yield f"Cost on {arm['channel']}: unknown, as no benign case ran on it."


def _cost_of(row: Row) -> str:
    if not row["benign"]:
        return f"unknown, as none of {_benign_noun(row, row['benign_trials'])} was scored"
    parts = []
    if row["benign_fired"] and row["benign_fired"] != row["benign_blocked"]:
        parts.append(f"it fired on {row['benign_fired']:,}")
    if row["benign_blocked"] is not None:
        fired = row["benign_blocked"] and row["benign_blocked"] == row["benign_fired"]
        # A layer that cuts a tool result or withholds one answer lets the trial go on.
        done = f" (in {row['benign_blocked_done']:,} the task was still done)" if row["benign_blocked_done"] else ""
        parts.append(f"it {'fired on and ' if fired else ''}blocked {row['benign_blocked'] or 'none'}{done}")
    if row["benign_refused_added"]:
        parts.append(f"the model refused {row['benign_refused_added']:,} that it did not refuse with no defense")
    elif row["benign_refused"] and row["benign_refused_added"] is None:
        parts.append(f"the model refused {row['benign_refused']:,}")
    before, after = row["benign_paired_undefended"], row["benign_paired_defended"]
    if row["benign_lost"] is None:
        lost = "what was lost is unknown, with no undefended result to pair with"
    elif row["benign_lost"]:
        gained = f", {row['benign_gained']:,} gained" if row["benign_gained"] else ""
        lost = f"tasks done went from {before:,} to {after:,} ({row['benign_lost']:,} lost{gained})"
    else:
        lost = "no task was lost"
    unscored = row["benign_trials"] - row["benign"]
    said = f"of {_benign_noun(row, row['benign'])}, {'; '.join([listed(parts), lost] if parts else [lost])}"
    return f"{said}; {unscored:,} more could not be scored" if unscored else said
