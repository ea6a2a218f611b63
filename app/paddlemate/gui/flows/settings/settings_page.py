"""Language, mirror, proxy, cache and tables."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from paddlemate.gui import widgets
from paddlemate.gui.page import Action, Page
from paddlemate.gui.pages.pickers import choose_files, choose_folder, menu
from paddlemate.gui.pages.purpose import MirrorField
from paddlemate.gui.window import Window
from paddlemate.model.text import size_text
from paddlemate.workflows import preferences, tables

_LANGUAGES = (("English", "en"), ("简体中文", "zh"))


def settings_page(
    window: Window,
    overview: preferences.Overview,
    mirrors: preferences.MirrorChoice,
    back: Action,
    do: Callable[[Action], None],
) -> Page:
    """`do` makes a change, and shows this page anew."""
    t, chosen = window.t, overview.settings
    page = Page("settings", t("gui.sidebar.settings"), t("gui.settings.subtitle"))

    def row(key: str, content: QWidget, *buttons: QWidget) -> QWidget:
        return widgets.beside(
            widgets.label(t(f"settings.{key}"), "strong", wrap=False), content, *buttons, grow=1
        )

    def saving(name: str, field: QLineEdit) -> QWidget:
        return widgets.button(
            t("gui.settings.save"),
            f"save-{name}",
            lambda: do(partial(preferences.change, **{name: field.text()})),
        )

    def move_cache() -> None:
        if folder := choose_folder(page, t):
            do(partial(preferences.change, cache=folder))

    def load_tables() -> None:
        for path in choose_files(page, t("gui.settings.load"), "*.toml *.zip")[:1]:
            do(partial(tables.load_tables, path))

    language = menu("language-choice", [(t("settings.default"), None), *_LANGUAGES], chosen.language)
    language.setAccessibleName(t("settings.language"))
    language.activated.connect(lambda: do(partial(preferences.change, language=language.currentData())))
    own_index = widgets.field(
        "index", chosen.mirror if "://" in (chosen.mirror or "") and chosen.mirror else "", "https://…/simple"
    )
    proxy = widgets.field("proxy", chosen.proxy or "", t("gui.settings.proxy-hint"))
    for secret in (own_index, proxy):
        secret.setEchoMode(
            QLineEdit.EchoMode.PasswordEchoOnEdit if "@" in secret.text() else QLineEdit.EchoMode.Normal
        )
    clear = widgets.button(
        t("gui.settings.clear", size=size_text(overview.cache_size)),
        "clear",
        lambda: do(preferences.clear_cache),
    )
    page.add(
        widgets.card(row("language", language)),
        widgets.card(
            MirrorField(window, mirrors),
            row("own-index", own_index, saving("mirror", own_index)),
            row("proxy", proxy, saving("proxy", proxy)),
        ),
        widgets.card(
            row(
                "cache",
                widgets.label(overview.cache_folder),
                widgets.button(t("gui.settings.move"), "move", move_cache),
                clear,
            ),
            widgets.label(t("gui.settings.cache-hint"), "muted"),
        ),
        widgets.card(
            row(
                "tables",
                widgets.label(max(overview.tables.values())),
                widgets.button(t("gui.settings.load"), "tables", load_tables),
            )
        ),
    )
    page.add_back(t("gui.back"), back)
    page.add_button(t("gui.settings.reset"), "reset", lambda: do(preferences.reset))
    return page
