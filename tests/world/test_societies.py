import numpy as np
import pytest
from scenes import Scene, always, only, steering

import ecogym
from ecogym.world.codes import Intent, State
from ecogym.world.mechanisms.society.state import Trait

FRUGAL = dict.fromkeys(["resting_cost", "moving_cost", "resting_thirst", "moving_thirst"], 0)
FULL = {"energy": 100, "hydration": 100}
STILL = {"max_speed": 1e-6, "top_speed": 1e-6}


def warren(decider="fsm", **burrows):
    """A rabbit that has just dug its burrow, and the place of that."""
    species = {"rabbit": {"burrows": burrows or True, **FRUGAL}}
    scene = Scene(0, {"rabbit": decider, "wolf": always("food")}, species=species)
    rabbit = scene.put("rabbit", 40, 40, **FULL)
    scene.run(5)
    (x,), (y,) = scene.sim.burrows().values()
    return scene, rabbit, (x, y)


def distance(scene, animal, place):
    return np.hypot(scene[animal].x - place[0], scene[animal].y - place[1])


def test_a_rabbit_digs_a_home_and_bolts_to_it_where_no_wolf_finds_it():
    scene, rabbit, (x, y) = warren()
    assert (scene.seen(rabbit)["home_x"], scene.seen(rabbit)["state"]) == (x, "digging")
    scene.set(rabbit, x=x + 5)
    wolf = scene.put("wolf", x + 13, y, facing=180)
    scene.run(0.5)
    assert (scene.seen(rabbit)["state"], scene.seen(rabbit)["attitude"]) == ("bolting", "scared")
    assert scene.seen(wolf)["attitude"] == "aggressive"
    assert only(scene.run(1.5), "death") == []
    assert (scene.seen(rabbit)["state"], scene.perceives(wolf, "food")) == ("hiding", False)
    scene.sim.remove(wolf)
    scene.run(1)
    assert (scene.seen(rabbit)["state"], scene.seen(rabbit)["attitude"]) == ("wandering", "mild")


def test_a_rabbit_does_not_bolt_past_the_wolf():
    scene, rabbit, (x, y) = warren()
    scene.set(rabbit, x=x + 12)
    scene.put("wolf", x + 4, y)
    scene.run(0.5)
    assert scene.seen(rabbit)["state"] == "fleeing"


def test_an_unused_burrow_falls_in():
    scene, rabbit, _ = warren(lasts=20)
    scene.sim.remove(rabbit)
    scene.run(14)
    assert len(scene.sim.burrows()["x"]) == 1
    scene.run(7)
    assert len(scene.sim.burrows()["x"]) == 0


def test_courage_sets_how_far_a_rabbit_wanders():
    def farthest(courage):
        scene, rabbit, home = warren(always("wander"))
        scene.set(rabbit, courage=courage)
        scene[rabbit].genes[2], found = 1e6, []  # it is never ready to mate
        scene.sim.run(200, observer=lambda sim: found.append(distance(scene, rabbit, home)))
        return max(found)

    assert farthest(10) < 14 < 30 < farthest(100)


@pytest.mark.parametrize(("family_size", "stays"), [(3, True), (2, False)])
def test_a_rabbit_leaves_a_home_with_more_neighbours_than_it_bears(family_size, stays):
    scene, rabbit, (x, y) = warren(always("wander"), digging_time=0)
    scene.set(rabbit, family_size=family_size, **STILL)
    for number in range(3):
        scene.put("rabbit", x + number, y + 1, **STILL, settles_at=1e6)
    scene.run(6)
    assert scene.habits(rabbit).has_home == stays


def wolves(seed=0, decider="fsm", deer=None, **packs):
    species = {"wolf": {"packs": packs or True, "eats": {"deer": 1}}, "deer": deer or {}}
    return Scene(seed, {"wolf": decider, "deer": always("flee")}, species=species)


def put_pack(scene, places, facing=0, **fields):
    """The first leads."""
    pack = [scene.put("wolf", *place, facing, **fields) for place in places]
    for rank, wolf in enumerate(pack):
        scene.set(wolf, leadership=0.9 - 0.1 * rank, leader=scene.row(pack[0]))
    return pack


def test_lone_wolves_join_up_behind_the_best_leader_and_stay_with_it():
    scene = wolves(pack_size={"mean": 5, "deviation": 0})
    pack = [
        scene.put("wolf", 38 + 2 * n, 40, leadership=it) for n, it in enumerate((0.2, 0.8, 0.5))
    ]
    scene.run(60)
    assert scene.sim.animals()["pack"].tolist() == [pack[1]] * 3
    assert max(scene.habits(wolf).guide.distance for wolf in pack[::2]) < 12
    scene.sim.remove(pack[1])
    assert scene.sim.animals()["pack"].tolist() == [pack[2]] * 2


def followers_prey(together, leader_x, energy=150):
    """A deer stands before each wolf of a pair. Gives whose the follower takes for its prey."""
    scene = wolves(0, always("food"), hunt_together=together)
    _, follower = put_pack(scene, [(leader_x, 30), (40, 40)], energy=150, **STILL)
    scene.set(follower, energy=energy)
    deer = {"leader's": (leader_x + 8, 30), "own": (46, 40)}
    rows = {scene.row(scene.put("deer", *at, **STILL)): whose for whose, at in deer.items()}
    scene.run(2)
    return rows.get(scene[follower].food.row)


def test_a_pack_that_hunts_together_takes_its_leaders_prey_and_none_far_from_it():
    assert [followers_prey(False, x) for x in (40, 5)] == ["own", "own"]
    assert [followers_prey(True, x) for x in (40, 5)] == ["leader's", None]
    assert followers_prey(True, 5, energy=60) == "own"
    assert "hunt_together" not in wolves().sim.scenario.model_dump()["species"]["wolf"]["packs"]


def test_a_wolf_leaves_a_pack_that_is_larger_than_it_bears():
    scene = wolves()
    leader, _, loner = put_pack(scene, [(40, 40), (42, 40), (44, 40)])
    scene.habits(loner).genes[Trait.PACK_SIZE] = 2
    scene.run(11)
    assert scene.sim.animals()["pack"].tolist() == [leader, leader, loner]


def test_a_leaders_equal_fights_it_to_the_death():
    scene = wolves(challenge_chance=1)
    pack = put_pack(scene, [(40, 40), (42, 40)], **STILL)
    scene.set(pack[1], leadership=0.89)
    (death,) = only(scene.run(6), "death")
    assert (death["cause"], {death["subject"], death["other"]}) == ("fight", set(pack))


@pytest.mark.parametrize(("share", "fights"), [(0.99, range(3)), (0.2, range(12, 21))])
def test_hungry_packs_feud_and_the_loser_is_wounded(share, fights):
    wounded = 0
    for seed in range(20):
        scene = wolves(seed, always("wander"), feud_chance=1, wound=0.1)
        needs = {"energy": 300 * share, "hydration": 200 * share, "max_speed": 1, "top_speed": 1}
        leaders = [put_pack(scene, [(x, 40), (x, 42)], **needs)[0] for x in (38, 44)]
        scene.run(5)
        wounded += np.ptp([scene[it].energy for it in leaders]) > 25
    assert wounded in fights


def share_caught(place_others, deer=None, runs=60, **fields):
    """Of one strike at a running deer."""
    caught = 0
    for seed in range(runs):
        scene = wolves(seed, always("food"), deer)
        prey = scene.put("deer", 40, 40, **fields)
        place_others(scene)
        scene.set(prey, step_x=scene[prey].max_speed / 2)
        caught += prey in [it["subject"] for it in only(scene.run(0.5), "death")]
    return caught / runs


@pytest.mark.slow
def test_a_pack_nearby_makes_a_strike_likelier_to_succeed():
    places = [(39, 40), (30, 44), (30, 36)]
    alone = share_caught(lambda scene: [put_pack(scene, [it]) for it in places])
    assert share_caught(lambda scene: put_pack(scene, places)) > alone + 0.2


@pytest.mark.parametrize(
    ("stags", "hunters", "is_safe"), [(1, 1, False), (2, 1, True), (2, 2, False)]
)
def test_stags_that_outnumber_the_wolves_drive_them_off(stags, hunters, is_safe):
    scene = wolves(0, always("food"), {"herds": True, "breeding": {"sexes": True}})
    hind = scene.put("deer", 40, 40, female=True, **STILL)
    for number in range(stags):
        scene.put("deer", 46, 38 + number, female=False, **STILL)
    pack = put_pack(scene, [(39, 40), (30, 40)][:hunters])
    deaths = only(scene.run(3), "death")
    assert [it["subject"] for it in deaths[:1]] == ([] if is_safe else [hind])
    assert (scene[pack[0]].x < 37) == is_safe


def test_a_herd_keeps_together():
    def spread(herds):
        deer = {"herds": herds, "breeding": {"sexes": True}, **FRUGAL}
        scene, found = Scene(0, {"deer": always("wander")}, species={"deer": deer}), []
        for number in range(5):
            scene.put("deer", 36 + 2 * number, 40)
        scene.sim.run(120, observer=lambda sim: found.append(sim.animals()["x"].std()))
        return np.mean(found)

    assert spread({"sociability": 16}) < 0.5 * spread(False)


@pytest.mark.parametrize("fierceness", [0, 100])
def test_caught_prey_can_fight_back(fierceness):
    species = {"rabbit": {"defence": {"fierceness": fierceness, "wound": 0.2}}}
    scene = Scene(0, {"wolf": always("food"), "rabbit": steering(-1, 0, "rich")}, species=species)
    wolf = scene.put("wolf", 39, 40)
    scene.put("rabbit", 40, 40)
    before = scene[wolf].energy
    assert len(only(scene.run(0.5), "death")) == (fierceness == 0)
    assert scene[wolf].energy - before == pytest.approx(-60 if fierceness else 60, abs=2)


def chooser(choice, action="Priority"):
    """Always the same choice in an extended layout."""
    env = ecogym.make_parallel(f"Ecosystem{action}-v0", observation="extended")
    picked = np.array(env.layout.actions) == choice
    action = Intent[choice.upper()] if env.layout.discrete else picked.astype(float)
    return ecogym.as_policy(lambda batch: np.array([action] * len(batch)), env)


@pytest.mark.parametrize("action", ["Priority", "Steering"])
def test_hiding_resting_and_following_are_actions_of_the_extended_layouts(action):
    scene, rabbit, _ = warren(digging_time=0)
    scene.sim.set_decider("rabbit", chooser("hide", action))
    scene.run(5)
    assert scene.seen(rabbit)["state"] == "hiding"

    scene = Scene(0, {"rabbit": chooser("rest", action)}, species={"rabbit": {"sleep": True}})
    rabbit = scene.put("rabbit", 40, 40, rested=0.9)
    scene.run(1)
    assert scene.seen(rabbit)["state"] == "sleeping"

    scene = wolves(0, chooser("follow", action), spread=50)
    leader, follower = put_pack(scene, [(40, 40), (20, 40)], facing=180)
    scene.set(leader, **STILL)
    scene.run(10)
    assert distance(scene, follower, (40, 40)) < 2


def test_an_extended_layout_leaves_no_instinct_to_take_over():
    scene = Scene(0, {"rabbit": chooser("wander")}, species={"rabbit": {"sleep": True}})
    rabbit = scene.put("rabbit", 40, 40, rested=0.3)
    scene.run(1)
    assert scene.seen(rabbit)["state"] == "wandering"


def test_a_steered_rabbit_digs_and_sleeps():
    species = {"rabbit": {"burrows": {"digging_time": 0}, "sleep": True, **FRUGAL}}
    scene = Scene(0, {"rabbit": steering(-1, 0)}, species=species)
    rabbit = scene.put("rabbit", 40, 40, rested=0.42, **FULL)
    scene.run(15)
    assert (scene.seen(rabbit)["state"], scene.seen(rabbit)["asleep"]) == ("hiding", True)
    scene.run(30)
    assert scene.seen(rabbit)["state"] == "steering"


def test_a_rabbit_that_sets_off_from_its_burrow_makes_no_other():
    scene, rabbit, place = warren(digging_time=0)
    scene.set(rabbit, x=place[0], y=place[1], state=State.HIDING)
    scene[rabbit].errand.x = scene[rabbit].errand.y = 70
    scene.run(0.5)
    assert len(scene.sim.burrows()["x"]) == 1


@pytest.mark.parametrize("scenario", ["meadow", "valley"])
def test_hiding_with_nowhere_to_hide_is_not_rewarded_as_fleeing(scenario):
    herd = ecogym.Herd(scenario, observation="extended")
    batch = herd.reset(seed=0)
    is_threatened = batch.masks[:, Intent.FLEE]
    assert is_threatened.any() > batch.masks[:, Intent.HIDE].any()
    paid = herd.step(np.full(len(batch.ids), Intent.HIDE)).terms[:, 0]
    assert paid.tolist() == (-1.0 * is_threatened).tolist()
