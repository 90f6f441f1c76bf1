"""The evolution of the ant, on the generation loop that all searches share."""

from importlib import metadata
from pathlib import Path
from typing import Any

from ecogym.ant.batch import Ants
from ecogym.ant.brain import Perceptron, Widths
from ecogym.ant.layout import ANT
from ecogym.ant.lives import AntLives
from ecogym.ant.pictures import picture
from ecogym.ant.playing import play
from ecogym.ant.settings import Habitat
from ecogym.deciders.policy import Policy
from ecogym.evolution.checkpoint import started_with
from ecogym.evolution.programming import Individual, Programming, ProgrammingSearch, steps_taken
from ecogym.evolution.reporting import plot_fitness
from ecogym.evolution.search import Outcome
from ecogym.rendering.animation import save_film
from ecogym.runtime.files import write_json
from ecogym.world.records import Table

GENERATIONS = 1000
SUMMARY_FILE = "summary.json"
SHOWN_WORLDS = 100  # seeded from 0 up, and so new to the champion
FILMED_STEPS = 150


class AntSettings(Programming):
    """Everything that decides a run, besides its seed."""

    hidden: Widths = [12]  # noqa: RUF012
    world: Habitat = Habitat()


class AntSearch(ProgrammingSearch):
    """Evolves the ant's network. The keywords are those of `AntSettings`."""

    name = "ant"

    def __init__(self, **settings: Any) -> None:
        options = AntSettings.parse(settings, "The ant's settings")
        self.habitat, self.brain = options.world, Perceptron(ANT, options.hidden)
        super().__init__(self.brain.length, AntLives(self.habitat, self.brain), options)

    def policy(self, outcome: Outcome[Individual]) -> Policy:
        """The champion, as a policy for `AntForage-v0`."""
        policy = self.brain.policy(self.name, self.champion(outcome))
        policy.card = {
            "ecogym": metadata.version("ecogym"),
            "steps": steps_taken(outcome),
            "generations": len(outcome.history),
            "evolution": self.settings(),
        }
        return policy

    def write_results(self, outcome: Outcome[Individual], folder: Path) -> None:
        policy = self.policy(outcome)
        if start := started_with(folder, self.name):
            policy.card["seed"] = start.seed
        policy.save(folder / "policy.safetensors")
        frames: list[Table] = []

        def film(ants: Ants) -> None:
            if len(frames) < FILMED_STEPS:
                frames.append(picture(ants, 0))

        scores = play(policy, self.habitat, range(SHOWN_WORLDS), film)
        summary = {
            "format": 1,
            "generations": len(outcome.history),
            "worlds": SHOWN_WORLDS,
            **{name: values.mean() for name, values in scores.items()},
            "run_seconds": outcome.seconds,
        }
        write_json(folder / SUMMARY_FILE, summary)
        plot_fitness(folder / "fitness.png", outcome.history, "mean return of a generation's lives")
        save_film(folder / "champion.gif", frames, fps=12.5)
