"""The colours of kinds and states, the same in every picture."""

from collections.abc import Sequence

from ecogym.scenario.scenario import Scenario
from ecogym.world.codes import State

_OF_KINDS = {
    "rabbit": "#ffffff",
    "wolf": "#6a2fd8",
    "deer": "#e0a030",
    "bear": "#a8501a",
    "trotter": "#eb6e46",
    "fox": "#6a2fd8",
    "clover": "#2f8f3a",
    "mushroom": "#d6453d",
    "grass": "#b9f05a",
    "sapling": "#19c28b",
    "bramble": "#8e2452",
    "bush": "#9c3d7a",
    "tree": "#1f5c36",
}
_IN_PLOTS = _OF_KINDS | {"rabbit": "#3a86c8", "grass": "#5a9e2f"}
_SPARE = ("#f2711c", "#00a6a6", "#ff70a6", "#ffd23f", "#7f7f7f", "#0b3c8c")

STATE_COLOURS = {
    "food": ("#ffd60a", (State.GOING_TO_FOOD, State.EATING)),
    "water": ("#2ec4ff", (State.GOING_TO_WATER, State.DRINKING)),
    "mate": ("#e255d8", (State.GOING_TO_MATE, State.MATING)),
    "flee": ("#ff1744", (State.FLEEING,)),
}
HABIT_COLOURS = {
    "sleep": ("#7c8cff", (State.SLEEPING,)),
    "burrow": ("#c98a3d", (State.BOLTING, State.DIGGING, State.HIDING)),
    "fight": ("#ff7a00", (State.FIGHTING,)),
}


MOST_CALL_RANGES = 12  # with more callers than this, the rings of their ranges would hide the land
_OF_SYMBOLS = ("#ff6a00", "#00f0d0", "#b04dff", "#fff35c")
HERB_BELOW, BUSH_BELOW = 0.7, 2.5  # m; the heights that give a kind of the user's own its shape
SCRUB = "#55782c"


def call_colour(symbol: int) -> str:
    """Symbols count from 1."""
    return _OF_SYMBOLS[(symbol - 1) % len(_OF_SYMBOLS)]


def is_scrub(scenario: Scenario, name: str) -> bool:
    """Whether a kind of plant is a plain bush, which nobody eats. It is drawn all in leaf."""
    kind, is_eaten = (
        scenario.plants[name],
        any(it.eats.get(name) for it in scenario.species.values()),
    )
    return HERB_BELOW <= kind.height < BUSH_BELOW and not (kind.woody or is_eaten)


def kind_colours(kinds: Sequence[str], *, in_plots: bool = False) -> dict[str, str]:
    known = _IN_PLOTS if in_plots else _OF_KINDS
    others = [kind for kind in kinds if kind not in known]
    return {kind: known.get(kind) or _SPARE[others.index(kind) % len(_SPARE)] for kind in kinds}
