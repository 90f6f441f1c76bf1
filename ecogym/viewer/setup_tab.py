"""The tab that sets up a new world."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from ecogym.scenario.scenario import Scenario
from ecogym.scenario.terrain import Terrain
from ecogym.scenario.woody import Woodland
from ecogym.settings import Settings
from ecogym.viewer import markup
from ecogym.viewer.desk import Desk
from ecogym.viewer.draft import FILE_NAME, Draft, Shelf
from ecogym.viewer.shows import Live

_AS_IT_IS = "this world"
_MIX = "as now"


class SetupTab:
    def __init__(
        self, desk: Desk, shelf: Shelf, present: Draft, title: str, begin: Callable[[Live], None]
    ) -> None:
        self.desk, self.shelf, self._begin, gui = desk, shelf, begin, desk.gui
        self._present, self._present_title = (present.base, present.seed, present.mixes), title
        desk.bind(
            gui.add_dropdown("Start from", [_AS_IT_IS, *Scenario.presets()]), self._start_from
        )
        desk.button("Build this world", self._build, icon=viser.Icon.HAMMER)
        save = gui.add_button("Save as a scenario file", icon=viser.Icon.DOWNLOAD, color="gray")
        save.on_click(desk.callback(self._save))
        self._holder = gui.add_folder(None)
        self._form: viser.GuiFolderHandle | None = None
        self._start_from(_AS_IT_IS)

    def _start_from(self, name: str) -> None:
        is_preset = name != _AS_IT_IS
        self.draft = Draft(Scenario.load(name)) if is_preset else Draft(*self._present)
        self._title = name if is_preset else self._present_title
        if self._form is not None:
            self._form.remove()
        with self._holder:
            self._form = self.desk.gui.add_folder(None)
            with self._form:
                self._lay_out()

    def _lay_out(self) -> None:
        desk, gui, draft = self.desk, self.desk.gui, self.draft
        gui.add_html(markup.block("about", markup.note(draft.base.description)))
        desk.bind(
            gui.add_number("Seed", draft.seed, min=0, step=1), partial(setattr, draft, "seed")
        )
        with gui.add_folder("Populations"):
            for kind, count in draft.counts.items():
                number = gui.add_number(kind, count, min=0, step=1)
                desk.bind(number, partial(draft.counts.__setitem__, kind))
        self._deciders = []
        with gui.add_folder("Deciders", visible=bool(draft.mixes)):
            for species, mix in draft.mixes.items():
                first = next(iter(mix)) if len(mix) == 1 else _MIX
                names = list(dict.fromkeys([first, *self.shelf.policies]))
                self._deciders.append(gui.add_dropdown(f"{species} by", names))
                desk.bind(self._deciders[-1], partial(self._choose, species, mix))
        self._add_numbers(Terrain, draft.terrain)
        if draft.woodland:
            self._add_numbers(Woodland, draft.woodland)

    def _add_numbers(self, settings: type[Settings], table: dict[str, Any]) -> None:
        with self.desk.gui.add_folder(settings.__name__):
            for name, value in table.items():
                if isinstance(value, int | float) and not isinstance(value, bool):
                    hint = settings.model_fields[name].description
                    step = 1 if isinstance(value, int) else 0.001
                    number = self.desk.gui.add_number(name, value, step=step, hint=hint)
                    self.desk.bind(number, partial(table.__setitem__, name))

    def _choose(self, species: str, mix: dict[str, float], name: str) -> None:
        self.draft.mixes[species] = mix if name == _MIX else {name: 1.0}

    def _build(self) -> None:
        with self.desk.busy(
            "Building the world", "The first of its sort may take a minute or two."
        ):
            simulation = self.draft.build(self.shelf)
            copy.deepcopy(simulation).step()  # compiles what the first step needs
        is_changed = simulation.scenario != self.draft.base
        title = f"{self._title.removesuffix(', changed')}, changed" if is_changed else self._title
        self._begin(Live(simulation, title))

    def _save(self, event: Any) -> None:
        event.client.send_file_download(
            FILE_NAME, self.draft.text().encode(), save_immediately=True
        )

    def refresh(self) -> None:
        for dropdown in self._deciders:
            dropdown.options = tuple(dict.fromkeys([*dropdown.options, *self.shelf.policies]))
