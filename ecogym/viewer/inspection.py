"""What there is to know about the selected animal or plant."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ecogym.deciders.brains import Brains
from ecogym.deciders.cases import Cases
from ecogym.deciders.decisions import consult, observe
from ecogym.deciders.layouts import CONTROLS, NAVIGATING, lower_bounds
from ecogym.deciders.navigating import GOAL
from ecogym.deciders.policy import Layout, Memory, Policy
from ecogym.deciders.scoring import ScoringPolicy
from ecogym.errors import MechanismError, PolicyError
from ecogym.recording.times import in_words
from ecogym.scenario.genes import GeneSettings
from ecogym.scenario.scenario import Scenario
from ecogym.sensors import Grid, Rays
from ecogym.viewer.memory import memory_of, remembered_places
from ecogym.viewer.session import Session
from ecogym.viewer.shows import WorldShow
from ecogym.world.codes import NOBODY, Intent
from ecogym.world.records import Table
from ecogym.world.state import Animal, Percept
from ecogym.world.store import Store

PERCEPTS = tuple(name for name in Animal.dtype.names or () if Animal.dtype[name] == Percept.dtype)
_LIMITS = {"energy": "max_energy", "hydration": "max_hydration", "urge": "max_urge"}
_LIMITS["age"] = "age_limit"
_PARENTS = ("mother", "father")
_IN_HEADING = ("id", "species", "kind", "state", "decider", "sex")
_MOST_MEMORIES = 32
_MOST_OBSERVED = 150
_MOST_CHOICES, _BEST_CHOICES = 16, 6  # of more than the first, only so many are listed


class Fact(NamedTuple):
    name: str
    text: str
    bar: tuple[float, float] | None = None  # from where to where, in shares of its length
    stressed: bool = False


class Card(NamedTuple):
    title: str
    subtitle: str
    sections: dict[str, list[Fact]]


def inspect(session: Session) -> Card | None:
    if (selection := session.selection) is None:
        return None
    if (found := session.selected()) is None:
        title = f"{'plant' if selection.is_plant else 'animal'} {selection.id}"
        return Card(title, session.fate or "is not alive now", {})
    values = {name: column[found[1]].item() for name, column in found[0].items()}
    if selection.is_plant:
        return _of_plant(session.show.scenario, values, found[0]["id"])
    return _of_animal(session.show, values)


def _of_plant(scenario: Scenario, values: Mapping[str, Any], standing: Table) -> Card:
    title, kind = f"{values['kind']} {values['id']}", scenario.plants[values["kind"]]
    if not kind.woody:
        ripeness = min(values["age"] / kind.ripening_time, 1) if kind.ripening_time else 1
        place = [Fact(name, written(values[name])) for name in ("x", "y")]
        return Card(title, "", {"Now": [_share("ripe", ripeness), *place]})
    flows = {name: values[name] for name in ("light", "soil", "upkeep")}
    most = max(flows["light"] + flows["soil"], flows["upkeep"]) or 1
    sections = {
        "Needs": [
            *(Fact(name, written(flow), (0, flow / most)) for name, flow in flows.items()),
            _share("growth", values["growth"]),
            Fact("age", in_words(values["age"]), (0, values["age"] / kind.woody.life_span)),
        ],
        "Genes": _genes(scenario.genes(), values["kind"], values),
        "Family": [
            Fact("parent", _relative(values["parent"], values["parent"] in standing)),
            Fact("generation", written(values["generation"])),
        ],
    }
    sections["More"] = _rest(values, sections, "starving", *["fruit"] * (not kind.fruit))
    return Card(title, "starving" if values["starving"] else "thriving", sections)


def _of_animal(show: WorldShow, values: Mapping[str, Any]) -> Card:
    row = show.row_of(values["id"])
    assert row is not None
    animal = show.worlds.animals[row]
    policy = show.policy(int(animal["decider"]))
    sections = {"Needs": [_need(name, values[name], values[it]) for name, it in _LIMITS.items()]}
    species = show.scenario.species[values["species"]]
    for name, habit in (("rested", species.sleep), ("grown", species.childhood)):
        if habit:
            sections["Needs"].append(_share(name, values[name]))
    if show.scenario.effort and not species.body:
        sections["Needs"].append(_share("stamina", values["stamina"]))
    sections["What gives it away"] = list(_giveaways(show.scenario, values))
    if not animal["anchored"]:
        sections |= _mind(show.worlds, row, policy, show.memory(row))
        sections["Its policy remembers"] = _memories(show, values, policy)
    sections["Senses"] = [Fact(name, _perceived(animal[name])) for name in PERCEPTS]
    sections["Genes"] = _genes(show.worlds.genes(), values["species"], values)
    sections["Family"] = [
        *(
            Fact(name, _relative(values[name], show.row_of(values[name]) is not None))
            for name in _PARENTS
        ),
        *(Fact(name, written(values[name])) for name in ("generation", "children")),
    ]
    if isinstance(policy, Brains):
        sections["Family"].append(Fact("lineage", f"from founder {values['lineage']}"))
    if species.packs:
        sections["Family"].append(Fact("leader of its pack", str(values["pack"])))
    sections["More"] = _rest(
        values,
        sections,
        *["lineage"] * ("brain_mutation" in values),
        "pack",
        "rested",
        "grown",
        *["asleep"] * (not species.sleep),
        *["fallen", "falls", "work", "progress"] * (show.scenario.has_bodies and not species.body),
    )
    doing = ", ".join(filter(None, (values.get("sex"), values["state"].replace("_", " "))))
    subtitle = "a prop of the arena" if animal["anchored"] else f"{doing}, under {policy.name}"
    return Card(f"{values['species']} {values['id']}", subtitle, sections)


def _giveaways(scenario: Scenario, values: Mapping[str, Any]) -> Iterator[Fact]:
    if scenario.stealth:
        yield from (_share(name, values[name]) for name in ("visibility", "loudness"))
    if scenario.calls:
        symbol = values["call"]
        yield Fact("call", f"symbol {symbol}" if symbol else "none", stressed=bool(symbol))


def written(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value + 0.0:.3g}"
    return str(value)


def _need(name: str, value: float, most: float) -> Fact:
    return Fact(name, f"{value:,.0f} of {most:,.0f}", (0, value / most))


def _share(name: str, share: float) -> Fact:
    return Fact(name, f"{share:.0%}", (0, share))


def _genes(
    genes: Mapping[tuple[str, ...], GeneSettings], kind: str, values: Mapping[str, Any]
) -> list[Fact]:
    """Each bar runs from the founders' mean to the gene's value, between its bounds."""
    facts = []
    for (_, owner, *_, name), gene in genes.items():
        if owner == kind:
            low, high = gene.bounds
            mean, own = ((it - low) / (high - low or 1) for it in (gene.mean, values[name]))
            facts.append(Fact(name, written(values[name]), (mean, own)))
    return facts


def _rest(values: Mapping[str, Any], shown: Mapping[str, list[Fact]], *left_out: str) -> list[Fact]:
    known = {*_IN_HEADING, *left_out, *(fact.name for it in shown.values() for fact in it)}
    return [
        Fact(name, written(value))
        for name, value in values.items()
        if name not in known and value == value and value != ""  # NaN: its kind has no such thing
    ]


def _relative(id: int, is_alive: bool) -> str:
    return "none" if id == NOBODY else f"{id}, {'alive' if is_alive else 'dead'}"


def _memories(show: WorldShow, values: Mapping[str, Any], policy: Policy) -> list[Fact]:
    if not isinstance(policy, Cases):
        most = policy._mutation_at if isinstance(policy, Brains) else _MOST_MEMORIES  # no weights
        numbers = memory_of(show, values["id"])[:most].tolist()
        return [Fact(f"memory[{slot}]", written(it)) for slot, it in enumerate(numbers)]
    return [
        Fact(
            it.need,
            f"{math.dist((it.x, it.y), (values['x'], values['y'])):.0f} m away",
            (0, it.worth),
        )
        for it in remembered_places(show, values["id"])
    ]


def _perceived(percept: Any) -> str:
    return "none" if percept["row"] == NOBODY else f"{percept['distance']:.1f} m away"


def _mind(worlds: Store, row: int, policy: Policy, memory: Memory) -> dict[str, list[Fact]]:
    rows, layout = np.array([row]), policy.layout
    try:
        observations, masks = observe(worlds, rows, layout)
    except MechanismError as error:
        return {"Its policy sees": [Fact("error", str(error))]}
    sees = {"Its policy sees": _observed(layout, observations[0])}
    if policy._contents() is None:  # a user's code may keep a state, which asking it would change
        return {"Its policy chose": list(_last_choice(worlds.animals[row]))} | sees
    try:
        action = consult(worlds, rows, policy, memory.copy())[0]
        scores = (
            policy.outputs(observations, memory)[0] if isinstance(policy, ScoringPolicy) else None
        )
        chosen = list(_choice(policy, action, scores, masks[0]))
    except PolicyError as error:
        chosen = [Fact("error", str(error))]
    return {"Its policy chooses": chosen} | sees


def _observed(layout: Layout, values: Table) -> list[Fact]:
    """Rays and grids have pictures instead of numbers."""
    pictured = [it for it in layout.sensors if isinstance(it, Rays | Grid)]
    left_out = {name for it in pictured for name in it.names}
    seen = zip(layout.observations, values.tolist(), lower_bounds(layout), strict=True)
    facts = [gauge(*it) for it in seen if it[0] not in left_out]
    if (excess := len(facts) - _MOST_OBSERVED) > 0:
        facts[_MOST_OBSERVED:] = [Fact(f"and {excess:,} more", "")]
    return facts + [Fact(it.name, f"{len(it.names):,} values, pictured above") for it in pictured]


def _last_choice(animal: Any) -> Iterator[Fact]:
    if animal["intent"] >= Intent.STEER:
        yield from (gauge(name, float(animal[name])) for name in CONTROLS)
    else:
        yield Fact(Intent(animal["intent"]).name.lower(), "in the last tick", stressed=True)


def gauge(name: str, value: float, low: float = -1.0) -> Fact:
    """Of a value from `low` to 1. The bar starts at 0."""
    return Fact(name, f"{value + 0.0:.2f}", (-low / (1 - low), (value - low) / (1 - low)))


def _choice(policy: Policy, action: Any, scores: Any, allowed: Any) -> Iterator[Fact]:
    names = policy.layout.actions
    if policy.layout == NAVIGATING:
        chosen = names[action[:GOAL].argmax()]
        for fact in map(gauge, names, action.tolist()):
            yield fact._replace(stressed=fact.name == chosen)
        return
    if not policy.layout.discrete:
        yield from map(gauge, names, action.tolist())
        return
    listed = list(range(len(names)))
    if is_abridged := len(names) > _MOST_CHOICES:
        ranked = [] if scores is None else [it for it in np.argsort(-scores) if allowed[it]]
        listed = list(dict.fromkeys([int(action), *ranked]))[:_BEST_CHOICES]
    for number in listed:
        notes = ["chosen"] if number == action else []
        if number < len(allowed) and not allowed[number]:
            notes.append("not possible")
        if scores is not None:
            notes.append(f"score {scores[number]:.2f}")
        yield Fact(names[number], ", ".join(notes), stressed=bool(number == action))
    if is_abridged:
        yield Fact("possible now", f"{allowed.sum()} of {len(names)}")
