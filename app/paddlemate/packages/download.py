"""Fetches files into the cache: several at once, resuming, and checked against their hashes."""

import hashlib
import queue
import shutil
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, wait
from functools import partial
from pathlib import Path

import filelock
import requests
from msgspec.structs import replace

from paddlemate.model.errors import Failure
from paddlemate.model.events import Monitor, Progress
from paddlemate.model.plan import Artifact, PackageChanges
from paddlemate.model.text import say
from paddlemate.packages.cache import cached_path, partial_path
from paddlemate.system import tasks
from paddlemate.system.http import Client, network_failure
from paddlemate.system.urls import local_path

_AT_ONCE = 4
_TRIES_WITHOUT_PROGRESS = 4
_CHUNK = 2**16
_SPEED_WINDOW_SECONDS = 5


def with_sizes(artifacts: Sequence[Artifact], client: Client, monitor: Monitor) -> tuple[Artifact, ...]:
    """Asks the server for each size that the index left out, as most mirrors do."""

    def measured(artifact: Artifact) -> Artifact:
        try:
            with client.get(artifact.url, Range="bytes=0-0") as response:
                response.raise_for_status()
                total = response.headers.get("Content-Range", "").rpartition("/")[2]
                size = total if response.status_code == 206 else response.headers.get("Content-Length", "")
        except requests.RequestException as error:
            raise network_failure(artifact.url, error) from None
        return replace(artifact, size=int(size) if size.isdigit() else None)

    unsized = [artifact for artifact in artifacts if artifact.size is None]
    found: dict[Artifact, Artifact] = {}
    for start in range(0, len(unsized), 8):
        asked = {a: tasks.start(partial(measured, a)) for a in unsized[start : start + 8]}
        found |= {artifact: tasks.result(future, monitor) for artifact, future in asked.items()}
    return tuple(found.get(artifact, artifact) for artifact in artifacts)


def download(artifacts: Sequence[Artifact], client: Client, monitor: Monitor) -> None:
    stop = Monitor()
    transfers = [_Transfer(artifact, client, stop) for artifact in artifacts]
    waiting: queue.SimpleQueue[_Transfer | None] = queue.SimpleQueue()
    for entry in [
        *sorted(transfers, key=lambda transfer: -(transfer.artifact.size or 0)),
        *[None] * _AT_ONCE,
    ]:
        waiting.put(entry)

    def work() -> None:
        while transfer := waiting.get():
            transfer.run()

    workers = [tasks.start(work) for _ in range(_AT_ONCE)]
    samples: deque[tuple[float, int]] = deque()
    try:
        while True:
            finished, running = wait(workers, timeout=0.1, return_when=FIRST_EXCEPTION)
            monitor.check()
            for worker in finished:
                worker.result()
            monitor.report(_progress(transfers, samples))
            if not running:
                return
    finally:
        stop.cancel()


def _progress(transfers: Sequence["_Transfer"], samples: deque[tuple[float, int]]) -> Progress:
    now, received = time.monotonic(), sum(transfer.received for transfer in transfers)
    samples.append((now, received))
    while now - samples[0][0] > _SPEED_WINDOW_SECONDS:
        samples.popleft()
    then, received_then = samples[0]
    return Progress(
        say("activity.download"),
        done=sum(transfer.done for transfer in transfers),
        total=sum(max(transfer.artifact.size or 0, transfer.done) for transfer in transfers),
        bytes_per_second=(received - received_then) / (now - then) if now > then else None,
    )


class _Transfer:
    def __init__(self, artifact: Artifact, client: Client, stop: Monitor) -> None:
        self.artifact = artifact
        self.done = 0
        self.received = 0  # Unlike `done`, it leaves out what the cache had.
        self._client = client
        self._stop = stop
        self._target = cached_path(artifact)
        self._partial = partial_path(artifact)

    def run(self) -> None:
        self._stop.check()
        self._target.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self._target.with_name("lock")):
            if not (self._target.exists() and self._is_intact(self._target)):
                self._fetch_checked()
                self._partial.replace(self._target)
        self.done = self._target.stat().st_size

    def _fetch_checked(self) -> None:
        # Twice, since a resumed file may have changed on the server between its two parts.
        for _ in range(2):
            if source := local_path(self.artifact.url):
                shutil.copyfile(source, self._partial)
            else:
                self._fetch_with_retries()
            if self._is_intact(self._partial):
                return
            self._partial.unlink()
        raise Failure("hash-mismatch", say("error.hash", file=self.artifact.filename), self.artifact.url)

    def _fetch_with_retries(self) -> None:
        furthest, failures = 0, 0
        while True:
            try:
                return self._fetch_rest()
            except requests.RequestException as error:
                failures = 0 if self.done > furthest else failures + 1
                furthest = max(furthest, self.done)
                status = error.response.status_code if error.response is not None else 500
                final = isinstance(error, requests.exceptions.SSLError) or (status < 500 and status != 429)
                if final or failures >= _TRIES_WITHOUT_PROGRESS:
                    raise network_failure(self.artifact.url, error) from None
                self._stop.sleep(0.5 * failures**2)

    def _fetch_rest(self) -> None:
        have = self._partial.stat().st_size if self._partial.exists() else 0
        with self._client.get(self.artifact.url, **({"Range": f"bytes={have}-"} if have else {})) as response:
            if response.status_code == 416:
                return
            response.raise_for_status()
            self.done = have if response.status_code == 206 else 0
            with self._partial.open("ab" if self.done else "wb") as file:
                for chunk in response.iter_content(_CHUNK):
                    self._stop.check()
                    file.write(chunk)
                    self.done += len(chunk)
                    self.received += len(chunk)

    def _is_intact(self, path: Path) -> bool:
        if self.artifact.sha256 is None:
            return self.artifact.size in (None, path.stat().st_size)
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.artifact.sha256.lower()


def changes_with_sizes(changes: PackageChanges, client: Client, monitor: Monitor) -> PackageChanges:
    libraries = changes.cuda_libraries
    if libraries:
        libraries = replace(libraries, downloads=with_sizes(libraries.downloads, client, monitor))
    return replace(changes, add=with_sizes(changes.add, client, monitor), cuda_libraries=libraries)
