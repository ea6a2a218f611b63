"""Fakes for what cannot run without a GPU: its driver, and a Paddle that computes on it."""

import functools
import importlib.util
import shutil
import sys
from pathlib import Path

from support.cli import must
from support.index import wheel

HERE = Path(__file__).parent


@functools.cache
def _compiler():
    if shutil.which("cc"):
        return ["cc"]
    if importlib.util.find_spec("ziglang") is None:
        must([sys.executable, "-m", "pip", "install", "ziglang"])
    return [sys.executable, "-m", "ziglang", "cc"]


def compile_library(target, source="int nothing;", *options):
    target.parent.mkdir(parents=True, exist_ok=True)
    text = target.with_name("source.c")
    text.write_text(source)
    target.unlink(missing_ok=True)
    must([*_compiler(), "-shared", "-fPIC", "-o", target, text, *options])
    text.unlink()
    return target


def compile_driver(folder, *options):
    library = compile_library(folder / "libnvidia-ml.so.1", (HERE / "nvml.c").read_text(), *options)
    shutil.copy(library, folder / "libcuda.so.1")
    return folder


def card(name="NVIDIA GeForce RTX 3060", capability="8.6", total=12288, free=None, load=0, pid=0):
    return f"{capability.replace('.', ' ')} {total} {total if free is None else free} {load} {pid} {name}"


def gpu_wheel(cuda="12.6", version="3.3.1", architectures=(75, 80, 86, 89, 90), requires=(), padding=b""):
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    facts = f"cuda_version = '{cuda}'\ncudnn_version = '9.5.1'\ncompiled_cuda_archs = {list(architectures)}\n"
    files = {
        "paddle/__init__.py": (HERE / "paddle_gpu.py").read_text(),
        "paddle/version/__init__.py": facts,
        "paddle/libs/padding": padding,
    }
    tag = f"{python}-{python}-{'win_amd64' if sys.platform == 'win32' else 'linux_x86_64'}"
    return wheel("paddlepaddle-gpu", version, files, ["numpy>=1.21", *requires], tag)


def cpu_wheel(version, more=None):
    """Only files, for tests of how they are moved. Some differ by version, and some are in one alone."""
    files = {
        "paddle/__init__.py": f"__version__ = '{version}'\n",
        f"paddle/only_{version.replace('.', '_')}/part.py": "",
        f"paddlepaddle-{version}.data/scripts/paddle": "#!python\n",
    }
    return wheel("paddlepaddle", version, files | (more or {}))


def replace_paddle(index, more):
    del index.pages["/simple/paddlepaddle/"]
    index.publish("simple", *cpu_wheel("3.2.2", more))
