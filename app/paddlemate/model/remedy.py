"""What would cure a finding. A check names a remedy and never performs it."""

from msgspec import Struct

from paddlemate.model.build import Build, DeviceWish
from paddlemate.model.environment import Distribution


class ChangePackages(Struct, frozen=True, tag=True):
    require: tuple[str, ...] = ()
    reinstall: tuple[Distribution, ...] = ()
    remove: tuple[Distribution, ...] = ()
    nearest: bool = True  # A package that is too old moves up as little as it can, and not to the newest.


class OtherBuild(Struct, frozen=True, tag=True):
    """A check leaves `build` open, and planning chooses it."""

    device: DeviceWish
    remove: tuple[Distribution, ...] = ()
    build: Build | None = None
    specifier: str = ""


class Complete(Struct, frozen=True, tag=True):
    """Keeps the installed build, and adds its extras and the companions that match it."""

    companions: tuple[str, ...] = ()


class LinkCuda(Struct, frozen=True, tag=True):
    """Makes the installed build's CUDA libraries loadable, fetching those that the environment lacks."""


class LoadFirst(Struct, frozen=True, tag=True):
    """`copies` maps each library to a fitting file, or to None if it has to be fetched."""

    copies: dict[str, str | None]
    modules: tuple[str, ...]  # empty: when Python starts


class RestoreFromConda(Struct, frozen=True, tag=True):
    record: str
    files: tuple[str, ...]


class SetAside(Struct, frozen=True, tag=True):
    paths: tuple[str, ...]


class SetAsideInBase(Struct, frozen=True, tag=True):
    """pywin32's DLLs in the base installation, whose own pywin32 has to go on working."""

    base: str
    paths: tuple[str, ...]


class BesidePython(Struct, frozen=True, tag=True):
    """For DLLs that python.exe needs before any start-up file runs."""

    program: str
    libraries: tuple[str, ...]


class Rebase(Struct, frozen=True, tag=True):
    """Points a venv at another Python of the same version."""

    python: str
    version: str


class OwnPackagesFirst(Struct, frozen=True, tag=True):
    folder: str
    require: tuple[str, ...]  # what the environment has no copy of


class PointKernel(Struct, frozen=True, tag=True):
    name: str
    spec: str | None  # None registers a new kernel


class GoBack(Struct, frozen=True, tag=True):
    """To the packages of the last passing verification."""

    versions: dict[str, str]
    cuda_builds: dict[str, str]
    remove: tuple[Distribution, ...]


class Elsewhere(Struct, frozen=True, tag=True):
    """In a bundle: there is a cure on the machine that it came from."""


Remedy = (
    ChangePackages
    | OtherBuild
    | Complete
    | LinkCuda
    | LoadFirst
    | RestoreFromConda
    | SetAside
    | SetAsideInBase
    | BesidePython
    | Rebase
    | OwnPackagesFirst
    | PointKernel
    | GoBack
    | Elsewhere
)
