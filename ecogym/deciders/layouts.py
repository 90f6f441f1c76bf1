"""The four ways in which a policy can meet an animal: two kinds of action, two of observation."""

from ecogym.deciders.policy import Layout, Policy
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

LAYOUTS = {layout.name: layout for layout in (PRIORITY, PRIORITY_RICH, STEERING, STEERING_RICH)}


def animal_layout(action: str, observation: str) -> Layout:
    action = choose("action", action, ("priority", "steering"))
    return LAYOUTS[f"{action}-{choose('observation', observation, ('classic', 'rich'))}"]


def is_rich(layout: Layout) -> bool:
    return layout.name.endswith("rich")


def require_animal_layout(policy: Policy) -> None:
    if policy.layout not in LAYOUTS.values():
        raise EcogymError(
            f"Policy {policy.name!r} has the layout {policy.layout}, but an animal needs one of "
            f"{', '.join(map(str, LAYOUTS.values()))}."
        )


def lower_bounds(layout: Layout) -> list[float]:
    """Of each observation. The upper bound is always 1."""

    def signed(name: str) -> bool:
        directed = name.endswith(("_ahead", "_left", "_approach")) and not name.startswith("clear")
        return directed or name in _TRAITS

    return [-1.0 if signed(name) else 0.0 for name in layout.observations]
