"""The tab that sets up a new world."""

from collections.abc import Callable
from functools import partial
from typing import Any

import viser

from ecogym.scenario.scenario import Scenario
from ecogym.scenario.terrain import Terrain
from ecogym.scenario.woody import Woodland
from ecogym.settings import Settings
from ecogym.viewer.draft import FILE_NAME, RULES, Draft, Shelf
from ecogym.viewer.panels import markup
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.panels.number_field import NumberField
from ecogym.viewer.shows import Live, SimulationShow

_AS_IT_IS = "this world"
_MIX = "as now"
_MAY_BE_SLOW = "The first of its sort may take a minute or two."


class SetupTab:
    def __init__(
        self,
        actions: ActionQueue,
        shelf: Shelf,
        show: SimulationShow,
        begin: Callable[[Live], None],
    ) -> None:
        self.actions, self.shelf, self._show, self._begin, gui = (
            actions,
            shelf,
            show,
            begin,
            actions.gui,
        )
        self._present_mixes = shelf.mixes_of(show.simulation)
        actions.bind(
            gui.add_dropdown("Start from", [_AS_IT_IS, *Scenario.presets()]), self._start_from
        )
        actions.button("Build this world", self._build, icon=viser.Icon.HAMMER)
        save = gui.add_button("Save as a scenario file", icon=viser.Icon.DOWNLOAD, color="gray")
        save.on_click(actions.callback(self._save))
        self._holder = gui.add_folder(None)
        self._form: viser.GuiFolderHandle | None = None
        self._start_from(_AS_IT_IS)

    def _start_from(self, name: str) -> None:
        self._is_preset, show = name != _AS_IT_IS, self._show
        if self._is_preset:
            self.draft, self._title = Draft(Scenario.load(name)), name
        else:
            self.draft = Draft(
                show.scenario, show.simulation.seed, self._present_mixes, show.worlds.mechanisms
            )
            self._title = show.title
        if self._form is not None:
            self._form.remove()
        with self._holder:
            self._form = self.actions.gui.add_folder(None)
            with self._form:
                self._lay_out()

    def _lay_out(self) -> None:
        actions, gui, draft = self.actions, self.actions.gui, self.draft
        gui.add_html(markup.block("about", markup.note(draft.base.description)))
        self._fields = [(NumberField(gui, "Seed", draft.seed), partial(setattr, draft, "seed"))]
        with gui.add_folder("Populations"):
            for kind, count in draft.counts.items():
                self._add_field(draft.counts, kind, count)
        self._deciders: dict[str, Any] = {}
        with gui.add_folder("Deciders", visible=bool(draft.mixes)):
            for species, mix in draft.mixes.items():
                names = list(dict.fromkeys([_name_of(mix), *self.shelf.policies]))
                self._deciders[species] = gui.add_dropdown(f"{species} by", names)
                actions.bind(self._deciders[species], partial(self._choose, species))
        with gui.add_folder("Rules"):
            for name in RULES:
                self._add_rule(name)
            noise = NumberField(gui, "sensor_noise", draft.sensor_noise)
            self._fields.append((noise, partial(setattr, draft, "sensor_noise")))
        with gui.add_folder("Terrain"):
            self._add_numbers(Terrain, draft.terrain)
        if draft.woodland:
            with gui.add_folder("Woodland"):
                self._add_numbers(Woodland, draft.woodland)

    def _add_rule(self, name: str) -> None:
        gui, is_on = self.actions.gui, self.draft.is_on
        switch = gui.add_checkbox(name, is_on[name], hint=Scenario.model_fields[name].description)
        folder = gui.add_folder(f"Settings of {name}", expand_by_default=False, visible=is_on[name])
        with folder:
            self._add_numbers(RULES[name], self.draft.rules[name])

        def flip(value: bool) -> None:
            is_on[name] = folder.visible = value

        self.actions.bind(switch, flip)

    def _add_numbers(self, settings: type[Settings], table: dict[str, Any]) -> None:
        for name, value in table.items():
            if isinstance(value, int | float) and not isinstance(value, bool):
                self._add_field(table, name, value, settings.model_fields[name].description)

    def _add_field(
        self, table: dict[str, Any], name: str, value: float, hint: str | None = None
    ) -> None:
        field = NumberField(self.actions.gui, name, value, hint)
        self._fields.append((field, partial(table.__setitem__, name)))

    def _choose(self, species: str, name: str) -> None:
        self.draft.mixes[species] = self._present_mixes[species] if name == _MIX else {name: 1.0}

    def _read_form(self) -> None:
        self.refresh()
        for field, store in self._fields:
            store(field.number())

    def _build(self) -> None:
        self._read_form()
        with self.actions.busy("Building the world", _MAY_BE_SLOW):
            simulation = self.draft.build(self.shelf)
        is_changed = simulation.scenario != self.draft.base
        title = f"{self._title.removesuffix(', changed')}, changed" if is_changed else self._title
        self._begin(Live(simulation, title))

    def _save(self, event: Any) -> None:
        self._read_form()
        with self.actions.busy("Checking that the world can be built", _MAY_BE_SLOW):
            text = self.draft.text(self.shelf)
        event.client.send_file_download(FILE_NAME, text.encode(), save_immediately=True)

    def refresh(self) -> None:
        """Offer newly opened policies, and follow deciders that were swapped in the live world."""
        before = self._present_mixes
        if isinstance(self._show, Live):
            self._present_mixes = self.shelf.mixes_of(self._show.simulation)
        for species, dropdown in self._deciders.items():
            dropdown.options = tuple(dict.fromkeys([*dropdown.options, *self.shelf.policies]))
            if not self._is_preset and (mix := self._present_mixes[species]) != before[species]:
                dropdown.options = tuple(dict.fromkeys([_name_of(mix), *self.shelf.policies]))
                self.draft.mixes[species], dropdown.value = mix, _name_of(mix)


def _name_of(mix: dict[str, float]) -> str:
    return next(iter(mix)) if len(mix) == 1 else _MIX
