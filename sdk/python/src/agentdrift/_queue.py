import contextlib
import contextvars
import math
import random
import threading
import time
from collections.abc import Callable
from typing import NamedTuple

from ._exporter import Exporter, Refusal, RetryLater
from ._log import rearm_warning, warn_once

BATCH_BYTES = 4 * 1024 * 1024
_BATCH_RUNS = 500
_BATCH_DELAY_SECONDS = 1.0
_FIRST_BACKOFF_SECONDS = 0.2
_LONGEST_BACKOFF_SECONDS = 30.0
_SWEEP_SECONDS = 60.0


class Stats(NamedTuple):
    sent: int
    queued: int
    dropped: int
    rejected: int


class Queue:
    """Delivers traces in order and in batches, from one background thread, which also calls `sweep` each minute."""

    exporter: Exporter
    max_bytes: int

    def __init__(self, sweep: Callable[[], None]) -> None:
        self._sweep = sweep
        self.reset()

    def reset(self) -> None:
        """Also run in a forked child: the queued traces are the parent's to send, and the parent's lock may be held."""
        # Reentrant, because the garbage collector can end a stream's run at any point.
        self._changed = threading.Condition(threading.RLock())
        self._thread: threading.Thread | None = None
        self._traces: list[str] = []
        self._bytes = self._removed = self._sent = self._dropped = self._rejected = self._lost_at_last_flush = 0
        self._flushes = self._failures = 0
        self._send_at = math.inf
        # Set by `Retry-After`, which a flush obeys too.
        self._not_before = 0.0

    @property
    def is_failing(self) -> bool:
        return self._failures > 0

    def start(self) -> None:
        if self._thread:
            return
        with self._changed, contextlib.suppress(RuntimeError):
            if not self._thread:
                # An empty context keeps the exporter from running inside whichever run started this thread.
                thread = threading.Thread(target=contextvars.Context().run, args=[self._work], daemon=True)
                thread.name = "agentdrift"
                thread.start()
                self._thread = thread

    def stats(self) -> Stats:
        with self._changed:
            return Stats(self._sent, len(self._traces), self._dropped, self._rejected)

    def add(self, trace: str) -> None:
        with self._changed:
            if self._bytes + len(trace) > self.max_bytes:
                self.drop("The queue is full, so new runs are being dropped. stats() counts them.")
                return
            self._traces.append(trace)
            self._bytes += len(trace)
            if not self._failures:
                self._send_by(self._next_send())

    def drop(self, warning: str) -> None:
        with self._changed:
            self._dropped += 1
        warn_once(warning, warning)

    def flush(self, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        with self._changed:
            target, lost_before = self._removed + len(self._traces), self._lost_at_last_flush
            if self._traces:
                self._flushes += 1
                try:
                    self._send_by(self._not_before)
                    self._changed.wait_for(lambda: self._removed >= target or self._send_at > deadline, timeout)
                finally:
                    self._flushes -= 1
            self._lost_at_last_flush = self._dropped + self._rejected
            return self._removed >= target and self._lost_at_last_flush == lost_before

    def discard(self) -> int:
        """Gives up on what is waiting, and says how many runs that was."""
        with self._changed:
            lost = len(self._traces)
            self._dropped += lost
            self._lost_at_last_flush += lost
            self._remove(lost)
            return lost

    def _next_send(self) -> float:
        if not self._traces:
            return math.inf
        is_full = len(self._traces) >= _BATCH_RUNS or self._bytes >= min(BATCH_BYTES, self.max_bytes / 2)
        return 0 if is_full or self._flushes else time.monotonic() + _BATCH_DELAY_SECONDS

    def _send_by(self, moment: float) -> None:
        if moment < self._send_at:
            self._send_at = moment
            self._changed.notify_all()

    def _remove(self, count: int) -> None:
        self._bytes -= sum(map(len, self._traces[:count]))
        del self._traces[:count]
        self._removed += count
        self._failures, self._not_before, self._send_at = 0, 0.0, self._next_send()
        self._changed.notify_all()

    def _work(self) -> None:
        sweep_at = time.monotonic() + _SWEEP_SECONDS
        while True:
            with self._changed:
                while (wait := min(self._send_at, sweep_at) - time.monotonic()) > 0:
                    self._changed.wait(wait)
                position, batch = self._removed, self._next_batch() if self._send_at <= time.monotonic() else []
            if batch:
                self._send(position, batch)
            if sweep_at <= time.monotonic():
                sweep_at = time.monotonic() + _SWEEP_SECONDS
                self._sweep()

    def _next_batch(self) -> list[str]:
        batch, room = self._traces[:_BATCH_RUNS], BATCH_BYTES
        for count, trace in enumerate(batch):
            if (room := room - len(trace)) < 0:
                return batch[:count]
        return batch

    def _send(self, position: int, batch: list[str]) -> None:
        outcome: Refusal | Exception | None
        try:
            outcome = self.exporter.export(batch)
        except Exception as error:
            outcome = error
        with self._changed:
            was_discarded = self._removed != position
            if was_discarded:
                return
            if isinstance(outcome, Exception):
                self._back_off(outcome)
                return
            rearm_warning("down")
            refused, reason = outcome if isinstance(outcome, Refusal) else (0, "")
            if refused:
                warn_once("refused", f"Runs were refused (stats() counts them): {reason}")
            self._rejected += refused
            self._sent += len(batch) - refused
            self._remove(len(batch))

    def _back_off(self, error: Exception) -> None:
        warn_once("down", f"Runs cannot be delivered, and are being kept for another try: {error}")
        backoff = min(_FIRST_BACKOFF_SECONDS * 2 ** min(self._failures, 10), _LONGEST_BACKOFF_SECONDS)
        self._failures += 1
        self._not_before = time.monotonic() + (error.after_seconds if isinstance(error, RetryLater) else 0)
        self._send_at = self._not_before + backoff * random.SystemRandom().uniform(0.5, 1)
        self._changed.notify_all()
