"""Works a remedy out to the exact changes. Writes to nothing but our cache."""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from paddlemate.knowledge.builds import build_of
from paddlemate.knowledge.frameworks import framework_of_package
from paddlemate.knowledge.toolkits import toolkit_table
from paddlemate.model import remedy as remedies
from paddlemate.model.build import Build
from paddlemate.model.errors import Failure
from paddlemate.model.events import Monitor
from paddlemate.model.findings import Finding
from paddlemate.model.plan import FileChanges, PackageChanges, Step
from paddlemate.model.repair import Cure
from paddlemate.model.snapshot import Snapshot
from paddlemate.model.sources import Sources
from paddlemate.model.text import Message, say
from paddlemate.packages import conda
from paddlemate.packages.download import changes_with_sizes
from paddlemate.packages.resolve import Resolver
from paddlemate.planning.remedies import joint_remedy
from paddlemate.planning.steps import fetch_summaries, package_steps
from paddlemate.probes.writability import is_users_own
from paddlemate.system import WINDOWS, files, folders, layout
from paddlemate.system.http import Client
from paddlemate.workflows import libraries as private
from paddlemate.workflows.edited_files import edited_file_steps
from paddlemate.workflows.package_changes import PackagePlanner
from paddlemate.workflows.package_repairs import packages_as_before, repair_packages
from paddlemate.workflows.propose import installed_builds

_Outline = tuple[PackageChanges, FileChanges, list[Message]]

# Last by name, so that it runs after every other .pth file.
_ORDER_FILE = "zzz_paddlemate_own_packages_first.pth"


class CurePlanner:
    def __init__(self, snapshot: Snapshot, sources: Sources, monitor: Monitor) -> None:
        facts = snapshot.facts
        assert facts
        self._snapshot, self._facts, self._monitor = snapshot, facts, monitor
        self._prefix = Path(snapshot.prefix)
        self._packages = PackagePlanner(
            prefix=self._prefix,
            python=facts.python or "",
            facts=facts,
            installed=facts.own_distributions,
            resolver=Resolver(
                facts.interpreter.version if facts.interpreter else facts.python or "", sources, monitor
            ),
            client=Client.of(sources),
            several_cards=len(snapshot.host.driver.cards) > 1,
            installed_builds=installed_builds(facts, snapshot.machine),
        )

    def plan(self, findings: Sequence[Finding]) -> Cure:
        """The findings are one of `grouped`."""
        packages, own_files, summaries = self._outline(joint_remedy(findings), findings[0].subject)
        packages = changes_with_sizes(packages, self._packages.client, self._monitor)
        featured = next((wheel.name for wheel in packages.add if framework_of_package(wheel.name)), None)
        edited = edited_file_steps(packages.remove, self._facts, self._monitor)
        return Cure(
            findings=tuple(findings),
            packages=packages,
            files=own_files,
            steps=(*map(Step, summaries), *package_steps(packages, featured), *edited),
        )

    def _outline(self, remedy: remedies.Remedy, subject: str) -> _Outline:
        match remedy:
            case remedies.ChangePackages():
                return repair_packages(remedy, self._packages, self._snapshot), FileChanges(), []
            case remedies.OtherBuild():
                assert remedy.build
                staying = tuple(found for found in self._packages.installed if found not in remedy.remove)
                changes = replace(self._packages, installed=staying).to_hold(
                    remedy.build, (), already_there=False
                )
                summary = say("step.other-build", build=remedy.build.label)
                return replace(changes, remove=remedy.remove + changes.remove), FileChanges(), [summary]
            case remedies.Complete():
                return (
                    self._packages.to_hold(self._build_of(subject), remedy.companions, already_there=True),
                    FileChanges(),
                    [],
                )
            case remedies.LinkCuda():
                libraries = self._packages.cuda_libraries(self._build_of(subject), links_stay=False)
                return PackageChanges(cuda_libraries=libraries), FileChanges(), []
            case remedies.LoadFirst():
                return self._load_first(remedy)
            case remedies.RestoreFromConda():
                restored = conda.installed_files(Path(remedy.record), remedy.files)
                summary = say("step.restore", package=restored.artifact.filename, files=remedy.files)
                return PackageChanges(), FileChanges(from_conda=(restored,)), [summary]
            case remedies.SetAside():
                return (
                    PackageChanges(),
                    FileChanges(set_aside=remedy.paths),
                    [say("step.set-aside", files=remedy.paths)],
                )
            case remedies.SetAsideInBase():
                summary = say("step.set-aside-in-base", files=remedy.paths, base=remedy.base)
                return PackageChanges(), FileChanges(in_base=remedy), [summary]
            case remedies.BesidePython():
                beside = {name: str(Path(remedy.program).with_name(name)) for name in remedy.libraries}
                fetched = private.fetching(beside, self._monitor, self._packages.resolver.sources)
                return PackageChanges(), FileChanges(from_conda=fetched), fetch_summaries(fetched)
            case remedies.Rebase():
                return PackageChanges(), self._rebase(remedy), [say("step.rebase", python=remedy.python)]
            case remedies.OwnPackagesFirst():
                return self._own_packages_first(remedy)
            case remedies.PointKernel():
                return self._point_kernel(remedy)
            case remedies.GoBack():
                return packages_as_before(remedy, self._packages, self._snapshot), FileChanges(), []
            case remedies.Elsewhere():
                return PackageChanges(), FileChanges(), []

    def _build_of(self, subject: str) -> Build:
        """Of the framework that a finding is about, or that its toolkit goes with."""
        toolkit = toolkit_table().toolkits.get(subject)
        framework = (
            self._facts.framework((toolkit and toolkit.framework) or subject) or self._facts.frameworks[0]
        )
        machine = self._snapshot.machine
        if not framework.external and (build := build_of(framework, machine.os, machine.arch, guess=True)):
            return build
        raise Failure("unsafe-path", say("error.outside-environment", path=framework.folder))

    def _required(self, names: Sequence[str]) -> PackageChanges:
        wanted = remedies.ChangePackages(require=tuple(names))
        return repair_packages(wanted, self._packages, self._snapshot) if names else PackageChanges()

    def _load_first(self, remedy: remedies.LoadFirst) -> _Outline:
        preload, fetched = private.loading_first(
            remedy, self._prefix, self._packages.site, self._monitor, self._packages.resolver.sources
        )
        return PackageChanges(preloads=(preload,)), FileChanges(from_conda=fetched), fetch_summaries(fetched)

    def _rebase(self, remedy: remedies.Rebase) -> FileChanges:
        values = {"home": os.path.dirname(remedy.python), "executable": remedy.python}
        values |= dict.fromkeys(("version", "version_info"), remedy.version)
        lines = files.read_text(self._prefix / "pyvenv.cfg").splitlines()
        keys = [line.partition("=")[0].strip().lower() for line in lines]
        lines = [
            f"{key} = {values[key]}" if key in values else line for key, line in zip(keys, lines, strict=True)
        ]
        lines += (f"{key} = {values[key]}" for key in ("home", "version") if key not in keys)
        lines += [] if "include-system-site-packages" in keys else ["include-system-site-packages = false"]
        texts = {str(self._prefix / "pyvenv.cfg"): "\n".join(lines) + "\n"}
        own = str(layout.interpreter(self._prefix))
        if WINDOWS:
            # A venv's python.exe only starts the base that pyvenv.cfg names. Each base has a copy of it.
            spare = Path(remedy.python).parent / "Lib/venv/scripts/nt"
            launcher = next(filter(os.path.exists, (spare / "venvlauncher.exe", spare / "python.exe")), None)
            return FileChanges(texts=texts, copies={own: str(launcher)} if launcher else {})
        aliases = ("python3", f"python{self._facts.made_with}")
        links = {str(self._prefix / "bin" / alias): "python" for alias in aliases}
        return FileChanges(texts=texts, links={**links, own: remedy.python})

    def _own_packages_first(self, remedy: remedies.OwnPackagesFirst) -> _Outline:
        """The folder moves to the end of the path, so that the user's own modules there still import."""
        path = self._packages.site / _ORDER_FILE
        line = f"import sys; sys.path.sort(key={remedy.folder!a}.__eq__)\n"
        text = (
            files.read_text(path) or "# Placed here by PaddleMate: this environment's packages come first.\n"
        )
        summary = say("step.own-packages-first", folder=remedy.folder)
        return self._required(remedy.require), FileChanges(texts={str(path): text + line}), [summary]

    def _point_kernel(self, remedy: remedies.PointKernel) -> _Outline:
        spec = {"display_name": f"Python ({remedy.name})", "language": "python"}
        spec |= json.loads(files.read_text(Path(remedy.spec))) if remedy.spec else {}
        arguments = spec.get("argv", ["", "-m", "ipykernel_launcher", "-f", "{connection_file}"])[1:]
        text = json.dumps({**spec, "argv": [self._facts.environment.executable, *arguments]}, indent=1) + "\n"
        if remedy.spec and files.is_inside(remedy.spec, self._prefix):
            path, changes = remedy.spec, FileChanges(texts={remedy.spec: text})
        else:
            # A kernel of the user's hides one of the same name in a system folder.
            path = str(folders.jupyter_data() / "kernels" / remedy.name / "kernel.json")
            path = remedy.spec if remedy.spec and is_users_own(Path(remedy.spec)) else path
            changes = FileChanges(kernel_specs={path: text})
        lacking = [] if self._facts.distribution("ipykernel") else ["ipykernel"]
        return self._required(lacking), changes, [say("step.kernel", name=remedy.name, path=path)]
