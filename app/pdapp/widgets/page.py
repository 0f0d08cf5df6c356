"""What a screen shows. A screen is a function that makes a page from the present state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pdapp.widgets.blocks import Block
from pdapp.widgets.buttons import Action, Target


@dataclass
class Page:
    title: str
    body: Sequence[Block | None] = ()
    #: They keep to the bottom if all fits, and otherwise come after the body.
    actions: Sequence[Target | None] = ()
    #: A line above the title.
    eyebrow: str = ""
    #: A picture above the title, which is then centred.
    emblem: Block | None = None
    #: `today`, `history` or `settings`, on the three pages that have the tab bar.
    tab: str | None = None
    #: In place of going to the screen beneath. False leaves no way back.
    back: Action | bool = True
    back_label: str = ""
    #: Whether the way back is for Escape and Android's button alone, since an action offers it.
    bare: bool = False
    #: A button for the top bar's other corner.
    corner: Target | None = None
    #: What has the keyboard when the page opens.
    focus: Target | None = None
    #: (this step, the number of steps)
    step: tuple[int, int] | None = None
    #: Gets each digit, and `backspace`, from a real keyboard.
    on_key: Callable[[str], object] | None = None
    #: Called when the app leaves the screen or closes.
    on_hidden: Action | None = None
    #: Whether it is made again when the journal or the sync state changes.
    live: bool = False


Screen = Callable[[], Page]
#: Makes a part of a page's body.
Body = Callable[[], list[Block | None]]
