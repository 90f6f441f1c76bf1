"""What to try when a policy fails for a known reason."""

from collections.abc import Iterator, Mapping, Sequence

from ecogym.deciders.layouts import drives_joints
from ecogym.deciders.policy import Policy
from ecogym.envs.registry import ARENA_IDS, MULTI_AGENT
from ecogym.evaluation.trials import Result


def advice_on(
    groups: Mapping[str, Sequence[Policy]], results: Mapping[str, list[list[Result]]]
) -> Iterator[str]:
    """A note on each label whose runs under the paper's reward died out in any world."""
    for label, policies in groups.items():
        worlds = [
            world
            for policy, run in zip(policies, results[label], strict=True)
            if _was_paid_as_in_the_paper(policy)
            for world in run
        ]
        if lost := sum(map(_died_out, worlds)):
            yield (
                f"{label} died out in {lost} of {len(worlds)} trials. It was trained under the "
                'paper\'s reward, "classic", which does little to keep a population fed.\n'
                'Try training with reward="thrive" (`ecogym train --set options.reward=thrive`).'
            )


def _died_out(world: Result) -> bool:
    """In an ecosystem; or in an invasion, where its line may end alone or with the species."""
    return world.scores.get("survived") == 0 or not world.scores.get("final_share", 1) > 0


def _was_paid_as_in_the_paper(policy: Policy) -> bool:
    if drives_joints(policy.layout):
        return False
    match policy.card:
        case {"reward": reward} | {"recipe": {"options": {"reward": reward}}}:
            return isinstance(reward, str) and reward.strip().casefold() == "classic"
        case {"recipe": {"env": str(env_id)}}:
            return env_id in (*ARENA_IDS, *MULTI_AGENT)  # whose default it is
    return False
