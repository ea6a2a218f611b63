"""A log, its cause, a look at the environment, and on to Repair."""

from functools import partial

from paddlemate.gui.flows.bundle.flow import BundleFlow
from paddlemate.gui.flows.explain.explanation_page import explanation_page
from paddlemate.gui.flows.explain.log_page import log_page
from paddlemate.gui.flows.help import help_card
from paddlemate.gui.flows.repair.flow import RepairFlow
from paddlemate.gui.flows.vendor import VendorFlow
from paddlemate.gui.page import Action
from paddlemate.gui.pages.environment import environment_page
from paddlemate.gui.pages.failure import failure_page
from paddlemate.gui.window import Window, place_in
from paddlemate.model.environment import Environment
from paddlemate.model.errors import Cancelled, Failure
from paddlemate.model.explanation import Explanation
from paddlemate.model.snapshot import Diagnosis
from paddlemate.workflows import bundle, explain, survey

_at = partial(place_in, ("log", "cause"))


class ExplainFlow:
    def __init__(self, window: Window, go_home: Action) -> None:
        self._window = window
        self._go_home = go_home
        self._typed = ""

    def ask_for_log(self) -> None:
        window, remember = self._window, partial(setattr, self, "_typed")
        window.show_page(
            lambda: log_page(window.t, self._typed, remember, self._go_home, self._read), _at("log")
        )

    def _read(self, log: explain.Log) -> None:
        def read(found: Explanation) -> None:
            self._log, self._of_log = log, found
            self._show(found)

        if log.text is None and bundle.is_bundle(log.name):
            BundleFlow(self._window, self.ask_for_log).open(log.name)
            return
        failed = partial(self._failed, self.ask_for_log)
        self._window.work(
            self._window.t("gui.door.explain"), partial(explain.explain, log), read, failed, _at("cause")
        )

    def _show(self, found: Explanation, diagnosis: Diagnosis | None = None) -> None:
        window, prefix = self._window, diagnosis.snapshot.prefix if diagnosis else None
        here = partial(self._show, found, diagnosis)
        actions: dict[str, Action] = {"back": self.ask_for_log, "finish": self._go_home}
        if prefix and any(finding.remedy for finding in (*found.findings, *found.asides)):
            actions["repair"] = lambda: RepairFlow(window, self._go_home).diagnose(prefix)
        elif explain.may_have_a_cure(found):
            actions["check"] = self._choose_environment
        offers = VendorFlow(window, prefix, here, self._choose_environment).offers
        subtitle = prefix or ("" if self._log.text else self._log.name)
        window.show_page(
            lambda: explanation_page(
                window.t,
                found,
                subtitle,
                actions,
                help_card(window, here, found, diagnosis, self._log),
                offers,
            ),
            _at("cause"),
        )

    def _choose_environment(self) -> None:
        window, back = self._window, partial(self._show, self._of_log)

        def listed(found: list[Environment]) -> None:
            named = explain.environment_in(self._of_log, found)
            window.show_page(
                lambda: environment_page(
                    window.t, found, named.executable if named else None, back, self._settle
                ),
                _at("cause"),
            )

        window.work(
            window.t("gui.repair.working-environment"),
            lambda _: survey.likeliest_first(survey.environments()),
            listed,
            partial(self._failed, back),
            _at("cause"),
        )

    def _settle(self, reference: str) -> None:
        self._window.work(
            self._window.t("gui.repair.working-diagnosis"),
            partial(explain.with_environment, self._of_log, reference),
            lambda answer: self._show(*answer),
            partial(self._failed, self._choose_environment),
            _at("cause"),
        )

    def _failed(self, back: Action, failure: Failure) -> None:
        if isinstance(failure, Cancelled):
            back()
        else:
            self._window.show_page(
                lambda: failure_page(self._window.t, failure, self._go_home, back), _at("cause")
            )
