"""The check for Paddle 1.4 and newer."""

import contextlib
import ctypes
import importlib
import io
import os
import re
import signal
import sys
import traceback
from typing import Any, Callable, List, Tuple

from check_base import LEARNING_RATE, SIDE, BaseCheck, CheckFailed, NotChecked, report

# The name in Paddle's loader, and the file that 1.x and 2.x ask for.
LIBRARIES = (("Cublas", "libcublas.so"), ("CUDNN", "libcudnn.so"), ("Curand", "libcurand.so"))


class Check(BaseCheck):
    def opened(self) -> bool:
        self.is_fluid = self.module.__version__.startswith("1.")
        base = importlib.import_module("paddle.fluid") if self.is_fluid else self.module
        self.is_gpu_build = base.is_compiled_with_cuda()
        return bool(self.is_gpu_build and self.request["device"] == "gpu" and self._usable_cards())

    def own_device(self) -> str:
        """Paddle starts on an accelerator if it has found one."""
        if self.is_fluid:
            return "gpu" if self.is_gpu_build and self._usable_cards() else "cpu"
        return str(self.module.get_device()).partition(":")[0]

    def _usable_cards(self) -> int:
        # Asked first, since set_device("gpu") ends the process when there is none.
        package = self.module.base if hasattr(self.module, "base") else self.module.fluid
        try:
            return int(package.core.get_cuda_device_count())
        except Exception:
            traceback.print_exc()
            return 0

    def libraries(self) -> None:
        """Paddle opens these only at first use, so a good import says nothing about them."""
        if sys.platform == "win32":
            self.load_by_name()
        else:
            self._load_shared_objects()

    def _load_shared_objects(self) -> None:
        with open("/proc/self/maps") as maps:
            pattern = r"(/.*/(?:libphi\w*|libpaddle|core_\w*avx)\.so)$"
            cores = [ctypes.CDLL(path) for path in set(re.findall(pattern, maps.read(), re.MULTILINE))]
        for name, file in LIBRARIES:
            function = "Get{}DsoHandle".format(name)
            spaces = ("3phi7dynload", "6paddle8platform7dynload")
            symbols = ["_ZN{}{}{}Ev".format(space, len(function), function) for space in spaces]
            loaders = [getattr(core, symbol) for core in cores for symbol in symbols if hasattr(core, symbol)]
            report(missing_library=file)
            if loaders:
                loaders[0].restype = ctypes.c_void_p
                if not loaders[0]():
                    raise CheckFailed("Paddle cannot load " + file)
            elif self.module.__version__.startswith(("1.", "2.")):
                beside = os.path.join(self.request["folder"], "libs", file)
                ctypes.CDLL(beside if os.path.exists(beside) else file)
            else:
                report(missing_library=None)
                raise NotChecked
        report(missing_library=None)

    def run_check(self) -> None:
        if self.is_fluid and self.is_gpu_build and self.device == "cpu":
            raise NotChecked  # In 1.x it runs on the GPU or not at all.
        printed = self._run_check()
        # It returns normally whatever happened, so its words are the only result.
        # Other makers' builds name their devices as they like, and run this on one whatever we ask.
        expected = "works well on 1 " + ("" if self.request["unmanaged"] else self.device.upper())
        if self.is_fluid:
            expected = "installed successfully"
        if expected.lower() not in printed.lower():
            raise CheckFailed("run_check did not print: " + expected)

    def nccl(self) -> None:
        printed = self._run_check()
        if self.device != "gpu" or not re.search(r"works well on (\d+ GPUs|MUL?TIPLE GPU)", printed):
            raise CheckFailed("run_check did not pass on several GPUs")

    def _run_check(self) -> str:
        printed = io.StringIO()
        try:
            with contextlib.redirect_stdout(printed):
                if self.is_fluid:
                    importlib.import_module("paddle.fluid.install_check").run_check()
                else:
                    self.module.utils.run_check()
        finally:
            print(printed.getvalue(), end="", flush=True)
        return printed.getvalue()

    def compute(self, *lists: Any) -> Tuple[str, List[Any]]:
        import numpy

        arrays = [numpy.array(values, "float32") for values in lists]
        device, results = (self._compute_with_fluid if self.is_fluid else self._compute)(*arrays)
        return device, [result.tolist() for result in results]

    def _compute(self, x: Any, w: Any, y: Any, image: Any, kernel: Any) -> Tuple[str, List[Any]]:
        paddle = self.module
        paddle.disable_static()
        paddle.set_device(self.device)
        tensor = paddle.to_tensor
        product = paddle.matmul(tensor(x), tensor(w))
        convolved = paddle.nn.functional.conv2d(tensor(image), tensor(kernel))
        layer = paddle.nn.Linear(*w.shape, bias_attr=False)
        layer.weight.set_value(w)
        optimizer = paddle.optimizer.SGD(learning_rate=LEARNING_RATE, parameters=layer.parameters())
        paddle.nn.functional.mse_loss(layer(tensor(x)), tensor(y)).backward()
        optimizer.step()
        results = [product, convolved, layer.weight]
        on_cpu = any("cpu" in str(result.place).lower() for result in results)
        return "cpu" if on_cpu else self.device, [result.numpy() for result in results]

    def _compute_with_fluid(self, x: Any, w: Any, y: Any, image: Any, kernel: Any) -> Tuple[str, List[Any]]:
        fluid = self.module.fluid
        feed = {"x": x, "y": y, "image": image}
        main, startup = fluid.Program(), fluid.Program()

        def holding(name: str, values: Any) -> Any:
            return fluid.ParamAttr(name=name, initializer=fluid.initializer.NumpyArrayInitializer(values))

        with fluid.program_guard(main, startup), fluid.scope_guard(fluid.core.Scope()):
            inputs = {name: fluid.layers.data(name, list(values.shape[1:])) for name, values in feed.items()}
            convolved = fluid.layers.conv2d(
                inputs["image"], 4, 3, param_attr=holding("k", kernel), bias_attr=False
            )
            product = fluid.layers.fc(inputs["x"], w.shape[1], param_attr=holding("w", w), bias_attr=False)
            loss = fluid.layers.mean(fluid.layers.square(product - inputs["y"]))
            fluid.optimizer.SGD(LEARNING_RATE).minimize(loss)
            # An executor computes at its place or raises: it never falls back.
            executor = fluid.Executor(self._fluid_place(self.device))
            executor.run(startup)
            return self.device, executor.run(main, feed=feed, fetch_list=[product, convolved, "w"])

    def _fluid_place(self, device: str) -> Any:
        return self.module.fluid.CUDAPlace(0) if device == "gpu" else self.module.fluid.CPUPlace()

    def pitfalls(self) -> None:
        """Defects that the check itself avoids, but that a first program would meet."""
        if not self.is_fluid:
            try:
                float(self.module.to_tensor([1.0]))
            except TypeError:
                report(pitfall="scalar-conversion")
        if not _survives_zlib():
            report(pitfall="zlib-clash")

    def product(self, device: str) -> Callable[[], Any]:
        if self.is_fluid:
            return self._fluid_product(device)
        self.module.set_device(device)
        ones = self.module.ones([SIDE, SIDE])
        return lambda: self.module.matmul(ones, ones).sum().numpy()

    def _fluid_product(self, device: str) -> Callable[[], Any]:
        fluid = self.module.fluid
        program = fluid.Program()
        with fluid.program_guard(program):
            ones = fluid.layers.ones([SIDE, SIDE], "float32")
            total = fluid.layers.reduce_sum(fluid.layers.matmul(ones, ones))
        executor = fluid.Executor(self._fluid_place(device))
        return lambda: executor.run(program, fetch_list=[total])


def _survives_zlib() -> bool:
    if sys.platform == "win32":
        return True
    child = os.fork()
    if child == 0:
        try:
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            signal.alarm(20)
            import zlib

            zlib.decompress(zlib.compress(b"paddle"))
        finally:
            os._exit(0)
    status = os.waitpid(child, 0)[1]
    return not os.WIFSIGNALED(status) or os.WTERMSIG(status) == signal.SIGALRM
