"""The check for PyTorch."""

import importlib
import importlib.util
from typing import Any, Callable, Dict, List, Tuple

from check_base import LEARNING_RATE, SIDE, BaseCheck, CheckFailed

PLACES: Dict[str, Any] = {"cpu": "cpu", "gpu": "cuda"}


class Check(BaseCheck):
    def opened(self) -> bool:
        return bool(self.request["device"] == "gpu" and self.module.cuda.is_available())

    def own_device(self) -> str:
        torch = self.module
        for name in self.request["plugins"]:
            plugin = importlib.import_module(name) if importlib.util.find_spec(name) else None
            if name == "torch_directml" and plugin and plugin.device_count():
                PLACES["directml"] = plugin.device()
                return "directml"
        added = getattr(getattr(torch, "_C", None), "_get_privateuse1_backend_name", str)()
        for kind in ("cuda", "xpu", "npu", "mlu", added):
            if hasattr(getattr(torch, kind, None), "is_available") and getattr(torch, kind).is_available():
                return "gpu" if kind == "cuda" else kind
        return "cpu"

    def libraries(self) -> None:
        """It raises for a cuDNN of another version."""
        if not self.module.backends.cudnn.version():
            raise CheckFailed("PyTorch has no cuDNN")

    def compute(self, *lists: Any) -> Tuple[str, List[Any]]:
        torch = self.module
        x, w, y, image, kernel = (
            torch.tensor(values, device=PLACES.get(self.device, self.device)) for values in lists
        )
        product = x @ w.requires_grad_()
        torch.nn.functional.mse_loss(product, y).backward()
        results = [product, torch.nn.functional.conv2d(image, kernel), w - LEARNING_RATE * w.grad]
        on_cpu = any(result.device.type == "cpu" for result in results)
        return "cpu" if on_cpu else self.device, [result.tolist() for result in results]

    def product(self, device: str) -> Callable[[], Any]:
        ones = self.module.ones(SIDE, SIDE, device=PLACES[device])
        return lambda: (ones @ ones).sum().item()
