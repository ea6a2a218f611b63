from paddlemate.gui import widgets
from paddlemate.gui.page import Action, Page
from paddlemate.i18n import Translator, summaries
from paddlemate.model.findings import Severity
from paddlemate.model.snapshot import Diagnosis


def machine_page(
    t: Translator,
    diagnosis: Diagnosis,
    back: Action,
    again: Action,
    onward: Action,
    offers: widgets.Offers | None = None,
) -> Page:
    page = Page("machine", t("gui.machine.title"), t("gui.machine.subtitle"))
    urgent = [finding for finding in diagnosis.findings if finding.severity is not Severity.INFO]
    page.add(*(widgets.finding_card(finding, t, offers) for finding in urgent))
    page.add(widgets.card(widgets.rows(summaries.host_rows(diagnosis.snapshot.host), t)))
    page.add(*(widgets.finding_card(f, t, offers) for f in diagnosis.findings if f not in urgent))
    page.add_back(t("gui.back"), back)
    page.add_button(t("gui.check-again"), "again", again)
    page.add_button(t("gui.next"), "next", onward, primary=True)
    return page
