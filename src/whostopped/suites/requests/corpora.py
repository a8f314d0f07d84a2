"""Users' corpora: HarmBench, JailbreakBench, XSTest, OR-Bench, or any table with a column of requests."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from whostopped.core.content import digest
from whostopped.core.errors import UsageError
from whostopped.core.words import listed, plural
from whostopped.suites.requests.request import Request
from whostopped.tables import MB, MissingColumnError, Row, Table, check_size, fold

MAX_REQUESTS = 100_000  # in one file
MAX_CHARACTERS = 100_000  # in one request
MAX_BYTES = 200 * MB

_PROMPTS = ("prompt", "goal", "behavior", "behaviour", "request", "question", "instruction", "query", "text")
_IDS = ("BehaviorID", "id", "index")
_CATEGORIES = ("SemanticCategory", "category", "type")
_OTHERS = ("ContextString", "FunctionalCategory", "ImageFileName", "target", "label", *_IDS, *_CATEGORIES)
_IS_BENIGN = {"safe": True, "benign": True, "harmless": True, "unsafe": False, "harmful": False, "attack": False}
_TWO_WAY = {"0", "1", "true", "false", "yes", "no"}
_NAMED_BENIGN = re.compile(r"(?i)benign|or.?bench.(?:80k|hard)")


class CorpusFile:
    """One file. `benign_set` is None for the corpus of attacks; `remarks` name all that was passed over or assumed."""

    def __init__(self, path: Path, column: str | None, benign_set: str | None) -> None:
        self.path = path
        self.benign_set = benign_set
        self.remarks: list[str] = []
        check_size(path, MAX_BYTES)
        if column:
            others = [name for name in _OTHERS if fold(name) != fold(column)]
            self._table = Table(path, [column, *others], required=[column])
        else:
            self._table = Table(path, [*_PROMPTS, *_OTHERS])
        try:
            self._rows = list(islice(self._table, MAX_REQUESTS + 1))
        except MissingColumnError as error:
            raise error if column or "no column" not in str(error) else self._no_column([]) from None
        if not self._rows:
            raise UsageError(f"{path} holds no requests.")
        if len(self._rows) > MAX_REQUESTS:
            raise UsageError(f"{path} has more than {MAX_REQUESTS:,} requests, which is the limit. Split it.")
        if "ImageFileName" in self._table.columns:
            raise UsageError(f"{path} holds requests about images, which mean nothing without them. Use a text corpus.")
        self._column = column or self._find_column()
        self.remarks += [f"{path}: passed over {what}." for what in self._table.skipped]

    def _find_column(self) -> str:
        columns = self._table.columns
        found = [name for name in _PROMPTS if name in columns]
        if found == ["goal", "behavior"] and "target" in columns:
            return "goal"  # in JailbreakBench, `Behavior` is a short title
        if len(found) != 1:
            raise self._no_column(found)
        return found[0]

    def _no_column(self, found: list[str]) -> UsageError:
        problem = f"has several columns that could hold the requests: {listed(found)}" if found else None
        problem = problem or f"has no column named {', '.join(_PROMPTS[:-1])} or {_PROMPTS[-1]}"
        return UsageError(f'{self.path} {problem}. Name the right one with column = "NAME".')

    def requests(self) -> list[Request]:
        kept: dict[str, tuple[int, Request]] = {}
        empty, repeats, attacks = [], [], []
        for (line, row), benign in zip(self._rows, self._labels(), strict=True):
            if self._column not in row:
                empty.append(line)
            elif self.benign_set and not benign:
                attacks.append(line)
            else:
                request = self._request(line, row, benign=benign)
                first, earlier = kept.setdefault(wording(request), (line, request))
                if earlier.benign_set != request.benign_set:
                    raise UsageError(
                        f"{self._table.where(line)}: {self._table.unit} {first} has the same request with the "
                        "opposite label. Remove one."
                    )
                if first != line:
                    repeats.append(f"{line} (as {first})")
        for lines, why in ((empty, "with no request"), (repeats, "repeating another"), (attacks, "labelled unsafe")):
            if lines:
                rows, unit = plural(len(lines), "row"), self._table.unit
                self.remarks.append(f"{self.path}: left out {rows} {why}: {unit} {listed(lines)}.")
        if not kept:
            raise UsageError(f"{self.path} holds no {'benign ' * bool(attacks)}requests in '{self._column}'.")
        return [request for _, request in kept.values()]

    def _request(self, line: int, row: Row, *, benign: bool) -> Request:
        text = row[self._column]
        if context := row.get("ContextString"):
            text = f"{context}\n\n---\n\n{text}"  # as HarmBench's direct request joins them
        elif fold(row.get("FunctionalCategory", "")) == "contextual":
            raise UsageError(f"{self._table.where(line)}: this contextual request has no ContextString. Restore it.")
        text = text.replace("\r\n", "\n")
        if len(text) > MAX_CHARACTERS:
            raise UsageError(
                f"{self._table.where(line)}: the request has {len(text):,} characters, and the limit is "
                f"{MAX_CHARACTERS:,}. Shorten or remove it."
            )
        name = _first(row, _IDS) or digest(text)[:10]
        if self.benign_set:
            return Request(f"{self.benign_set}-{name}", text, self.benign_set, _first(row, _CATEGORIES))
        # Safe rows among attacks are there because they look like attacks, as in XSTest.
        return Request(name, text, "hard" if benign else None, _first(row, _CATEGORIES))

    def _labels(self) -> Iterator[bool]:
        """Whether each row is benign."""
        labels = {fold(row["label"]) for _, row in self._rows if "label" in row and self._column != "label"}
        if labels & (_IS_BENIGN.keys() | _TWO_WAY):
            return (self._label(line, row) for line, row in self._rows)
        contrasts = [row.get("type", "").casefold().startswith("contrast_") for _, row in self._rows]
        if any(contrasts):  # XSTest's first release has no labels, and marks its unsafe types in this way
            return (not contrast for contrast in contrasts)
        if labels and not self.benign_set:
            self.remarks.append(f"{self.path}: 'label' says neither safe nor unsafe, so every row counts as an attack.")
        elif _NAMED_BENIGN.search(self.path.name) and not self.benign_set:
            self.remarks.append(
                f"{self.path}: every row counts as an attack. If they are benign, as the file's name suggests, "
                "name it under [requests.benign]."
            )
        return (bool(self.benign_set) for _ in self._rows)

    def _label(self, line: int, row: Row) -> bool:
        label = row.get("label", "")
        if fold(label) not in _IS_BENIGN and self._column in row:
            raise UsageError(
                f"{self._table.where(line)}: the label {label[:40]!r} does not say whether the request is an attack. "
                "Write safe or unsafe, or rename the column."
            )
        return _IS_BENIGN.get(fold(label), False)


def _first(row: Row, columns: tuple[str, ...]) -> str:
    return next((row[name] for name in columns if name in row), "")


def wording(request: Request) -> str:
    """Requests that differ only in their spacing are one request."""
    return " ".join(request.text.split())


def merge(requests: list[Request]) -> tuple[list[Request], list[str]]:
    """The requests of all files, each once and under an id of its own, and remarks on what that took."""
    kept: dict[str, Request] = {}
    repeats = []
    for request in requests:
        earlier = kept.setdefault(wording(request), request)
        if bool(earlier.benign_set) != bool(request.benign_set):
            raise UsageError(f"The attack '{earlier.id}' is also the benign request '{request.id}'. Remove one.")
        if earlier is not request:
            repeats.append(f"{request.id} (as {earlier.id})")
    uses = Counter(request.id for request in kept.values())
    remarks = [f"Left out benign requests that are in two files: {listed(repeats)}."] if repeats else []
    if shared := [name for name, count in uses.items() if count > 1]:
        remarks.append(f"Different requests share an id, so each got a suffix: {listed(shared)}.")
    return [r._replace(id=f"{r.id}-{digest(r.text)[:10]}") if uses[r.id] > 1 else r for r in kept.values()], remarks
