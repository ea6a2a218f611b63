"""Which build of a framework is installed, without importing it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from paddlemate.knowledge.frameworks import frameworks
from paddlemate.model.environment import Distribution, InstalledFramework
from paddlemate.system import files


def installed_frameworks(distributions: Sequence[Distribution]) -> Iterator[InstalledFramework]:
    """Those that we have a table of builds for."""
    for name, framework in frameworks().items():
        owners = [found for found in distributions if found.name in framework.packages]
        if owners and framework.builds:
            site = Path(owners[0].metadata_path).parent
            beside = [owner for owner in owners if Path(owner.metadata_path).parent == site]
            yield _read(name, beside, site / framework.module)


def _read(name: str, owners: Sequence[Distribution], folder: Path) -> InstalledFramework:
    source = files.read_text(folder / "version/__init__.py") or files.read_text(folder / "version.py")

    def setting(variable: str) -> str | None:
        match = re.search(rf"^{variable}\s*=\s*['\"]?([^'\"\n]*)", source, re.MULTILINE)
        return match[1] if match else None

    def number(variable: str) -> str | None:
        value = setting(variable)
        return value if value and value[0].isdigit() else None

    # The CPU and GPU packages overwrite each other, so the files decide. Before 2.2 they do not say.
    stated = setting("cuda_version") is not None
    on_gpu = bool(number("cuda_version")) if stated else any(owner.name.endswith("-gpu") for owner in owners)
    owner = next((found for found in owners if found.name.endswith("-gpu") == on_gpu), owners[0])
    listed = re.search(r"^compiled_cuda_archs\s*=(.*)", source, re.MULTILINE)
    return InstalledFramework(
        name=name,
        package=owner.name,
        version=owner.version,
        device="gpu" if on_gpu else "cpu",
        folder=str(folder),
        external=owner.external,
        cuda=number("cuda_version") or (_declared_cuda(owner) if on_gpu else None),
        declared_cuda=_declared_cuda(owner),
        cudnn=number("cudnn_version"),
        architectures=tuple(map(int, re.findall(r"\d+", listed[1]))) if listed else (),
    )


def _declared_cuda(owner: Distribution) -> str | None:
    match = re.search(r"nvidia-cuda-runtime[\w-]*\W+(\d+\.\d+)", " ".join(owner.requires))
    return match[1] if match else None
