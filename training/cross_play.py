"""Set the rabbits of an arms race against its wolves, generation by generation."""

import argparse
from pathlib import Path

import ecogym

SCORES = ("population", "wolf_population", "deaths_by_predation")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the --out of arms_race.py")
    parser.add_argument("--generations", type=int, nargs="*", default=[1, 3], help="earlier ones")
    parser.add_argument("--seeds", type=int, default=4, help="savannas for each pair")
    parser.add_argument("--duration", default="30min")
    parser.add_argument("--workers", type=int, default=1)
    options = parser.parse_args()

    endings = [*(f"-{it}" for it in options.generations), ""]
    rabbits, wolves = (
        [
            ecogym.load_policy(f"savanna-{name}-script"),
            *(
                ecogym.load_policy(options.folder / f"savanna-{name}{it}.safetensors")
                for it in endings
            ),
        ]
        for name in ("rabbit", "wolf")
    )
    print("Mean rabbits, mean wolves, and the share of rabbits' deaths that wolves cause.\n")
    print("| |", " | ".join(it.name for it in rabbits), "|")
    print("|---" * (len(rabbits) + 1) + "|")
    for wolf in wolves:
        trials = {"seeds": options.seeds, "duration": options.duration, "workers": options.workers}
        report = ecogym.evaluate(
            rabbits[1:], rabbits[0], "savanna", deciders={"wolf": wolf}, **trials
        )
        means = ([report.scores[it.name][score].mean for score in SCORES] for it in rabbits)
        cells = ("{:.0f}, {:.0f}, {:.0%}".format(*it) for it in means)
        print(f"| {wolf.name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
