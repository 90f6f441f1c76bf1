"""`ecogym demo`"""

import itertools
import sys
from pathlib import Path
from typing import Annotated

import typer

ARENA = "RabbitPriority-v0"
RECIPE = "rabbit-priority"
BASELINES = ["fsm", "random"]
TASK, LEARNER = "PackHunt-v0", "pack-hunt-learned"
_FRAMES = 150


def demo(
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default runs/demo-N.")] = None,
    steps: Annotated[int, typer.Option(help="Of training.")] = 1_000_000,
    seed: Annotated[int, typer.Option(help="Of training.")] = 0,
    worlds: Annotated[int, typer.Option(help="Meadows for each policy.")] = 5,
    duration: Annotated[str, typer.Option(help="Of each meadow.")] = "30min",
) -> None:
    """Train a rabbit with PPO, release it into the meadow, and compare it with the FSM.

    It also shows shipped wolves that have learned to hunt better than their script.
    """
    import ecogym
    from ecogym.errors import whole_number
    from ecogym.rendering.animation import save_film
    from ecogym.settings import parse_duration
    from ecogym.simulation.films import frames_of
    from ecogym.training.run import train

    seconds, worlds = parse_duration(duration), whole_number("--worlds", worlds, 1)
    unused = (path for n in itertools.count(1) if not (path := Path(f"runs/demo-{n}")).exists())
    out = out or next(unused)

    _say(f"1/5 Training a rabbit in {ARENA}")
    policy = ecogym.load_policy(train(RECIPE, out, name="ppo", seed=seed, steps=steps))

    _say("2/5 Testing it in arenas that it has not seen")
    in_arenas = ecogym.evaluate(policy, BASELINES, on=ARENA, progress=True)
    print(in_arenas.comparisons[0].table(), end="\n\n", flush=True)

    _say("3/5 Releasing it into the meadow")
    in_meadows = ecogym.evaluate(
        policy, BASELINES, "meadow", worlds, duration=seconds, progress=True
    )
    print(in_meadows, end="\n\n", flush=True)
    in_meadows.comparisons[0].plot(out / "populations.png")

    _say(f"4/5 Comparing a shipped learner with the best script for {TASK}")
    print(ecogym.evaluate(LEARNER, on=TASK, progress=True), end="\n\n", flush=True)

    _say("5/5 Filming your rabbit")
    patch = ecogym.Scenario.load("meadow").scaled(area=1 / 9)
    simulation = ecogym.Simulation(patch, in_meadows.seeds[0], {"rabbit": policy})
    simulation.run(60)
    save_film(out / "meadow.gif", frames_of(simulation, _FRAMES - 1, 512), fps=12.5)
    for name in ("policy.safetensors", "populations.png", "meadow.gif"):
        print(out / name)


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
