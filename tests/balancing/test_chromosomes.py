import tomllib

import numpy as np
import pytest

from ecogym import EcogymError, Scenario, Simulation
from ecogym.balancing.chromosomes import Encoding
from ecogym.balancing.settings import BalanceSettings
from ecogym.scenario.genes import RangedGene

MEADOW = Scenario.load("meadow")


def encoding(scenario=MEADOW, **settings):
    return Encoding(Scenario.load(scenario), BalanceSettings.parse(settings, "settings"))


def ranges(**settings):
    return {locus.name: (locus.low, locus.high) for locus in encoding(**settings).loci}


@pytest.mark.parametrize("preset", Scenario.presets())
def test_every_gene_that_can_vary_is_searched_within_its_bounds(preset, tmp_path):
    scenario, coded = Scenario.load(preset), encoding(preset)
    genes = {
        keys: gene
        for keys, gene in scenario.genes().items()
        if keys[1] in coded.kinds and gene.bounds[0] < gene.bounds[1]
    }
    assert len({locus.name for locus in coded.loci}) == 3 * len(genes) > 0
    lowest, highest, same = map(coded.scenario, (coded.low, coded.high, coded.original))
    for keys, gene in genes.items():
        low, high = lowest.genes()[keys], highest.genes()[keys]
        assert (low.mean, high.mean) == low.bounds == high.bounds == gene.bounds
        assert (low.deviation, high.mutation) == (0, 1)
        assert same.genes()[keys].mean == gene.mean
    drawn = coded.scenario(np.random.default_rng(0).uniform(coded.low, coded.high))
    drawn.save(tmp_path / "drawn.toml")
    assert Scenario.load(tmp_path / "drawn.toml") == drawn


def test_a_deviation_reaches_half_the_range_whatever_it_is_a_share_of():
    assert ranges()["rabbit.acceleration.deviation"] == pytest.approx((0, (7.5 - 4) / 2 / 6))
    assert ranges(scenario="forest")["tree.height.deviation"] == (0, 0.5)
    wide = MEADOW.changed(species={"wolf": {"genes": {"size": {"deviation": 0.9}}}})
    assert ranges(scenario=wide)["wolf.size.deviation"] == (0, 0.9)


def test_a_plants_founders_spread_by_a_share_of_the_range():
    coded = encoding("forest", genes="tree.sharing")
    scenario = coded.scenario(np.array([0.5, 0.1, 0.2]))
    assert scenario.plants["tree"].roots.sharing == RangedGene(
        mean=0.5, deviation=0.1, mutation=0.2, low=0, high=1
    )
    sharing = Simulation(scenario, 0).plants()["sharing"]
    assert sharing[sharing > 0].std() == pytest.approx(0.1, rel=0.15)


@pytest.mark.parametrize("name", ["tree.height", "Tree.Height.mean", "plants.tree.woody.height"])
def test_a_gene_has_one_name_whichever_table_holds_it(name):
    assert ranges(scenario="forest", genes="none", vary={name: "3:4"}) == {
        "tree.height.mean": (3, 4)
    }


def test_a_kind_that_starts_with_nobody_is_left_out_unless_its_count_is_searched():
    assert "wolf" not in encoding("meadow-no-wolves").kinds
    assert not any(name.startswith("wolf") for name in ranges(scenario="meadow-no-wolves"))
    assert "wolf" in encoding("meadow-no-wolves", vary={"wolf.count": (0, 9)}).kinds


def test_patterns_choose_genes_and_reach_narrows_them():
    assert {name.split(".")[0] for name in ranges(genes="Wolf")} == {"wolf"}
    assert len(ranges(genes=["*.size", "wolf.size", "wolf.view_*"])) == 4 * 3
    narrow = ranges(genes="wolf.size", reach=0.5)
    assert narrow["wolf.size.mean"] == (1.5, 2.5)
    assert narrow["wolf.size.deviation"] == pytest.approx((0.025, 0.275))


def test_constants_are_named_by_their_keys_and_stay_within_their_limits():
    vary = {
        "Species.Wolf.litter": (1, 4),
        "wolf.gestation": "1min:0.5h",
        "wolf.eats.rabbit": None,
        "wolf.full_at": None,
        "wolf.genes.size": "1.5:2",
        "terrain.water_level": None,
    }
    assert ranges(genes="none", vary=vary) == {
        "wolf.litter": (1, 4),
        "wolf.gestation": (60, 1800),
        "wolf.eats.rabbit": (0.5, 2),
        "wolf.full_at": (0.45, 1),
        "wolf.size.mean": (1.5, 2),
        "terrain.water_level": (0.16, 0.64),
    }
    made = encoding(genes="none", vary=vary).scenario(np.array([2.6, 100 / 1.3, 1, 1, 1.5, 0.2]))
    wolf = made.species["wolf"]
    assert (wolf.litter, wolf.gestation, made.terrain.water_level) == (3, 76.92, 0.2)


def test_a_constants_name_needs_no_quotes_in_toml():
    table = tomllib.loads('[vary]\nwolf.litter = [1, 4]\n"wolf.pace" = "0.2:0.5"')
    assert ranges(genes="none", **table) == {"wolf.litter": (1, 4), "wolf.pace": (0.2, 0.5)}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"vary": "wolf.liter"}, "Did you mean 'litter'"),
        ({"vary": "wulf.litter"}, "Did you mean 'wolf'"),
        ({"vary": "wolf"}, "not a number"),
        ({"vary": "duration"}, "not a number"),
        ({"vary": "wolf.litter.size"}, "no table"),
        ({"vary": "wolf.clustering"}, "needs a range"),
        ({"vary": "grass.regrowth_time"}, "has no value"),
        ({"vary": ["wolf.litter", "species.wolf.litter"]}, "twice"),
        ({"vary": {"wolf.litter": "1:2", "wolf": {"litter": "1:3"}}}, "twice"),
        ({"vary": {"wolf.litter": "4:1"}}, "from low to high"),
        ({"vary": {"wolf.litter": 3}}, "LOW:HIGH"),
        ({"vary": {"wolf.litter": "1:inf"}}, "finite"),
        ({"vary": {"wolf.litter": "1.2:1.8"}}, "whole number"),
        ({"vary": {"wolf.pace": "0.5:2"}}, "from 0 to 1"),
        ({"genes": "wolf.sise"}, "Did you mean 'wolf.size'"),
        ({"genes": "none"}, "no gene to search"),
        ({"crossover": "blend"}, "weighted-average"),
        ({"duration": 0}, "above 0"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(EcogymError, match=message):
        encoding(**settings)
