"""NVIDIA's wheels that are installed, and that the framework still does not get."""

from support.cli import paddlemate
from support.environments import add_wheel, python, venv
from support.fakes import HERE, card, compile_library
from support.frameworks import environment_with
from support.index import wheel
from support.repair import fixed


def library(folder, name, source="int nothing;", *options):
    return compile_library(folder / name, source, f"-Wl,-soname,{name}", *options)


def test_an_older_cublaslt_on_ld_library_path_is_beaten_by_loading_ours_first(numpy_env, tmp_path):
    old = library(tmp_path / "cuda", "libcublasLt.so.12")
    own = library(tmp_path / "own", "libcublasLt.so.12", "int cublasLtNew(void) { return 1; }")
    source = "int cublasLtNew(void); int use(void) { return cublasLtNew(); }"
    cublas = library(
        tmp_path / "own", "libcublas.so.12", source, own, "-Wl,--enable-new-dtags,-rpath,$ORIGIN"
    )
    files = {f"nvidia/cublas/lib/{path.name}": path.read_bytes() for path in (cublas, own)}
    loading = "import ctypes; ctypes.CDLL(__path__[0] + '/../nvidia/cublas/lib/libcublas.so.12')\n"
    paddle = {"paddle/__init__.py": loading + (HERE / "paddle_gpu.py").read_text()}
    environment_with(
        numpy_env,
        wheel("nvidia-cublas-cu12", "12.6", files),
        wheel("paddlepaddle", "3.2.2", paddle, ["nvidia-cublas-cu12"]),
    )

    with fixed(numpy_env, "cuda-library-conflict", LD_LIBRARY_PATH=old.parent) as (_, done):
        assert done["verification"]["ok"]


def test_tensorflow_that_does_not_search_cusolvers_folder_gets_it_loaded_first(tmp_path, plug_in):
    reachable = {"cublas": 12, "cufft": 11, "cusparse": 12, "cudnn": 9}
    prefix = venv(tmp_path / "env")
    for name, number in (reachable | {"cusolver": 11}).items():
        built = library(tmp_path / "built", f"lib{name}.so.{number}")
        add_wheel(
            prefix, wheel(f"nvidia-{name}-cu12", "1", {f"nvidia/{name}/lib/{built.name}": built.read_bytes()})
        )
    path = ":".join(f"$ORIGIN/../nvidia/{name}/lib" for name in reachable)
    opener = library(tmp_path / "built", "libtensorflow_framework.so.2", "int nothing;", f"-Wl,-rpath,{path}")
    files = {
        f"tensorflow/{opener.name}": opener.read_bytes(),
        "tensorflow/__init__.py": "",
        "tensorflow/python/platform/build_info.py": "is_cuda_build = True\ncuda_version = '12.5.1'",
    }
    add_wheel(prefix, wheel("tensorflow", "2.21.0", files))
    assert paddlemate("doctor", "--quick", "--env", prefix).ids == []
    plug_in("570.124.06", card())

    assert "cannot find libcusolver.so.11," in paddlemate("doctor", "--quick", "--env", prefix).evidence(
        "cuda-library-missing"
    )
    paddlemate("repair", "--env", prefix, "--yes")

    assert paddlemate("doctor", "--quick", "--env", prefix).ids == []
    assert (
        python(prefix, "import tensorflow, ctypes; ctypes.CDLL('libcusolver.so.11'); print('found')")
        == "found"
    )
