"""What RLlib's runners and learner make of every id. Nothing here starts Ray."""

from collections import Counter, defaultdict

import numpy as np
import pytest
from ids import ECOSYSTEMS, JOINTS, LIVELY, brief
from ray.rllib.algorithms.ppo import PPOConfig

import ecogym
from ecogym.envs.registry import GYMNASIUM
from ecogym.seeds import WORLDS_PER_RUN, evaluation_seed, training_seed
from ecogym.tasks.suite.task import task_of
from ecogym.training.rllib.envs import MultiAgentEcosystem, configure_rllib
from ecogym.training.rllib.runners import first_seed

STEPS = 24
WORLD = ecogym.Scenario.load("meadow").scaled(area=0.02)
# Lives of a few seconds, with litters every few steps.
BRIEF = WORLD.changed(
    species={
        "rabbit": {
            "count": 30,
            "gestation": 1,
            "reach": 6,  # or animals that steer at random may never meet
            "genes": {"age_limit": {"mean": 30}, "max_urge": {"mean": 1}},
        }
    }
)


@pytest.fixture(autouse=True)
def no_implicit_ray(monkeypatch):
    monkeypatch.setattr("ray._private.auto_init_hook.enable_auto_connect", False)


def config_for(env_id, *, seed=0, envs=1, **options):
    config = configure_rllib(PPOConfig(), env_id, **options).debugging(seed=seed)
    config.env_runners(num_env_runners=0, num_envs_per_env_runner=envs)
    return config.rl_module(model_config={"fcnet_hiddens": [8]})


def runner_of(config, index=0):
    return config.env_runner_cls(config=config, worker_index=index)


def living(simulation):
    animals = simulation.animals()
    return [f"{kind}_{it}" for kind, it in zip(animals["species"], animals["id"], strict=True)]


class Witness:
    """Meddles with a runner's world before each step, and notes what the world itself reports."""

    def __init__(self, runner, meddle=lambda simulation, step: None):
        self.env = runner.env.envs[0].unwrapped.ecosystem
        self.meddle, self.step = meddle, 0
        self.acted, self.died, self.children = Counter(), set(), Counter()
        self.rewards = defaultdict(list)
        self._step, self.env.step = self.env.step, self.observe

    def observe(self, actions):
        simulation, self.step = self.env.simulation, self.step + 1
        assert set(actions) <= set(living(simulation))
        self.meddle(simulation, self.step)
        result = self._step(actions)
        self.acted.update(actions.keys())
        self.died |= actions.keys() - set(living(simulation))
        for agent in actions:
            self.rewards[agent].append(result[1][agent])
        return result


def sample_episode(runner, fragment):
    """The chunks of one episode, in fragments of so many steps of the world."""
    chunks = []
    while not (chunks and chunks[-1].is_done):
        new = runner.sample(num_timesteps=fragment)
        chunks += [it for it in new if it.id_ == (chunks or new)[0].id_]
    return chunks


def lives_in(chunks):
    lives = defaultdict(list)
    for chunk in chunks:
        for agent, part in chunk.agent_episodes.items():
            lives[agent].append(part)
    return lives


def ecosystem_runner(env_id, scenario=WORLD, steps=STEPS, **options):
    config = config_for(env_id, scenario=scenario, max_cycles=steps, **options)
    return runner_of(config.multi_agent(count_steps_by="env_steps"))


def first_episode_only(witness, runner):
    """Stop the witness when the runner moves on to the next world."""
    reset = witness.env.reset

    def counted(*arguments):
        if witness.step:
            witness.env.step = witness._step
        return reset(*arguments)

    witness.env.reset = counted


def churn(simulation, step):
    """A death and a birth in every step, the first and the last too. Some live for one step."""
    ids = simulation.animals()["id"]
    simulation.remove(ids[-1 if step % 3 == 0 else 0])
    simulation.spawn("rabbit" if step % 4 else "wolf")


def everyone_dies(simulation, step):
    if step == 14:
        simulation.remove(simulation.animals()["id"])


def everyone_dies_as_one_is_born(simulation, step):
    everyone_dies(simulation, step)
    if step == 14:
        simulation.spawn("rabbit")


def everyone_dies_in_the_last_step(simulation, step):
    everyone_dies(simulation, 14 if step == STEPS else 0)


@pytest.mark.slow
@pytest.mark.parametrize("fragment", [1, 2, 7])
@pytest.mark.parametrize(
    "meddle", [churn, everyone_dies, everyone_dies_as_one_is_born, everyone_dies_in_the_last_step]
)
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_each_life_gets_one_last_transition(env_id, meddle, fragment):
    runner = ecosystem_runner(env_id)
    witness = Witness(runner, meddle)
    first_episode_only(witness, runner)
    lives = lives_in(sample_episode(runner, fragment))

    assert {agent: sum(map(len, parts)) for agent, parts in lives.items()} == witness.acted
    assert witness.died
    assert (witness.died < lives.keys()) == (meddle is churn)
    for agent, parts in lives.items():
        died = agent in witness.died
        ends = [(part.is_terminated, part.is_truncated) for part in parts]
        assert ends == [(False, False)] * (len(parts) - 1) + [(died, not died)]
        assert {part.module_id for part in parts} == {agent.split("_")[0]}
    assert sum(it.agent_steps() for it in runner.sample(num_timesteps=3)) > 0


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_returns_and_last_steps_match_the_event_table(env_id):
    runner = ecosystem_runner(env_id, BRIEF, 90, reward="offspring")
    env = runner.env.envs[0].unwrapped.ecosystem
    children, born_at, died_at, clock = Counter(), {}, {}, 0
    chunks = []
    while not (chunks and chunks[-1].is_done):
        chunks += runner.sample(num_timesteps=1)
        events, clock = env.simulation.events(), clock + 1
        for event, subject, *parents in zip(
            *(events[column] for column in ("event", "subject", "other", "second")), strict=True
        ):
            if event == "birth":
                born_at[subject] = clock
                children.update(it for it in parents if it not in died_at)
            elif event == "death":
                died_at[subject] = clock

    assert born_at
    assert died_at
    for agent, parts in lives_in(chunks).items():
        number = int(agent.split("_")[1])
        assert sum(part.get_return() for part in parts) == children[number]
        assert born_at.get(number, 0) + sum(map(len, parts)) == died_at.get(number, clock)
        assert parts[-1].is_terminated == (number in died_at)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_the_loss_holds_living_animals_only_and_no_return_spans_two_lives(env_id):
    def one_a_step(outcomes):
        return np.ones(len(outcomes))

    runner = ecosystem_runner(env_id, reward=one_a_step)
    witness = Witness(runner, churn)
    chunks = [chunk for _ in range(3) for chunk in runner.sample(num_timesteps=8)]
    expected = defaultdict(list)  # with a reward of 1 and no discount: the steps left, and then
    for parts in lives_in(chunks).values():  # the value of going on, which is set to 1,000
        for part in parts:
            beyond = 0 if part.is_terminated else 1000
            expected[part.module_id] += [beyond + left + 1 for left in range(len(part))]
    assert sum(map(len, expected.values())) == witness.acted.total()

    config = runner.config.copy(copy_frozen=False).training(gamma=1.0, lambda_=1.0)
    learner = config.build_learner(spaces=runner.get_spaces())
    for module in learner.module.values():
        weights, bias = module.vf.parameters()
        weights.data.zero_()
        bias.data.fill_(1000)
    batch = learner._learner_connector(
        rl_module=learner.module, batch={}, episodes=chunks, shared_data={}
    )
    assert batch.keys() == {"rabbit", "wolf"}
    for species, rows in batch.items():
        assert sorted(rows["value_targets"][rows["loss_mask"]].tolist()) == sorted(
            expected[species]
        )


def test_no_name_returns_and_no_statistic_grows_with_births():
    def turn_over(simulation, step):
        simulation.remove(simulation.animals()["id"][:-1])
        simulation.spawn("rabbit", 12)

    runner = ecosystem_runner("EcosystemPriority-v0", steps=30)
    witness = Witness(runner, turn_over)
    lives = lives_in(sample_episode(runner, 5))
    metrics = runner.get_metrics()

    assert len(lives) > 20 * len(living(ecogym.Simulation(WORLD)))
    assert max(witness.acted.values()) <= 2
    assert metrics["decisions"].peek() == witness.acted.total()
    assert metrics["lives"]["rabbit"]["births"].peek() == 12 * 29
    assert sum(it["deaths"].peek() for it in metrics["lives"].values()) == len(witness.died)
    assert "rabbit_" not in str(metrics)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", GYMNASIUM)
def test_a_runner_plays_the_worlds_of_its_training_seeds(env_id):
    episodes = runner_of(config_for(env_id, seed=5, envs=2), index=3).sample(num_timesteps=12)
    assert len(episodes) == 2
    for world, episode in enumerate(episodes, start=6):
        with ecogym.make(env_id) as env:
            seen = [env.reset(seed=training_seed(5, world))[0]]
            steps = [env.step(action) for action in episode.get_actions()]
        np.testing.assert_array_equal(episode.get_observations(), seen + [it[0] for it in steps])
        np.testing.assert_allclose(episode.get_rewards(), [it[1] for it in steps], rtol=1e-6)


@pytest.mark.parametrize("env_id", ECOSYSTEMS)
def test_an_ecosystem_runner_starts_in_the_world_of_its_training_seed(env_id):
    runner = runner_of(config_for(env_id, seed=5, scenario=WORLD), index=3)
    (episode,) = runner.sample(num_timesteps=1)
    env = ecogym.make_parallel(env_id, scenario=WORLD, species=["rabbit", "wolf"])
    observations, _ = env.reset(seed=training_seed(5, 3))
    np.testing.assert_equal(episode.get_observations(0), observations)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", [it for it in ecogym.SUITE if it not in GYMNASIUM])
def test_a_teams_runner_has_an_agent_for_each_life(env_id):
    task, options = task_of(env_id), brief(env_id) | {"control": True}
    config = config_for(env_id, **options)
    assert list(config.policies) == [task.species]
    chunks = sample_episode(runner := runner_of(config), 7)
    lives = [life for it in chunks for life in it.agent_episodes.values() if life.is_done]
    assert len({it.agent_id for it in lives}) == len(lives) > task.seats
    assert {(it.is_terminated, it.is_truncated) for it in lives} == {(True, False), (False, True)}
    policy = ecogym.as_policy(runner.module, runner.env.envs[0].unwrapped)
    assert (policy.layout, policy.card["task"]) == (task.layout(control=True), env_id)


@pytest.mark.slow
def test_a_runner_for_joints_has_each_trotters_life_and_exports_a_gait():
    config = config_for(JOINTS, scenario=LIVELY, max_cycles=30)  # which the newborn outlast
    assert list(config.policies) == ["trotter"]
    chunks = sample_episode(runner := runner_of(config), 7)
    lives = [life for it in chunks for life in it.agent_episodes.values() if life.is_done]
    assert len({it.agent_id for it in lives}) == len(lives) > LIVELY.species["trotter"].count
    assert {(it.is_terminated, it.is_truncated) for it in lives} == {(True, False), (False, True)}
    policy = ecogym.as_policy(runner.module, runner.env.envs[0].unwrapped)
    assert policy.layout == ecogym.load_policy("gait").layout


def test_runners_runs_and_evaluations_share_no_world():
    configs = [config_for("RabbitPriority-v0", seed=seed, envs=4) for seed in (0, 1, 2)]
    seeds = [first_seed(it, runner) + k for it in configs for runner in range(3) for k in range(4)]
    assert len(set(seeds)) == 36
    assert min(seeds) > evaluation_seed(WORLDS_PER_RUN)
    configs[0].in_evaluation = True
    assert first_seed(configs[0], 1) == evaluation_seed(4)


def test_species_with_a_decider_are_not_agents():
    config = config_for("EcosystemPriority-v0", scenario=WORLD, deciders={"Wolf": "fsm"})
    assert set(config.policies) == {"rabbit"}


def test_a_bad_action_is_refused_before_anything_changes():
    env = MultiAgentEcosystem({"scenario": WORLD})
    actions = dict.fromkeys(env.reset(seed=0)[0], 0)
    before = env.ecosystem.simulation.digest()
    for bad in ({"rabbit_999": 0}, {env.agents[-1]: 5}, {env.agents[-1]: np.nan}):
        with pytest.raises(ecogym.EcogymError):
            env.step(actions | bad)
    assert env.ecosystem.simulation.digest() == before


@pytest.mark.parametrize("env_id", ["RabbitPriority-v0", "EcosystemPriority-v0"])
def test_an_unknown_option_is_refused_in_the_driver(env_id):
    with pytest.raises(ecogym.EcogymError, match="Did you mean 'reward'"):
        configure_rllib(PPOConfig(), env_id, rewards="offspring")


def test_a_species_that_has_died_out_counts_as_zero_steps_and_not_as_nan():
    def kill_wolves(simulation, step):
        animals = simulation.animals()
        simulation.remove(animals["id"][animals["species"] == "wolf"])

    runner = ecosystem_runner("EcosystemPriority-v0", steps=30)
    Witness(runner, kill_wolves)
    counts = []
    for _ in range(3):
        runner.sample(num_timesteps=3)
        counts.append(int(runner.get_metrics()["num_agent_steps_sampled"]["wolf"]))
    assert counts[0] > 0
    assert counts[1:] == [0, 0]


@pytest.mark.slow
@pytest.mark.parametrize("seats", [None, {"rabbit": 10}])
def test_a_runner_has_many_randomised_worlds_and_counts_the_successes_of_their_lives(seats):
    options = {"scenario": BRIEF, "duration": 25, "randomise": {"terrain.depth": (70, 90)}}
    options |= {"seats": seats} if seats else {"species": ["rabbit"]}
    config = configure_rllib(PPOConfig(), "EcosystemPriority-v0", num_worlds=3, **options)
    runner = runner_of(config.env_runners(num_env_runners=0).debugging(seed=0))
    episodes = [it for it in runner.sample(num_episodes=3) if it.is_done]
    envs = [it.unwrapped.ecosystem for it in runner.env.envs]
    assert len({it._world().scenario_of(0).terrain.depth for it in envs}) == len(episodes) == 3
    lives = [life for it in episodes for life in it.agent_episodes.values()]
    successes = [life.get_infos(-1)["is_success"] for life in lives if len(life)]
    assert 0 < sum(successes) < len(successes) > 3 * 10
    assert runner.get_metrics()["curriculum"]["successes"] == sum(successes)
