"""Requests to the literature services: allowed, paced, retried and cached."""

import contextlib
import gzip
import ipaddress
import re
import threading
import time
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic, sleep
from typing import Any, TypeVar
from urllib.parse import urljoin, urlsplit

from ai_scientist_nb import __version__
from ai_scientist_nb.errors import BadInput, ScientistError
from ai_scientist_nb.literature.sources.services import SERVICES, Service
from ai_scientist_nb.llm.builtin.weights import cache_folder
from ai_scientist_nb.llm.providers import is_loopback, why_not_contact
from ai_scientist_nb.llm.retries import TransientFailure, with_retries
from ai_scientist_nb.study.files import digest, write_atomically
from ai_scientist_nb.study.settings import Settings

T = TypeVar("T")
ATTEMPTS = 3
FIRST_WAIT_S = 0.5
LONGEST_WAIT_S = 30
MOST_REDIRECTS = 6
MOST_BYTES = 60 * 1024**2
# A reply that trickles in never times out, so the whole of it has this many time-outs to arrive in.
TIMEOUTS_A_REPLY = 4
# What parsing raises when a reply is not what was promised. XML's ParseError is a SyntaxError.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, SyntaxError, RecursionError)


@dataclass
class _Pace:
    """One request at a time to a service, no sooner than it allows."""

    gap: float
    turn: threading.Lock = field(default_factory=threading.Lock)
    _not_before: float = 0

    def wait(self) -> None:
        if (wait := self._not_before - monotonic()) > 0:
            sleep(wait)
        self._not_before = monotonic() + self.gap

    def rest(self, seconds: float) -> None:
        self._not_before = max(self._not_before, monotonic() + seconds)

    def obey(self, headers: Mapping[str, str]) -> None:
        """Crossref states its limit in each reply."""
        limit = f"{headers.get('x-rate-limit-limit')}/{headers.get('x-rate-limit-interval')}"
        if stated := re.fullmatch(r"([1-9]\d{0,5})/(\d{1,5})s", limit):
            self.gap = min(int(stated[2]) / int(stated[1]), LONGEST_WAIT_S)
            self.rest(self.gap)


# Shared by the whole process, since a service counts all its requests together.
_paces: dict[tuple[str, str], _Pace] = {}


class Unavailable(ScientistError):
    """A service gave no usable reply. A study notes it and goes on."""


class Missing(Unavailable):
    """The service does not have what was asked for."""


class Web(contextlib.AbstractContextManager["Web"]):
    """A session with the services, which threads may share. One that stays down is not asked again."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._down: dict[tuple[str, str], str] = {}
        self._clients: dict[bool, Any] = {}

    def __exit__(self, *_: object) -> None:
        for client in self._clients.values():
            client.close()

    def why_not(self, service: Service) -> str | None:
        """Return why the service may not be asked, or None if it may."""
        return why_not_contact(service.address(self.settings), self.settings)

    def get(
        self,
        service: Service,
        path: str,
        parse: Callable[[bytes], T],
        query: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        secret: Mapping[str, str] | None = None,
    ) -> T:
        """Return the parsed reply. `secret` is more of the query, and like the headers is not in the cache's key."""
        if reason := self.why_not(service):
            raise Unavailable(f"{service.title} was not asked: {reason}.")
        address = service.address(self.settings)
        stored = cache_folder() / "literature" / f"{digest([address + path, query])}.gz"
        with contextlib.suppress(OSError, EOFError, zlib.error, *MALFORMED):
            if time.time() - stored.stat().st_mtime < self.settings.literature.cache_days * 86_400:
                return parse(gzip.decompress(stored.read_bytes()))
        pace = _paces.setdefault(key := (service.name, address), _Pace(service.gap))

        def attempt() -> T:
            pace.wait()
            status, said, body = self._fetch(address + path, {**(query or {}), **(secret or {})}, headers or {})
            pace.obey(said)
            self._raise_for(service, status, said, body)
            return self._keep(stored, body, parse)

        with pace.turn:  # Held between attempts, so that other threads keep off a service that asked for a rest.
            if key not in self._down:
                try:
                    return with_retries(attempt, ATTEMPTS, FIRST_WAIT_S, LONGEST_WAIT_S, sleep=pace.rest)
                except TransientFailure as failure:
                    self._down[key] = f"{service.title} was skipped: {failure}."
        raise Unavailable(self._down[key])

    def download(self, url: str, parse: Callable[[bytes], T]) -> T:
        """Fetch and parse a file that a service linked to."""
        if reason := self._why_not_follow(url):
            raise Unavailable(f"The link was not followed: {reason}.")
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc}"
        gap = max([1, *(service.gap for service in SERVICES if service.default_address == origin)])
        return self.get(Service("link", str(parts.hostname), origin, gap), url[len(origin) :], parse)

    def _keep(self, stored: Path, body: bytes, parse: Callable[[bytes], T]) -> T:
        try:
            parsed = parse(body)
        except BadInput as error:  # Its advice is for the user's own files, so only the first sentence is kept.
            raise Unavailable(str(error).partition(". ")[0].rstrip(".") + ".") from error
        except MALFORMED as error:
            raise TransientFailure("its reply could not be understood") from error
        if self.settings.literature.cache_days:
            with contextlib.suppress(OSError):  # A cache that cannot be written costs only time.
                write_atomically(stored, gzip.compress(body, 1))
        return parsed

    def _raise_for(self, service: Service, status: int, headers: Mapping[str, str], body: bytes) -> None:
        advice = f"; {service.key_variable} takes a key" if service.key_variable else ""
        if status == 429 and b"Insufficient budget" in body:
            raise TransientFailure(f"today's budget is used up{advice}", float("inf"))
        wait = _wait_asked(headers)
        if status == 429 or (status == 403 and wait is not None):  # GitHub throttles with either.
            raise TransientFailure(f"it is limiting requests{advice}", max(service.rest, wait or 0))
        if status in (401, 403):
            raise TransientFailure(f"it refused access{advice and f'; check {service.key_variable}'}", float("inf"))
        if status >= 500 or status == 408:
            raise TransientFailure(f"it answered with status {status}")
        if status in (404, 410):
            raise Missing(f"{service.title} has nothing at that address (status {status}).")
        if status != 200:
            raise Unavailable(f"{service.title} refused the request (status {status}).")

    def _fetch(self, url: str, query: Mapping[str, Any], headers: Mapping[str, str]) -> tuple[int, Any, bytes]:
        import httpx2

        deadline = time.monotonic() + TIMEOUTS_A_REPLY * self.settings.literature.timeout_seconds
        try:
            for _ in range(MOST_REDIRECTS):
                with self._client(url).stream("GET", url, params=query or None, headers=headers) as reply:
                    if not (reply.is_redirect and "location" in reply.headers):
                        return reply.status_code, reply.headers, _body(reply, deadline)
                    target = urljoin(url, reply.headers["location"])
                if reason := self._why_not_follow(target):
                    raise Unavailable(f"A redirect from {urlsplit(url).hostname} was not followed: {reason}.")
                if urlsplit(target)[:2] != urlsplit(url)[:2]:
                    headers = {name: value for name, value in headers.items() if name == "Accept"}
                url, query = target, {}
        except httpx2.TimeoutException:
            raise TransientFailure("it did not answer in time") from None  # The cause may hold a key.
        except (httpx2.HTTPError, httpx2.InvalidURL, ValueError):
            raise TransientFailure("it could not be reached") from None
        raise TransientFailure("it redirected without end")

    def _client(self, url: str) -> Any:
        import httpx2

        # A proxy named in the environment must not carry what is meant to stay on this machine.
        if (local := is_loopback(url)) not in self._clients:
            agent, timeout = {"User-Agent": f"ai-scientist-nb/{__version__}"}, self.settings.literature.timeout_seconds
            self._clients.setdefault(local, httpx2.Client(trust_env=not local, headers=agent, timeout=timeout))
        return self._clients[local]

    def _why_not_follow(self, url: str) -> str | None:
        """Anyone can get a link into a database, so one may lead only to a public name or to a service."""
        try:
            parts = urlsplit(url)
        except ValueError:
            return "it is not an address"
        named = any(parts[:2] == urlsplit(service.address(self.settings))[:2] for service in SERVICES)
        if parts.scheme not in ("http", "https") or not (named or _is_public(parts.hostname or "")):
            return "it is not a public web address"
        return why_not_contact(url, self.settings)


def _wait_asked(headers: Mapping[str, str]) -> float | None:
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return float(seconds)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return float(reset) - time.time()
    return None


def _is_public(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_global
    name, _, domain = host.rstrip(".").rpartition(".")
    return bool(name) and domain[:1].isalpha() and domain not in ("localhost", "local", "internal")


def _body(reply: Any, deadline: float) -> bytes:
    body = bytearray()
    for chunk in reply.iter_bytes():
        body += chunk
        if len(body) > MOST_BYTES:
            raise Unavailable(f"The reply from {reply.url.host} is larger than {MOST_BYTES:,} bytes.")
        if time.monotonic() > deadline:
            raise TransientFailure("it did not answer in time")
    return bytes(body)
