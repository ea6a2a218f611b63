"""What is wrong with an environment: before a repair, and after it."""

from collections.abc import Mapping, Sequence

from paddlemate.gui import widgets
from paddlemate.gui.page import Action, Page
from paddlemate.i18n import Translator, summaries
from paddlemate.model.repair import Attempt
from paddlemate.model.snapshot import Diagnosis


def diagnosis_page(
    t: Translator,
    diagnosis: Diagnosis,
    attempts: Sequence[Attempt],
    actions: Mapping[str, Action],
    offers: widgets.Offers | None = None,
) -> Page:
    """`actions` has again, either back or finish, and repair, keep and undo where they apply."""
    snapshot = diagnosis.snapshot
    assert snapshot.facts
    status, title = summaries.diagnosis_headline(diagnosis)
    page = Page("repaired" if "finish" in actions else "diagnosis", t.render(title), snapshot.prefix, status)
    if attempts:
        outputs = (widgets.details(a.details, t) for a in attempts if a.details)
        done = widgets.rows(summaries.attempt_rows(attempts), t)
        page.add(widgets.card(widgets.label(t("repair.attempts"), "strong"), done, *outputs))
    page.add(*(widgets.finding_card(finding, t, offers) for finding in diagnosis.findings))
    checked = [*summaries.environment_rows(snapshot.facts, snapshot.inspection.windows.runtime)][1:]
    for verification in diagnosis.verifications:
        checked += [summaries.Row("info", summaries.verdict(verification))] if diagnosis.views else []
        checked += summaries.verification_rows(verification)
    page.add(widgets.card(widgets.rows(checked, t)))

    if "back" in actions:
        page.add_back(t("gui.back"), actions["back"])
    if "undo" in actions:
        page.add_button(t("gui.repair.undo"), "undo", actions["undo"])
    if "keep" in actions:
        page.add_button(t("gui.diagnosis.keep"), "keep", actions["keep"])
    page.add_button(t("gui.check-again"), "again", actions["again"])
    if "repair" in actions:
        page.add_button(t("gui.door.repair"), "repair", actions["repair"], primary=True)
    elif "finish" in actions:
        page.add_button(t("gui.finish"), "finish", actions["finish"], primary=True)
    return page
