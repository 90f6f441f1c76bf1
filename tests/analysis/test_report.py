import base64
import io
import re
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image
from recording.woods import WOODS
from scenes import SMALL_MEADOW, always, small
from viewer.browsers import chromium

import ecogym
from ecogym.analysis import analyse, history, write_report
from ecogym.analysis.density import density
from ecogym.analysis.folders import unfinished_notice
from ecogym.recording import Recorder, Recording
from ecogym.world.codes import Gene

PREY, HUNTER, FOOD = '<b>&"x', "$a_b$", "</svg><script>"


def recorded(path, scenario, seconds, **options):
    with Recorder(ecogym.Simulation(scenario, **options), path, every=5) as sim:
        sim.run(seconds)
    return path


def page_of(*runs):
    page = write_report(*runs).read_text("utf-8")
    assert not re.search(r"\b(nan|inf)\b", re.sub(r"base64,[^\"]*", "", page))
    return page


def test_measures_and_heat_maps_agree_with_the_snapshots(tmp_path):
    recording = Recording(recorded(tmp_path, SMALL_MEADOW, 10))
    histories, animals = analyse(recording), recording.snapshot(1).animals()
    rabbit, is_rabbit = histories["rabbit"], animals["species"] == "rabbit"
    assert list(histories) == SMALL_MEADOW.kinds
    assert set(rabbit.genes) == {it[-1] for it in SMALL_MEADOW.genes() if it[1] == "rabbit"}
    for name in [*rabbit.genes, "energy", "age", "generation", "max_speed"]:
        values = animals[name][is_rabbit].astype(float)
        assert rabbit.whole.mean[name][1] == pytest.approx(values.mean())
        assert rabbit.whole.deviation[name][1] == pytest.approx(values.std())
    hectares = recording.snapshot(1).maps()["ground"].size * SMALL_MEADOW.terrain.cell_size**2 / 1e4
    for kind, count in recording.snapshot(1).populations().items():
        assert histories[kind].density[1].mean() * hectares == pytest.approx(count, rel=1e-4)


def test_each_heat_map_has_the_water_of_its_snapshot(tmp_path):
    climate = {"year_length": 40, "drought_length": 20, "drought_chance": 1}
    savanna = small("savanna").changed(climate=climate, terrain={"water_level": 0.4})
    recording = Recording(recorded(tmp_path, savanna, 20))
    page = page_of(recording)
    film = re.search(r'class="film">(.*?)</div>', page)[1]
    pictures = [
        np.array(Image.open(io.BytesIO(base64.b64decode(it))).convert("RGB"))
        for it in re.findall(r"base64,([^\"]*)", film)
    ]
    shown = [(it == (74, 125, 168)).all(axis=2).mean() for it in pictures]
    true = [(recording.snapshot(it).maps()["ground"] == "water").mean() for it in range(5)]
    assert true[2] < true[0] - 0.05
    assert shown == pytest.approx(true, abs=0.01)
    for text in ("<h2>Weather</h2>", "water, % of the map", "fertility at the end", "stamina"):
        assert text in page


def test_a_heat_map_is_brightest_where_the_crowd_is():
    terrain = SMALL_MEADOW.terrain.changed(width=256, depth=128)
    values = density(np.full(9, 201.0), np.full(9, 31.0), terrain)
    assert values.shape == (64, 128)
    assert np.unravel_index(values.argmax(), values.shape) == (15, 100)


def test_a_heat_map_covers_the_whole_of_the_last_cells():
    terrain = SMALL_MEADOW.terrain.changed(width=120, depth=120, cell_size=50, tree_density=0)
    values = density(np.array([130.0]), np.array([75.0]), terrain)
    assert np.unravel_index(values.argmax(), values.shape) == (64, 110)


def test_a_split_in_a_large_population_is_found_in_a_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(history, "MOST_SAMPLED", 200)
    crowded = SMALL_MEADOW.changed(species={"rabbit": {"count": 900}, "wolf": {"count": 0}})
    with Recorder(ecogym.Simulation(crowded), tmp_path, every=1) as sim:
        sim.run(1)
        sim.engine.worlds.animals["genes"][:300, Gene.NEUTRAL] += 0.7
        sim.run(1)
    rabbit = analyse(tmp_path)["rabbit"]
    assert [(it.name, it.parent) for it in rabbit.tree] == [("1.0", None), ("1.1", "1.0")]
    assert rabbit.species["1.1"].count == pytest.approx([0, 300, 300], rel=0.25)
    assert rabbit.species["1.1"].mean["neutral"][-1] == pytest.approx(1.7, abs=0.03)
    assert "split from 1.0 with higher neutral" in page_of(tmp_path)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_extinctions_empty_worlds_and_single_snapshots(tmp_path):
    with Recorder(ecogym.Simulation(SMALL_MEADOW), tmp_path / "extinct", every=5) as sim:
        sim.run(7)
        sim.remove(sim.animals()["id"])
        sim.run(8)
    land = {"width": 120, "depth": 40}
    nobody = {name: {"count": 0} for name in SMALL_MEADOW.species}
    others = {
        "void": (ecogym.Scenario(terrain=land), 5, "no animals and no plants"),
        "plants": (ecogym.Scenario(terrain=land, plants={"moss": {"count": 9}}), 5, "Heat maps"),
        "nobody": (SMALL_MEADOW.changed(species=nobody), 5, "None was alive"),
        "moment": (SMALL_MEADOW, 0, "1 snapshot ·"),
    }
    assert '<td data-label="Gone by">15 s</td>' in page_of(tmp_path / "extinct")
    for name, (scenario, seconds, expected) in others.items():
        assert expected in page_of(recorded(tmp_path / name, scenario, seconds))
    assert "5 runs compared" in page_of(*tmp_path.iterdir())


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_each_kind_of_a_wood_has_its_own_genes_and_properties(tmp_path):
    recording = Recording(recorded(tmp_path, WOODS, 10, deciders={"deer": "cases"}))
    histories, last = analyse(recording), recording.snapshot(-1)
    measures = {kind: set(history.whole.mean) for kind, history in histories.items()}
    assert measures["grass"] == {"age"}
    assert {"fruit", "fruit_size"} <= measures["bush"] - measures["tree"]
    assert {"courage", "female", "rested"} <= measures["rabbit"] - measures["wolf"]
    assert "home_x" not in measures["rabbit"]
    heights = last.plants()["height"][last.plants()["kind"] == "tree"]
    assert histories["tree"].whole.mean["height"][-1] == pytest.approx(heights.mean())
    assert histories["bush"].tree[0].name == "1.0"
    page = page_of(tmp_path)
    assert "fruit nutrition" in page
    assert "light at the end" in page


def test_a_report_takes_the_place_of_no_other_file(tmp_path):
    recorded(tmp_path, SMALL_MEADOW, 0)
    with pytest.raises(ecogym.EcogymError, match=r"ends in \.html"):
        write_report(tmp_path, out=tmp_path / "run.json")
    assert Recording(tmp_path).times == [0]
    (tmp_path / "mine.html").write_text("<p>Mine")
    with pytest.raises(ecogym.EcogymError, match="not an ecogym report"):
        write_report(tmp_path, out=tmp_path / "mine.html")
    assert write_report(tmp_path) == write_report(tmp_path)


@pytest.mark.browser
def test_in_a_browser_names_are_plain_text_and_nothing_is_requested(tmp_path):
    scenario = ecogym.Scenario(
        description="<img src=x>",
        terrain=SMALL_MEADOW.terrain,
        plants={FOOD: {"count": 50}},
        species={PREY: {"count": 40, "eats": {FOOD: 1}}, HUNTER: {"count": 3, "eats": {PREY: 1}}},
    )
    policy = always("food")
    policy.__name__ = "<u>mine"
    base = recorded(tmp_path / "a&amp;'b", scenario, 10)
    with Recorder.fork(base, tmp_path / "fork", at=5) as sim:
        sim.spawn(PREY, 5, decider=policy)
        sim.run(5)
    address, requests, errors = write_report(base, tmp_path / "fork").as_uri(), [], []
    with chromium() as browser:
        page = browser.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto(address)
        assert page.locator("h1").inner_text() == "a&amp;'b and fork"
        assert page.locator("h2").all_inner_texts()[-3:] == [PREY, HUNTER, FOOD]
        assert {PREY, HUNTER, FOOD} <= set(page.locator("svg text").all_text_contents())
        assert "<img src=x>" in page.locator("header").inner_text()
        assert f"Added 5 × {PREY} under <u>mine" in page.locator("header").inner_text()
        assert page.locator("b, u, script").count() == 0
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) > 20
    assert all(widths)
    assert len([url for url in requests if not url.startswith("data:")]) == 1  # the page itself
    assert not errors


def test_a_run_that_was_cut_short_says_so(tmp_path):
    recorder = Recorder(ecogym.Simulation(SMALL_MEADOW), tmp_path, every=5, until=60)
    with suppress(KeyboardInterrupt), recorder as sim:
        sim.run(7)
        raise KeyboardInterrupt
    assert "cut short, or is still going. It reached 7 s of 60 s." in page_of(tmp_path)
    with Recorder.resume(tmp_path) as sim:
        sim.run(3.5)  # the folder is now as a kill would leave it
        assert "It reached 10 s of 60 s." in unfinished_notice(Recording(tmp_path))
    assert unfinished_notice(Recording(tmp_path)) is None  # it was closed, though early


@pytest.mark.browser
def test_on_a_phone_every_cell_of_a_table_is_in_view_with_its_heading(tmp_path):
    address = write_report(recorded(tmp_path, SMALL_MEADOW, 5)).as_uri()
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 390, "height": 800})
        page.goto(address)
        cells = page.locator("td").evaluate_all(
            "cells => cells.map(it => "
            "[it.getBoundingClientRect().right, getComputedStyle(it, '::before').content])"
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert max(right for right, _ in cells) <= 390
    assert {'"Start"', '"End"', '"Births"'} <= {heading for _, heading in cells}


def test_a_run_starts_with_what_its_first_snapshot_holds(tmp_path):
    world = ecogym.Simulation(SMALL_MEADOW)
    for name, seconds in (("new", 0), ("fork", 7)):
        world.run(seconds)
        animals = world.animals()
        world.remove(animals["id"][animals["species"] == "wolf"])
        world.spawn("rabbit", 100)
        rabbits = world.populations()["rabbit"]
        with Recorder(world, tmp_path / name, every=5) as recording:
            recording.run(10)
        table = re.sub("<[^>]*>", " ", page_of(tmp_path / name).split("Gone by", 1)[1])
        assert re.search(rf"rabbit\s+{name}\s+{rabbits}\s", table)
        assert re.search(rf"wolf\s+{name}\s+0\s", table)


@pytest.mark.slow
def test_bodies_are_reported_against_the_neutral_gene(tmp_path):
    few = ecogym.Scenario.load("menagerie").changed(species={"trotter": {"count": 2}})
    with Recorder(sim := ecogym.Simulation(few), tmp_path, every=1):
        before = sim.animals()["part2_height"][:2].mean()
        sim.run(0.5)
        sim.remove([0, 1])
        sim.spawn("trotter", 2, genes={"part2_height": 1.5 * before})
        sim.run(0.5)
    section = page_of(tmp_path).partition("<h3>Bodies")[2]
    rows = re.findall("<tr>" + 3 * r"<td[^>]*>([^<]*)</td>", section)
    assert (rows[0][0], rows[1]) == ("neutral", ("height", "part2", "+50.0"))
    assert section.count('alt="A body"') == 2
    assert "part2_height" in Recording(tmp_path).pedigree()
