"""A diagnostic bundle, and what goes into one."""

from typing import Any

from msgspec import Struct

from paddlemate.model.findings import Finding
from paddlemate.model.history import Change
from paddlemate.model.snapshot import Diagnosis
from paddlemate.model.verification import Verification


class Identity(Struct, frozen=True, kw_only=True):
    """What this machine knows to be private."""

    users: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    homes: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()


class AddedLog(Struct, frozen=True):
    name: str
    text: str
    findings: tuple[Finding, ...] = ()


class PathTraits(Struct, frozen=True):
    """What redaction would hide of a path."""

    length: int
    is_ascii: bool


class StoredView(Struct, frozen=True):
    """One framework's facts, as they were read from a bundle."""

    framework: str | None
    verification: Verification | None
    inspection: dict[str, Any]


class Bundle(Struct, frozen=True, kw_only=True):
    created: str
    version: str
    diagnosis: Diagnosis
    stored_views: tuple[StoredView, ...] = ()
    logs: tuple[AddedLog, ...] = ()
    paths: dict[str, PathTraits] = {}
    settings: dict[str, dict[str, Any]] = {}  # by tool and file
    variables: dict[str, str] = {}
    history: tuple[Change, ...] = ()
    conda_history: str = ""
    own_log: str = ""


class HelpRequest(Struct, frozen=True, kw_only=True):
    """Redacted, and ready to post."""

    report: str  # Markdown
    search_url: str | None
    new_issue_url: str
