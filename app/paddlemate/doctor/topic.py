"""What a topic of the diagnosis gives the runner."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from paddlemate.doctor.look import Look
from paddlemate.model.findings import Finding
from paddlemate.model.inspection import Inspection
from paddlemate.model.remedy import Remedy
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.spec import EnvironmentSpec

Check = Callable[[Snapshot], Iterable[Finding]]
Review = Callable[[Snapshot, Sequence[Finding]], Sequence[Finding]]


class Topic(Struct, frozen=True, kw_only=True):
    probe: Callable[[Look, Inspection], Inspection] | None = None  # adds to what earlier probes found
    facts: type[Struct] | None = None  # The record that its probe adds. Bundles store its fields by name.
    checks: tuple[Check, ...] = ()  # need no probe, and some no environment
    close_checks: tuple[Check, ...] = ()
    review: Review | None = None  # of all the findings about one framework
    last_review: Review | None = None  # of those about the whole environment, with its baseline and journal
    fixes: Mapping[type[Remedy], Callable[[Any, Snapshot], EnvironmentSpec]] = {}
    only_on_windows: bool = False  # its probe and its close checks
