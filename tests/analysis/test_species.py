import numpy as np
import pytest

import ecogym
from ecogym.analysis import find_species

# The genes differ in range a millionfold, and one cannot vary.
BOUNDS = np.array([(0, 1), (500, 2500), (0.001, 0.003), (-5, 5), (10, 20), (7, 7)])


def planted(snapshots, seed=0, deviation=0.02, strays=5):
    """A snapshot lists its clusters as (first gene, second gene, size), in shares of range."""
    rng, tables = np.random.default_rng(seed), []
    for clusters in snapshots:
        blobs = [rng.normal([x, y, 0.5, 0.5, 0.5, 0], deviation, (n, 6)) for x, y, n in clusters]
        shares = np.concatenate([*blobs, rng.random((strays, 6))])
        tables.append(BOUNDS[:, 0] + shares * np.ptp(BOUNDS, axis=1))
    return tables


def tree(tables, **options):
    found = find_species(tables, BOUNDS, **options)
    return {it.name: (it.parent, it.merged_into, list(it.members)) for it in found}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("missed", ["empty", "scattered", "one species too few"])
def test_a_split_a_merge_and_a_missed_snapshot_give_the_true_tree(seed, missed):
    far = (0.9, 0.9, 60)
    offshoot = [None, None, 0.42, 0.5, 0.55, 0.55, 0.5, 0.42, None, None]
    snapshots = [[(0.2, 0.2, 150), far, *([(x, 0.2, 70)] if x else [])] for x in offshoot]
    snapshots[8][0] = (0.27, 0.2, 220)
    snapshots[4] = [*snapshots[4][:2], (0.55, 0.2, 4)] if missed == "one species too few" else []
    tables = planted(snapshots, seed)
    if missed != "one species too few":
        tables[4] = planted([[]], seed, strays=280 if missed == "scattered" else 0)[0]
    always = [it for it in range(10) if it != 4 or missed == "one species too few"]
    assert tree(tables) == {
        "1.0": (None, None, always),
        "1.1": ("1.0", "1.0", [2, 3, 5, 6, 7]),
        "2.0": (None, None, always),
    }
    members = find_species(tables, BOUNDS)[1].members[5]
    assert len(np.setxor1d(members, np.arange(210, 280))) <= 2


def test_a_species_that_dies_out_has_not_merged():
    both, one = [(0.2, 0.2, 100), (0.5, 0.2, 60)], [(0.2, 0.2, 100)]
    assert tree(planted([both, both, one]))["2.0"] == (None, None, [0, 1])


def test_a_long_gap_or_a_great_leap_starts_a_new_tree():
    here, there = [(0.1, 0.1, 80)], [(0.9, 0.9, 80)]
    assert list(tree(planted([here, [], [], here]))) == ["1.0"]
    assert list(tree(planted([here, [], [], [], here]))) == ["1.0", "2.0"]
    assert list(tree(planted([here, [], [], [], here]), longest_gap=3)) == ["1.0"]
    assert tree(planted([here, there])) == {"1.0": (None, None, [0]), "2.0": (None, None, [1])}


def test_one_odd_snapshot_makes_neither_a_merge_nor_a_split():
    two, one = [(0.3, 0.2, 120), (0.55, 0.2, 60)], [(0.4, 0.2, 180)]
    assert tree(planted([two, one, two]))["2.0"] == (None, None, [0, 2])
    assert tree(planted([one, two, one])) == {"1.0": (None, None, [0, 1, 2])}


def test_offshoots_are_named_after_their_parents():
    first, second, third, fourth = (0.4, 0.2, 90), (0.6, 0.2, 60), (0.8, 0.2, 40), (0.2, 0.2, 40)
    found = tree(planted([[first], [first, second], [first, second, third, fourth]]))
    parents = {name: parent for name, (parent, _, _) in found.items()}
    assert parents == {"1.0": None, "1.1": "1.0", "1.1.1": "1.1", "1.2": "1.0"}


@pytest.mark.parametrize("deviation", [0, 0.02, 0.12])
@pytest.mark.parametrize("genes", [1, 2, 5])
def test_one_drifting_population_is_one_species(deviation, genes):
    tables = planted([[(0.3 + 0.02 * it, 0.5, 300)] for it in range(10)], 1, deviation, strays=0)
    (only,) = find_species([it[:, :genes] for it in tables], BOUNDS[:genes])
    assert list(only.members) == list(range(10))
    assert min(map(len, only.members.values())) > 270


def test_genes_that_do_not_fit_their_bounds_are_refused():
    with pytest.raises(ecogym.EcogymError, match="do not fit"):
        find_species([np.zeros((20, 3))], BOUNDS)
    with pytest.raises(ecogym.EcogymError, match="finite"):
        find_species([np.full((20, 6), np.nan)], BOUNDS)
