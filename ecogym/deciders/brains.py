"""A network for each animal, which its young inherit with mutations."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ecogym.deciders.brain_plans import (
    MOST_VALUES,
    Heredity,
    LayoutLike,
    Starts,
    plan_of,
    read_arguments,
    without_weights,
)
from ecogym.deciders.dense import forward_each
from ecogym.deciders.network import NetworkPolicy
from ecogym.deciders.policy import Actions, Layout, Masks, Memory, Noise, Observations
from ecogym.deciders.scoring import LEAST_NOISE, Outputs, ScoringPolicy
from ecogym.errors import EcogymError
from ecogym.runtime.threads import in_parallel, share
from ecogym.world.records import Table

LARGEST_WEIGHT = 1e6
MUTATIONS = (1e-6, 10.0)  # the bounds of a mutation size that evolves
_ID_SPLIT = 2**20  # a float32 cannot hold every id, so a lineage takes two


class Brains(ScoringPolicy):
    """A decider under which each animal has a network of its own, and passes it on to its young.

    Nothing scores them. A brain spreads only if its bearers live and breed.

    Args:
        layout: What they sense and do: a name such as "steering-classic", or a `Layout`. By default
            that of `start`, or else "steering-rich".
        hidden: The width of each hidden layer, with tanh. By default those of `start`, or else 8.
        recurrent: The width of a layer that sees its own last values beside the observation. The
            other layers then see both.
        mutation: The deviation of the normal noise that each weight gets at a birth.
        meta_mutation: If above 0, each animal has a `mutation` of its own, and this is the
            deviation of its logarithm at a birth.
        crossover: Whether each neuron comes from either parent, or else all from one of the two.
        inherit: False is the control, in which each newborn begins as a founder does.
        start: A dense policy with which founders begin, or a list of like ones to draw among.
        spread: The deviation of founders' weights, where there is no `start`.
        upkeep: The energy that each weight costs in a second.
        name: What statistics and reports call it.

    Attributes:
        memory_size: The values that each animal has: its weights, its recurrent state and 3 more.
        stochastic: Whether actions are sampled, which they are only if `start` samples its own.

    Raises:
        EcogymError: If `start` does not fit, or a brain would have over 100,000 weights.

    Example:
        >>> brains = ecogym.Brains("steering-classic", hidden=[8], mutation=0.05)
        >>> sim = ecogym.Simulation("meadow-no-wolves", deciders={"rabbit": brains})
        >>> sim.run(10)
        >>> sim.policy_of(0)
        <Policy 'brains-0' for steering-classic (14 observations, 2 controls)>
    """

    def __init__(
        self,
        layout: LayoutLike | None = None,
        hidden: Sequence[int] | int | None = None,
        *,
        recurrent: int | None = None,
        mutation: float = 0.05,
        meta_mutation: float = 0.0,
        crossover: bool = False,
        inherit: bool = True,
        start: Starts = None,
        spread: float = 0.5,
        upkeep: float = 0.0,
        name: str = "brains",
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise EcogymError(f"Brains: name must be text, not {name!r}.")
        chosen = {"mutation": mutation, "meta_mutation": meta_mutation, "crossover": crossover}
        chosen |= {"inherit": inherit, "spread": spread, "upkeep": upkeep}
        heredity = Heredity.parse(chosen, "Brains")
        self._set_up(name, heredity, *plan_of(layout, hidden, recurrent, start))

    def _set_up(self, name: str, heredity: Heredity, plan: NetworkPolicy, starts: Memory) -> None:
        """`plan` has every brain's shape, and `starts` a row of weights for each start, or none.

        A memory holds the recurrent state, the mutation's size, the lineage, and the weights.
        """
        self._heredity, self._plan, self._starts = heredity, plan, starts
        self._mutation_at, self._lineage_at, self._weights_at = plan.state_size + np.array(
            [0, 1, 3]
        )
        size = int(self._weights_at) + len(plan.parameters)
        super().__init__(
            name, plan.layout, state_size=size, masked=plan.masked, sampling=plan.sampling
        )
        self._kind_of_memory = without_weights(plan)._fingerprint()
        self._upkeep = heredity.upkeep * len(plan.parameters)
        widths = np.repeat(plan.shapes[:, 0] + 1, plan.shapes[:, 1])
        self._biases = np.repeat(widths.cumsum() - widths, widths)
        """For each weight, the place of its neuron's first."""

    # Heredity

    def inherit(self, mother_memory: Memory, father_memory: Memory, noise: Noise) -> Memory:
        """Give each newborn the network of one parent or of both, with mutations.

        Args:
            mother_memory: A row for each newborn.
            father_memory: Likewise.
            noise: Of the same shape, and uniform in [0, 1).

        Returns:
            The memory of each. Its lineage is that of one parent, with equal chances.

        Example:
            >>> brains = ecogym.Brains("steering-classic")
            >>> mothers, fathers = np.split(brains.blank_memory(4), 2)
            >>> young = brains.inherit(mothers, fathers, np.random.random(mothers.shape))
        """
        rules, weights = self._heredity, slice(self._weights_at, None)
        is_hers = noise[:, self._lineage_at, None] < 0.5
        young = self._awakened(np.where(is_hers, mother_memory, father_memory))
        if not rules.inherit:
            young[:, weights] = self._first_weights(noise)
            return young
        if rules.crossover:  # by digits of the noise that are too fine to tell on the mutation
            is_hers = noise[:, weights][:, self._biases] * 2**32 % 1 < 0.5
            young[:, weights] = np.where(
                is_hers, mother_memory[:, weights], father_memory[:, weights]
            )
        normal, sizes = _normal(noise), young[:, self._mutation_at]
        if rules.meta_mutation:
            sizes *= np.exp(rules.meta_mutation * normal[:, self._mutation_at])
            sizes.clip(*MUTATIONS, out=sizes)
        else:  # the parents may have had other settings
            sizes[:] = rules.mutation
        mutated = young[:, weights] + sizes[:, None] * normal[:, weights]
        young[:, weights] = mutated.clip(-LARGEST_WEIGHT, LARGEST_WEIGHT)
        return young

    def _awakened(self, memory: Memory) -> Memory:
        """Clears the recurrent state, in place."""
        memory[:, : self._mutation_at] = 0
        return memory

    def _first_weights(self, noise: Noise) -> NDArray[Any]:
        if len(self._starts):
            return self._starts.take(
                (noise[:, self._weights_at] * len(self._starts)).astype(int), 0
            )
        return self._heredity.spread * _normal(noise[:, self._weights_at :])

    def _founders(self, ids: Table, noise: Noise) -> Memory:
        memory = np.zeros((len(ids), self.memory_size), np.float32)
        memory[:, self._mutation_at] = self._heredity.mutation
        memory[:, self._lineage_at : self._weights_at] = np.transpose(np.divmod(ids, _ID_SPLIT))
        memory[:, self._weights_at :] = self._first_weights(noise)
        return memory

    def blank_memory(self, animals: int) -> Memory:
        """Founders' brains, for use outside a world.

        Args:
            animals: How many rows.

        Returns:
            The same each time, of shape (animals, `memory_size`).

        Example:
            >>> ecogym.Brains("steering-classic").blank_memory(3).shape
            (3, 141)
        """
        self._require_room(animals)
        noise = np.random.default_rng(0).random((animals, self.memory_size))
        return self._founders(np.arange(animals), noise)

    def _require_room(self, animals: int) -> None:
        if animals * self.memory_size > MOST_VALUES:
            raise EcogymError(
                f"{animals:,} brains of {len(self._plan.parameters):,} weights would take "
                f"{animals * self.memory_size * 4 / 2**30:.1f} GiB, and the limit is "
                f"{MOST_VALUES * 4 / 2**30:g}. Use fewer animals or narrower layers."
            )

    # Deciding

    def _run(self, inputs: Observations, state: Memory) -> Outputs:
        table = np.ascontiguousarray(state, np.float32)
        if table.shape != (len(inputs), self.memory_size):
            raise ValueError(f"a memory of shape {table.shape} does not fit these brains")
        outputs, state[:, : self._mutation_at] = self._think(
            inputs, table, np.arange(len(table)), 1
        )
        return outputs

    def _decide_from(
        self,
        observations: Observations,
        masks: Masks | None,
        noise: Noise | None,
        memory: tuple[Memory, Table],
        threads: int,
    ) -> tuple[Actions, Memory]:
        if type(self) is not Brains:  # a subclass may decide in its own way
            return super()._decide_from(observations, masks, noise, memory, threads)
        outputs, states = self._think(observations, *memory, threads)
        return self.layout.checked_actions(
            self._actions(outputs, masks, noise), len(states)
        ), states

    def _think(
        self, observations: Observations, table: Memory, slots: Table, threads: int
    ) -> tuple[Outputs, Memory]:
        batch, shapes, first = (
            self._plan.prepared(observations),
            self._plan.shapes,
            self._weights_at,
        )
        outputs = np.empty((len(batch), self.output_size), np.float32)
        states = np.empty((len(batch), self._mutation_at), np.float32)

        def work(part: int) -> None:
            own, values = share(len(batch), part, threads), np.empty(shapes.sum(), np.float32)
            forward_each(
                shapes, table, slots[own], first, batch[own], values, outputs[own], states[own]
            )

        in_parallel(work, threads)
        return outputs, states

    # Reading a memory

    def _columns(self, table: Memory, slots: Table) -> dict[str, Table]:
        sizes, high, low = table[slots, self._mutation_at : self._weights_at].T
        return {"lineage": high.astype(int) * _ID_SPLIT + low.astype(int), "brain_mutation": sizes}

    def _network(self, memory: Memory, name: str, card: Mapping[str, Any]) -> NetworkPolicy:
        """The brain in one row of memory, as a policy that does not change."""
        return self._plan.with_parameters(memory[self._weights_at :], name, card)

    # Files

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]] | None:
        if type(self) is not Brains:
            return None
        header, arrays = self._plan._contents()
        header |= {"type": "brains", "heredity": self._heredity.model_dump()}
        return header, arrays | ({"starts": self._starts} if len(self._starts) else {})

    @classmethod
    def _restore(
        cls, header: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]], layout: Layout
    ) -> Self:
        self, plan = cls.__new__(cls), NetworkPolicy.restore(header, arrays, layout)
        starts = np.array(arrays.get("starts", np.empty((0, len(plan.parameters)))), np.float32)
        if (
            plan.frames
            or starts.shape[1:] != plan.parameters.shape
            or not np.isfinite(starts).all()
        ):
            raise ValueError("its founders' weights do not fit its layers")
        self._set_up(header["name"], Heredity.parse(header["heredity"], "Brains"), plan, starts)
        return self

    @classmethod
    def _read(cls, path: Path) -> Self:
        """From a TOML file of the arguments."""
        arguments = read_arguments(path, cls)
        try:
            return cls(**arguments)
        except EcogymError as error:
            raise EcogymError(f"{path}: {str(error).removeprefix('Brains: ')}") from None


def _normal(noise: Noise) -> Noise:
    return np.asarray(ndtri(np.maximum(noise, LEAST_NOISE)))
