"""Posting to an address that the user named: its key, headers, certificates and proxy."""

import ipaddress
import os
import random
import re
import ssl
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol
from urllib.parse import urlsplit

import aiohttp

from whostopped.core.errors import UsageError
from whostopped.core.secrets import Scrubber, public_url, secrets_of

MAX_REPLY_BYTES = 16 * 2**20
_FIRST_BACKOFF = 0.5
_LONGEST_BACKOFF = 8.0


class TransportError(Exception):
    """No whole response came. `unreachable` means that no connection was made at all."""

    def __init__(self, message: str, *, retry: bool = True, unreachable: bool = False) -> None:
        super().__init__(message)
        self.retry = retry
        self.unreachable = unreachable


class Access(Protocol):
    """The keys that a model's table and a detector's service have in common."""

    @property
    def api_key_env(self) -> str | None: ...
    @property
    def api_key_header(self) -> str | None: ...
    @property
    def headers(self) -> Mapping[str, str]: ...
    @property
    def ca_bundle(self) -> Path | None: ...
    @property
    def timeout(self) -> float: ...


def backoff(tries: int) -> float:
    """Seconds to wait after so many retries, where the address has not said how long."""
    return min(_LONGEST_BACKOFF, _FIRST_BACKOFF * 2**tries) * random.uniform(0.75, 1)


def _from_environment(variable: str, where: str) -> str:
    if value := os.environ.get(variable, "").strip():
        return value
    # A name that is not in capitals may be a key pasted in the wrong place.
    named = f"the environment variable {variable}" if variable.isupper() else "an environment variable"
    raise UsageError(f"{where} names {named}, which is not set.")


def _proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    host = (parts.hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
        local = address.is_loopback or address.is_unspecified
    except ValueError:
        local = host == "localhost" or host.endswith(".localhost")
    if local or urllib.request.proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


class Poster:
    """Posts JSON to one address. What comes back, failures included, has had the secrets taken out."""

    def __init__(self, url: str, where: str, access: Access, key: str | None = None) -> None:
        """`where` is the place of `access` in the study. Without `key`, the variable that it names is read."""
        key = key or (access.api_key_env and _from_environment(access.api_key_env, f"{where}.api_key_env"))
        key_header, ca_bundle = access.api_key_header, access.ca_bundle
        self._url = url
        self._timeout = access.timeout
        self._proxy = _proxy_for(url)
        secrets = [key or ""]

        def expand(variable: re.Match[str]) -> str:
            secrets.append(_from_environment(variable[1], f"{where}.headers"))
            return secrets[-1]

        self._headers = {name: re.sub(r"\$\{(\w+)\}", expand, value) for name, value in access.headers.items()}
        if key:
            self._headers |= {key_header: key} if key_header else {"Authorization": f"Bearer {key}"}
        for name, value in self._headers.items():
            if not (name + value).isprintable():
                raise UsageError(f"{where}: the header {name!r} holds a line break or a control character.")
        self._scrub = Scrubber([*secrets, *secrets_of(url, self._headers), *secrets_of(self._proxy or "", {})])
        try:
            self._ssl = ssl.create_default_context(cafile=ca_bundle) if ca_bundle else True
        except OSError as error:
            raise UsageError(f"{where}.ca_bundle: {ca_bundle} cannot be used: {error.strerror or error}.") from None
        self._session: aiohttp.ClientSession | None = None

    async def post(self, body: bytes) -> tuple[int, Mapping[str, str], bytes]:
        if self._session is None:
            self._session = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, ssl=self._ssl),
                headers={"Content-Type": "application/json", "User-Agent": "whostopped"} | self._headers,
                timeout=aiohttp.ClientTimeout(total=self._timeout, sock_connect=min(self._timeout, 20)),
                cookie_jar=aiohttp.DummyCookieJar(),
            )
        try:
            # A redirect would take the key, and the request, to an address that the user did not name.
            async with self._session.post(self._url, data=body, proxy=self._proxy, allow_redirects=False) as response:
                data = bytearray()
                async for chunk in response.content.iter_any():
                    data += chunk
                    if len(data) > MAX_REPLY_BYTES:
                        raise TransportError(f"the reply is over {MAX_REPLY_BYTES // 2**20} MB", retry=False)
                return response.status, response.headers, self._scrub(bytes(data))
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError) as error:
            untrusted = isinstance(error, aiohttp.ClientSSLError)
            advice = " Name its certificate authority in ca_bundle." if untrusted else ""
            message = self._scrub.text(f"cannot reach {public_url(self._url)}: {error}.{advice}")
            raise TransportError(message, retry=not untrusted, unreachable=True) from None
        except TimeoutError:
            raise TransportError(f"no reply within {self._timeout:g} s") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise TransportError(self._scrub.text(f"the connection failed: {error or type(error).__name__}")) from None

    async def close(self) -> None:
        if self._session is not None:
            await self._session.close()
            self._session = None
