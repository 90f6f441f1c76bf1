"""Reruns the three experiments of Atterfors et al. (2021), and draws their plots."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ecogym
from ecogym.evaluation.comparison import Comparison
from ecogym.evaluation.estimates import Estimate, difference, estimate
from ecogym.evaluation.trials import Result
from ecogym.rendering.plots import plot_panels
from ecogym.runtime.files import claim_folder, write_json
from ecogym.world.codes import TRAIT_NAMES

TERRAINS = {
    "seed 0": ("meadow", 0),
    "seed 32536": ("meadow", 32536),
    "seed 32536, hilly": ("meadow-hilly", 32536),
}
PLOTTED_TRAITS = (
    *("max_speed", "age_limit", "max_energy", "max_urge"),
    *("view_radius", "hearing_radius", "size", "neutral"),
)
LEAST_BORN = 100  # a generation counts if every world has had so many born in it


def deciders(out: Path, options: dict[str, Any]) -> list[Comparison]:
    learned = ["rabbit-priority", "rabbit-steering"]
    report = ecogym.evaluate(learned, "fsm", ["meadow", "meadow-no-wolves"], **options)
    write_json(out / "deciders.json", report.as_dict())
    for comparison, name in zip(report.comparisons, ("wolves", "no-wolves"), strict=True):
        comparison.plot(out / f"deciders-{name}.png")
    print(report, end="\n\n", flush=True)
    return report.comparisons


def terrain(out: Path, options: dict[str, Any]) -> None:
    """Each land is fixed, and only what lives on it differs from world to world."""
    lands = [
        ecogym.Scenario.load(name).changed(terrain={"seed": seed})
        for name, seed in TERRAINS.values()
    ]
    report = ecogym.evaluate("fsm", on=lands, **options)
    results = {
        land: it.results["fsm"] for land, it in zip(TERRAINS, report.comparisons, strict=True)
    }
    comparison = Comparison(
        f"Three lands under fsm, {len(report.seeds)} runs on each", results, "seed 32536"
    )
    write_json(out / "terrain.json", comparison.as_dict())
    comparison.plot(out / "terrain.png")
    print(comparison.table(), end="\n\n", flush=True)


def trait_changes(worlds: Sequence[Result], generations: int) -> dict[str, NDArray[np.float64]]:
    """Each trait's mean, as a percentage above the founders', by world and generation."""
    means = {
        trait: np.array(
            [
                [it["traits"][trait]["mean"] for it in world.generations[:generations]]
                for world in worlds
            ]
        )
        for trait in TRAIT_NAMES
    }
    return {trait: 100 * (values / values[:, :1] - 1) for trait, values in means.items()}


def traits(out: Path, with_wolves: Comparison, without: Comparison) -> None:
    """Selection is told from drift by the neutral gene, which mutates like the others."""
    runs = {"with wolves": with_wolves.results["fsm"][0], "without": without.results["fsm"][0]}
    generations = 1 + min(
        max((it["generation"] for it in world.generations if it["count"] >= LEAST_BORN), default=0)
        for worlds in runs.values()
        for world in worlds
    )
    changes = {label: trait_changes(worlds, generations) for label, worlds in runs.items()}
    panels = {trait: {label: changes[label][trait] for label in runs} for trait in PLOTTED_TRAITS}
    title = "Rabbits' mean traits, % above the founders'"
    plot_panels(out / "traits.png", title, "generation", np.arange(generations), panels)

    def shown(found: Estimate) -> str:
        return f"{found.mean:+.1f} [{found.low:+.1f}, {found.high:+.1f}]".ljust(26)

    print(
        f"% change by generation {generations - 1}. For each trait, less that of the neutral gene."
    )
    print("".ljust(16) + "".join(label.ljust(26) for label in runs))
    for trait in TRAIT_NAMES:
        ends = [(it[trait][None, :, -1], it["neutral"][None, :, -1]) for it in changes.values()]
        found = [
            estimate(own) if trait == "neutral" else difference(own, drift) for own, drift in ends
        ]
        print(trait.ljust(16) + "".join(map(shown, found)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/paper"))
    parser.add_argument(
        "--seeds", type=int, default=20, help="worlds; the terrains get half as many"
    )
    parser.add_argument("--duration", default="2h")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    out = claim_folder(arguments.out, "Choose another with --out.")
    options = {"duration": arguments.duration, "workers": arguments.workers, "progress": True}
    traits(out, *deciders(out, options | {"seeds": arguments.seeds}))
    print()
    terrain(out, options | {"seeds": max(arguments.seeds // 2, 1)})


if __name__ == "__main__":
    main()
