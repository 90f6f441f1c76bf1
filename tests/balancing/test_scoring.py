from types import SimpleNamespace

import pytest

from ecogym import Simulation
from ecogym.balancing.race import Race
from ecogym.balancing.survival import Fate, Trial


def aged(paddock, seconds):
    genes = {"age_limit": {"mean": seconds, "low": seconds, "high": seconds}}
    return paddock.changed(species={"rabbit": {"genes": genes}})


@pytest.mark.parametrize("weight", [0, 1, 3])
def test_the_score_is_the_papers_objective_over_its_maximum(paddock, weight):
    simulation, frames = Simulation(paddock, seed=5), []
    simulation.run(60, observer=lambda it: frames.append(it.populations()))
    at_end = sum(count > 0 for count in frames[-1].values())
    throughout = sum(count > 0 for frame in frames for count in frame.values())
    assert at_end == 1
    assert 30 < throughout < 60
    objective = weight * 60 * at_end + throughout * paddock.tick
    fate = Trial(paddock.kinds, {}, stop_early=False).run((paddock, 5))
    assert fate.score(weight) == pytest.approx(objective / (2 * 60 * (weight + 1)))


def test_a_run_ends_at_the_first_extinction_and_loses_nothing_by_it(paddock):
    whole, early = (Trial(paddock.kinds, {}, 1, stop).run((paddock, 5)) for stop in (False, True))
    assert early.simulated < 0.5
    assert whole == early._replace(simulated=1)
    assert early.lost == ("rabbit",)


def test_a_stopped_run_gives_no_credit_to_a_hunter_without_prey(paddock):
    hunters = {"fox": {"count": 1, "eats": {"rabbit": 1}}, "lynx": {"count": 1, "eats": {"fox": 1}}}
    scenario = aged(paddock, 2).changed(species=hunters)
    fate = Trial(scenario.kinds, {}).run((scenario, 0))
    assert fate.lost == ("rabbit", "fox", "lynx")
    assert fate.lifetimes["lynx"] == fate.simulated < 0.1


def test_a_stopped_run_gives_credit_to_a_hunter_that_can_still_scavenge(paddock):
    others = {
        "deer": {"count": 3, "eats": {"clover": 1}, "corpse": True},
        "fox": {"count": 1, "eats": {"rabbit": 1}, "scavenges": {"deer": 1}},
    }
    scenario = aged(paddock, 2).changed(species=others)
    assert Trial(scenario.kinds, {}).run((scenario, 0)).lost == ("rabbit",)


def test_a_plant_that_is_grazed_bare_has_lived_until_it_was_last_seen(paddock):
    bare = aged(paddock, 900).changed(
        plants={"clover": {"count": 1, "regrowth_time": 20}},
        species={"rabbit": {"count": 30, "resting_cost": 0.6}},
    )
    simulation, seen = Simulation(bare, 0), []
    simulation.run(60, observer=lambda it: seen.append(it.populations()["clover"] > 0))
    last = max(tick for tick, stands in enumerate(seen, 1) if stands)
    assert sum(seen) < last
    fate = Trial(bare.kinds, {}).run((bare, 0))
    assert fate.lifetimes["clover"] == last / 30
    assert fate.simulated == 1


def test_too_few_may_count_as_none(paddock):
    lasting = aged(paddock, 900)
    assert Trial(["rabbit"], {}, min_population=3).run((lasting, 0)).lost == ()
    assert Trial(["rabbit"], {}, min_population=4).run((lasting, 0)).lost == ("rabbit",)


def race(first_losses, stop_early=True):
    """Each candidate is the seed from which on it loses its one kind, half way through."""

    def run(world):
        candidate, seed = world
        return Fate({"it": 1.0}, (), 1.0) if seed < candidate else Fate({"it": 0.5}, ("it",), 0.5)

    found = Race(first_losses, SimpleNamespace(run=run, stop_early=stop_early), 1.0, map)
    scores = found.run([1, 2, 3], range(4, 12))
    return scores.tolist(), [len(fates) for fates in found.fates]


def test_a_candidate_that_has_lost_a_kind_gets_no_more_runs():
    assert race([1, 2, None]) == ([0.25, 0.625, 0], [1, 2, 0])
    assert race([1, 2, None], stop_early=False) == ([0.25, 0.5, 0], [3, 3, 0])


def test_a_lucky_leader_is_retried_and_gives_way_to_one_that_holds():
    scores, runs = race([7, 99, 99])
    assert scores[0] < scores[1] == 1
    assert runs == [7, 11, 3]


def test_a_candidate_whose_world_cannot_be_built_scores_nothing(paddock):
    flooded = paddock.changed(terrain={"water_level": 1})
    found = Race([flooded, paddock], Trial(paddock.kinds, {}), 1.0, map)
    assert found.run([1, 2], [3])[0] == 0
    assert found.candidates == [None, paddock]
