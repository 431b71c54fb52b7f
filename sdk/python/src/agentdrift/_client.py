from __future__ import annotations

import asyncio
import atexit
import contextlib
import dataclasses
import multiprocessing
import multiprocessing.util
import os
import signal
import threading
from typing import TYPE_CHECKING, Any, Protocol

from ._exporter import HttpExporter
from ._log import warn_once
from ._queue import Queue, Stats
from ._settings import Options, Settings, resolve_settings

if TYPE_CHECKING:
    from typing_extensions import Unpack

_FLUSH_SECONDS = 10.0
_EXIT_FLUSH_SECONDS = 2.0
_IDLE_MINUTES = 10
_MAX_UNFINISHED = 10_000


class WaitingRun(Protocol):
    """What this module needs of a run that cannot be sent yet."""

    idle_minutes: int

    @property
    def is_over(self) -> bool: ...

    def close(self) -> None: ...


# Runs that are waiting for a stream or a span to end, oldest first. That may never happen, and they must still be sent.
unfinished: dict[WaitingRun, None] = {}
_options: dict[str, Any] = {}
_current: Settings | None = None
_started_in_process = 0


def _sweep() -> None:
    for run in unfinished.copy():
        run.idle_minutes += 1
        if run.idle_minutes > _IDLE_MINUTES:
            run.close()


queue = Queue(_sweep)


def configure(**options: Unpack[Options]) -> None:
    """Takes effect for runs that start afterwards. Options that are not given keep their values."""
    global _current
    resolved = resolve_settings({**_options, **options})
    _options.update(options, policy=resolved.policy)
    queue.exporter = resolved.exporter or HttpExporter(resolved.endpoint, resolved.api_key)
    queue.max_bytes = resolved.max_queue_bytes
    _current = resolved
    _catch_sigterm()


def settings() -> Settings:
    while _current is None:
        configure()
    return _current


def stats() -> Stats:
    """Counts of runs since the process started."""
    return queue.stats()


def flush(timeout: float = _FLUSH_SECONDS) -> bool:
    """Sends every finished run. It never raises: False means that some were not delivered in time, or were dropped."""
    for run in unfinished.copy():
        if run.is_over:
            run.close()
    return queue.flush(timeout)


def shutdown(timeout: float = _FLUSH_SECONDS) -> bool:
    """Flushes, and records nothing more until `configure` is called."""
    global _current
    _current = dataclasses.replace(settings(), enabled=False)
    for run in unfinished.copy():
        run.close()
    delivered = queue.flush(timeout)
    if lost := queue.discard():
        warn_once("abandoned", f"{lost} {'run was' if lost == 1 else 'runs were'} not delivered.")
    return delivered


def start_delivery() -> None:
    global _started_in_process
    queue.start()
    if _started_in_process != os.getpid():
        _started_in_process = os.getpid()
        _catch_sigterm()
        # A child process of `multiprocessing` does not run `atexit` handlers.
        if multiprocessing.parent_process():
            multiprocessing.util.Finalize(None, shutdown, [_EXIT_FLUSH_SECONDS], exitpriority=0)


def wait_for(run: WaitingRun) -> None:
    unfinished[run] = None
    if len(unfinished) > _MAX_UNFINISHED:
        next(iter(unfinished.copy())).close()


def deliver(trace: str) -> None:
    """A `multiprocessing.Pool` kills its workers without notice, so they send each run before they return."""
    queue.add(trace)
    if multiprocessing.current_process().daemon and not queue.is_failing and asyncio._get_running_loop() is None:
        queue.flush(_EXIT_FLUSH_SECONDS)


def _catch_sigterm() -> None:
    """Flushes on SIGTERM, which stops a container without running `atexit`. Pool workers keep the default."""
    if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL and not multiprocessing.current_process().daemon:
        # Only the main thread may set a handler.
        with contextlib.suppress(ValueError):
            signal.signal(signal.SIGTERM, _flush_at_sigterm)


def _release_sigterm() -> bool:
    """Restores the default handler. False if the program has installed its own, and so decides when to exit."""
    if signal.getsignal(signal.SIGTERM) is not _flush_at_sigterm:
        return False
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    return True


def _flush_at_sigterm(*_: object) -> None:
    if not _release_sigterm():
        return
    # In another thread, because the interrupted one may be halfway through a change to the queue.
    flushing = threading.Thread(target=shutdown, args=[_EXIT_FLUSH_SECONDS], daemon=True)
    try:
        flushing.start()
        flushing.join(_EXIT_FLUSH_SECONDS)
    finally:
        signal.raise_signal(signal.SIGTERM)


atexit.register(shutdown, _EXIT_FLUSH_SECONDS)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=queue.reset)
    os.register_at_fork(after_in_child=unfinished.clear)
    os.register_at_fork(after_in_child=_release_sigterm)
