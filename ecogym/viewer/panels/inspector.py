"""The panel of the selected animal or plant."""

from functools import partial

from ecogym.viewer.inspection import inspect
from ecogym.viewer.panels import markup
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.pilot import ORDERS
from ecogym.viewer.scene.world_stage import WorldStage
from ecogym.viewer.senses import STAND_INS

_SIDE = 300  # pixels
_LET_GO = "let go"
_ORDERS = (*ORDERS, _LET_GO)


class Inspector:
    def __init__(self, actions: ActionQueue, stage: WorldStage) -> None:
        self.stage, self.session, gui = stage, stage.session, actions.gui
        session = self.session
        self.panel = gui.add_panel(visible=False)
        with self.panel.add_tab("Selected"):
            gui.add_html(markup.style())
            self._heading = gui.add_html("")
            self._follow = actions.bind(gui.add_checkbox("Follow", False), self._set_following)
            parents = {
                it.title(): partial(session.select_parent, it) for it in ("mother", "father")
            }
            self._parents = actions.buttons("Go to", parents)
            self._parent = actions.buttons(
                "Go to", {"Parent": partial(session.select_parent, "parent")}
            )
            self._actions = actions.buttons(
                "This animal", {"Control": session.take_control, "Remove": session.remove_selected}
            )
            self._orders = actions.buttons(
                "Orders", {it: partial(self._order, it) for it in _ORDERS}
            )
            self._stand_ins = {
                name: actions.bind(
                    gui.add_checkbox(name, False, hint=f"What {sensor.name} would show it."),
                    partial(self._show_stand_in, actions, name),
                )
                for name, sensor in STAND_INS.items()
            }
            self._senses = gui.add_html("")
            self._card = gui.add_html("")
            actions.button("Close", partial(session.select, None), color="gray")
        self.panel.dock_left()
        self.panel.set_width(_SIDE)

    def _set_following(self, on: bool) -> None:
        self.stage.look.follow = on

    def _show_stand_in(self, actions: ActionQueue, name: str, is_shown: bool) -> None:
        self.session.show_stand_in(name, is_shown)
        with actions.busy("Preparing the sensor", "The first time may take a minute."):
            self.refresh()

    def _order(self, order: str) -> None:
        if pilot := self.session.pilot:
            pilot.release() if order == _LET_GO else pilot.give(order)
            self.session.version += 1

    def refresh(self) -> None:
        session, card = self.session, inspect(self.session)
        self.panel.visible = card is not None
        if card is None or session.selection is None:
            return
        is_animal = bool(card.sections) and not session.selection.is_plant
        is_piloted = session.pilot is not None and session.pilot.id is not None
        self._parents.visible = is_animal and session.show.star is None
        self._parent.visible = session.selection.is_plant and "Family" in card.sections
        self._actions.visible = is_animal and session.pilot is not None and not is_piloted
        self._orders.visible = is_piloted
        if self._follow.value != self.stage.look.follow:
            self._follow.value = self.stage.look.follow
        notes = [card.subtitle]
        if session.pilot and is_piloted:
            notes += [session.pilot.status, "Click the land to send it there, or water to drink."]
        self._heading.content = markup.block(
            "selected", markup.title(card.title), *map(markup.note, notes)
        )
        seen = session.glimpse
        for name, switch in self._stand_ins.items():
            switch.visible = name in seen.lacking
        self._senses.visible = bool(seen.fans or seen.pictures)
        self._senses.content = markup.senses(seen)
        self._card.content = markup.card(card)
