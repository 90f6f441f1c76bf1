"""Animals that have bodies, in the viewer."""

import numpy as np
import pytest

import ecogym
from ecogym.viewer.inspection import inspect
from ecogym.viewer.opening import open_show
from ecogym.viewer.server import Viewer
from ecogym.viewer.session import Selection

FLAT = {"height_multiplier": 0, "water_level": 0, "width": 30, "depth": 30}
PAIR = ecogym.Scenario.load("menagerie").changed(terrain=FLAT, species={"trotter": {"count": 2}})


def test_each_part_is_drawn_where_it_was_at_that_moment_of_the_tick():
    sim = ecogym.Simulation(PAIR)
    with Viewer(open_show(sim), port=0, playing=False) as viewer:
        stage, bodies = viewer.screen.stage, sim.engine.worlds.bodies
        stage.look.enlarge, drawn = False, {}
        before = np.concatenate([it.poses for it in bodies.posed(np.arange(2))])
        stage.session.step()
        for share in (0.0, 0.5, 1.0):
            stage.session.blend = share
            stage.draw()
            parts = viewer.server.scene.get_handle_by_name(f"{stage.root}/species-0-parts-tinted")
            drawn[share] = parts.batched_positions.copy()
        assert drawn[0.0] == pytest.approx(before[:, :3], abs=1e-4)
        assert drawn[1.0][[0, 9], 2] == pytest.approx(sim.animals()["z"][:2], abs=1e-4)
        assert not np.allclose(drawn[0.5], (drawn[0.0] + drawn[1.0]) / 2, atol=0.01)
        assert parts.batched_scales[0, 0] == pytest.approx(sim.genome_of(0).root.sz)
        for id, has_body in ((0, True), (2, False)):
            stage.session.selection = Selection(id)
            sections = inspect(stage.session).sections
            facts = [fact.name for own in sections.values() for fact in own]
            assert ("falls" in facts) == ("part1_torque" in facts) == has_body
