"""A fake GPU build of Paddle: the calls that the check makes, computed by NumPy.

FAKE_FAULTS names a fault (zeros, abort, fall-back, out-of-memory, nccl), then the card that has it.
FAKE_DEVICE names the accelerator that it starts on.
"""

import os
from types import SimpleNamespace as Namespace

import numpy

__version__ = "3.3.1"
_fault, _, _faulty_card = os.environ.get("FAKE_FAULTS", "").partition(" ")
_cards = [card for card in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if card not in ("", "-1")]
_state = Namespace(device="cpu", gradient=None)


def _has(fault):
    return _fault == fault and any(card.endswith(_faulty_card) for card in _cards)


class Tensor:
    def __init__(self, values, source=None):
        self.values, self.source = numpy.array(values), source
        self.place = "Place(cpu)" if _state.device == "cpu" or _has("fall-back") else "Place(gpu:0)"

    def numpy(self):
        return self.values * (not _has("zeros"))

    def set_value(self, values):
        self.values = values

    def sum(self):
        return Tensor(self.values.sum())

    def __float__(self):
        return self.values.item()


class Linear:
    def __init__(self, *_, **__):
        self.weight = Tensor(0)

    def parameters(self):
        return [self.weight]

    def __call__(self, x):
        return Tensor(x.values @ self.weight.values, source=x.values)


def _conv2d(image, kernel):
    windows = numpy.lib.stride_tricks.sliding_window_view(image.values, (3, 3), axis=(2, 3))
    return Tensor(numpy.einsum("nchwij,ocij->nohw", windows, kernel.values))


def _mse_loss(guess, truth):
    _state.gradient = 2 * guess.source.T @ (guess.values - truth.values) / truth.values.size
    return Namespace(backward=lambda: None)


def _sgd(learning_rate, parameters):
    (weight,) = parameters
    return Namespace(step=lambda: weight.set_value(weight.values - learning_rate * _state.gradient))


def _run_check():
    if _has("abort"):
        os.abort()
    if _has("out-of-memory"):
        raise MemoryError("Out of memory error on GPU 0.")
    print(f"PaddlePaddle works well on 1 {'GPU' if _cards else 'CPU'}.")
    if len(_cards) > 1 and not _has("nccl"):
        print(f"PaddlePaddle works well on {len(_cards)} GPUs.")


def set_device(device):
    _state.device = device


def get_device():
    return os.environ.get("FAKE_DEVICE", "cpu")


def matmul(a, b):
    return Tensor(a.values @ b.values)


def ones(shape):
    return Tensor(numpy.ones([size // 16 for size in shape]))


def is_compiled_with_cuda():
    return True


def disable_static():
    pass


to_tensor = Tensor
base = Namespace(core=Namespace(get_cuda_device_count=lambda: len(_cards)))
nn = Namespace(Linear=Linear, functional=Namespace(conv2d=_conv2d, mse_loss=_mse_loss))
optimizer = Namespace(SGD=_sgd)
utils = Namespace(run_check=_run_check)
