"""Weather, calls, rays and grids: in the viewer and in frames."""

import base64
import io
import math
import re

import numpy as np
import pytest
from PIL import Image, ImageColor
from scenes import Scene, small
from viewer.controls import control, html_of, text_of, use

import ecogym
from ecogym.deciders.network import Layer, NetworkPolicy
from ecogym.recording import Recorder
from ecogym.rendering.palette import SCRUB, call_colour
from ecogym.rendering.weather import Weather
from ecogym.sensors import Calls, Grid, Rays
from ecogym.viewer.inspection import inspect
from ecogym.viewer.opening import open_show
from ecogym.viewer.scene.batches import linear
from ecogym.viewer.scene.meshes import rgb
from ecogym.viewer.senses import KIND_COLOURS, NOTHING
from ecogym.viewer.server import Viewer
from ecogym.viewer.session import Session

# Noon comes every 10 s. The drought is worst at 10 s, and winter at 30 s.
CLIMATE = {"day_length": 10, "year_length": 40, "drought_length": 16, "drought_chance": 1}
CLIMATE["shore_retreat"] = 8
SAVANNA = small("savanna").scaled(area=0.4).changed(climate=CLIMATE, terrain={"water_level": 0.45})


def viewing(source):
    return Viewer(open_show(source), port=0, playing=False, detail="low")


def draw(viewer):
    viewer.screen.stage.draw()
    viewer.screen.refresh()


def lines_of(viewer, name, colour):
    """The ends on the map of the segments that have a colour."""
    lines = viewer.server.scene.get_handle_by_name(f"{viewer.screen.stage.root}/{name}")
    own = (lines.colors[:, 0] == linear(rgb(colour))).all(axis=1) & lines.visible
    return lines.points[own, :, :2].reshape(-1, 2)


def always_choosing(action, observation):
    layout = ecogym.Layout.of("priority", observation)
    number = layout.actions.index(action)
    return ecogym.as_policy(lambda batch: np.full(len(batch), number), layout)


def test_the_weather_follows_the_clock_and_is_named():
    sim, found = ecogym.Simulation(SAVANNA), {}
    sim.run(32, observer=lambda sim: found.update({sim.time: sim.weather()}))
    assert found[10] == pytest.approx(
        {"daylight": 1, "winter": 0, "drought": 1, "shore_retreat": 8}
        | {"time_of_day": 0, "time_of_year": 0.25}
    )
    assert (found[25]["daylight"], found[30]["winter"], found[30]["shore_retreat"]) == (0, 1, 0)
    assert [Weather(**found[it]).in_words() for it in (0.5, 10, 22.5, 25.5, 27.5)] == [
        *("spring day", "summer day, drought 100%", "autumn dusk", "winter night", "winter dawn")
    ]
    assert Scene().sim.weather() == dict.fromkeys(found[10], 0) | {"daylight": 1}


def test_a_frame_has_the_water_the_season_and_the_light_of_its_moment():
    sim = ecogym.Simulation(SAVANNA.changed(terrain={"tree_density": 0}))
    sim.remove(sim.animals()["id"])
    sim.remove_plants(sim.plants()["id"])
    side, frames, water = 4 * len(sim.maps()["ground"]), {}, {}
    for time in (0, 10, 20, 25, 30):
        sim.run(time - sim.time)
        frames[time] = sim.render(side)[:side][2::4, 2::4][::-1].astype(int)
        water[time] = sim.maps()["ground"] == "water"
    for time in (0, 10, 20):
        is_blue = frames[time][..., 2] > frames[time][..., 0] + 50
        assert (is_blue == water[time]).mean() > 0.99
    assert water[10].mean() < water[0].mean() - 0.05
    spring, drought, night, winter = (frames[it][~water[0]].mean(axis=0) for it in (0, 10, 25, 30))
    assert spring.argmax() == 1
    assert drought.argmax() == 0
    assert night.sum() < 0.7 * spring.sum()
    assert winter.min() > spring.max()


def test_a_call_has_rings_round_the_caller_and_at_its_range():
    scene = Scene(calls={"range": 20})
    scene.put("rabbit", 40, 40, decider=always_choosing("flee call_2", ["classic", Calls()]))
    scene.put("rabbit", 10, 10)
    with viewing(scene.sim) as viewer:
        draw(viewer)
        assert not len(lines_of(viewer, "calls", call_colour(2)))
        use(viewer, "Step")
        caller = [scene.sim.animals()[axis][0] for axis in "xy"]
        radii = np.hypot(*(lines_of(viewer, "calls", call_colour(2)) - caller).T)
    assert len(np.unique(radii.round(1))) == 3
    assert radii.max() == pytest.approx(20, abs=0.01)
    frame = scene.sim.render(400)[:400].astype(int)
    rows, columns = np.nonzero(abs(frame - ImageColor.getrgb(call_colour(2))).sum(axis=2) < 120)
    radii = np.hypot(columns / 5 - caller[0], 80 - rows / 5 - caller[1])
    assert radii.min() < 3
    assert radii.max() == pytest.approx(20, abs=0.5)


def test_from_above_a_plant_that_only_gives_cover_is_a_green_bush():
    scene = Scene(plants={"thicket": {"count": 0, "height": 1.5}})
    scene.plant("thicket", 41, 41)
    assert tuple(scene.sim.render(400)[195, 209]) == ImageColor.getrgb(SCRUB)


def test_a_replay_has_the_water_and_the_light_of_each_snapshot_in_any_order(tmp_path):
    with Recorder(ecogym.Simulation(SAVANNA), tmp_path, every=5) as sim:
        sim.run(15)
    with viewing(tmp_path) as viewer:
        stage, sun = viewer.screen.stage, viewer.server.scene.get_handle_by_name("/sun")
        ground = viewer.server.scene.get_handle_by_name(f"{stage._land.name}/ground")
        lakes, models, light = {}, {}, {}
        for time in (10, 0, 15, 10):
            use(viewer, "Time, s", time)
            lakes[time] = (stage.session.show.maps()["ground"] == "water").mean()
            assert (stage.relief.shore_distance == 0).mean() == pytest.approx(lakes[time], abs=0.02)
            assert models.setdefault(time, ground.glb_data) == ground.glb_data
            light[time] = sun.intensity
        assert lakes[10] < lakes[0] - 0.05
        assert len(set(models.values())) == 3
        assert light[15] < light[10] == light[0]
        assert "summer day, drought 100%" in text_of(viewer)
        use(viewer, "Time, s", 15)
        for label, bright, dark in (("Overlay", "fertility", "none"), ("Dark nights", False, True)):
            use(viewer, label, bright)
            assert sun.intensity == light[0]
            use(viewer, label, dark)
            assert sun.intensity == light[15]


def hunted(decider=None):
    """A rabbit that faces north, with a wolf 8 m ahead and 4 m to its left."""
    scene = Scene(effort=True, stealth={"stillness": 1}, calls=True)
    rabbit = scene.put("rabbit", 40, 40, facing=90, decider=decider)
    scene.put("wolf", 36, 48)
    return scene, rabbit


def test_rays_and_a_grid_can_be_switched_on_and_show_where_things_are():
    scene, rabbit = hunted()
    digest = scene.sim.digest()
    with viewing(scene.sim) as viewer:
        session = viewer.screen.session
        session.select_animal(rabbit)
        draw(viewer)
        assert "<figure>" not in html_of(viewer, "senses")
        before = len(lines_of(viewer, "selection", KIND_COLOURS["threat"]))
        use(viewer, "Rays", True)
        end = lines_of(viewer, "selection", KIND_COLOURS["threat"])[-1]
        assert math.dist(end, (40, 40)) == pytest.approx(math.hypot(4, 8), abs=0.01)
        assert math.dist(end, (36, 48)) < 1.5  # as it runs along the middle of its share
        use(viewer, "Rays", False)
        use(viewer, "Grid", True)
        square = lines_of(viewer, "selection", KIND_COLOURS["threat"])[before:]
        assert square.mean(axis=0) == pytest.approx([36, 48])
        (source,) = re.findall(r'base64,([^"]*)', html_of(viewer, "senses"))
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(source))))
        assert np.argwhere(pixels[..., 3]).tolist() == [[3, 4]]
        assert "stamina 100%" in text_of(viewer)
    assert scene.sim.digest() == digest


def test_a_large_layout_has_its_own_pictures_and_a_short_card():
    sensors = ["savanna", Rays(5, ["threat"]), Grid(13, 2.0)]
    layout = ecogym.Layout.of("priority", sensors)
    weights = np.zeros((len(layout.actions), len(layout.observations)), np.float32)
    network = NetworkPolicy(
        "wide", layout, [Layer(weights.T, np.arange(len(weights)), "linear")], masked=True
    )
    scene, rabbit = hunted(network)
    session = Session(open_show(scene.sim))
    session.select_animal(rabbit)
    session.show_stand_in("Rays", True)
    (fan,), (picture,), lacking = session.glimpse
    assert not lacking
    assert fan.kinds == [NOTHING, "threat", NOTHING, NOTHING, NOTHING]
    assert np.argwhere(picture.kinds == "threat").tolist() == [[2, 4]]
    card = inspect(session).sections
    assert len(card["Its policy sees"]) < 100 < 1000 < len(layout.observations)
    *best, possible = card["Its policy chooses"]
    numbers = [layout.actions.index(it.name) for it in best]
    assert [it.stressed for it in best] == [True] + [False] * 5
    assert numbers == sorted(numbers, reverse=True)
    assert possible.text.endswith(f"of {len(layout.actions)}")


def test_the_field_of_view_shrinks_at_night():
    scene = Scene(climate={"start": 150, "night_sight": 0.25})
    rabbit = scene.put("rabbit", 40, 40)
    with viewing(scene.sim) as viewer:
        viewer.screen.session.select_animal(rabbit)
        draw(viewer)
        reach = np.hypot(*(lines_of(viewer, "selection", "#fff099") - 40).T).max()
    assert reach == pytest.approx(scene.seen(rabbit)["view_radius"] / 4, abs=0.01)


def test_set_up_keeps_switches_and_sets_the_rules():
    scenario = SAVANNA.changed(sensor_noise=0.1, grazing=None)
    with viewing(scenario) as viewer:
        use(viewer, "rabbit by", "savanna-rabbit-script")
        use(viewer, "Build this world")
        assert viewer.screen.session.show.scenario == scenario
        assert "savanna-wolf-script" in control(viewer, "Decider").options
        use(viewer, "stealth", False)
        use(viewer, "grazing", True)
        use(viewer, "night_sight", "0.2")
        use(viewer, "Build this world")
        assert viewer.screen.session.show.scenario == scenario.changed(
            stealth=None, grazing=True, climate={"night_sight": 0.2}
        )
