"""The mechanisms that a species can switch on: its life history and its society."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ecogym.scenario.genes import Feature, RangedGene, gene_field
from ecogym.settings import Duration, fold

MAX_LITTER = 20

_Crossover = Literal["uniform", "one-point", "average", "weighted-average"]


class Breeding(Feature):
    sexes: bool = Field(default=False, description="only a female and a male mate, and she carries")
    litter_deviation: float = Field(
        default=0.0, ge=0, le=MAX_LITTER, description="of a litter's size, round `litter`"
    )
    smallest_litter: int = Field(default=1, ge=1, le=MAX_LITTER, description="young")
    largest_litter: int = Field(default=MAX_LITTER, ge=1, le=MAX_LITTER, description="young")
    crossover: Annotated[_Crossover, BeforeValidator(fold)] = Field(
        default="uniform", description="uniform, one-point, average or weighted-average"
    )
    twins: bool = Field(
        default=False, description="every second young gets the genes that the one before did not"
    )
    mate_choice: bool = Field(
        default=False, description="it goes to the mate with the best score, not the nearest"
    )


class Childhood(Feature):
    duration: Duration = Field(default=120.0, gt=0, description="s from birth to adulthood")
    birth_share: float = Field(
        default=0.6, gt=0, le=1, description="of an adult's speed, sight, upkeep and meat"
    )


class Sleep(Feature):
    waking_time: Duration = Field(default=400.0, gt=0, description="s from rested to exhausted")
    sleeping_time: Duration = Field(default=40.0, gt=0, description="s from exhausted to rested")
    tired_below: float = Field(
        default=0.4, gt=0, le=1, description="share of rest below which it weakens"
    )
    exhausted_share: float = Field(
        default=0.6, gt=0, le=1, description="of its speed and sight, when exhausted"
    )


class Corpse(Feature):
    lasts: Duration = Field(default=120.0, gt=0, description="s")
    carrion_share: float = Field(
        default=0.3, ge=0, le=1, description="of its meat, on an animal that no hunter killed"
    )


class Dung(Feature):
    after_burning: float = Field(
        default=0.3, gt=0, le=100, description="share of a full store, between droppings"
    )
    seed_chance: float = Field(
        default=0.2, ge=0, le=1, description="that the seeds of eaten fruit sprout from one"
    )


class Defence(Feature):
    fierceness: float = Field(
        default=1.0, ge=0, le=100, description="multiplies its strength when it is caught"
    )
    wound: float = Field(
        default=0.1, ge=0, le=1, description="share of a full store that a beaten hunter loses"
    )


class Burrows(Feature):
    refuge_range: float = Field(default=15.0, gt=0, le=100, description="m that it will bolt")
    digging_time: Duration = Field(default=8.0, description="s")
    lasts: Duration = Field(default=600.0, gt=0, description="s until an unused one falls in")
    leaving_time: Duration = Field(default=40.0, description="s of walking from a crowded home")
    family_size: RangedGene = gene_field(8, 1, 20, "neighbours that it bears at home", (0, 1e4))
    courage: RangedGene = gene_field(40, 10, 100, "m that it wanders from home", (0, 1e5))


class Packs(Feature):
    spread: float = Field(default=6.0, gt=0, le=1000, description="m that it strays from a leader")
    assist_range: float = Field(
        default=15.0, ge=0, le=1000, description="m from the prey within which it helps"
    )
    feud_chance: float = Field(
        default=0.3, ge=0, le=1, description="that two starving leaders who meet fight"
    )
    challenge_chance: float = Field(
        default=0.005, ge=0, le=1, description="that a leader's equal fights it, at each review"
    )
    wound: float = Field(
        default=0.15, ge=0, le=1, description="share of a full store that a feud's loser loses"
    )
    hunt_together: bool = Field(
        default=False,
        exclude_if=lambda it: not it,
        description="a follower hunts only near its leader, and prefers its prey",
    )
    pack_size: RangedGene = gene_field(5, 1, 12, "the largest pack that it bears", (1, 1e4))
    leadership: RangedGene = gene_field(0.5, 0, 1, "the highest in a pack leads it", (0, 1))


class Herds(Feature):
    home_range: float = Field(default=80.0, gt=0, le=1e5, description="m that it wanders from home")
    straying: float = Field(
        default=80.0, gt=0, le=1e5, description="m from its herd, once divided by sociability"
    )
    guard_range: float = Field(
        default=12.0, ge=0, le=1000, description="m within which males defend one of them"
    )
    leaving_time: Duration = Field(default=60.0, description="s of walking from a crowded home")
    sociability: RangedGene = gene_field(8, 1, 20, "neighbours that it bears", (1, 1e4))
