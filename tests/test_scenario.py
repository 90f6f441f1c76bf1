import re
from pathlib import Path

import pytest

from ecogym import EcogymError, Scenario
from ecogym.settings import parse_duration
from ecogym.training import Recipe

MINE = """extends = "meadow"

[terrain]
width = 300

[species.wolf]
count = 12
gestation = "3 min"

[species.wolf.genes]
size = 2.2
"""


def loaded(folder, text, encoding="utf-8"):
    path = folder / "mön scenario.toml"
    path.write_bytes(text.encode(encoding))
    return Scenario.load(path)


@pytest.mark.parametrize("preset", Scenario.presets())
def test_a_saved_scenario_loads_equal(preset, tmp_path):
    Scenario.load(preset).save(tmp_path / "copy.toml")
    assert Scenario.load(tmp_path / "copy.toml") == Scenario.load(preset.upper())


def test_a_file_states_only_what_differs(tmp_path):
    mine, meadow = loaded(tmp_path, MINE), Scenario.load("meadow")
    wolf = mine.species["wolf"]
    assert (mine.terrain.width, mine.terrain.depth, wolf.count, wolf.gestation) == (
        300,
        600,
        12,
        180,
    )
    assert (wolf.genes.size.mean, wolf.genes.size.bounds) == (2.2, (1.1, 3))
    assert mine.species["rabbit"] == meadow.species["rabbit"]
    assert Scenario.load("meadow-hilly").terrain == meadow.terrain.changed(height_multiplier=35)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (MINE, "utf-8-sig"),
        (MINE.replace(" = ", "\N{NO-BREAK SPACE}=  ").replace("\n", " \n\n"), "utf-8"),
        (MINE.replace("\n", "\r\n"), "utf-16"),
        (
            MINE.replace("wolf", "Wolf").replace("count", "COUNT").replace("meadow", " Meadow "),
            "utf-8",
        ),
        (MINE.replace("12", "12.0").replace('"3 min"', "180"), "utf-8"),
    ],
)
def test_files_as_people_write_them(text, encoding, tmp_path):
    assert loaded(tmp_path, text, encoding) == loaded(tmp_path, MINE)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("width", "widht", "terrain: Unknown key 'widht'. Did you mean 'width'?"),
        ("300", "-5", "terrain.width: must be a number from 4 to 50,000, not -5."),
        ("300", "nan", "terrain.width: must be a number from 4 to 50,000, not nan."),
        ("= 12", "= 12.5", "species.wolf.count: must be a whole number from 0 to 5,000,000"),
        ("count = 12", "reach = 'far'", "reach: must be a number that is above 0 and at most 100"),
        ("count = 12", "eats = { rabbit = -1 }", "eats: rabbit must be a number from 0 to 100"),
        ("count = 12", "count = 4999999", "animals are more than the limit of 5,000,000"),
        ("width = 300", "seed = true", "seed must be a number"),
        ('"3 min"', "1e200", "gestation: 1e+200 is not a duration from 0 to 1e+12 s"),
        ("300", "[" * 2000, "is not valid TOML"),
        ("= 12", "= true", "count must be a number"),
        ("3 min", "3 moons", "species.wolf.gestation: '3 moons' is not a duration"),
        ("2.2", "9", "The mean 9 must be at most its high, 3"),
        ("size = 2.2", "acceleration = { low = 1 }", "could not move (equation 3.1)"),
        ("count = 12", "eats = { rabit = 1 }", "Did you mean 'rabbit'?"),
        ("count = 12", "eats = { wolf = 1 }", "no species hunts its own kind"),
        ("width = 300", "width = 50000\ndepth = 50000", "more than the limit"),
        ('"meadow"', '"medow"', "Did you mean 'meadow'?"),
        ('"meadow"', '"mön scenario.toml"', "extends itself"),
        ('"meadow"', '"meadow"\nformat = 2', "Upgrade ecogym"),
        (MINE, "# nothing", "holds no settings"),
        ("[terrain]", "[terrain", "is not valid TOML"),
    ],
)
def test_mistakes_name_the_file_and_the_key(old, new, message, tmp_path):
    with pytest.raises(EcogymError, match=r"(?s)mön scenario\.toml.*" + re.escape(message)):
        loaded(tmp_path, MINE.replace(old, new))


def test_a_new_species_needs_no_code(tmp_path):
    from ecogym import Simulation

    fox = "[species.fox]\ncount = 30\nreach = 3\neats = { rabbit = 1 }\n"
    sim = Simulation(loaded(tmp_path, MINE + fox))
    sim.run(120)
    assert sim.statistics()["species"]["rabbit"]["killed_by"]["fox"] > 0


def test_scaling_keeps_densities():
    large = Scenario.load("meadow").scaled(area=100)
    assert (large.terrain.width, large.species["wolf"].count, large.plants["grass"].count) == (
        6000,
        5000,
        40000,
    )


def test_scaling_keeps_a_lakes_share_of_the_land():
    assert Scenario.load("valley").scaled(area=4).terrain.lake_radius == 140


def test_durations():
    assert [parse_duration(it) for it in ("2h", "90 min", " 45 ", 1.5, "1.5 Days")] == [
        7200,
        5400,
        45,
        1.5,
        129600,
    ]


def test_the_manual_lists_every_setting():
    from ecogym.scenario import habits, woody
    from ecogym.scenario.genes import Feature
    from ecogym.scenario.plants import PlantKind
    from ecogym.scenario.species import Genes, GeneSettings, Species
    from ecogym.scenario.terrain import Terrain
    from ecogym.tasks.arena import Arena
    from ecogym.training.recipe import Recipe

    def mechanisms(module):
        return [it for it in Feature.__subclasses__() if it.__module__ == module.__name__]

    pages = {
        "woodland": (woody.Woodland, woody.NoiseMap, *mechanisms(woody)),
        "habits": mechanisms(habits),
        "scenarios": (Scenario, Terrain, PlantKind, Species, Genes, GeneSettings),
        "arenas": (Arena,),
        "training": (Recipe,),
    }
    for page, models in pages.items():
        text = (Path(__file__).parents[1] / "docs" / f"{page}.md").read_text(encoding="utf-8")
        assert [
            key for model in models for key in model.model_fields if f"`{key}`" not in text
        ] == []


@pytest.mark.parametrize("wrong", [0, 4097, 1.5])
def test_a_wrong_item_in_a_list_gets_the_whole_range(wrong):
    message = f"hidden: each value must be a whole number from 1 to 4,096, not {wrong}"
    with pytest.raises(EcogymError, match=message):
        Recipe.load("rabbit-priority").changed(hidden=[8, wrong])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[species.rabit]\ncount = 30", "species.rabit: Did you mean 'rabbit'?"),
        ("[species.wolfs]\ncount = 3", "species.wolfs: Did you mean 'wolf'?"),
        ("[plants.mushrom]\ncount = 30", "plants.mushrom: Did you mean 'mushroom'?"),
        ("[plants.mushrom]\nnutrition = 60", "Did you mean 'mushroom'?"),
        ("[species.rabit]\neats = { grass = 0 }", "Did you mean 'rabbit'?"),
        ("[species.wolves]\ncount = 5", "Did you mean 'wolf'?"),
        ("[species.rabbit.genes]\nmutation = 0.1", "under max_energy or max_hydration or"),
        ("format = 2.0", "Upgrade ecogym"),
        ("[species.fox]\neat = { rabbit = 1 }", "Did you mean 'eats'?"),
        ("[species.fox]\nsize = 2", "It belongs under genes."),
        ("[species.fox]\neats = ['rabbit']", "must be a table, written { name = value }"),
        ("width = 100", "It belongs under terrain."),
    ],
)
def test_a_near_miss_is_told_what_was_meant(text, message, tmp_path):
    (path := tmp_path / "mine.toml").write_text(f'extends = "meadow"\n{text}')
    with pytest.raises(EcogymError) as refusal:
        Scenario.load(path)
    assert message in str(refusal.value)


@pytest.mark.parametrize(("wrong", "meant"), [("trees", "tree"), ("bushes", "bush")])
def test_a_misspelt_woody_plant_is_noticed_too(wrong, meant, tmp_path):
    (path := tmp_path / "mine.toml").write_text(f'extends = "forest"\nplants.{wrong}.count = 5')
    with pytest.raises(EcogymError, match=f"Did you mean '{meant}'"):
        Scenario.load(path)


def test_a_new_kind_may_be_named_like_another(tmp_path):
    alike = {
        "species": {"rabbit2": {"count": 0, "eats": {}}},
        "plants": {"grass2": {"count": 1, "nutrition": 5}},
    }
    Scenario.load("meadow").changed(**alike).save(tmp_path / "alike.toml")
    assert {"rabbit2", "grass2"} < set(Scenario.load(tmp_path / "alike.toml").kinds)
