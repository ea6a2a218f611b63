"""Works out which packages an environment gains and loses to hold a build."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from paddlemate.knowledge.builds import spare_for
from paddlemate.knowledge.cuda_libraries import LibraryPackage, lazy_libraries, library_packages
from paddlemate.knowledge.frameworks import frameworks, packages_of
from paddlemate.model.build import Build
from paddlemate.model.environment import Distribution
from paddlemate.model.plan import Artifact, CudaLibraries, PackageChanges, Preload
from paddlemate.model.requirements import allows
from paddlemate.model.text import Message
from paddlemate.packages import conda
from paddlemate.planning.constraints import orphaned_cuda_wheels, why_fixed
from paddlemate.probes.cuda_libraries import links_are_complete, present_libraries
from paddlemate.system import WINDOWS, files, layout
from paddlemate.workflows.resolving import Goal, Surroundings, VendorUnreachable, companion, conflict


class PackagePlanner(Surroundings, frozen=True, kw_only=True):
    prefix: Path
    several_cards: bool
    installed_builds: tuple[Build, ...] = ()

    def to_hold_or_spare(
        self, build: Build, requirements: Sequence[str], *, already_there: bool
    ) -> tuple[Build, PackageChanges]:
        """The general index may stand in for a vendor that is unreachable, and that the user did not name."""
        try:
            return build, self.to_hold(build, requirements, already_there=already_there)
        except VendorUnreachable:
            if self.resolver.sources.vendor_url or not (spare := spare_for(build)):
                raise
        return spare, self.to_hold(spare, requirements, already_there=False)

    def to_hold(self, build: Build, requirements: Sequence[str], *, already_there: bool) -> PackageChanges:
        owners = packages_of(build.framework, self.installed)
        # The CPU and GPU packages overwrite each other: with both there, neither can be trusted.
        is_alone = sum(found.name not in frameworks()[build.framework].parts for found in owners) == 1
        keep = build.unmanaged or (already_there and is_alone)
        goal = self._goal(build, requirements, [] if keep else owners, keep)
        self._require_ours(build.label, goal.leaving)
        resolution = (keep and not goal.parts and self.resolve_offline(goal)) or self.resolve(goal)

        staying = [found for found in self.installed if found not in goal.leaving]
        orphans = orphaned_cuda_wheels(goal.leaving, staying, self.markers)
        gone = [*goal.leaving, *(found for found in orphans if found.name not in resolution.versions)]
        changes = self.exchange(build.label, resolution.downloads, gone)
        asked = map(Requirement, [build.requirement, *requirements])
        requested = {canonicalize_name(each.name): tuple(sorted(each.extras)) for each in asked}
        return replace(
            changes,
            requested=changes.requested | requested,
            cuda_libraries=self.cuda_libraries(build, links_stay=keep),
            preloads=() if keep else self.preloads(build),
            remove_folders=tuple(self._old_cuda_stores(build)) if owners and not keep else (),
        )

    def exchange(
        self, goal: Message | str, wheels: Sequence[Artifact], leaving: Sequence[Distribution]
    ) -> PackageChanges:
        """Each wheel also takes the place of its namesake."""
        arriving = {wheel.name for wheel in wheels}
        gone = [*leaving, *(d for d in self.installed if d.name in arriving and d not in leaving)]
        self._require_ours(goal, [found for found in gone if found.unmanaged])
        return PackageChanges(
            add=tuple(wheels),
            # What lies in a base installation is only hidden by the new copy.
            remove=tuple(
                d for d in gone if d.metadata_path and files.is_inside(d.metadata_path, self.prefix)
            ),
            requested={found.name: found.extras for found in gone if found.requested},
        )

    def _goal(
        self, build: Build, requirements: Sequence[str], leaving: list[Distribution], keep: bool
    ) -> Goal:
        asked = {str(canonicalize_name(r.name)): str(r.specifier) for r in map(Requirement, requirements)}
        versions = {found.name: found.version for found in self.installed}
        companions = [
            companion(build, name, version)
            for name, version in build.companions
            if (name in asked or (name in versions and not keep)) and allows(asked.get(name, ""), version)
        ]
        parts = [*([] if keep else [build]), *(c for c in companions if versions.get(c.package) != c.version)]
        leaving += (d for d in self.installed if d not in leaving and any(d.name == p.package for p in parts))
        return Goal(
            label=build.label,
            requirements=(build.requirement, *build.requires, *build.pins, *requirements),
            builds=(build, *(other for other in self.installed_builds if other.framework != build.framework)),
            parts=tuple(parts),
            leaving=tuple(leaving),
        )

    def _require_ours(self, goal: Message | str, packages: Sequence[Distribution]) -> None:
        if reasons := list(filter(None, map(why_fixed, packages))):
            raise conflict(goal, reasons)

    def _old_cuda_stores(self, build: Build) -> Iterator[str]:
        is_shared = self.facts and len(self.facts.frameworks) > 1
        for store in [] if is_shared else files.children(layout.cuda_store(self.prefix, "any").parent):
            if store.name != build.cuda or build.declares_cuda:
                yield str(store)

    def cuda_libraries(self, build: Build, *, links_stay: bool) -> CudaLibraries | None:
        packages = library_packages(build.cuda, build.os) if build.cuda and not build.declares_cuda else ()
        if not build.cuda or not packages:
            return None
        link_folder = self.site / frameworks()[build.framework].module / "libs"
        store = link_folder if WINDOWS else layout.cuda_store(self.prefix, build.cuda)
        present = present_libraries(self.facts, build.cuda, packages) if self.facts else {}
        missing = [p for p in packages if p.name not in present and (self.several_cards or not p.multi_gpu)]
        libraries = tuple(dict.fromkeys(path for paths in present.values() for path in paths))
        if links_stay and not missing and links_are_complete(link_folder, libraries):
            return None
        return CudaLibraries(
            package=build.package,
            cuda=build.cuda,
            store=str(store),
            link_folder=str(link_folder),
            sonames=lazy_libraries(build),
            downloads=self._library_downloads(missing, packages[0]),
            present=libraries,
            load_first=not frameworks()[build.framework].searches_libs,
        )

    def preloads(self, build: Build) -> tuple[Preload, ...]:
        if not build.preloads:
            return ()
        module = frameworks()[build.framework].module
        return (
            Preload(
                name=module,
                site=str(self.site),
                modules=(module,),
                libraries=build.preloads,
                package=build.package,
            ),
        )

    @property
    def site(self) -> Path:
        interpreter = self.facts.interpreter if self.facts else None
        return (
            Path(interpreter.site_packages) if interpreter else layout.site_packages(self.prefix, self.python)
        )

    def _library_downloads(
        self, missing: Sequence[LibraryPackage], toolkit: LibraryPackage
    ) -> tuple[Artifact, ...]:
        found: list[Artifact] = []
        if pins := [f"{p.name}=={p.version}" for p in missing if p.kind == "wheel"]:
            found += self.resolver.resolve(pins, with_dependencies=False).downloads
        if from_conda := [package for package in missing if package.kind == "conda"]:
            # With the toolkit in the solve, cuDNN and NCCL are the builds made for it.
            solved = conda.solve(
                [f"{p.name} {p.version}.*" for p in (toolkit, *from_conda)],
                self.resolver.monitor,
                self.resolver.sources,
                self.resolver.platform,
            )
            found += (artifact for artifact in solved if artifact.name in {p.name for p in from_conda})
        return tuple(found)
