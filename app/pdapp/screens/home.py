"""Today: the check-in, the week, and the state of sync."""

from __future__ import annotations

from pdapp import dates
from pdapp.language import _
from pdapp.screens import clinic
from pdapp.screens.check_in import CheckInFlow
from pdapp.session import Session
from pdapp.widgets import theme
from pdapp.widgets.blocks import Block, Column, Panel
from pdapp.widgets.buttons import Button, Hero, Row
from pdapp.widgets.cards import ATTENTION, CALM, notice
from pdapp.widgets.icons import Emblem
from pdapp.widgets.page import Page
from pdapp.widgets.text import Text, aside
from pdapp.widgets.theme import SIZES
from pdapp.widgets.week import week_card


def page(session: Session) -> Page:
    overview, begin = session.overview, CheckInFlow(session).open
    main: Block = Hero(_("Start check-in"), begin, _("Say “aah” for up to ten seconds"))
    if overview.done_at:
        when = _("You checked in at {time}.").format(time=dates.clock(overview.done_at))
        words = Column(
            Emblem("check", 64 if SIZES.large_text else 96, halo=theme.DEEP_TINT),
            Text(_("Done for today"), 24, theme.DEEP_TEAL, bold=True, align="center"),
            aside(when, "center"),
            gap=6,
        )
        main = Panel(words, theme.TINT, (16, 20), 28)
        main.stretch = theme.dp(100)
    body = [
        notice(_("It is time for your check-in."), CALM, "bell") if session.reminder_due else None,
        main,
        clinic.clock_notice(session),
        _settings_trouble(session),
        week_card(overview.week),
        clinic.row(session),
        Button(_("Check in again"), begin, "secondary", "microphone") if overview.done_at else None,
    ]
    return Page(
        _("Today"), body, eyebrow=dates.with_weekday(overview.today), tab="today", live=True
    )


def _settings_trouble(session: Session) -> Block | None:
    def look() -> None:
        session.settings_trouble = ""
        session.change()
        session.go("settings")

    if not session.settings_trouble:
        return None
    detail = {
        "damaged": _("Some could not be read, and were reset. Your diary is not affected."),
        "unsaved": _("They could not be saved. Free some space on this device."),
    }[session.settings_trouble]
    return Row(_("Check your settings"), look, detail, "notice", tone=ATTENTION)
