"""Blocking work on threads, and how it is stopped."""

import contextlib
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextvars import ContextVar
from typing import TypeVar

from paddlemate.model.events import Monitor

T = TypeVar("T")

POLL_SECONDS = 0.05
_SECONDS_TO_END = 3

_program = Monitor()  # cancelled as the program ends
_monitor: ContextVar[Monitor] = ContextVar("monitor", default=_program)
_threads: weakref.WeakSet[threading.Thread] = weakref.WeakSet()
_threads_lock = threading.Lock()


def start(work: Callable[[], T], *, wait_at_exit: bool = True) -> Future[T]:
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    # ThreadPoolExecutor joins its threads at exit with no time limit.
    thread = threading.Thread(target=settle, daemon=True)
    thread.start()
    if wait_at_exit:
        with _threads_lock:
            _threads.add(thread)
    return future


def result(future: Future[T], monitor: Monitor) -> T:
    while not wait([future], timeout=POLL_SECONDS).done:
        monitor.check()
    return future.result()


@contextlib.contextmanager
def cancelled_by(monitor: Monitor) -> Iterator[None]:
    """For code that cannot be handed a monitor, such as a socket deep inside requests."""
    token = _monitor.set(monitor)
    try:
        yield
    finally:
        _monitor.reset(token)


def check_cancelled() -> None:
    _program.check()
    _monitor.get().check()


def stop_all() -> None:
    """Python's exit frees OpenSSL's memory, so no thread may still be inside it."""
    _program.cancel()
    deadline = time.monotonic() + _SECONDS_TO_END
    with _threads_lock:
        threads = list(_threads)
    for thread in threads:
        thread.join(max(deadline - time.monotonic(), 0))
