"""Writing to the event table, which feeds rewards and statistics."""

from ecogym.jit.decorators import compiled, inlined
from ecogym.world.codes import NOBODY, Happening
from ecogym.world.records import Table
from ecogym.world.state import Event, Site, World


@inlined
def report(world: World, happening: Happening, row: int, other_row: int, amount: float) -> Event:
    """Add an event for the animal in `row`. The caller may fill in more."""
    event: Event = world.events[world.site.event_count]
    _describe(world.site, event, world.animals, happening, row, other_row)
    event.amount, event.waste = amount, 0.0
    return event


@compiled
def _describe(
    site: Site, event: Event, animals: Table, happening: Happening, row: int, other_row: int
) -> None:
    site.event_count += 1
    subject = animals[row]
    event.happening, event.cause = happening, NOBODY
    event.subject_row, event.subject, event.species = row, subject.id, subject.species
    event.decider, event.generation = subject.decider, subject.generation
    event.children, event.age, event.x, event.y = (
        subject.children,
        subject.age,
        subject.x,
        subject.y,
    )
    event.other_row = other_row
    event.other = NOBODY if other_row == NOBODY else animals[other_row].id
    event.second_row, event.second = NOBODY, NOBODY
