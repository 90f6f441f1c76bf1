"""The ways in which a policy can meet an animal: what it observes, and how it acts."""

from ecogym.deciders.policy import Layout, Policy
from ecogym.errors import EcogymError, choose
from ecogym.world.codes import GENE_NAMES, Gene

CHOICES = ("wander", "food", "water", "mate", "flee")
HABITS = ("hide", "rest", "follow")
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

_EXTENDED = (
    *("can_hide", "can_rest", "can_follow", "rested", "asleep", "hidden", "grown", "female"),
    *("pack_size", "leader_asleep", "sees_corpse"),
    *_bearing("burrow"),
    *_bearing("guide"),
    *_bearing("home"),
)
_NAVIGATING = (
    *(f"{thing}_{way}" for thing in ("moved", "food", "water") for way in ("east", "north")),
    *("threat_distance", "threat_approach", "food_is_prey", "eating", "drinking", "baffled"),
)

PRIORITY = Layout("priority-classic", _PRIORITY, CHOICES, discrete=True)
PRIORITY_RICH = Layout("priority-rich", _PRIORITY + _DISTANCES + _RICH, CHOICES, discrete=True)
PRIORITY_EXTENDED = Layout(
    "priority-extended", PRIORITY_RICH.observations + _EXTENDED, CHOICES + HABITS, discrete=True
)
STEERING = Layout("steering-classic", _STEERING, CONTROLS, discrete=False)
STEERING_RICH = Layout("steering-rich", _STEERING + _RICH, CONTROLS, discrete=False)
STEERING_EXTENDED = Layout(
    "steering-extended", STEERING_RICH.observations + _EXTENDED, CONTROLS + HABITS, discrete=False
)
NAVIGATING = Layout(
    "navigating",
    _PRIORITY + _NAVIGATING,
    (*CHOICES, "travel", "goal_east", "goal_north"),
    discrete=False,
)
"""For policies that remember places. The highest of the first six controls is the choice."""

LAYOUTS = {
    layout.name: layout
    for layout in (
        *(PRIORITY, PRIORITY_RICH, PRIORITY_EXTENDED),
        *(STEERING, STEERING_RICH, STEERING_EXTENDED, NAVIGATING),
    )
}
EXTENDED_COUNT = len(_EXTENDED)


def animal_layout(action: str, observation: str) -> Layout:
    action = choose("action", action, ("priority", "steering"))
    observation = choose("observation", observation, ("classic", "rich", "extended"))
    return LAYOUTS[f"{action}-{observation}"]


def is_rich(layout: Layout) -> bool:
    """Whether it has the rich observations, as the extended layouts do too."""
    return layout.name.endswith(("rich", "extended"))


def is_extended(layout: Layout) -> bool:
    return layout.name.endswith("extended")


def require_animal_layout(policy: Policy) -> None:
    if policy.layout not in LAYOUTS.values():
        raise EcogymError(
            f"Policy {policy.name!r} has the layout {policy.layout}, but an animal needs one of "
            f"{', '.join(map(str, LAYOUTS.values()))}."
        )


def lower_bounds(layout: Layout) -> list[float]:
    """Of each observation. The upper bound is always 1."""

    def signed(name: str) -> bool:
        directed = name.endswith(("_ahead", "_left", "_approach", "_east", "_north"))
        return (directed and not name.startswith("clear")) or name in _TRAITS

    return [-1.0 if signed(name) else 0.0 for name in layout.observations]
