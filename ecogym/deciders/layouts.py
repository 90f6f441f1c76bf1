"""The four ways in which a policy can meet an animal: two kinds of action, two of observation."""

from enum import IntEnum

from ecogym.deciders.policy import Layout
from ecogym.errors import EcogymError, choose
from ecogym.world.codes import GENE_NAMES, Gene

CHOICES = ("wander", "food", "water", "mate", "flee")
CONTROLS = ("throttle", "turn")


def _bearing(thing: str) -> tuple[str, str, str]:
    return f"{thing}_ahead", f"{thing}_left", f"{thing}_distance"


_PRIORITY = ("energy", "hydration", "can_eat", "can_drink", "can_mate", "can_flee")
_DISTANCES = ("food_distance", "water_distance", "mate_distance")
_STEERING = (
    *("energy", "hydration", "ready", "moving_ahead", "moving_left"),
    *_bearing("food"),
    *_bearing("water"),
    *_bearing("mate"),
)
_TRAITS = tuple(f"trait_{name}" for name in GENE_NAMES[: Gene.NEUTRAL])
_RICH = (
    *_bearing("threat"),
    *("threat_approach", "prey_moving_ahead", "prey_moving_left", "crowding"),
    *("clear_left", "clear_ahead", "clear_right", "slope_ahead"),
    *("age", "urge", "pregnant", "busy"),
    *_TRAITS,
)

PRIORITY = Layout("priority-classic", _PRIORITY, CHOICES, discrete=True)
PRIORITY_RICH = Layout("priority-rich", _PRIORITY + _DISTANCES + _RICH, CHOICES, discrete=True)
STEERING = Layout("steering-classic", _STEERING, CONTROLS, discrete=False)
STEERING_RICH = Layout("steering-rich", _STEERING + _RICH, CONTROLS, discrete=False)


class Interface(IntEnum):
    """How compiled code names a layout."""

    PRIORITY = 0
    PRIORITY_RICH = 1
    STEERING = 2
    STEERING_RICH = 3


_INTERFACES = {
    PRIORITY: Interface.PRIORITY,
    PRIORITY_RICH: Interface.PRIORITY_RICH,
    STEERING: Interface.STEERING,
    STEERING_RICH: Interface.STEERING_RICH,
}
LAYOUTS = {layout.name: layout for layout in _INTERFACES}


def animal_layout(action: str, observation: str) -> Layout:
    action = choose("action", action, ("priority", "steering"))
    return LAYOUTS[f"{action}-{choose('observation', observation, ('classic', 'rich'))}"]


def interface_of(layout: Layout, policy_name: str = "") -> int:
    if layout not in _INTERFACES:
        raise EcogymError(
            f"Policy {policy_name!r} has the layout {layout}, but an animal needs one of "
            f"{', '.join(map(str, _INTERFACES))}."
        )
    return _INTERFACES[layout].value


def lower_bounds(layout: Layout) -> list[float]:
    """Of each observation. The upper bound is always 1."""

    def signed(name: str) -> bool:
        directed = name.endswith(("_ahead", "_left", "_approach")) and not name.startswith("clear")
        return directed or name in _TRAITS

    return [-1.0 if signed(name) else 0.0 for name in layout.observations]
