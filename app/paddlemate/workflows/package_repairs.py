"""The fewest package changes that carry out a remedy."""

from collections.abc import Sequence

from msgspec.structs import replace

from paddlemate.knowledge.builds import build_of
from paddlemate.knowledge.frameworks import framework_of_package
from paddlemate.model.build import Build
from paddlemate.model.environment import Distribution, InstalledFramework
from paddlemate.model.plan import Artifact, PackageChanges
from paddlemate.model.remedy import ChangePackages, GoBack
from paddlemate.model.snapshot import Snapshot
from paddlemate.packages.failures import Unresolvable
from paddlemate.probes.frameworks import installed_frameworks
from paddlemate.system import files
from paddlemate.workflows.package_changes import PackagePlanner
from paddlemate.workflows.resolving import Goal


def repair_packages(remedy: ChangePackages, planner: PackagePlanner, snapshot: Snapshot) -> PackageChanges:
    wheels: list[Artifact] = []
    required, leaving = list(remedy.require), [*remedy.remove, *remedy.reinstall]
    for found in remedy.reinstall:
        try:
            wheels += _same_version(found, planner, snapshot)
        except Unresolvable:
            if framework_of_package(found.name):
                raise
            required.append(found.name)  # That version has no wheel for this Python.
    if required:
        goal = Goal(
            label=", ".join(required),
            requirements=tuple(required),
            builds=planner.installed_builds,
            leaving=tuple(leaving),
            nearest=remedy.nearest,
        )
        wheels += planner.resolve(goal).downloads
    return replace(planner.exchange(", ".join(required), wheels, leaving), keep_additions=True)


def packages_as_before(remedy: GoBack, planner: PackagePlanner, snapshot: Snapshot) -> PackageChanges:
    """The set was seen to work as it was, so nothing is resolved anew."""
    machine, versions = snapshot.machine, dict(remedy.versions)
    changes = PackageChanges(
        remove=tuple(
            found for found in remedy.remove if files.is_inside(found.metadata_path, planner.prefix)
        ),
        keep_additions=not any(framework_of_package(found.name) for found in remedy.remove),
    )
    for name, version in remedy.versions.items():
        framework, cuda = framework_of_package(name), remedy.cuda_builds.get(name)
        was = InstalledFramework(
            name=framework or "",
            package=name,
            version=version,
            device="gpu" if cuda or name.endswith("-gpu") else "cpu",
            folder="",
            cuda=cuda,
        )
        if build := framework and build_of(was, machine.os, machine.arch, guess=True):
            del versions[name]
            changes = replace(
                changes,
                add=(*changes.add, *_wheel_of(build, planner)),
                cuda_libraries=planner.cuda_libraries(build, links_stay=False),
                preloads=planner.preloads(build),
            )
    pins = [f"{name}=={version}" for name, version in versions.items()]
    others = planner.resolver.resolve(pins, with_dependencies=False).downloads if pins else ()
    requested = {found.name: found.extras for found in remedy.remove if found.requested}
    return replace(changes, add=changes.add + others, requested=requested)


def _wheel_of(build: Build, planner: PackagePlanner) -> Sequence[Artifact]:
    if from_vendor := planner.from_vendor(build):
        return from_vendor[:1]
    return planner.resolver.resolve([f"{build.package}=={build.version}"], with_dependencies=False).downloads


def _same_version(found: Distribution, planner: PackagePlanner, snapshot: Snapshot) -> Sequence[Artifact]:
    machine, resolver = snapshot.machine, planner.resolver
    for framework in installed_frameworks([found]):
        # The version file on disk may be that of the other package, or gone.
        is_gpu = found.name.endswith("-gpu") or (framework.gpu_is_optional and framework.device == "gpu")
        cuda = (framework.cuda if is_gpu else None) or framework.declared_cuda
        device = "gpu" if is_gpu or cuda else "cpu"
        build = build_of(replace(framework, cuda=cuda, device=device), machine.os, machine.arch, guess=True)
        if build:
            return _wheel_of(build, planner)
    for framework in snapshot.frameworks:
        build = build_of(framework, machine.os, machine.arch)
        if (
            build
            and build.local
            and found.name in dict(build.companions)
            and found.version.endswith(build.local)
        ):
            return _wheel_of(replace(build, package=found.name, version=found.version), planner)
    return resolver.resolve([f"{found.name}=={found.version}"], with_dependencies=False).downloads
