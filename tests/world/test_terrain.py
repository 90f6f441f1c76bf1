import numba
import numpy as np
import pytest
from scenes import SMALL_MEADOW, Scene
from scipy import ndimage, spatial

import ecogym
from ecogym.world.chance import branch, uniform
from ecogym.world.codes import Ground
from ecogym.world.land.noise import layered_noise, perlin


def land(seed=0, **terrain):
    scenario = SMALL_MEADOW.changed(terrain={"width": 300, "depth": 200} | terrain)
    return ecogym.Simulation(scenario, seed).engine.worlds.land(0)


def roughness(**terrain):
    return np.abs(np.diff(land(**terrain)["height"], n=2)).mean()


def test_the_terrain_seed_fixes_the_land_and_otherwise_the_world_seed_does():
    def fixed(seed):
        return ecogym.Simulation(SMALL_MEADOW.changed(terrain={"seed": 7}), seed)

    assert (fixed(1).engine.worlds.land(0) == fixed(2).engine.worlds.land(0)).all()
    assert fixed(1).animals()["x"][0] != fixed(2).animals()["x"][0]
    assert np.abs(np.corrcoef(land(1)["height"].ravel(), land(2)["height"].ravel())[0, 1]) < 0.4


@pytest.mark.parametrize(
    "rougher", [{"scale": 30}, {"octaves": 5}, {"persistence": 0.9}, {"lacunarity": 3}]
)
def test_each_noise_setting_roughens_the_land(rougher):
    assert roughness(**rougher) > 1.4 * roughness()


@numba.njit
def noise_cell_by_cell(key, row, columns, stride):
    levels = np.zeros(columns)
    for column in range(columns):
        x, y = (column + 0.5) * stride, (row + 0.5) * stride
        for octave, (amplitude, frequency) in enumerate(((1.0, 1.0), (0.5, 3.0))):
            layer = branch(key, octave)
            shift = uniform(layer, 0)
            levels[column] += amplitude * perlin(
                layer, x * frequency + shift, y * frequency + shift
            )
    return np.clip(0.5 + 0.7 * levels / np.sqrt(1.25), 0, 1)


@numba.njit
def noise_by_row(key, row, columns, stride):
    levels = np.full(columns, np.nan)
    layered_noise(key, row, stride, 2, 0.5, 3.0, levels)
    return levels


@pytest.mark.slow
@pytest.mark.parametrize(("columns", "stride"), [(1, 0.1), (500, 1e-6), (500, 0.03), (500, 7.3)])
def test_a_row_of_noise_is_exactly_that_of_its_cells(columns, stride):
    for row in (0, 1, 9999):
        arguments = (12345, row, columns, stride)
        assert np.array_equal(noise_by_row(*arguments), noise_cell_by_cell(*arguments))


def test_height_water_and_steep_ground():
    low, high = land(), land(height_multiplier=35)
    assert high["height"] == pytest.approx(low["height"] * 35 / 10.85, rel=1e-5)
    assert ((low["ground"] == Ground.WATER) == (low["height"] < 0.32 * 10.85)).all()
    steep = (np.hypot(*np.gradient(high["height"], 2)) > 0.9) & (high["ground"] != Ground.WATER)
    assert steep.any()
    assert ((high["ground"] == Ground.STEEP) == steep).all()


@pytest.mark.parametrize("seed", range(5))
def test_regions_match_scipy(seed):
    cells = land(seed, water_level=0.5, scale=35, tree_density=400)
    labels, count = ndimage.label(np.isin(cells["ground"], (Ground.LAND, Ground.CUT_OFF)))
    assert count > 3
    for label in range(1, count + 1):
        own = cells[labels == label]
        assert set(own["ground"]) == {Ground.LAND if len(own) * 4 >= 2000 else Ground.CUT_OFF}
        if own["region"][0]:
            assert ((cells["region"] == own["region"][0]) == (labels == label)).all()


def test_the_number_of_trees_is_exact():
    ground = land(tree_density=200)["ground"]
    assert (ground == Ground.TREE).sum() == round((ground != Ground.WATER).sum() * 4 / 10_000 * 200)


def mushrooms(count, clustering):
    scenario = SMALL_MEADOW.changed(
        terrain={"width": 400, "depth": 400, "water_level": 0},
        plants={"mushroom": {"count": count, "clustering": clustering}, "grass": {"count": 0}},
    )
    plants = ecogym.Simulation(scenario).plants()
    return np.stack([plants["x"], plants["y"]], axis=1)


@pytest.mark.parametrize("count", [2, 37, 5000])
def test_placement_is_exact_and_keeps_points_apart(count):
    points = mushrooms(count, clustering=0)
    assert len(points) == count
    assert spatial.KDTree(points).query(points, k=2)[0][:, 1].min() > 0.45 * 400 / count**0.5


def test_clustering_leaves_bare_patches():
    def bare(clustering):
        points = mushrooms(4000, clustering)
        return (np.histogram2d(*points.T, bins=20)[0] <= 2).mean()

    assert bare(0) < 0.01
    assert bare(1) > 0.15


def test_a_flooded_world_is_refused():
    with pytest.raises(ecogym.EcogymError, match="no land"):
        land(water_level=1, width=20, depth=20)


@pytest.mark.parametrize("wet", [0.1, 0.4, 0.6])
def test_regions_and_shores_of_any_pattern_match_a_plain_reference(wet):
    scene = Scene()
    cells = scene.worlds.land(0)
    is_water = np.random.default_rng(0).random(cells.shape) < wet
    cells["ground"] = np.where(is_water, Ground.WATER, Ground.LAND)
    scene.shape((0, 0), (0, 0))
    assert (cells["region"] == ndimage.label(~is_water)[0]).all()
    shores = is_water & ndimage.binary_dilation(~is_water)
    assert scene.worlds.tables.sites["shore_grid"]["count"][0] == shores.sum()
