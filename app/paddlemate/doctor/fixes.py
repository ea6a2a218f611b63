"""Turns the remedy that findings name into a spec. Those of a single topic are in its own `fix`."""

from collections.abc import Sequence

from paddlemate.doctor.advice import own_build
from paddlemate.doctor.remedies import joint_remedy
from paddlemate.doctor.topics import TOPICS
from paddlemate.knowledge.toolkits import toolkit_table
from paddlemate.model import remedy as remedies
from paddlemate.model.findings import Finding
from paddlemate.model.plan import FileChanges
from paddlemate.model.snapshot import Diagnosis, Snapshot
from paddlemate.model.spec import EnvironmentSpec
from paddlemate.model.text import say


def spec_for(findings: Sequence[Finding], diagnosis: Diagnosis) -> EnvironmentSpec:
    """The findings are one of `grouped`."""
    remedy, view = joint_remedy(findings), _view_of(findings[0].subject, diagnosis)
    fix = next((topic.fixes[type(remedy)] for topic in TOPICS if type(remedy) in topic.fixes), _shared_fix)
    return fix(remedy, view)


def _view_of(subject: str, diagnosis: Diagnosis) -> Snapshot:
    """Of the framework that a finding is about, or that its toolkit goes with."""
    toolkit = toolkit_table().toolkits.get(subject)
    name = (toolkit and toolkit.framework) or subject
    return next((v for v in diagnosis.views if v.framework and v.framework.name == name), diagnosis.snapshot)


def _shared_fix(remedy: remedies.Remedy, view: Snapshot) -> EnvironmentSpec:
    match remedy:
        case remedies.ChangePackages(require, reinstall, remove, nearest):
            return EnvironmentSpec(requirements=require, reinstall=reinstall, remove=remove, nearest=nearest)
        case remedies.OtherBuild(remove=remove, build=build) if build:
            summary = say("step.other-build", build=build.label)
            return EnvironmentSpec(build=build, remove=remove, first_steps=(summary,))
        case remedies.Complete(companions):
            return EnvironmentSpec(build=own_build(view), requirements=companions)
        case remedies.LoadFirst():
            return EnvironmentSpec(load_first=remedy)
        case remedies.RestoreFromConda():
            return EnvironmentSpec(restore=remedy)
        case remedies.SetAside(paths):
            summary = say("step.set-aside", files=paths)
            return EnvironmentSpec(files=FileChanges(set_aside=paths), first_steps=(summary,))
        case remedies.SetAsideInBase(base, paths):
            summary = say("step.set-aside-in-base", files=paths, base=base)
            return EnvironmentSpec(files=FileChanges(in_base=remedy), first_steps=(summary,))
    raise TypeError(f"no topic has a fix for {remedy}")
