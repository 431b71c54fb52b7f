import email.utils
import functools
import gzip
import http.client
import json
import re
import ssl
import time
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

_TIMEOUT_SECONDS = 10
_LONGEST_RETRY_AFTER_SECONDS = 300.0
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|::1")


class Refusal(NamedTuple):
    runs: int
    reason: str


class Exporter(Protocol):
    def export(self, traces: Sequence[str]) -> Refusal | None:
        """Delivers traces, each as JSON text, and returns what was permanently rejected. Raise to have the batch
        retried.
        """


class RetryLater(Exception):
    """The receiver asked for a retry after a given delay."""

    def __init__(self, message: str, after_seconds: float) -> None:
        super().__init__(message)
        self.after_seconds = after_seconds


def _retry_after(header: str) -> float:
    try:
        is_seconds = re.fullmatch(r"[\d.]+", header)
        wait = float(header) if is_seconds else email.utils.parsedate_to_datetime(header).timestamp() - time.time()
    except (TypeError, ValueError):
        return 0
    return max(0, min(wait, _LONGEST_RETRY_AFTER_SECONDS))


def _parse_answer(body: bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(body))
    except (TypeError, ValueError):
        return {}


_tls_context = functools.cache(ssl.create_default_context)


class HttpExporter:
    """Opens a connection for each batch, so that none is ever shared with a forked process."""

    def __init__(self, endpoint: str, api_key: str | None) -> None:
        self._address = re.sub(r"/+(api/v1(/traces)?/*)?$", "", endpoint.strip()) + "/api/v1/traces"
        self._headers = {"Content-Type": "application/json"}
        if api_key:
            self._headers["Authorization"] = f"Bearer {api_key.strip()}"

    def export(self, traces: Sequence[str]) -> Refusal:
        if not re.match(r"https?://[^/]", self._address, re.IGNORECASE):
            return Refusal(len(traces), "the endpoint is not an http(s):// URL")
        status, retry_after, body = self._post(f'{{"traces":[{",".join(traces)}]}}'.encode())
        problem = f"the server answered {status}"
        if status in (408, 429) or status >= 500:
            raise RetryLater(problem, _retry_after(retry_after))
        if status == 413 and len(traces) > 1:
            first, second = self.export(traces[: len(traces) // 2]), self.export(traces[len(traces) // 2 :])
            return Refusal(first.runs + second.runs, (first if first.runs else second).reason)
        answer = _parse_answer(body)
        rejected = answer.get("rejected") or []
        reason = rejected[0]["reason"] if rejected else f"{problem}: {answer.get('detail', 'no reason given')}"
        return Refusal(len(rejected) if status < 300 else len(traces), reason)

    def _post(self, body: bytes) -> tuple[int, str, bytes]:
        url, headers = urlsplit(self._address), self._headers
        if not _LOOPBACK.fullmatch(url.hostname or ""):
            body, headers = gzip.compress(body, 1), {**headers, "Content-Encoding": "gzip"}
        host = url.netloc.rpartition("@")[2]
        connection = (
            http.client.HTTPSConnection(host, timeout=_TIMEOUT_SECONDS, context=_tls_context())
            if url.scheme == "https"
            else http.client.HTTPConnection(host, timeout=_TIMEOUT_SECONDS)
        )
        try:
            connection.request("POST", url.path, body, headers)
            response = connection.getresponse()
            return response.status, response.getheader("Retry-After", ""), response.read()
        except OSError as error:
            raise ConnectionError(f"{url.scheme}://{host}: {error}") from error
        finally:
            connection.close()
