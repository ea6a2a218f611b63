"""Placed here by PaddleMate: loads native libraries just before the package that needs them.

The .txt file beside this one names the modules on its first line, then a library on each line.
With no module named, they are loaded at once. Deleting the .pth file of this name turns it off.
"""

import os
import sys


class Preloader:
    def __init__(self) -> None:
        with open(os.path.splitext(__file__)[0] + ".txt", "rb") as file:
            modules, *self.libraries = os.fsdecode(file.read()).splitlines()
        self.modules = modules.split()

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.modules:
            self.load()

    def load(self) -> None:
        libraries, self.libraries = self.libraries, []
        for library in libraries:
            try:
                import ctypes

                ctypes.CDLL(
                    os.path.join(os.path.dirname(__file__), library) if os.sep in library else library
                )
            except (ImportError, OSError):
                pass  # The package's own import will say what it lacks.


preloader = Preloader()
if preloader.modules:
    sys.meta_path.insert(0, preloader)
else:
    preloader.load()
