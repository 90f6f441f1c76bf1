"""An animal's layouts: a kind of action, with presets of sensors or a list of the user's own."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ecogym.deciders.choices import CHOICES as CHOICES
from ecogym.deciders.choices import HABITS as HABITS
from ecogym.deciders.choices import Repertoire, choices_of
from ecogym.deciders.policy import Layout, Policy
from ecogym.errors import EcogymError, choose
from ecogym.scenario.scenario import Scenario
from ecogym.sensors import Body, Calls, Clock, Targets
from ecogym.sensors.base import AbsentSensor, Sensor, lower_bounds_by_name
from ecogym.sensors.classic import Classic
from ecogym.sensors.compass import Compass
from ecogym.sensors.described import TYPES, described
from ecogym.sensors.extended import Extended
from ecogym.sensors.rich import Rich
from ecogym.settings import fold
from ecogym.world.mechanisms.base import listed

CONTROLS = ("throttle", "turn")
PRESETS = ("classic", "rich", "extended")
"""Each holds those before it."""
SAVANNA = ("classic", Targets(), Body(), Clock(), Calls())
"""What `observation="savanna"` stands for."""

_Part: TypeAlias = str | Sensor | Mapping[str, Any]
ObservationLike: TypeAlias = _Part | Sequence[_Part] | Layout
"""Presets and sensors. A mapping describes a built-in sensor, as recipes and specs must."""


def _names(sensors: Iterable[Sensor]) -> tuple[str, ...]:
    return tuple(name for sensor in sensors for name in sensor.names)


def repertoire_of(sensors: Iterable[Sensor]) -> Repertoire:
    has_habits, targets, symbols, hears_calls = Repertoire()
    for sensor in sensors:
        if isinstance(sensor, Extended):
            has_habits = True
        elif isinstance(sensor, Targets):
            targets = sensor.count
        elif isinstance(sensor, Calls):
            symbols, hears_calls = sensor.symbols * sensor.speaks, True
    return Repertoire(has_habits, targets, symbols, hears_calls)


def _layout(name: str, steers: bool, sensors: Sequence[Sensor]) -> Layout:
    repertoire = repertoire_of(sensors)
    symbols = (f"call_{it + 1}" for it in range(repertoire.symbols))
    controls = (*CONTROLS, *(HABITS if repertoire.has_habits else ()), *symbols)
    actions = controls if steers else choices_of(repertoire)[0]
    return Layout(name, _names(sensors), actions, not steers, tuple(sensors))


def _presets(steers: bool) -> list[Layout]:
    sensors, action = (Classic(steers), Rich(steers), Extended()), ("priority", "steering")[steers]
    return [_layout(f"{action}-{it}", steers, sensors[:n]) for n, it in enumerate(PRESETS, 1)]


PRIORITY, PRIORITY_RICH, PRIORITY_EXTENDED = _presets(steers=False)
STEERING, STEERING_RICH, STEERING_EXTENDED = _presets(steers=True)
NAVIGATING = Layout(
    "navigating",
    PRIORITY.observations + Compass.names,
    (*CHOICES, "travel", "goal_east", "goal_north"),
    discrete=False,
    sensors=(*PRIORITY.sensors, Compass()),
)
"""For policies that remember places. The highest of the first six controls is the choice."""

LAYOUTS = {
    layout.name: layout
    for layout in (
        *(PRIORITY, PRIORITY_RICH, PRIORITY_EXTENDED),
        *(STEERING, STEERING_RICH, STEERING_EXTENDED, NAVIGATING),
    )
}


def animal_layout(action: str, observation: ObservationLike) -> Layout:
    action = choose("action", action, ("priority", "steering"))
    if isinstance(observation, Layout):
        if not (is_for_animals(observation) and observation.name.startswith(action)):
            raise EcogymError(f"The layout {observation} is not one of an animal under {action}.")
        return observation if observation.sensors else LAYOUTS[observation.name]
    is_list = isinstance(observation, Sequence) and not isinstance(observation, str)
    given: Any = observation if is_list else [observation]
    unpacked = (SAVANNA if isinstance(it, str) and fold(it) == "savanna" else [it] for it in given)
    parts = [_part(action, it) for own in unpacked for it in own]
    if not parts:
        raise EcogymError('observation is empty. List presets, such as "classic", and sensors.')
    if len(parts) == 1 and isinstance(parts[0], Layout):
        return parts[0]
    sensors = [it for part in parts for it in getattr(part, "sensors", [part])]
    if repeated := [name for name, count in Counter(_names(sensors)).items() if count > 1]:
        raise EcogymError(
            f"The observation {repeated[0]!r} is given twice. Each of {', '.join(PRESETS)} holds "
            "those before it, and a sensor needs names of its own."
        )
    labels = [it.name.split("-")[1] if isinstance(it, Layout) else it.name for it in parts]
    return _layout(f"{action}-[{', '.join(labels)}]", action == "steering", sensors)


def _part(action: str, part: Any) -> Layout | Sensor:
    if isinstance(part, Mapping):
        return described(part)
    if not isinstance(part, Sensor | type):
        return LAYOUTS[f"{action}-{choose('observation', part, (*PRESETS, 'savanna'))}"]
    sensor: Sensor = listed(part, Sensor, "observation")[0]
    names = sensor.names
    is_list = isinstance(names, Sequence) and not isinstance(names, str)
    if not (is_list and names and all(isinstance(it, str) and it for it in names)):
        raise EcogymError(
            f'Sensor {sensor.name!r} must name its values, as in names = ("wear",), not {names!r}.'
        )
    return sensor


def sensors_of(layout: Layout) -> tuple[Sensor, ...]:
    """A layout that equals a preset has its sensors, however it was made."""
    return layout.sensors or LAYOUTS[layout.name].sensors


def is_for_animals(layout: Layout) -> bool:
    return not drives_joints(layout) and (
        bool(layout.sensors) or LAYOUTS.get(layout.name) == layout
    )


def drives_joints(layout: Layout) -> bool:
    return layout.name.startswith("creature-")


def is_extended(layout: Layout) -> bool:
    """Whether its actions include hiding, resting and following."""
    return HABITS[0] in layout.actions


def steers_freely(layout: Layout) -> bool:
    """The classic observation shows no threat, so a script flees for it unless another does."""
    sensors = sensors_of(layout)
    return any(it._shows_threats for it in sensors) or Classic not in map(type, sensors)


def require_animal_layout(policy: Policy) -> None:
    if not is_for_animals(policy.layout):
        raise EcogymError(
            f"Policy {policy.name!r} has the layout {policy.layout}, but an animal needs one of "
            f"{', '.join(map(str, LAYOUTS.values()))}, or one from Layout.of."
            + " A policy for joints is the gait of a species with a body."
            * drives_joints(policy.layout)
        )


def require_fit(layout: Layout, scenario: Scenario) -> None:
    for sensor in layout.sensors:
        sensor._require_fit(scenario)


def lower_bounds(layout: Layout) -> list[float]:
    """Of each observation. The upper bound is always 1."""
    if not is_for_animals(layout):
        return lower_bounds_by_name(layout.observations)
    return [bound for sensor in sensors_of(layout) for bound in sensor._lower_bounds()]


class GivenSensors:
    """A user's own sensors, given again for files that hold only their names."""

    def __init__(self, sensors: Iterable[Sensor] | None, at_hand: Iterable[Sensor] = ()) -> None:
        self._by_name = {it.name: it for it in (*at_hand, *listed(sensors, Sensor, "sensors"))}

    def layout(self, header: Mapping[str, Any]) -> Layout:
        """From a file's header. A sensor that was not given is an `AbsentSensor`."""
        observations, actions = tuple(header["observations"]), tuple(header["actions"])
        stored = Layout(header["name"], observations, actions, header["discrete"])
        if "sensors" not in header:
            return LAYOUTS[stored.name] if is_for_animals(stored) else stored
        sensors = [self._sensor(it, not stored.discrete) for it in header["sensors"]]
        if not sensors or (layout := _layout(stored.name, not stored.discrete, sensors)) != stored:
            raise ValueError("its layout does not match its sensors")
        return layout

    def _sensor(self, header: Mapping[str, Any], steers: bool) -> Sensor:
        if header["type"] == "preset":
            fullest = STEERING_EXTENDED if steers else PRIORITY_EXTENDED
            return fullest.sensors[PRESETS.index(header["name"])]
        if header["type"] in TYPES:
            return described(header)
        if header["type"] != "code":
            raise ValueError(f"unknown type of sensor {header['type']!r}")
        name, names = header["name"], tuple(header["names"])
        sensor = self._by_name.get(name) or AbsentSensor(name, names)
        if tuple(sensor.names) != names:
            raise EcogymError(
                f"The sensor {name!r} was saved with the names {names}, not {sensor.names}."
            )
        return sensor

    @staticmethod
    def require_all(layout: Layout, source: object, loader: str) -> None:
        for sensor in layout.sensors:
            if isinstance(sensor, AbsentSensor):
                raise EcogymError(
                    f"In {source} the sensor {sensor.name!r} was Python code, which a file cannot "
                    f"hold. Pass it again: {loader}(path, sensors=[...])."
                )
