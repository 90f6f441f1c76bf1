"""The tab that changes a running world."""

from typing import Any

import viser

from ecogym.errors import whole_number
from ecogym.scenario.species import MAX_ANIMALS
from ecogym.viewer.draft import Shelf
from ecogym.viewer.inspection import Fact
from ecogym.viewer.panels import markup
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.panels.number_field import NumberField
from ecogym.viewer.session import Session

_CHANGES_LISTED = 12


class ChangeTab:
    def __init__(self, actions: ActionQueue, session: Session, shelf: Shelf) -> None:
        self.session, self.shelf, gui = session, shelf, actions.gui
        self._species = species = gui.add_dropdown("Species", list(session.show.scenario.species))
        self._count_field = NumberField(gui, "How many", 10)
        actions.buttons(
            "Animals",
            {
                "Add": lambda: session.spawn(species.value, self._count),
                "Remove": lambda: session.cull(species.value, self._count),
                "Remove all": lambda: session.cull(species.value, MAX_ANIMALS),
            },
        )
        gui.add_html(markup.block("hint", markup.note("Shift-click the land to add them there.")))
        self._decider: Any = gui.add_dropdown("Decider", list(shelf.policies), initial_value="fsm")
        actions.button("Swap the decider", self._swap)
        upload = gui.add_upload_button("Open a policy file", color="gray", icon=viser.Icon.UPLOAD)
        upload.on_upload(actions.callback(self._take_upload))
        self._record = gui.add_html("")

    @property
    def _count(self) -> int:
        return whole_number("How many", self._count_field.number(), 1, MAX_ANIMALS)

    def add_at(self, place: tuple[float, float]) -> None:
        terrain = self.session.show.scenario.terrain
        inside = min(place[0], terrain.width), min(place[1], terrain.depth)
        self.session.spawn(self._species.value, self._count, inside)

    def _swap(self) -> None:
        self.session.set_decider(self._species.value, self.shelf.policies[self._decider.value])

    def _take_upload(self, event: Any) -> None:
        name = self.shelf.add_file(event.target.value.name, event.target.value.content)
        self._decider.options = tuple(self.shelf.policies)
        self._decider.value = name

    def refresh(self) -> None:
        lately = self.session.changes[: -_CHANGES_LISTED - 1 : -1]
        record = {
            "Who decides": [Fact(*it) for it in self.session.deciders().items()],
            "Your changes": [Fact(change, markup.clock(time)) for time, change in lately],
        }
        self._record.content = markup.block("changes", markup.sections(record))
