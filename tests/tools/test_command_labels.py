"""The labels that `ecogym evaluate` gives to policies, as a reader of its CSV sees them."""

import csv
from pathlib import Path

import pytest

import ecogym

BRIEFLY = "--on RabbitPriority-v0 --set max_episode_steps=2 --seeds 1"


@pytest.mark.parametrize(
    "policies", ["a=fsm a=random", "a a.safetensors", "fsm --against a=fsm --against a=random"]
)
def test_of_two_policies_with_one_label_neither_is_dropped_silently(ecogym_says, policies):
    said = ecogym_says(f"evaluate {policies} {BRIEFLY} --out x", status=2)
    assert "would both be labelled 'a'" in said
    assert not Path("x").exists()


@pytest.mark.slow
def test_an_odd_file_name_is_one_cell_of_the_table(ecogym_says):
    ecogym.load_policy("rabbit-priority").save(name := "é,$lr=1.safetensors")
    rows = csv.DictReader(ecogym_says(f"evaluate {name} {name} {BRIEFLY} --csv").splitlines())
    assert {row["policy"] for row in rows} == {"é,$lr=1", "fsm"}
