"""Calls, as rings that spread from the callers."""

from collections.abc import Iterator

import numpy as np

from ecogym.rendering.palette import MOST_CALL_RANGES, call_colour
from ecogym.viewer.scene.lens import Lens
from ecogym.viewer.scene.lines import Stroke, arc
from ecogym.viewer.session import Session
from ecogym.world.records import Table

MOST_CALLERS = 200


def call_rings(session: Session, places: Table, lens: Lens) -> Iterator[Stroke]:
    """Two small rings round each caller and, while callers are few, one that grows to the range.

    `places` are those at which the animals are drawn.
    """
    if (calls := session.show.scenario.calls) is None:
        return
    symbols = session.sight.animals["call"]
    callers = np.flatnonzero(symbols)
    radii = [1.3 * lens.enlargement, 2.0 * lens.enlargement]
    radii += [calls.range * session.blend] * (len(callers) <= MOST_CALL_RANGES)
    x, y, _ = places[callers].T
    for row in callers[lens._replace(detail=1).nearest(x, y, MOST_CALLERS)]:
        for radius in radii:
            yield call_colour(int(symbols[row])), arc(places[row, :2], radius)
