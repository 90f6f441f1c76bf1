"""How many threads torch trains with."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

WIDEST_FOR_ONE_THREAD = 128  # narrower layers train faster on one thread than on several


@contextmanager
def torch_threads_for(hidden: Sequence[int]) -> Iterator[None]:
    """Within the block, torch uses one thread if the `hidden` layers are narrow."""
    before = torch.get_num_threads()
    torch.set_num_threads(1 if max(hidden, default=0) <= WIDEST_FOR_ONE_THREAD else before)
    try:
        yield
    finally:
        torch.set_num_threads(before)
