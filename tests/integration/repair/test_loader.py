"""Our reading of the loader's rules, against the real loader."""

import sys

import pytest

from paddlemate.environments.loader import Loader
from support.cli import run
from support.fakes import compile_library

RPATH, RUNPATH = "-Wl,--disable-new-dtags,-rpath,", "-Wl,--enable-new-dtags,-rpath,"


def build_leaf(folder, version):
    folder.mkdir()
    (folder / "map").write_text(f"{version} {{ global: leaf; }};")
    options = ["-Wl,-soname,libleaf.so", f"-Wl,--version-script={folder}/map"]
    return compile_library(folder / "libleaf.so", "int leaf;", *options)


@pytest.mark.parametrize(
    ("top", "middle", "variable", "problem"),
    [
        (RPATH + "$ORIGIN:$ORIGIN/new", None, None, None),
        (RUNPATH + "$ORIGIN:$ORIGIN/new", None, None, "absent"),  # A RUNPATH is not inherited.
        (RPATH + "$ORIGIN:$ORIGIN/new", RUNPATH + "/nowhere", None, "absent"),  # It turns the RPATH off.
        (RUNPATH + "$ORIGIN", RUNPATH + "$ORIGIN/new", "old", "version"),  # The variable beats it.
        (RUNPATH + "$ORIGIN", RPATH + "$ORIGIN/new", "old", None),  # An RPATH beats the variable.
        (RUNPATH + "$ORIGIN", RUNPATH + "$ORIGIN/new", "damaged", "damaged"),
    ],
)
def test_the_prediction_agrees_with_the_loader(tmp_path, top, middle, variable, problem):
    leaf = build_leaf(tmp_path / "new", "LEAF_2")
    build_leaf(tmp_path / "old", "LEAF_1")
    build_leaf(tmp_path / "damaged", "LEAF_2").write_bytes(b"")
    options = ["-Wl,-soname,libmiddle.so", leaf, *filter(None, [middle])]
    between = compile_library(tmp_path / "libmiddle.so", "extern int leaf; int *middle = &leaf;", *options)
    root = compile_library(tmp_path / "top.so", "extern int *middle; int **top = &middle;", between, top)
    variables = {"LD_LIBRARY_PATH": str(tmp_path / variable) if variable else ""}

    real = run([sys.executable, "-c", f"import ctypes; ctypes.CDLL('{root}')"], **variables)
    loader = Loader(sys.executable, variables)
    problems = loader.load(str(root), loader.holding([]))[1]

    kinds = ["version" if p.missing_versions else "damaged" if p.found else "absent" for p in problems]
    assert kinds == ([problem] if problem else [])
    assert bool(real.returncode) == bool(problem)
