"""`ecogym list`"""


def catalogue() -> None:
    """Show the environments, scenarios, policies and recipes."""
    from ecogym.deciders.loading import load_policy, policy_names
    from ecogym.envs.registry import MULTI_AGENT, env_ids
    from ecogym.scenario.scenario import Scenario
    from ecogym.training.recipe import Recipe

    sections = {
        "Environments": {
            it: "PettingZoo" if it in MULTI_AGENT else "Gymnasium" for it in env_ids()
        },
        "Scenarios": {it: Scenario.load(it).description for it in Scenario.presets()},
        "Policies": {
            it: "any layout" if it == "random" else str(load_policy(it).layout)
            for it in policy_names()
        },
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
