"""The check for TensorFlow 1 and 2."""

import importlib
from typing import Any, Callable, List, Tuple

from check_base import LEARNING_RATE, SIDE, BaseCheck


class Check(BaseCheck):
    def opened(self) -> bool:
        self.is_eager = not self.module.__version__.startswith(("0.", "1."))
        if self.is_eager:
            self.module.config.set_soft_device_placement(False)
        return self.request["device"] == "gpu" and "gpu" in self._kinds_of_device()

    def own_device(self) -> str:
        return next((kind for kind in self._kinds_of_device() if not kind.startswith(("cpu", "xla"))), "cpu")

    def _kinds_of_device(self) -> List[str]:
        devices = importlib.import_module("tensorflow.python.client.device_lib").list_local_devices()
        return [device.device_type.lower() for device in devices]

    def libraries(self) -> None:
        """It lists a GPU only once it has opened them all, and no longer says which one it missed."""
        if self.device != "gpu":
            self.load_by_name()

    def compute(self, *lists: Any) -> Tuple[str, List[Any]]:
        tf = self.module
        # Without soft placement, it computes on this device or raises.
        with tf.device("/device:{}:0".format(self.device.upper())):
            x, w, y, image, kernel = (tf.constant(values, tf.float32) for values in lists)
            last = tf.nn.conv2d(
                tf.transpose(image, [0, 2, 3, 1]), tf.transpose(kernel, [2, 3, 1, 0]), [1] * 4, "VALID"
            )
            slope = self._gradient(lambda: tf.reduce_mean(tf.square(tf.matmul(x, w) - y)), w)
            results = [tf.matmul(x, w), tf.transpose(last, [0, 3, 1, 2]), w - LEARNING_RATE * slope]
        return self.device, [self._value(result).tolist() for result in results]

    def product(self, device: str) -> Callable[[], Any]:
        tf = self.module

        def multiply() -> Any:
            with tf.device("/{}:0".format(device)):
                ones = tf.ones([SIDE, SIDE])
                return self._value(tf.reduce_sum(tf.matmul(ones, ones)))

        return multiply

    def _gradient(self, loss: Callable[[], Any], of: Any) -> Any:
        if not self.is_eager:
            return self.module.gradients(loss(), of)[0]
        with self.module.GradientTape() as tape:
            tape.watch(of)
            value = loss()
        return tape.gradient(value, of)

    def _value(self, tensor: Any) -> Any:
        if self.is_eager:
            return tensor.numpy()
        # Else it would work out constants beforehand, on the CPU.
        settings = self.module.ConfigProto()
        settings.graph_options.optimizer_options.opt_level = -1
        with self.module.Session(config=settings) as session:
            return session.run(tensor)
