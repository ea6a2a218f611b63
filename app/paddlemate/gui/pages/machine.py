from paddlemate.gui import widgets
from paddlemate.gui.page import Action, Page
from paddlemate.i18n import Translator, summaries
from paddlemate.model.snapshot import Diagnosis


def machine_page(t: Translator, diagnosis: Diagnosis, back: Action, again: Action, onward: Action) -> Page:
    page = Page("machine", t("gui.machine.title"), t("gui.machine.subtitle"))
    page.add(widgets.card(widgets.rows(summaries.host_rows(diagnosis.snapshot.host), t)))
    page.add(*(widgets.finding_card(finding, t) for finding in diagnosis.findings))
    page.add_back(t("gui.back"), back)
    page.add_button(t("gui.check-again"), "again", again)
    page.add_button(t("gui.next"), "next", onward, primary=True)
    return page
