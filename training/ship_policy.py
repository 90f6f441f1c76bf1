"""Copy a trained policy into policies/, with scores from `ecogym evaluate --out` on its card."""

import argparse
import json
from pathlib import Path

import ecogym


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policy", help="a policy's file or run folder")
    parser.add_argument(
        "reports", nargs="*", type=Path, help="JSON reports that list it by its name"
    )
    parser.add_argument("--into", type=Path, default=Path("policies"))
    arguments = parser.parse_args()

    policy = ecogym.load_policy(arguments.policy)
    policy.card["scores"] = {
        comparison["title"]: {
            score: {key: found[key] for key in ("mean", "low", "high")}
            for score, found in comparison["scores"][policy.name].items()
        }
        for report in arguments.reports
        for comparison in json.loads(report.read_text())["comparisons"]
    }
    policy.save(path := arguments.into / f"{policy.name}.safetensors")
    print(path)


if __name__ == "__main__":
    main()
