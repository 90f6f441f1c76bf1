import numpy as np
import pytest
from scenes import SMALL_MEADOW

import ecogym
from ecogym.analysis import analyse, behaviour, write_report
from ecogym.deciders.network import Layer, NetworkPolicy
from ecogym.recording import Recorder

LAYOUT = ecogym.Layout.of("steering", "rich")


def turning(name, sign):
    """Runs, and turns towards a threat or away from it."""
    weights = np.zeros((len(LAYOUT.observations), 2))
    weights[LAYOUT.index("threat_left"), 1] = sign * 3
    layer = Layer(weights, np.array([3.0, 0.0]), "tanh")
    return ecogym.Brains(start=NetworkPolicy(name, LAYOUT, [layer]), mutation=0, name=name)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    mix = {turning("shy", -1): 1, turning("<bold>", 1): 1}
    path = tmp_path_factory.mktemp("brains") / "run"
    with Recorder(ecogym.Simulation(SMALL_MEADOW, 0, {"rabbit": mix}), path, every=10) as sim:
        sim.run(15)
        sim.set_decider("rabbit", "fsm")
        sim.run(5)
    return path


def test_trials_tell_flight_from_approach_and_are_the_same_for_each_snapshot(run):
    shy, bold = (
        behaviour(run, "rabbit", decider=it, trials=60, duration=90) for it in ("shy", "<bold>")
    )
    assert np.nanmean(shy.measures["speed_from_threats"]) > 0.5
    assert np.nanmean(bold.measures["speed_from_threats"]) < -0.5
    assert shy.measures["killed"].mean() < bold.measures["killed"].mean()
    assert shy.times.tolist() == [0, 10]
    assert shy.measures["life_span"].max() == 90
    assert shy.change("life_span") == (0, 0, 0)


def test_trials_say_what_they_lack(run):
    with pytest.raises(ecogym.EcogymError, match="Give decider: rabbit has had shy and <bold>"):
        behaviour(run, "rabbit")
    with pytest.raises(ecogym.EcogymError, match="No wolf has Brains"):
        behaviour(run, "wolf")


def test_lineages_add_up_to_the_animals_with_brains(run):
    histories = analyse(run)
    rabbit = histories["rabbit"]
    assert np.array_equal(sum(rabbit.lineages.values()), rabbit.whole.count * [1, 1, 0])
    assert "lineage" not in rabbit.whole.mean
    assert not histories["wolf"].lineages


@pytest.mark.slow
def test_the_report_shows_lineages_and_behaviour(run):
    page = write_report(run).read_text()
    assert page.count("<h3>Lineages") == page.count("<h3>Behaviour") == 1
    assert "speed away from a threat" in page
    assert "&lt;bold&gt;" in page
    assert "<bold>" not in page
