"""What a paper takes from a report: tidy tables, and plots as vectors."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from ids import DOOMED
from scenes import SMALL_MEADOW

import ecogym

AWKWARD = 'a "$_$", <b>\nräv'
KEYS = ["comparison", "on", "policy", "run", "seed"]


@pytest.fixture(scope="module")
def report():
    policies = {AWKWARD: ["random", "fsm-tuned"]}
    return ecogym.evaluate(policies, on=[SMALL_MEADOW, DOOMED], seeds=2, duration=20)


def test_the_table_has_a_row_for_each_score_of_each_world(report):
    table = pd.DataFrame(report.score_rows())
    assert list(table) == [*KEYS, "score", "value"]
    assert not table.duplicated([*KEYS, "score"]).any()
    for comparison in report.comparisons:
        own = table[table.comparison == comparison.title]
        assert len(own) == 3 * 2 * len(comparison.score_names)
        means = own.groupby(["policy", "score"]).value.mean()
        for (policy, score), mean in means.items():
            assert mean == pytest.approx(comparison.scores[policy][score].mean, nan_ok=True)


def test_a_rows_seed_gives_its_world(report):
    table = pd.DataFrame(report.curve_rows())
    own = table[(table.comparison == report.comparisons[0].title) & (table.policy == AWKWARD)]
    last = own[(own.run == 1) & (own.seed == report.seeds[1]) & (own.time == 20)]
    world = ecogym.Simulation(SMALL_MEADOW, report.seeds[1], {"rabbit": "fsm-tuned"})
    world.run(20)
    assert dict(zip(last.quantity, last.value, strict=True)) == world.populations()


def test_pandas_reads_the_folders_tables_as_they_are(report, tmp_path):
    report.save(tmp_path)
    for name, rows in (("scores", report.score_rows()), ("curves", report.curve_rows())):
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"{name}.csv"), pd.DataFrame(rows))
    assert np.isnan([row["value"] for row in report.score_rows()]).any()


def texts_in(path):
    return [it.text for it in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def test_a_vector_plot_holds_text_and_not_its_outlines(report, tmp_path):
    report.comparisons[0].plot(tmp_path / "plot.SVG")
    assert {"time (minutes)", *AWKWARD.split("\n")} <= set(texts_in(tmp_path / "plot.SVG"))
    report.comparisons[0].plot(tmp_path / "plot.pdf")
    document = (tmp_path / "plot.pdf").read_bytes()
    assert all(it in document for it in (b"%PDF", b"/FontFile2", b"/ToUnicode"))
    assert b"/Type3" not in document


def test_an_unknown_format_is_refused_before_anything_is_written(report, tmp_path):
    with pytest.raises(ecogym.EcogymError, match="Did you mean 'svg'"):
        report.save(tmp_path, plot_format="svgg")
    with pytest.raises(ecogym.EcogymError, match="Unknown plot format ''"):
        report.comparisons[0].plot(tmp_path / "plot")
    assert not list(tmp_path.iterdir())


def test_the_command_prints_the_table_and_writes_vector_plots(ecogym_says, tmp_path):
    line = "evaluate random --on RabbitPriority-v0 --seeds 4 --csv --out kept --plot-format svg"
    printed, kept = ecogym_says(line), tmp_path / "kept"
    assert {it.name for it in kept.iterdir()} == {"report.json", "scores.csv", "plot-1.svg"}
    assert printed == (kept / "scores.csv").read_text()
    assert "random" in texts_in(kept / "plot-1.svg")
    table = pd.read_csv(io.StringIO(printed)).query("policy == 'fsm' and score == 'return'")
    [stored] = json.loads((kept / "report.json").read_text())["comparisons"]
    assert list(table.value) == pytest.approx(stored["scores"]["fsm"]["return"]["samples"][0])
    assert set(table.on) == {"RabbitPriority-v0"}
