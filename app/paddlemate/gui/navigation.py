"""The home page's doors. Each flow is imported when its door opens, to keep the first paint quick."""

from paddlemate.gui.pages.home import home_page
from paddlemate.gui.window import Window


def open_window(language: str) -> Window:
    window = Window(language, _history)
    _home(window)
    window.show()
    return window


def _home(window: Window) -> None:
    doors = {
        "install": lambda: _install(window),
        "repair": lambda: _repair(window),
        "history": lambda: _history(window),
    }
    window.show_page(lambda: home_page(window.t, doors))


def _install(window: Window) -> None:
    from paddlemate.gui.install_flow import InstallFlow

    InstallFlow(window, lambda: _home(window)).check_machine()


def _repair(window: Window) -> None:
    from paddlemate.gui.repair_flow import RepairFlow

    RepairFlow(window, lambda: _home(window)).choose_environment()


def _history(window: Window) -> None:
    from paddlemate.gui.history_flow import HistoryFlow

    HistoryFlow(window, lambda: _home(window)).list_changes()
