"""Fixes that a vendor supplies: NVIDIA's driver page, and Microsoft's redistributable."""

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QWidget

from paddlemate.gui import widgets
from paddlemate.gui.flows.help import show_failure
from paddlemate.gui.page import Action, Page, Slot
from paddlemate.gui.pages.review import steps_card
from paddlemate.gui.window import Window
from paddlemate.model.errors import Failure, as_failure
from paddlemate.model.findings import Finding
from paddlemate.workflows import resume, runtime


class VendorFlow:
    def __init__(self, window: Window, environment: str | None, back: Action, again: Action) -> None:
        """`environment` is the one to diagnose after a restart; with None, Install goes on."""
        self._window, self._environment, self._back, self._again = window, environment, back, again

    def offers(self, finding: Finding) -> list[QWidget]:
        """What goes on the finding's card."""
        t, link, id = self._window.t, finding.link, finding.runtime
        if id:
            return [
                widgets.beside(widgets.button(t("gui.runtime.offer"), "runtime", lambda: self._review(id)))
            ]
        if link is None:
            return []
        afterwards = Slot()

        def open_page() -> None:
            QDesktopServices.openUrl(QUrl(t.render(link)))
            address = widgets.copyable(t.render(link), t)
            afterwards.put(widgets.column(address, widgets.label(t("gui.driver.then")), self._bookmark()))

        return [widgets.beside(widgets.button(t("gui.driver.page"), "driver-page", open_page)), afterwards]

    def _bookmark(self) -> QWidget:
        t, problem = self._window.t, Slot()

        def remember(reopen: bool) -> None:
            try:
                resume.remember(resume.Bookmark(self._environment, reopen))
            except OSError as error:
                problem.put(widgets.marked("warning", widgets.label(t.render(as_failure(error).message))))

        box = QCheckBox(t("gui.resume.reopen"))
        box.setObjectName("reopen")
        box.setChecked(resume.is_to_reopen())
        box.toggled.connect(remember)
        remember(box.isChecked())
        note = widgets.label(t("gui.resume.promise"), "muted")
        return widgets.column(note, *([box] if resume.CAN_REOPEN else []), problem)

    def _review(self, id: str) -> None:
        window, plan = self._window, runtime.plan_runtime(id)

        def page() -> Page:
            t = window.t
            made = Page("runtime-review", t("gui.runtime.title"), t("gui.runtime.subtitle"))
            made.add(steps_card(t, plan.steps))
            made.add_back(t("gui.back"), self._back)
            made.add_button(t("gui.review.install"), "consent", lambda: self._install(plan), primary=True)
            return made

        window.show_page(page)

    def _install(self, plan: runtime.RuntimePlan) -> None:
        window = self._window

        def failed(failure: Failure) -> None:
            show_failure(
                window, failure, self._back, lambda: self._review(plan.id), environment=self._environment
            )

        window.work(
            window.t("gui.install.title"),
            lambda monitor: runtime.install_runtime(plan, monitor),
            lambda done: window.show_page(lambda: self._result(done)),
            failed,
        )

    def _result(self, done: runtime.Installed) -> Page:
        t = self._window.t
        page = Page("runtime-result", t("host.runtime"), status="info" if done.needs_restart else "ok")
        page.add(
            widgets.card(
                widgets.label(t.render(done.message)), *([self._bookmark()] if done.needs_restart else [])
            )
        )
        page.add_button(t("gui.check-again"), "again", self._again, primary=True)
        return page
