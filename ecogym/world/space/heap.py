"""A binary heap in a table of `Queued`, lowest priority first. The caller keeps its size."""

from ecogym.jit.decorators import compiled
from ecogym.world.records import Table


@compiled
def push(queue: Table, size: int, priority: float, item: int) -> None:
    """Add an item to a heap that holds `size`."""
    slot = size
    while slot > 0 and queue[(slot - 1) >> 1].priority > priority:
        queue[slot] = queue[(slot - 1) >> 1]
        slot = (slot - 1) >> 1
    queue[slot].priority, queue[slot].item = priority, item


@compiled
def pop(queue: Table, size: int) -> int:
    """Take the first item from a heap that holds `size`."""
    item: int = queue[0].item
    last = size - 1
    slot = 0
    while 2 * slot + 1 < last:
        child = 2 * slot + 1
        child += (child + 1 < last) & (queue[child + 1].priority < queue[child].priority)
        if queue[last].priority <= queue[child].priority:
            break
        queue[slot] = queue[child]
        slot = child
    queue[slot] = queue[last]
    return item
