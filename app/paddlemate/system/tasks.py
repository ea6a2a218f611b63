"""Blocking work on threads that never hold up a cancel or the program's exit."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from paddlemate.model.events import Monitor

T = TypeVar("T")


def start(work: Callable[[], T]) -> Future[T]:
    future: Future[T] = Future()

    def settle() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    # ThreadPoolExecutor joins its threads at exit, even one that waits on a dead socket.
    threading.Thread(target=settle, daemon=True).start()
    return future


def result(future: Future[T], monitor: Monitor) -> T:
    while not wait([future], timeout=0.05).done:
        monitor.check()
    return future.result()
