"""History, and undo with its own consent."""

from paddlemate.gui.flows.help import show_failure
from paddlemate.gui.flows.history.history_page import history_page, undo_page
from paddlemate.gui.page import Action
from paddlemate.gui.window import Window
from paddlemate.model.errors import Failure
from paddlemate.workflows import history


class HistoryFlow:
    def __init__(self, window: Window, go_home: Action) -> None:
        self._window = window
        self._go_home = go_home

    def list_changes(self, *, just_undone: bool = False) -> None:
        window = self._window

        def listed(recorded: history.History) -> None:
            window.show_page(
                lambda: history_page(window.t, recorded, just_undone, self._go_home, self.plan_undo)
            )

        window.work(window.t("gui.history.title"), lambda _: history.history(), listed, self._failed)

    def plan_undo(self, prefix: str) -> None:
        window = self._window

        def planned(plan: history.UndoPlan) -> None:
            if plan.change is None:
                self.list_changes()
            else:
                window.show_page(
                    lambda: undo_page(window.t, plan, self.list_changes, lambda: self._undo(plan))
                )

        window.work(
            window.t("gui.history.title"),
            lambda monitor: history.plan_undo(prefix, monitor),
            planned,
            self._failed,
        )

    def _undo(self, plan: history.UndoPlan) -> None:
        self._window.work(
            self._window.t("gui.undo.working"),
            lambda monitor: history.apply_undo(plan, monitor),
            lambda _: self.list_changes(just_undone=True),
            self._failed,
        )

    def _failed(self, failure: Failure) -> None:
        show_failure(self._window, failure, self._go_home, self.list_changes)
