"""Runs as a child. Prints the bus ids of the cards in CUDA's order, which is not NVML's."""

import ctypes

from paddlemate.system import WINDOWS


def main() -> None:
    cuda = ctypes.CDLL("nvcuda.dll" if WINDOWS else "libcuda.so.1")
    count, device, bus_id = ctypes.c_int(), ctypes.c_int(), ctypes.create_string_buffer(32)
    if cuda.cuInit(0) or cuda.cuDeviceGetCount(ctypes.byref(count)):
        return
    for ordinal in range(count.value):
        if cuda.cuDeviceGet(ctypes.byref(device), ordinal) or cuda.cuDeviceGetPCIBusId(bus_id, 32, device):
            return
        print(bus_id.value.decode().lower()[-12:])


if __name__ == "__main__":
    main()
