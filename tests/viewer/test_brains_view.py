"""Inherited brains in the viewer."""

import numpy as np

import ecogym
from ecogym.viewer.inspection import inspect
from ecogym.viewer.opening import open_show
from ecogym.viewer.scene.herds import lineage_colours, lineages_of
from ecogym.viewer.session import Session


def watching():
    sim = ecogym.Simulation("glade", deciders={"rabbit": ecogym.Brains(recurrent=2)})
    session = Session(open_show(sim))
    session.select_animal(7)
    return sim, session


def test_a_piloted_animal_keeps_its_brain():
    sim, session = watching()
    before = sim.policy_of(7).parameters
    session.take_control()
    for _ in range(5):
        session.step()
    session.pilot.release()
    session.step()
    assert np.array_equal(sim.policy_of(7).parameters, before)


def test_a_card_gives_the_lineage_and_the_recurrent_state_but_no_weights():
    sections = inspect(watching()[1]).sections
    assert ("lineage", "from founder 7") in [it[:2] for it in sections["Family"]]
    assert len(sections["Its policy remembers"]) == 2
    assert [it.name for it in sections["Its policy chooses"]] == ["throttle", "turn"]


def test_each_lineage_keeps_a_colour_of_its_own():
    lineages = lineages_of(watching()[1].sight.animals)
    colours = lineage_colours(lineages)
    assert len(np.unique(colours.astype(int), axis=0)) == 60 + 1  # and the wolves' grey
    assert np.array_equal(lineage_colours(lineages[5:9]), colours[5:9])
