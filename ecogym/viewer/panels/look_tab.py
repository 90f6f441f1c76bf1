"""The tab that says what is drawn, with the key to it."""

from functools import partial
from typing import Any

import numpy as np

from ecogym.rendering.palette import call_colour
from ecogym.viewer.inspection import written
from ecogym.viewer.panels import markup
from ecogym.viewer.panels.actions import ActionQueue
from ecogym.viewer.scene.flora import GENE_COLOURS, leaves_of
from ecogym.viewer.scene.herds import (
    BY_DECIDER,
    BY_LINEAGE,
    DECIDER_COLOURS,
    lineage_colours,
    lineages_of,
)
from ecogym.viewer.scene.highlight import LINES, OF_HABITS
from ecogym.viewer.scene.landscape import OVERLAY_COLOURS
from ecogym.viewer.scene.lens import DETAILS
from ecogym.viewer.scene.signs import signs
from ecogym.viewer.scene.world_stage import WorldStage
from ecogym.world.records import Table

_NO_OVERLAY, _HEALTH = "none", "health"
_MOST_LINEAGES = 6
_CALLS_KEY = (
    markup.heading("Rings round callers"),
    markup.keys((f"symbol {it}", call_colour(it)) for it in range(1, 5)),
)


class LookTab:
    def __init__(self, actions: ActionQueue, stage: WorldStage) -> None:
        self.stage, gui, look, session = stage, actions.gui, stage.look, stage.session
        scenario = session.show.scenario
        self._leaf_colours = {kind: it[1] for kind, it in leaves_of(scenario).items()}
        overlays = gui.add_dropdown("Overlay", [_NO_OVERLAY, *session.overlays()])
        actions.bind(overlays, self._lay_over)
        self._scale = gui.add_html("")
        genes = dict.fromkeys(it[-1] for it in session.show.worlds.genes() if it[0] == "species")
        if genes:
            if "brain_mutation" in session.sight.animals:
                look.coat = BY_LINEAGE
            options = [*genes, BY_DECIDER, BY_LINEAGE]
            coats = gui.add_dropdown("Coats show", options, initial_value=look.coat)
            actions.bind(coats, partial(setattr, look, "coat"))
        self._coats = gui.add_html("", visible=bool(genes))
        if woody := dict.fromkeys(keys[-1] for keys in scenario.genes() if keys[0] == "plants"):
            leaves = gui.add_dropdown("Leaves show", [_HEALTH, *woody])
            actions.bind(leaves, lambda it: setattr(look, "leaves", None if it == _HEALTH else it))
        self._leaves = gui.add_html("", visible=bool(woody))
        self._switches: dict[str, Any] = {}
        for name, label, hint in (
            ("marks", "State marks", None),
            ("plants", "Plants", None),
            ("enlarge", "Enlarge", "Draw small things larger from afar."),
            ("nights", "Dark nights", None),
        ):
            self._switches[name] = gui.add_checkbox(label, True, hint=hint)
            actions.bind(self._switches[name], partial(setattr, look, name))
        self._switches["marks"].visible = bool(genes)
        self._switches["nights"].visible = scenario.climate is not None
        details = gui.add_dropdown("Detail", list(DETAILS), initial_value=look.detail)
        actions.bind(details, partial(setattr, look, "detail"))
        actions.button("See the whole world", stage.overview, color="gray")
        if scenario.kinds:
            kind = gui.add_dropdown("Find a", scenario.kinds)
            actions.button("Select the next", lambda: self._find(kind.value), color="gray")
        key = markup.block(
            "key-list",
            markup.heading("Marks over animals"),
            markup.keys((name, colour) for name, (colour, _) in signs(scenario).items()),
            *(_CALLS_KEY if scenario.calls else ()),
            markup.heading("Lines round the selected one"),
            markup.keys(
                it for it in LINES.items() if scenario.has_society or it[0] not in OF_HABITS
            ),
            markup.note(
                "In the colours of the marks, straight lines lead to what it perceives, and small "
                "rings are places that it remembers."
            ),
        )
        gui.add_html(key, visible=bool(genes))

    def _lay_over(self, name: str) -> None:
        """Crowns would cover an overlay, so a wood's plants are hidden while one is shown."""
        look, overlay = self.stage.look, None if name == _NO_OVERLAY else name
        if self._leaf_colours and (overlay is None) != (look.overlay is None):
            look.plants = self._switches["plants"].value = overlay is None
        look.overlay = overlay

    def _find(self, kind: str) -> None:
        self.stage.session.select_next(kind)
        self.stage.look.follow = True

    def refresh(self) -> None:
        overlay, look = self.stage.overlay, self.stage.look
        self._scale.visible = overlay is not None
        if overlay is not None:
            top = f"{written(overlay.top)} {overlay.unit}"
            self._scale.content = markup.block("overlay", markup.scale(OVERLAY_COLOURS, "0", top))
        key = markup.note("Paler is more than the founders had, and darker is less.")
        if look.coat == BY_DECIDER:
            names = np.unique(self.stage.session.sight.animals["decider"]).tolist()
            key = markup.keys(zip(names, np.resize(DECIDER_COLOURS, len(names)), strict=True))
        elif look.coat == BY_LINEAGE:
            key = _lineages_key(lineages_of(self.stage.session.sight.animals))
        self._coats.content = markup.block("coats", key)
        key = markup.keys(self._leaf_colours.items())
        key += markup.note("Brown leaves lack light or soil.")
        if look.leaves:
            key = markup.scale(GENE_COLOURS, "less than the founders had", "more")
        self._leaves.content = markup.block("leaves", key)


def _lineages_key(lineages: Table) -> str:
    founders, counts = np.unique(lineages[lineages >= 0], return_counts=True)
    if not len(founders):
        return markup.note("Only animals under brains have a lineage, and there are none.")
    largest = np.argsort(-counts, kind="stable")[:_MOST_LINEAGES]
    labels = (f"{counts[it]:,} from founder {founders[it]}" for it in largest)
    colours = (f"#{bytes(it).hex()}" for it in lineage_colours(founders[largest]).astype(np.uint8))
    key = markup.keys(zip(labels, colours, strict=True))
    return key + markup.note(f"Lineages left: {len(founders):,}.")
