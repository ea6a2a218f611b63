"""A change in the words that are shown for consent."""

from collections.abc import Iterator

from paddlemate.model.plan import Artifact, PackageChanges, Step
from paddlemate.model.text import say

# Unpacked size over download size, measured on Paddle's, NVIDIA's and conda-forge's packages.
_EXPANSION = 4
_CUDA_EXPANSION = 2.5


def package_steps(changes: PackageChanges, featured: str | None = None) -> Iterator[Step]:
    """The `featured` package, and each that is replaced or removed, gets a line to itself."""
    old = list(changes.remove)
    others = []
    for wheel in sorted(changes.add, key=lambda wheel: wheel.name != featured):
        namesakes = [found for found in old if found.name == wheel.name]
        if replaced := max(namesakes, key=lambda found: found.version == wheel.version, default=None):
            old.remove(replaced)
            key = "step.reinstall" if replaced.version == wheel.version else "step.replace"
            yield Step(say(key, package=wheel.name, old=replaced.version, new=wheel.version))
        elif wheel.name == featured:
            yield Step(say("step.install", package=wheel.label))
        else:
            others.append(wheel.label)
    for found in old:
        yield Step(say("step.remove", package=found.label))
    if others:
        yield Step(say("step.install-others", packages=others))
    for folder in changes.remove_folders:
        yield Step(say("step.remove-cuda", path=folder))
    if libraries := changes.cuda_libraries:
        if libraries.downloads:
            packages = (artifact.label for artifact in libraries.downloads)
            yield Step(say("step.cuda-libraries", cuda=libraries.cuda, packages=packages))
        yield Step(say("step.cuda-links", path=libraries.link_folder))
    for preload in changes.preloads:
        key = "step.preload" if preload.modules else "step.preload-at-start"
        yield Step(say(key, libraries=preload.libraries, modules=preload.modules))


def unpacked_size(artifact: Artifact) -> int:
    is_cuda = artifact.name.startswith(("nvidia-", "cudatoolkit", "cudnn", "nccl"))
    return artifact.unpacked_size or int((artifact.size or 0) * (_CUDA_EXPANSION if is_cuda else _EXPANSION))
