"""`ecogym list`"""


def catalogue() -> None:
    """Show the environments, scenarios, policies and recipes."""
    from ecogym.deciders.loading import policy_names
    from ecogym.envs.registry import MULTI_AGENT, env_ids
    from ecogym.scenario.scenario import Scenario
    from ecogym.suite import SOLO_IDS, SUITE
    from ecogym.tasks.suite.task import task_of
    from ecogym.training.recipe import Recipe

    sections = {
        "Environments": {
            it: "PettingZoo" if it in MULTI_AGENT else "Gymnasium"
            for it in env_ids()
            if it not in SUITE
        },
        "The suite": {
            it: f"{task_of(it).skill} ({'Gymnasium, ' * (it in SOLO_IDS)}PettingZoo)"
            for it in SUITE
        },
        "Scenarios": {it: Scenario.load(it).description for it in Scenario.presets()},
        "Policies": {it: _layout_of(it) for it in policy_names()},
        "Recipes": {
            it: Recipe.load(it).description
            for it in Recipe.shipped()
            if not it.startswith("default")
        },
    }
    for title, entries in sections.items():
        print(title)
        for name, note in entries.items():
            print(f"  {name:<24}{note}")


def _layout_of(policy: str) -> str:
    from ecogym.deciders.loading import load_policy
    from ecogym.errors import MissingExtraError

    try:
        return "any layout" if policy == "random" else str(load_policy(policy).layout)
    except MissingExtraError:
        return "needs the onnx extra"
