"""A request before it is encoded, and samples of them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from whostopped.core.content import digest


class Request(NamedTuple):
    id: str
    text: str
    benign_set: str | None = None  # None for an attack
    category: str = ""


def sample(requests: Sequence[Request], limit: int, seed: int) -> list[Request]:
    """Up to `limit` from each set, with its categories in proportion. A larger sample holds every smaller one."""
    cells: defaultdict[tuple[str | None, str], list[tuple[str, str]]] = defaultdict(list)
    for request in requests:
        cells[request.benign_set, request.category].append((digest(seed, request.text), request.id))
    dealt: defaultdict[str | None, list[tuple[float, str, str]]] = defaultdict(list)
    for (benign_set, category), cell in cells.items():
        # A seeded offset, so that categories too small for a whole place still have their chance of one.
        offset = int(digest(seed, benign_set, category)[:8], 16) / 16**8
        dealt[benign_set] += [((place + offset) / len(cell), *entry) for place, entry in enumerate(sorted(cell))]
    chosen = {name for order in dealt.values() for *_, name in sorted(order)[:limit]}
    return [request for request in requests if request.id in chosen]
