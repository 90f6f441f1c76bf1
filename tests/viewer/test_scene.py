"""What is sent to the page, without one."""

import numpy as np
import pytest
from recording.woods import WOODS
from scenes import SMALL_MEADOW, Scene

import ecogym
from ecogym.scenario.genes import RangedGene
from ecogym.viewer.opening import open_show
from ecogym.viewer.scene import animal_models, flora, meshes
from ecogym.viewer.scene.herds import paleness
from ecogym.viewer.scene.picking import Ray, Targets, ground_under, pick
from ecogym.viewer.scene.relief import Relief
from ecogym.viewer.server import Viewer
from ecogym.viewer.session import Selection


def small(preset):
    scenario = ecogym.Scenario.load(preset)
    return scenario.scaled(area=min(100**2 / scenario.terrain.width / scenario.terrain.depth, 0.2))


def draw(viewer):
    viewer.screen.refresh()
    viewer.screen.stage.draw()


def drawn(viewer, name):
    return viewer.server.scene.get_handle_by_name(f"{viewer.screen.stage.root}/{name}")


def towards(point, origin=(0.0, -50.0, 60.0)):
    direction = np.subtract(point, origin)
    return Ray(np.array(origin), direction / np.linalg.norm(direction))


@pytest.mark.slow
@pytest.mark.parametrize("preset", ecogym.Scenario.presets())
def test_watching_leaves_the_digest_unchanged(preset):
    scenario = small(preset)
    mix = {"cases": 2, "random": 1, "rabbit-rich": 1}
    deciders = dict(zip(scenario.species, (mix, "cases"), strict=False))
    watched, plain = (ecogym.Simulation(scenario, 1, deciders) for _ in range(2))
    with Viewer(open_show(watched), port=0) as viewer:
        session, look = viewer.screen.session, viewer.screen.stage.look
        overlays = list(session.overlays())
        look.follow = True
        for number in range(max(len(overlays), 10)):
            for _ in range(7):
                session.step()
                plain.step()
            if alive := [kind for kind, count in watched.populations().items() if count]:
                session.select_next(alive[number % len(alive)])
            session.pause()
            look.overlay = overlays[number % len(overlays)]
            look.coat = ("size", "decider")[number % 2]
            draw(viewer)
            assert np.isfinite(viewer.screen.stage.overlay.values).all()
    assert watched.time > 0
    assert watched.digest() == plain.digest()


def test_animals_are_drawn_where_they_are_as_their_genes_and_states_say():
    scene = Scene(species={"rabbit": {"genes": {"size": {"deviation": 0.2}}}})
    for x in (10, 20, 30):
        scene.put("rabbit", x, 40)
    scene.put("wolf", 34, 40)
    with Viewer(open_show(scene.sim), port=0, playing=False) as viewer:
        stage = viewer.screen.stage
        stage.look.enlarge, stage.look.coat = False, "size"
        before = scene.sim.animals()["x"][:3]
        stage.session.step()
        draw(viewer)
        animals, bodies = scene.sim.animals(), drawn(viewer, "species-0-bodies-tinted")
        sizes = animals["size"][:3]
        assert bodies.batched_positions[:, 0] == pytest.approx(animals["x"][:3])
        assert bodies.batched_scales[:, 0] == pytest.approx(sizes)
        assert bodies.batched_colors.sum(axis=1).argsort().tolist() == sizes.argsort().tolist()
        alarms = drawn(viewer, "sign-flee-painted").batched_positions
        assert alarms[:, 0] == pytest.approx(animals["x"][animals["state"] == "fleeing"])
        stage.session.blend = 0.5
        draw(viewer)
        assert bodies.batched_positions[:, 0] == pytest.approx((before + animals["x"][:3]) / 2)


def test_a_wood_is_drawn_with_its_fruit_burrows_corpses_and_young():
    sim = ecogym.Simulation(WOODS, 1)
    while not (len(sim.corpses()["x"]) and len(sim.burrows()["x"]) and sim.time > 60):
        sim.step()
        assert sim.time < 600
    with Viewer(open_show(sim), port=0, playing=False) as viewer:
        stage = viewer.screen.stage
        stage.look.enlarge, stage.look.leaves = False, "height"
        draw(viewer)
        plants, animals = sim.plants(), sim.animals()
        woody = plants["kind"] != "grass"
        for name, x in (
            ("burrows-painted", sim.burrows()["x"]),
            ("corpses-painted", sim.corpses()["x"]),
            ("crowns-tinted", plants["x"][woody]),
        ):
            assert drawn(viewer, name).batched_positions[:, 0] == pytest.approx(x)
        crowns, is_tree = drawn(viewer, "crowns-tinted"), plants["kind"][woody] == "tree"
        radii = (plants["leafiness"] * plants["growth"])[woody]
        assert crowns.batched_scales[:, 0] == pytest.approx(radii)
        by_height = crowns.batched_colors[is_tree, 1][plants["height"][woody][is_tree].argsort()]
        assert by_height[-1] > by_height[0]
        fruit = drawn(viewer, "fruit-painted").batched_positions
        assert len(fruit) == np.nansum(plants["fruit"].clip(max=flora.MOST_FRUIT)) > 0
        rabbits = animals["species"] == "rabbit"
        shares = drawn(viewer, "species-0-bodies-tinted").batched_scales[:, 0]
        shares, grown = shares / animals["size"][rabbits], animals["grown"][rabbits]
        assert shares[grown < 1].max() < shares[grown == 1].min()


def test_a_followed_animal_stays_in_the_focus_and_can_still_be_clicked():
    with Viewer(open_show(SMALL_MEADOW), port=0, playing=False) as viewer:
        stage = viewer.screen.stage
        stage.session.select_next("wolf")
        stage.look.follow = True
        for _ in range(10):
            stage.session.step()
            draw(viewer)
        animals, row = stage.session.selected()
        eye, focus = stage.camera()
        assert stage.shift.any()
        assert focus[:2] == pytest.approx([animals["x"][row], animals["y"][row]])
        ray = towards(focus + stage.shift, eye + stage.shift)
        assert stage.thing_under(ray) == Selection(animals["id"][row])


def test_the_camera_keeps_to_a_policys_animal_from_episode_to_episode():
    with Viewer(open_show("fsm"), port=0, playing=False) as viewer:
        stage = viewer.screen.stage
        for _ in range(2):
            draw(viewer)
            animals, row = stage.session.selected()
            assert stage.camera()[1][:2] == pytest.approx([animals["x"][row], animals["y"][row]])
            episode = stage.session.show.episode
            while stage.session.show.episode == episode:
                stage.session.step()


def test_the_server_is_local_and_opens_no_tunnel(tiny, monkeypatch):
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: pytest.fail("it made a tunnel"))
    with Viewer(open_show(tiny), port=0) as viewer:
        assert viewer.server.get_host() == "127.0.0.1"
        assert viewer.server.request_share_url() is None


def test_a_click_picks_the_nearest_that_it_hits():
    centres = np.array([[0.0, 0, 0], [0, -25, 30], [20, 0, 0], [0, -75, 90]])
    targets = Targets(np.array([7, 8, 9, 10]), centres, np.ones(4))
    assert pick(towards((0, 0, 0)), targets) == 8
    assert pick(towards((21.5, 0, 0)), targets) == 9
    assert pick(towards((10, 0, 0)), targets) is None


def test_water_is_drawn_where_the_world_has_it():
    for show in (open_show(SMALL_MEADOW), open_show("rabbit-priority"), open_show("fsm")):
        maps, land = show.maps(), show.worlds.tables.sites["landscape"][0]
        relief = Relief(maps, 2.0, land["water_level"] * land["height_multiplier"])
        y, x = (np.indices(maps["ground"].shape).reshape(2, -1) + 0.5) * 2
        under = relief.ground_at(x, y) < relief._sampled(relief.water_levels, x, y)
        under &= relief._sampled(relief.shore_distance, x, y) < 2
        water = maps["ground"].ravel() == "water"
        assert (under & water).sum() > 0.85 * (under | water).sum()
        aim = relief.standing(x[~water][:1] + 0.1, y[~water][:1] + 0.1)[0]
        found = ground_under(towards(aim, aim + np.array([3, 3, 80])), relief)
        assert found == pytest.approx(aim[:2], abs=0.1)


@pytest.mark.parametrize(
    "solid",
    [meshes.cube(), meshes.ball((1, 2, 3), 1), meshes.gem((0, 0, 0), 1), meshes.cube().paired()],
)
def test_the_faces_of_the_primitives_look_outwards(solid):
    a, b, c = solid.triangles.swapaxes(0, 1)
    outwards = a - solid.triangles.mean(axis=(0, 1))
    assert ((np.cross(b - a, c - a) * outwards).sum(axis=1) > 0).all()


def test_a_users_species_get_shapes_by_diet_and_size():
    scenario = SMALL_MEADOW.changed(
        species={
            "vole": {"eats": {"grass": 1}},
            "yak": {"eats": {"grass": 1}, "genes": {"size": {"mean": 2, "high": 2.2}}},
            "lynx": {"eats": {"vole": 1}},
            "hog": {"eats": {"vole": 1, "grass": 1}},
        }
    )
    for name, shape in (("vole", "mouse"), ("yak", "goat"), ("lynx", "cat"), ("hog", "boar")):
        expected = getattr(animal_models, shape)().body.triangles
        assert np.array_equal(animal_models.figure_of(scenario, name).body.triangles, expected)
    coats = {tuple(animal_models.coats_of(scenario, name)[1]) for name in scenario.species}
    assert len(coats) == len(scenario.species)


def test_colours_tell_apart_values_across_a_ranged_gene():
    shades = paleness(np.array([2.4, 3.0, 4.0]), RangedGene(mean=2.4, low=2, high=10))
    assert shades == pytest.approx([0.5, 0.731, 0.935], abs=1e-3)
