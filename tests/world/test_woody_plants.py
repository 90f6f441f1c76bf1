import math

import numpy as np
import pytest
from scenes import Grove

import ecogym
from ecogym.settings import merge

LIGHT, SOIL, TRUNK_COST, LEAF_COST, ROOT_REACH = 1.5, 2, 25, 2.5, 10
FOREST = ecogym.Scenario.load("forest").scaled(area=0.1)


def incomes(grove, *plants):
    grove.sim.step()
    return np.array([[grove.measured(it)[name] for name in ("light", "soil")] for it in plants])


def test_a_lone_plant_earns_by_area_and_pays_by_volume():
    grove = Grove(soil=0.5)
    tree = grove.grow("tree", 40, 40, height=4, thickness=0.2, leafiness=1.5)
    ((light, soil),) = incomes(grove, tree)
    assert light == pytest.approx(LIGHT * math.pi * 1.5**2)
    assert soil == pytest.approx(0.5 * SOIL * math.pi * 2**2)
    trunk, crown = math.pi * 0.2**2 * 4, 0.5 * 4 / 3 * math.pi * 1.5**3
    assert grove.measured(tree)["upkeep"] == pytest.approx(TRUNK_COST * trunk + LEAF_COST * crown)


def test_the_taller_crown_takes_the_light_and_the_roots_halve_the_soil():
    grove = Grove()
    low, tall = (grove.grow("tree", 40, 40, height=height) for height in (1, 2))
    whole_light, whole_soil = LIGHT * math.pi * 0.55**2, SOIL * math.pi * 0.7**2
    expected = [[0, whole_soil / 2], [whole_light, whole_soil / 2]]
    np.testing.assert_allclose(incomes(grove, low, tall), expected, rtol=1e-5)


def painted_incomes(plants, soil, land, cell_size, step=0.02):
    """The paper's method: paint every crown and every set of roots into fine pixels."""
    x, y = np.meshgrid(*(np.arange(step / 2, n * cell_size, step) for n in soil.shape[::-1]))
    richness = soil[(y / cell_size).astype(int), (x / cell_size).astype(int)]
    ground = land[(plants["y"] / cell_size).astype(int), (plants["x"] / cell_size).astype(int)]
    tops = ground + plants["growth"] * plants["height"]
    lit, rivals, roots = np.full(x.shape, -1), np.zeros(x.shape), {}
    for plant in np.argsort(tops):
        apart = np.hypot(x - plants["x"][plant], y - plants["y"][plant]) / plants["growth"][plant]
        lit[apart <= plants["leafiness"][plant]] = plant
        roots[plant] = apart <= ROOT_REACH * plants["thickness"][plant]
        rivals += roots[plant]
    return (
        np.array(
            [
                [LIGHT * (lit == it).sum(), SOIL * (richness[roots[it]] / rivals[roots[it]]).sum()]
                for it in range(len(tops))
            ]
        )
        * step**2
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_light_and_soil_match_a_slow_painting_of_pixels(seed):
    patchy = {"soil_map": {"low": 0.1, "high": 1, "scale": 6}}
    land = {"width": 20, "depth": 20, "cell_size": 1, "height_multiplier": 0.4}
    grove, draw = Grove(seed, woodland=patchy, terrain=land), np.random.default_rng(seed)
    for _ in range(70):
        genes = dict(
            zip(
                ("height", "thickness", "leafiness"),
                draw.uniform(0.2, 1, 3) * (6, 0.25, 2),
                strict=True,
            )
        )
        grove.grow("tree", *draw.uniform(2.5, 17.5, 2), age=draw.uniform(50, 200), **genes)
    grove.sim.step()
    plants, maps = grove.sim.plants(), grove.sim.maps()
    expected = painted_incomes(plants, maps["soil"], maps["height"], 1)
    radii = plants["growth"] * [plants["leafiness"], ROOT_REACH * plants["thickness"]]
    unrivalled = math.pi * radii.T**2 * (LIGHT, SOIL)
    errors = (np.stack([plants["light"], plants["soil"]], 1) - expected) / unrivalled
    assert (expected / unrivalled).mean(axis=0).max() < 0.7  # so they do compete
    assert np.abs(errors).max() < 0.05
    assert np.abs(errors).mean() < 0.01


def test_sharing_moves_income_to_neighbours_and_makes_none():
    found = []
    for sharing in (0, 0.4):
        grove = Grove()
        giver = grove.grow("tree", 40, 40, height=3, thickness=0.2, leafiness=2, sharing=sharing)
        others = [grove.grow("tree", x, 40) for x in (39, 41, 45)] + [grove.grow("bush", 40, 41)]
        found.append(incomes(grove, giver, *others))
    gift = 0.4 * found[0][0]
    expected = [-gift, gift / 2, gift / 2, [0, 0], [0, 0]]
    np.testing.assert_allclose(found[1] - found[0], expected, atol=1e-4)


def share_by_need(sharing):
    """A tall tree, two in its shade, one in the open within its roots' reach, and a bush."""
    grove = Grove(woodland={"share_by_need": True})
    genes = {"height": 3, "thickness": 0.3, "leafiness": 1.2, "sharing": sharing}
    plants = [
        grove.grow("tree", 40, 40, **genes),
        grove.grow("tree", 39.4, 40, leafiness=0.3),
        grove.grow("tree", 40.6, 40, leafiness=0.4),
        grove.grow("tree", 40, 42.9),
        grove.grow("bush", 40, 39.4),
    ]
    return incomes(grove, *plants), [bool(grove.measured(it)["starving"]) for it in plants]


def test_sharing_by_need_meets_the_needs_and_leaves_the_rest_with_the_giver():
    before, starved = share_by_need(0)
    after, starving = share_by_need(0.9)
    gained = after - before
    assert (starved, starving) == ([False, True, True, False, True], [False] * 4 + [True])
    np.testing.assert_allclose(gained.sum(axis=0), 0, atol=1e-4)
    assert not gained[3:].any()
    np.testing.assert_allclose(share_by_need(1)[0], after, atol=1e-4)


def test_a_gift_too_small_for_all_needs_is_divided_in_proportion_to_them():
    before = share_by_need(0)[0]
    needs, gained = (share_by_need(sharing)[0] - before for sharing in (1, 0.01))
    assert gained[0, 0] == pytest.approx(-0.01 * before[0, 0], rel=1e-3)
    assert gained[1, 0] / gained[2, 0] == pytest.approx(needs[1, 0] / needs[2, 0], rel=1e-3)
    np.testing.assert_allclose(gained.sum(axis=0), 0, atol=1e-4)


def test_sharing_by_need_conserves_a_whole_forests_income_and_starves_no_tree():
    found = []
    for sharing in (0, 1):
        roots = {"sharing": {"mean": sharing, "deviation": 0}}
        crowded = {"tree": {"count": 300, "roots": roots}}
        forest = FOREST.changed(woodland={"share_by_need": True}, plants=crowded)
        found.append(ecogym.Simulation(forest).plants())
    selfish, sharing = found
    for income in ("light", "soil"):
        assert sharing[income].sum() == pytest.approx(selfish[income].sum(), rel=1e-5)
        assert sharing[income].min() >= 0
    assert not (sharing["starving"] & ~selfish["starving"]).any()
    assert sharing["starving"].sum() < selfish["starving"].sum()


def test_sharing_by_need_stays_out_of_dumps_while_it_is_off():
    assert "share_by_need" not in FOREST.model_dump()["woodland"]
    assert FOREST.changed(woodland={"share_by_need": True}).model_dump()["woodland"][
        "share_by_need"
    ]


def test_a_shaded_plant_dies_after_its_grace_unless_a_neighbour_shares():
    for sharing, survivors in ((0, 1), (0.1, 2)):
        grove = Grove(woody={"grace": 5})
        grove.grow("tree", 40, 40, height=3, thickness=0.2, leafiness=1.2, sharing=sharing)
        grove.grow("tree", 40.3, 40)
        grove.run(5)
        assert grove.sim.populations()["tree"] == 2
        grove.run(0.5)
        assert grove.sim.populations()["tree"] == survivors


def test_a_plant_grows_through_its_childhood_then_seeds_and_dies_of_age():
    grove = Grove(woody={"life_span": 130, "seed_interval": 5}, plants={"tree": {"seed_range": 8}})
    parent = grove.grow("tree", 40, 40, age=0)
    grove.run(50)
    assert grove.measured(parent)["growth"] == pytest.approx(0.6)
    grove.run(49.5)
    assert grove.sim.populations()["tree"] == 1
    grove.run(31)
    plants = grove.sim.plants()
    assert parent not in plants["id"]
    assert len(plants["id"]) >= 2
    assert set(zip(plants["parent"], plants["generation"], strict=True)) == {(parent, 1)}


def seedlings(kind, settings=None, **genes):
    woody = {"seed_interval": 0.1, "childhood": 1000, "mutation_chance": 1}
    changes = merge({"seed_range": 2, "fruit": {"growth_time": 0.5, "cost": 0}}, settings or {})
    grove = Grove(woody=woody, plants={kind: changes})
    grove.grow(kind, 40, 40, **{"height": 1.6, "fruit_frequency": 10} | genes)
    grove.run(40)
    plants = grove.sim.plants()
    return {name: column[plants["generation"] == 1] for name, column in plants.items()}


@pytest.mark.parametrize(
    ("kind", "genes", "flight"),
    [
        ("tree", {"seed_weight": 10, "fruit_size": 0.05}, 4),
        ("tree", {"seed_weight": 40, "fruit_size": 0.05}, 1),
        ("bush", {"fruit_size": 0.025}, 4),
    ],
)
def test_light_seeds_and_small_fruit_fly_farther(kind, genes, flight):
    young = seedlings(kind, {"woody": {"grace": 1e9}}, **genes)
    assert len(young["x"]) > 100
    assert np.std([young["x"] - 40, young["y"] - 40]) == pytest.approx(flight, rel=0.15)


def test_mutation_has_its_intensity_and_genes_keep_their_bounds():
    roots = {"roots": {"sharing": {"mean": 0.5, "mutation": 0.1}}}
    young = seedlings("tree", roots, sharing=0.5, seed_weight=5)
    assert (young["sharing"].mean(), young["sharing"].std()) == pytest.approx((0.5, 0.1), abs=0.02)
    assert young["seed_weight"].min() == 5 < young["seed_weight"].max()
    assert young["height"].max() == pytest.approx(1.6)


def test_founders_have_their_genes_mean_and_deviation():
    weight = {"seed_weight": {"mean": 30, "deviation": 0.1}}
    plants = ecogym.Simulation(
        ecogym.Scenario.load("forest").changed(plants={"tree": {"seeds": weight}})
    ).plants()
    found = plants["seed_weight"][plants["kind"] == "tree"]
    assert (found.mean(), found.std()) == pytest.approx((30, 0.1 * 45), abs=0.5)
    assert np.isnan(plants["seed_weight"][plants["kind"] == "bush"]).all()


def test_a_bush_bears_its_crop_or_as_much_as_it_can_afford():
    grove = Grove(plants={"bush": {"fruit": {"cost": 0.01}}})
    modest = grove.grow("bush", 20, 20, fruit_frequency=4, fruit_size=0.05, fruit_nutrition=15)
    lavish = grove.grow("bush", 60, 60, fruit_frequency=10, fruit_size=0.08, fruit_nutrition=30)
    grove.run(5.5)
    assert grove.measured(modest)["fruit"] == 2
    grove.run(20)
    it = grove.measured(lavish)
    affordable = (it["light"] + it["soil"] - it["upkeep"]) // (0.01 * 30 * 1.6**3)
    assert (grove.measured(modest)["fruit"], it["fruit"]) == (4, affordable)
    assert 0 < affordable < 10


def test_a_soil_map_is_noise_through_the_sigmoid():
    def soil(**shape):
        woodland = {"soil_map": {"low": 0, "high": 1, "threshold": 0.5} | shape}
        return ecogym.Simulation(FOREST.changed(woodland=woodland)).maps()["soil"]

    gentle = soil(dispersion=2).astype(float)
    noise = 0.5 + np.log(gentle / (1 - gentle)) / 2
    assert noise.std() > 0.05
    expected = np.clip(-0.2 + 1.1 / (1 + np.exp(-(noise - 0.4) * 14)), 0, 1)
    found = soil(dispersion=14, threshold=0.4, low=-0.2, high=0.9)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_founders_stand_where_their_spawn_map_is_high():
    shape = {"pattern": 3, "scale": 8, "dispersion": 300, "low": 0}
    inverse = shape | {"dispersion": -300}
    plants = {"tree": {"spawn_map": shape}, "bush": {"spawn_map": inverse}}
    sim = ecogym.Simulation(FOREST.changed(woodland={"soil_map": shape}, plants=plants))
    found = sim.plants()
    soil = sim.maps()["soil"][(found["y"] * 2).astype(int), (found["x"] * 2).astype(int)]
    assert sim.populations() == {"bush": 60, "tree": 60}
    assert soil[found["kind"] == "tree"].mean() > 0.9
    assert soil[found["kind"] == "bush"].mean() < 0.1


def test_the_light_map_shows_the_shade_of_crowns():
    grove = Grove()
    grove.grow("tree", 41, 21, height=6, thickness=0.3, leafiness=3)
    grove.sim.step()
    light = grove.sim.maps()["light"]
    assert (light[10, 20], light[20, 10]) == (0, 1)
    assert 4 * (1 - light).sum() == pytest.approx(math.pi * 9, rel=0.05)
