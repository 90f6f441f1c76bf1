"""Where policies are compared: in an environment, or in an ecosystem."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ecogym.ant.scripted import ScriptedAnt
from ecogym.deciders.layouts import (
    PRIORITY,
    is_extended,
    is_for_animals,
    require_animal_layout,
    require_fit,
)
from ecogym.deciders.policy import Layout, Policy
from ecogym.deciders.roster import by_species
from ecogym.envs.ant import habitat_of
from ecogym.envs.registry import ANT_ID, MULTI_AGENT, SINGLE_AGENT, checked_options, env_ids, make
from ecogym.errors import EcogymError, choose
from ecogym.evaluation.trials import (
    AntTrial,
    ArenaTrial,
    EcosystemTrial,
    EpisodeTrial,
    InvasionTrial,
    Trial,
)
from ecogym.scenario.scenario import Scenario, ScenarioLike
from ecogym.settings import parse_duration
from ecogym.suite import SUITE
from ecogym.tasks.herd import DURATION
from ecogym.tasks.joints import cast_in
from ecogym.values import plain
from ecogym.world.mechanisms.base import Mechanism

HALF = 0.5
WHOLE_SUITE = "suite"


class Condition(NamedTuple):
    title: str
    place: str  # the id, or the name of the scenario
    layout: Layout  # for policies that have none of their own
    usual_baseline: str | Policy
    usual_worlds: int
    worlds_per_trial: int
    trial: Callable[[Policy, tuple[int, ...], Policy], Trial]  # of a policy, seeds and the baseline


def in_env(env_id: str, options: Mapping[str, Any], others: Mapping[str, Policy]) -> Condition:
    if env_id in MULTI_AGENT:
        usual = MULTI_AGENT[env_id].get("scenario", "meadow")
        raise EcogymError(f"To evaluate in {env_id}'s world, name its scenario, such as {usual}.")
    given = checked_options(options) | ({"deciders": others} if others else {})
    with make(env_id, **given) as env:
        layout: Layout = env.get_wrapper_attr("layout")
    title = ", ".join([env_id, *(f"{key} {value}" for key, value in options.items())]) + _cast(
        others
    )

    def episodes(policy: Policy, seeds: tuple[int, ...], baseline: Policy) -> Trial:
        policy._require_layout(layout, env_id)
        return EpisodeTrial(policy, seeds, env_id, given)

    def arenas(policy: Policy, seeds: tuple[int, ...], baseline: Policy) -> Trial:
        # Each policy observes in its own way. Its kind of action is the environment's.
        acts_alike = policy.layout.name.partition("-")[0] == layout.name.partition("-")[0]
        if not acts_alike or is_extended(policy.layout) > is_extended(layout):
            policy._require_layout(layout, env_id)
        own = {"observation": policy.layout}
        return ArenaTrial(policy, seeds, SINGLE_AGENT[env_id].options | given | own)

    def lives(policy: Policy, seeds: tuple[int, ...], baseline: Policy) -> Trial:
        policy._require_layout(layout, env_id)
        return AntTrial(policy, seeds, habitat_of(given))

    if env_id == ANT_ID:
        return Condition(title, env_id, layout, ScriptedAnt(), 1000, 250, lives)
    if not is_for_animals(layout):
        return Condition(title, env_id, layout, "random", 20, 5, episodes)
    scripted = "fsm" if layout.discrete else "fsm-steering"
    return Condition(title, env_id, layout, scripted, 1000, 500, arenas)


def in_ecosystem(
    scenario: Scenario,
    where: str,
    species: str | None,
    duration: float | str | None,
    others: Mapping[str, Policy],
    share: float | None,
    trained_as: str | None,
    mechanisms: Sequence[Mechanism],
) -> Condition:
    """With a `share`, the policies invade the baseline from that much of the species."""
    name = species_under_test(scenario, where, species, others, trained_as)
    others = by_species(others, scenario.species)
    seconds = DURATION if duration is None else parse_duration(duration)
    if share is not None and share != HALF:
        _require_both_sides(share, scenario.species[name].count, f"{name} in {where}")

    def trial(policy: Policy, seeds: tuple[int, ...], baseline: Policy) -> Trial:
        rules, decider = (scenario, policy) if share else cast_in(scenario, name, policy)
        require_animal_layout(decider)
        require_fit(decider.layout, scenario)
        common = decider, seeds, rules, name, seconds, others
        if share is None:
            return EcosystemTrial(*common, mechanisms=mechanisms)
        return InvasionTrial(*common, baseline, share, mechanisms=mechanisms)

    rules = f" with {', '.join(it.name for it in mechanisms)}" * bool(mechanisms)
    role = f"Driving {name}"
    if share is not None:
        part = "Half" if share == HALF else f"{100 * share:g}%"
        role = f"{part} of {name} against {{baseline}}"
    title = f"{role} in {where}{rules}{_cast(others)}, {seconds / 60:g} min"
    return Condition(title, where, PRIORITY, "fsm", 20, 1, trial)


def invading_share(invasion: object) -> float | None:
    """The share of its species that `evaluate`'s argument gives an invader, if there is one."""
    match plain(invasion):
        case None | False:
            return None
        case True:
            return HALF
        case float(share) if 0 < share < 1:
            return share
    raise EcogymError(
        f"An invasion starts from a share above 0 and below 1, such as 0.1, not {invasion!r}."
    )


def _require_both_sides(share: float, founders: int, whose: str) -> None:
    if not 0 < (invaders := round(share * founders)) < founders:
        raise EcogymError(
            f"A share of {share:g} is {invaders} of the {founders} founders of {whose}, and an "
            "invasion needs some on each side. Choose another share, or a larger world."
        )


def species_under_test(
    scenario: Scenario,
    where: str,
    species: str | None,
    others: Mapping[str, Policy],
    trained_as: str | None,
) -> str:
    """The one that the user named, or else the one that the policies were trained as."""
    if not scenario.species:
        raise EcogymError(f"There is no animal in {where} for a policy to drive.")
    others = by_species(others, scenario.species)
    if species is None:
        is_free = trained_as in scenario.species.keys() - others.keys()
        species = trained_as if is_free else next(iter(scenario.species))
    name = choose("species", species, scenario.species)
    if name in others:
        raise EcogymError(
            f"{name!r} is the species under evaluation, so it takes no other decider."
        )
    return name


def id_among(place: ScenarioLike) -> str | None:
    """The id that `place` names, or `WHOLE_SUITE`, or None if it is a scenario."""
    if not isinstance(place, str) or "." in place or "/" in place or Path(place).is_file():
        return None
    ids = [*env_ids(), *SUITE, WHOLE_SUITE]
    name = choose(
        "scenario or environment", place.removeprefix("ecogym:"), Scenario.presets() + ids
    )
    return name if name in ids else None


def require_unset(takers: str, reason: str, **arguments: object) -> None:
    """Refuse any of `arguments` that was given, as it is only for `takers`."""
    for name, value in arguments.items():
        if value:
            raise EcogymError(f"{name} is for {takers}, and {reason}.")


def _cast(others: Mapping[str, Policy]) -> str:
    return "".join(f", {species} under {policy.name}" for species, policy in others.items())
