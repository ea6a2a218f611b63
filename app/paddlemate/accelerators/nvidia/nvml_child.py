"""Starts the NVML reader, unless there is no NVML: importing pynvml takes longer than finding that out."""

import ctypes
import sys

_LIBRARY_NOT_FOUND = '{"error": 12, "detail": "NVML Shared Library Not Found"}'


def main() -> None:
    try:
        if sys.platform == "linux":
            ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        print(_LIBRARY_NOT_FOUND)
    else:
        from paddlemate.accelerators.nvidia import nvml_reader

        nvml_reader.main()


if __name__ == "__main__":
    main()
