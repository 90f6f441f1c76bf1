from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from ecogym.errors import EcogymError
from ecogym.evolution.breeding import Breeding, next_generation
from ecogym.evolution.crossover import from_second_parent
from ecogym.evolution.loop import evolve
from ecogym.evolution.search import Search


class Shrinking(Search):
    """Looks for the shortest vector."""

    name = "vectors"

    def __init__(self, interrupt_at=None, enough=1.0, **breeding):
        self.breeding = Breeding(**{"staleness": 2, **breeding})
        self.interrupt_at, self.enough = interrupt_at, enough

    def settings(self):
        return {"breeding": self.breeding.model_dump()}

    def founders(self, rng):
        return list(rng.normal(size=(30, 5)))

    def score(self, genomes, generation, mapper):
        if generation == self.interrupt_at:
            raise KeyboardInterrupt
        return [-length for length in mapper(np.linalg.norm, genomes)]

    def advance(self, parents, score, rng):
        return next_generation(parents, self.breeding, self.mate, score, rng)

    def mate(self, mother, father, rng):
        child = np.where(from_second_parent(5, "two-point", rng), father, mother)
        return [child + rng.normal(0, 0.05, 5)]

    def pack(self, genomes):
        return {"vectors": np.array(genomes)}

    def unpack(self, arrays):
        return list(arrays["vectors"])

    def finished(self, outcome):
        return outcome.best_fitness > self.enough

    def write_results(self, outcome, folder):
        (folder / "best.txt").write_text(repr(outcome.best_fitness))


def assert_same(one, other):
    assert one.history == other.history
    assert np.array_equal(one.population.genomes, other.population.genomes)
    assert np.array_equal(one.best, other.best)


def test_fitness_rises_and_the_best_ever_is_kept():
    outcome = evolve(Shrinking(elite=0), 30)
    assert outcome.best_fitness > outcome.history[0]["best"] / 5
    assert outcome.best_fitness == max(row["best"] for row in outcome.history)
    assert outcome.best_fitness == -np.linalg.norm(outcome.best)


def test_the_seed_decides_the_run_and_workers_do_not():
    assert_same(evolve(Shrinking(), 3, seed=1), evolve(Shrinking(), 3, seed=1, workers=2))
    assert evolve(Shrinking(), 3, seed=1).history != evolve(Shrinking(), 3, seed=2).history


def test_ctrl_c_keeps_the_best_and_resuming_is_exact(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        evolve(Shrinking(interrupt_at=4), 9, out=tmp_path)
    assert (tmp_path / "best.txt").read_text() == repr(evolve(Shrinking(), 4).best_fitness)
    assert_same(evolve(Shrinking(), 9, out=tmp_path, resume=True), evolve(Shrinking(), 9))
    assert len((tmp_path / "history.csv").read_text().splitlines()) == 10


def test_a_run_stopped_before_its_first_checkpoint_resumes(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        evolve(Shrinking(interrupt_at=0), 3, out=tmp_path)
    assert_same(evolve(Shrinking(), 3, out=tmp_path, resume=True), evolve(Shrinking(), 3))


def test_tensorboard_shows_each_generation_once(tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    evolve(Shrinking(), 2, out=tmp_path)
    early = (tmp_path / "checkpoint.safetensors").read_bytes()
    evolve(Shrinking(), 3, out=tmp_path, resume=True)
    (tmp_path / "checkpoint.safetensors").write_bytes(early)
    outcome = evolve(Shrinking(), 5, out=tmp_path, resume=True)
    logged = events.EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    points = logged.Scalars("evolution/mean")
    assert [point.step for point in points] == [1, 2, 3, 4, 5]
    assert [p.value for p in points] == pytest.approx([row["mean"] for row in outcome.history])


def test_a_search_can_stop_early():
    history = evolve(Shrinking(enough=-0.3), 100).history
    assert history[-1]["best"] > -0.3 >= history[-2]["best"]


def test_a_used_folder_is_left_alone(tmp_path):
    evolve(Shrinking(), 2, out=tmp_path)
    saved = (tmp_path / "checkpoint.safetensors").read_bytes()
    with pytest.raises(EcogymError, match="--resume"):
        evolve(Shrinking(), 2, out=tmp_path)
    with pytest.raises(EcogymError, match=r"seed was 0 and is 1; breeding\.elite was 0\.05"):
        evolve(Shrinking(elite=0.5), 4, seed=1, out=tmp_path, resume=True)
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == saved


@pytest.mark.parametrize("resume", [False, True])
def test_a_second_run_in_the_folder_of_a_live_one_is_refused(tmp_path, resume):
    class Disturbed(Shrinking):
        def score(self, genomes, generation, mapper):
            with ThreadPoolExecutor() as thread, pytest.raises(EcogymError, match="in use"):
                thread.submit(evolve, Shrinking(), 9, out=tmp_path, resume=resume).result()
            return super().score(genomes, generation, mapper)

    assert_same(evolve(Disturbed(), 2, out=tmp_path), evolve(Shrinking(), 2))
    assert_same(evolve(Shrinking(), 3, out=tmp_path, resume=True), evolve(Shrinking(), 3))


def test_a_resumed_run_may_change_what_the_search_calls_adjustable(tmp_path):
    class Adjustable(Shrinking):
        adjustable = ("enough",)

        def settings(self):
            return super().settings() | {"enough": self.enough}

    assert len(evolve(Adjustable(enough=-9), 3, out=tmp_path).history) == 1
    assert_same(evolve(Adjustable(), 3, out=tmp_path, resume=True), evolve(Shrinking(), 3))


def test_progress_counts_jobs_in_the_words_of_the_search(monkeypatch, capsys):
    monkeypatch.setattr("ecogym.runtime.progress.SECONDS_BETWEEN_LINES", 0)
    search = Shrinking()
    search.generation_word, search.job_word = "round", "vector"
    evolve(search, 2)
    lines = capsys.readouterr().err.splitlines()
    assert lines[29] == "Evolving vectors: 0% round 1, vector 30"
    assert lines[31].startswith("Evolving vectors: 50% round 2, vector 1, best -")


def test_a_damaged_checkpoint_is_refused_by_name(tmp_path):
    evolve(Shrinking(), 2, out=tmp_path)
    path = tmp_path / "checkpoint.safetensors"
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(EcogymError, match=r"checkpoint\.safetensors is damaged"):
        evolve(Shrinking(), 4, out=tmp_path, resume=True)


def test_a_score_that_is_not_a_number_is_refused():
    search = Shrinking()
    search.score = lambda genomes, generation, mapper: [np.nan] * len(genomes)
    with pytest.raises(EcogymError, match="finite"):
        evolve(search, 2)
