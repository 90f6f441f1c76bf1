"""The panels, without a browser."""

import re

import numpy as np
import pytest
from recording.woods import WOODS
from scenes import SMALL_MEADOW
from viewer.controls import control, html_of, plots_of, text_of, use

import ecogym
from ecogym.recording import Recorder
from ecogym.viewer.opening import open_show
from ecogym.viewer.scene import flora
from ecogym.viewer.server import Viewer


def viewing(source, detail="usual"):
    return Viewer(open_show(source), port=0, playing=False, detail=detail)


def test_the_header_has_the_colours_of_the_plots():
    with viewing(WOODS) as viewer:
        viewer.screen.refresh()
        header = re.findall(r'background:(#\w+)"></i>(\w+)', html_of(viewer, "status"))
        lines = {it["label"]: it.get("stroke") for plot in plots_of(viewer) for it in plot.series}
        assert header == [(lines[kind], kind) for kind in WOODS.kinds]


def test_a_plot_marks_each_change_with_a_vertical_line(tmp_path):
    with Recorder(ecogym.Simulation(SMALL_MEADOW), tmp_path, every=6) as sim:
        for _ in range(3):
            sim.run(2)
            sim.spawn("wolf", 1)
        sim.run(6)
    with viewing(tmp_path) as viewer:
        for _ in range(2):  # each call samples one more snapshot
            viewer.screen.session.advance(0)
        viewer.screen.refresh()
        minutes, *lines, marks = plots_of(viewer)[0].data
        crossings = np.flatnonzero(np.diff(marks))
        assert 60 * minutes[crossings] == pytest.approx([2, 4, 6])
        assert 60 * minutes[crossings + 1] == pytest.approx([2, 4, 6])
        assert (np.diff(minutes) >= 0).all()
        assert np.isfinite(lines).all()


def test_this_world_is_built_with_a_decider_that_was_swapped_in(tiny):
    with viewing(tiny) as viewer:
        use(viewer, "Decider", "rabbit-rich")
        use(viewer, "Swap the decider")
        assert control(viewer, "rabbit by").value == "rabbit-rich"
        use(viewer, "wolf by", "random")
        use(viewer, "Build this world")
        assert viewer.screen.session.show.simulation.digest() == (
            ecogym.Simulation(tiny, 0, {"rabbit": "rabbit-rich", "wolf": "random"}).digest()
        )


def test_the_order_of_a_controlled_animal_is_shown(tiny):
    with viewing(tiny) as viewer:
        viewer.screen.session.select_next("rabbit")
        use(viewer, "This animal", "Control")
        assert "Order: stand." in text_of(viewer)
        use(viewer, "Orders", "food")
        assert "Order: seek food." in text_of(viewer)


def test_no_overlay_lies_under_the_crowns():
    with viewing("forest") as viewer:
        stage = viewer.screen.stage
        for name in stage.session.overlays():
            use(viewer, "Overlay", name)
            assert not stage.look.plants, name
            use(viewer, "Overlay", "none")
            assert stage.look.plants


def test_low_detail_draws_every_woody_plant_or_says_how_many_it_leaves_out(monkeypatch):
    sim = ecogym.Simulation("forest")
    count = len(sim.plants()["id"])
    monkeypatch.setattr(flora, "MOST_WOODY", count)
    with viewing(sim, "low") as viewer:
        use(viewer, "Overlay", "none")
        assert len(viewer.screen.stage._flora.targets.ids) == count
        assert "Not drawn" not in text_of(viewer)
        monkeypatch.setattr(flora, "MOST_WOODY", count - 7)
        use(viewer, "Enlarge", False)
        use(viewer, "Leaves show", "height")
        assert "Not drawn: the farthest 7 plants. Raise Detail" in text_of(viewer)


def test_a_timeline_is_in_simulated_time(tmp_path):
    with Recorder(ecogym.Simulation(SMALL_MEADOW), tmp_path, every=4) as sim:
        sim.run(9)
    with viewing(tmp_path) as viewer:
        slider = control(viewer, "Time, s")
        assert (slider.min, slider.max, slider.step) == (0, 9, 1)
        for dragged, shown in ((5, 4), (8, 8), (9, 9), (1, 0)):
            use(viewer, "Time, s", dragged)
            assert viewer.screen.session.show.time == shown
        use(viewer, "Step")
        assert slider.value == 4


def test_running_on_from_a_snapshot_has_a_way_back(recorded):
    with viewing(recorded) as viewer:
        viewer.screen.session.seek(2)
        digest = viewer.screen.session.show.simulation.digest()
        use(viewer, "Run on from here")
        use(viewer, "Step")
        assert viewer.screen.session.show.time == 120.5
        use(viewer, "Back to the recording")
        session = viewer.screen.session
        assert session.show.simulation.digest() == digest
        assert control(viewer, "Time, min").value == 2
        for _ in range(4):
            session.advance(0)
        assert session.history.trait("rabbit", "size").times.tolist() == [0, 60, 120, 180, 240]
