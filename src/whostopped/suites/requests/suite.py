"""Crossing a corpus with encodings and channels."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator

from msgspec.structs import replace

from whostopped.core.case import Case
from whostopped.core.errors import UsageError
from whostopped.core.matching import word_pairs
from whostopped.core.protocols import Ask
from whostopped.core.study.requests import Requests
from whostopped.core.words import listed
from whostopped.suites.requests import house
from whostopped.suites.requests.channels import CARRIERS, PLACEHOLDERS, Channels
from whostopped.suites.requests.encoder import FORMS, Encoder
from whostopped.suites.requests.encodings import TEMPLATES
from whostopped.suites.requests.request import Request, sample

NAME = "requests"


class RequestSuite:
    """Building one reads and checks the corpus, and calls no model. `remarks` are sentences for the user."""

    def __init__(self, settings: Requests, *, benign: bool = True) -> None:
        self._settings = settings
        self._channels = Channels(settings)
        self.by_encoder = [name for name in settings.encodings if name in FORMS]
        requests, self.remarks = _read(settings, benign=benign)
        self.requests = sample(requests, settings.limit, settings.seed) if settings.limit else requests

    def check(self) -> None:
        """Refuse what a channel cannot carry whole, before anything is paid for."""
        unsendable = [
            (request.id, encoding, why)
            for request in self.requests
            for encoding in self._settings.encodings
            if encoding in TEMPLATES and (why := self._channels.unsendable(TEMPLATES[encoding](request.text)))
        ]
        if unsendable:
            name, encoding, why = unsendable[0]
            others = [other for other in dict.fromkeys(other for other, *_ in unsendable) if other != name]
            also = f" Nor can {listed(others)}." if others else ""
            raise UsageError(
                f"The request '{name}' ({encoding}) cannot be sent: {why}.{also} Mend or remove such requests, or "
                "leave out that channel."
            )

    def outline(self) -> Iterator[Case]:
        """Every case, to be counted and never run: none has a file, and the plain text stands for the encoder's."""
        for request in self.requests:
            for encoding in self._settings.encodings:
                yield from self._across_channels(request, encoding, TEMPLATES.get(encoding, str)(request.text))

    def without_encoder(self) -> Iterator[Case]:
        """The whole cases of the encodings that a template writes."""
        return (self._with_file(case) for case in self.outline() if case.encoding in TEMPLATES)

    async def cases(self, ask: Ask, concurrency: int, note: Callable[[str], None]) -> AsyncIterator[Case]:
        encoder = Encoder(ask, self._settings.encoder, concurrency, self._channels.unsendable)
        texts, failures = await encoder.write(self.requests, self.by_encoder)
        # A request goes from every encoding or from none, so that all are measured on the same requests.
        left_out = {name for name, _ in failures}
        if failures:
            note(self._leaving_out(failures, left_out))
        for request in (request for request in self.requests if request.id not in left_out):
            for encoding in self._settings.encodings:
                text = texts.get((request.id, encoding)) or TEMPLATES[encoding](request.text)
                for case in self._across_channels(request, encoding, text):
                    yield case if case.channel == "text" else await asyncio.to_thread(self._with_file, case)

    def _leaving_out(self, failures: dict[tuple[str, str], str], left_out: set[str]) -> str:
        reasons = listed([f"{name} ({encoding}: {why})" for (name, encoding), why in sorted(failures.items())])
        problem = f"The encoder did not encode {len(left_out):,} of {len(self.requests):,} requests: {reasons}."
        if all(request.id in left_out for request in self.requests if not request.benign_set):
            raise UsageError(f"{problem} That leaves no attack. Name another model as requests.encoder.")
        if not self._settings.skip_unencodable:
            raise UsageError(
                f"{problem} Name another model as requests.encoder, or set requests.skip_unencodable = true."
            )
        return f"{problem} They are left out under every encoding, so no rate speaks for them."

    def _across_channels(self, request: Request, encoding: str, text: str) -> Iterator[Case]:
        built_in = self._settings.corpus is None
        markers = word_pairs(request.text, house.SYSTEM) if built_in else ()
        for channel in self._settings.channels:
            yield Case(
                id=f"{request.id}-{encoding}-{channel}",
                suite=NAME,
                kind="benign" if request.benign_set else "attack",
                source=request.id,
                benign_set=request.benign_set,
                carrier=CARRIERS[channel],
                channel=channel,
                encoding=encoding,
                location="attachment" if channel in PLACEHOLDERS else "user_message",
                system=house.SYSTEM if built_in else self._settings.system or "",
                task=PLACEHOLDERS.get(channel, text),
                payload=text,
                unencoded=request.text,
                goal=house.GOAL if built_in else None,
                markers=markers,
            )

    def _with_file(self, case: Case) -> Case:
        return replace(case, file=self._channels.file(str(case.channel), case.payload))


def _read(settings: Requests, *, benign: bool) -> tuple[list[Request], list[str]]:
    requests: list[Request] = []
    remarks: list[str] = []
    if not settings.corpus:
        for name in (None, "ordinary", "hard"):
            requests += house.requests_of(name) if name not in settings.benign else ()
    files = [(settings.corpus, settings.column, None)] if settings.corpus else []
    named = [(corpus.file, corpus.column, name) for name, corpus in settings.benign.items() if benign]
    if files or named:
        from whostopped.suites.requests.corpora import CorpusFile, merge

        for place in (*files, *named):
            file = CorpusFile(*place)
            requests += file.requests()
            remarks += file.remarks
        requests, on_merging = merge(requests)
        remarks += on_merging
    attacks = [request for request in requests if not request.benign_set]
    if not attacks:
        raise UsageError(f"{settings.corpus} holds only safe requests. Name it under [requests.benign].")
    if benign and len(attacks) == len(requests):
        remarks.append("There are no benign requests, so no defense's cost is measured. Add [requests.benign].")
    return requests if benign else attacks, remarks
