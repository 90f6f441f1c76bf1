"""Damaged, forged and oversized files are refused by name, and valid ones stay in bounds."""

import json
import os
import random
import struct
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scenes import SMALL_MEADOW

import ecogym
from ecogym import EcogymError, Scenario, Simulation
from ecogym.runtime.files import MAX_ARRAY_FILE_BYTES, MAX_TEXT_BYTES, read_arrays, write_arrays
from ecogym.simulation.migrations import FILE_VERSION

READERS = {
    "simulation": (lambda path: Simulation(SMALL_MEADOW).save(path), Simulation.load),
    "policy": (lambda path: ecogym.load_policy("rabbit-priority").save(path), ecogym.load_policy),
}
_JUNK = ("nan", "-1", "1e999", "9" * 5000, "true", "[]", "{}", "'x'", "1979-05-27", "[[", "\0", "0")


@pytest.fixture(params=READERS)
def stored(request, tmp_path):
    """A kind of file, the path of a sound one, and its reader."""
    write, read = READERS[request.param]
    write(path := tmp_path / "mön fil.safetensors")
    return request.param, path, read


def refused(read, path, message=""):
    tracemalloc.start()
    try:
        with pytest.raises(EcogymError, match=f"(?s)mön fil.*{message}"):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_a_cut_or_a_flipped_bit_is_refused(stored):
    _, path, read = stored
    whole = path.read_bytes()
    for place in random.Random(0).sample(range(len(whole)), 20):
        flipped = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for damaged in (whole[:place], flipped):
            path.write_bytes(damaged)
            refused(read, path)


def test_a_newer_format_and_another_kind_are_refused(stored):
    kind, path, read = stored
    header, arrays = read_arrays(path, kind, 99)
    newer = header["version"] + 1
    write_arrays(path, kind, newer, header | {"version": newer}, arrays)
    refused(read, path, "Upgrade ecogym")
    write_arrays(path, "teapot", 1, {}, arrays)
    refused(read, path, "it holds a teapot")


def test_a_forged_header_is_refused_or_harmless(stored):
    kind, path, read = stored
    header, arrays = read_arrays(path, kind, 99)
    refusals = 0
    for key in header:
        for wrong in (None, -1, "x", [], [[]], [1e9], {"a": 1}):
            write_arrays(path, kind, header["version"], header | {key: wrong}, arrays)
            try:
                opened = read(path)
                opened.step() if kind == "simulation" else opened.act(np.zeros((1, 6)))
            except EcogymError as error:
                refusals += path.name in str(error)
    assert refusals > 4 * len(header)


def test_a_small_file_that_declares_a_huge_array_allocates_nothing(stored):
    _, path, read = stored
    declared = {"x": {"dtype": "F32", "shape": [10**6, 10**6], "data_offsets": [0, 4 * 10**12]}}
    text = json.dumps(declared).encode()
    path.write_bytes(struct.pack("<Q", len(text)) + text)
    refused(read, path, "damaged")


def test_a_small_save_that_declares_a_huge_world_allocates_nothing(tmp_path):
    Simulation(SMALL_MEADOW).save(path := tmp_path / "mön fil.safetensors")
    header, arrays = read_arrays(path, "simulation", FILE_VERSION)
    write_arrays(
        path, "simulation", FILE_VERSION, header, arrays | {"plants.id": np.zeros((0, 10**11))}
    )
    refused(Simulation.load, path, "damaged")
    header["scenario"]["terrain"] |= {"width": 19_000, "depth": 19_000}
    write_arrays(path, "simulation", FILE_VERSION, header, arrays)
    refused(Simulation.load, path, "land cannot be right")


@pytest.mark.parametrize(
    ("read", "limit"), [(Simulation.load, MAX_ARRAY_FILE_BYTES), (Scenario.load, MAX_TEXT_BYTES)]
)
def test_a_file_above_the_limit_is_refused_unread(read, limit, tmp_path):
    with (path := tmp_path / "mön fil.big").open("wb") as sparse:
        sparse.truncate(limit + 1)
    refused(read, path, "larger than the limit")


@pytest.mark.slow
def test_a_damaged_scenario_is_refused_by_name_or_is_valid(tmp_path):
    Scenario.load("valley").save(path := tmp_path / "mön fil.toml")
    lines, draw, refusals = path.read_text().splitlines(), random.Random(0), []
    for _ in range(400):
        damaged, place = lines.copy(), draw.randrange(len(lines))
        line = lines[place]
        wrong_value = f"{line.partition('=')[0]}= {draw.choice(_JUNK)}"
        damaged[place] = draw.choice([wrong_value] * 4 + ["", line[: len(line) // 2], line * 2])
        path.write_text("\n".join(damaged))
        try:
            json.dumps(Scenario.load(path).model_dump(), allow_nan=False)
        except EcogymError as error:
            refusals.append(str(error))
    assert 200 < len(refusals) < 400
    assert all(path.name in refusal for refusal in refusals)


@pytest.mark.slow
def test_random_scenarios_meddling_and_forged_saves_stay_in_bounds():
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("damage.py"), "60", "400"],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    births, refused_saves, taken, refused = map(int, done.stdout.split())
    assert births > 1000
    assert 100 < refused_saves < 400
    assert taken > 5 * refused > 0
