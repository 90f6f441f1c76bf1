"""Sweeps towards the rabbit in a wide net, and sprints when it is near, coming or hemmed in."""

from typing import Any, ClassVar

import numpy as np

from ecogym.deciders.policy import Memory, Noise
from ecogym.deciders.suite.script import RUN, WALK, Knob, Script, Seen, Things, first_of
from ecogym.sensors import Body, Nearest, Targets
from ecogym.world.records import Table

_TOP_SPEED = 4.55  # m/s, of an average wolf
_SPRINTING = 2.4  # m/s, just above its lasting pace


def _way(things: Things) -> Table:
    """A unit vector or zero. Vectors are complex numbers, with ahead real and left imaginary."""
    way: Table = things.ahead + 1j * things.left
    return way


def _velocity(things: Things) -> Table:
    velocity: Table = (things.moving_ahead + 1j * things.moving_left) * 2 * _TOP_SPEED
    return velocity


class PackHunt(Script):
    """The rabbit draws each wolf, and packmates hold each other at a distance like springs."""

    senses = (Targets(1), Nearest("wolf", 2), Body())
    knobs: ClassVar = {
        "pounce": Knob(10.7, 4, 18),  # m from where the rabbit will be
        "foresight": Knob(1.5, 0, 2.5),  # s until then
        "pincer": Knob(25, 5, 50),  # m, with a packmate straight beyond the rabbit
        "pincer_skew": Knob(28, 0, 60),  # m less, with the packmate at a right angle
        "pincer_busy": Knob(5.7, -5, 20),  # m less, if the packmate is sprinting
        "pincer_fresh": Knob(4.2, -5, 25),  # m more, at full stamina
        "pincer_coming": Knob(2.3, 0, 6),  # m more, for each m/s of the rabbit's approach
        "pull": Knob(2.4, 0.5, 4),  # towards the rabbit; all forces have the same unit
        "pull_fading": Knob(0.03, -0.01, 0.06),  # for each metre
        "lead": Knob(0.04, 0, 0.3),  # s by which it aims ahead, for each metre
        "push": Knob(5.8, 2, 10),  # from a packmate at no distance
        "push_range": Knob(17.3, 8, 30),  # m over which that falls by a factor of e
        "cohesion": Knob(0.84, 0, 2),  # towards a packmate at any distance
        "counter": Knob(0.12, -0.1, 0.35),  # against each m/s of a packmate's movement
        "rest_below": Knob(0.37, 0, 1),  # net force
        "dash_above": Knob(1.5, 0.5, 3),
        "reserve": Knob(0.62, 0.1, 1),  # stamina that a dash leaves alone
        "straight": Knob(0.3, 0, 0.8),  # rad within which it just makes for the rabbit
    }

    def choose(self, seen: Seen, knobs: Any, noise: Noise | None, memory: Memory) -> Table:
        prey, mates, stamina = seen.food, seen.things("wolf_0", 2), seen["stamina"]
        place, velocity = _way(prey) * prey.metres, _velocity(prey)

        skew = 1 - np.cos(np.angle(_way(mates) * mates.metres - place) - prey.angle)
        is_busy = np.abs(_velocity(mates)) > _SPRINTING
        flaws = np.where(mates.seen, knobs.pincer_skew * skew + knobs.pincer_busy * is_busy, np.inf)
        coming = -2 * _TOP_SPEED * prey.leaving
        reach = knobs.pincer + knobs.pincer_fresh * stamina + knobs.pincer_coming * coming
        is_hemmed_in = prey.metres + flaws.min(axis=0) < reach
        is_near = np.abs(place + velocity * knobs.foresight) < knobs.pounce

        aim = np.exp(1j * np.angle(_way(prey) + velocity * knobs.lead))
        springs = knobs.cohesion - knobs.push * np.exp(-mates.metres / knobs.push_range)
        force = aim * (knobs.pull - knobs.pull_fading * prey.metres) * prey.seen
        force += (_way(mates) * springs - knobs.counter * _velocity(mates)).sum(axis=0)
        gait = np.where((np.abs(force) > knobs.dash_above) & (stamina > knobs.reserve), RUN, WALK)
        is_straight = np.abs(np.angle(force * _way(prey).conj())) < knobs.straight

        return first_of(
            (is_near | is_hemmed_in, self.go_to_food(0, RUN)),
            (prey.seen & (np.abs(force) < knobs.rest_below), self.stay),
            (is_straight, self.go_to_food(0, gait)),
            otherwise=self.head(np.angle(force), gait),
        )
