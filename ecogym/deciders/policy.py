"""A policy maps a batch of observations to a batch of actions, in a declared layout."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ecogym.deciders.layout import Actions as Actions
from ecogym.deciders.layout import Layout as Layout
from ecogym.errors import EcogymError, PolicyError
from ecogym.runtime.files import PathLike, write_arrays

FILE_VERSION = 2
"""Version 2 adds graphs, frame stacking, sampling, a recurrent layer and `Brains`. A file of
version 1 is valid as it is."""

Observations: TypeAlias = NDArray[np.float32]
Masks: TypeAlias = NDArray[np.bool_]
Noise: TypeAlias = NDArray[np.float64]
Memory: TypeAlias = NDArray[np.float32]


def layout_header(layout: Layout) -> dict[str, Any]:
    """How a file holds a layout. The name of a preset stands for its sensors."""
    header = {it: getattr(layout, it) for it in ("name", "observations", "actions", "discrete")}
    sensors = [sensor._header() for sensor in layout.sensors]
    return header | ({"sensors": sensors} if layout.name.endswith("]") else {})


class Policy:
    """The base of every decider. A subclass implements `decide`, or `decide_with_memory`.

    One with memory may also `inherit`.

    Args:
        name: What statistics and reports call it.
        layout: What it observes and how it acts, such as `env.layout`.
        card: How it was made and how it scored, as JSON values. It is saved with the policy.

    Attributes:
        memory_size: How many float32 values it keeps for each animal. A world stores them, and
            saves them.
        stochastic: Whether it needs random numbers. A world supplies its own, so that runs repeat.

    Example:
        >>> class Drinker(ecogym.Policy):
        ...     def decide(self, observations, masks, noise):
        ...         is_thirsty = self.layout.named(observations)["hydration"] < 0.5
        ...         return np.where(is_thirsty, self.layout.actions.index("water"), 0)
        >>> Drinker("drinker", ecogym.Layout.of("priority")).act([[0.9, 0.2, 0, 1, 0, 0]])
        array([2])
    """

    memory_size: int = 0
    stochastic: bool = False
    _upkeep = 0.0  # energy per s, which each of its animals pays
    _kind_of_memory: str | None = None  # policies that have the same can take over each other's

    def __init__(self, name: str, layout: Layout, card: Mapping[str, Any] | None = None) -> None:
        self.name = name
        self.layout = layout
        self.card = dict(card or {})

    def __repr__(self) -> str:
        return f"<Policy {self.name!r} for {self.layout}>"

    def act(
        self, observations: ArrayLike, masks: ArrayLike | None = None, memory: Memory | None = None
    ) -> Actions:
        """Choose an action for each row of a batch.

        Args:
            observations: Of shape (animals, observations of the layout).
            masks: Of shape (animals, choices), and true where a choice is allowed.
            memory: From `blank_memory`. It is updated in place. Without it, nothing is remembered.

        Returns:
            For each animal, the index of a choice, or a row of controls from -1 to 1. Outside a
            world, a stochastic policy draws fresh random numbers.

        Raises:
            EcogymError: If a shape does not fit the layout.
            PolicyError: If the policy raises, or gives no valid action.

        Example:
            >>> ecogym.load_policy("fsm").act([[0.4, 0.9, 1, 0, 0, 0], [0.9, 0.9, 0, 0, 0, 1]])
            array([1, 4])
        """
        batch = np.ascontiguousarray(observations, dtype=np.float32)
        if batch.ndim != 2 or batch.shape[1] != len(self.layout.observations):
            raise EcogymError(
                f"Policy {self.name!r} has the layout {self.layout} and takes a batch of shape "
                f"(n, {len(self.layout.observations)}), not {batch.shape}."
            )
        allowed = None if masks is None else np.asarray(masks, dtype=np.bool_)
        if allowed is not None and allowed.shape != (len(batch), len(self.layout.actions)):
            raise EcogymError(
                f"Expected masks of shape {(len(batch), len(self.layout.actions))}, "
                f"got {allowed.shape}."
            )
        shape = (len(batch), len(self.layout.actions))
        noise = np.random.default_rng().random(shape) if self.stochastic else None
        if memory is not None and not (
            isinstance(memory, np.ndarray)
            and memory.shape == (len(batch), self.memory_size)
            and memory.dtype == np.float32
            and memory.flags.c_contiguous
        ):
            raise EcogymError(f"memory must be an array such as blank_memory({len(batch)}) gives.")
        return self._checked_decision(batch, allowed, noise, memory)

    def blank_memory(self, animals: int) -> Memory:
        """The memory of animals that have just been born.

        Args:
            animals: How many rows.

        Returns:
            Zeros of shape (animals, `memory_size`), for `act`.

        Example:
            >>> policy = ecogym.load_policy("cases")
            >>> memory = policy.blank_memory(3)
            >>> actions = policy.act(np.zeros((3, len(policy.layout.observations))), memory=memory)
        """
        return np.zeros((animals, self.memory_size), np.float32)

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> ArrayLike:
        """What a subclass without memory implements. To use a policy, call `act`.

        Args:
            observations: Of shape (animals, observations of the layout).
            masks: Of shape (animals, choices), and true where a choice is allowed. None for
                controls, or if the caller gave none.
            noise: If `stochastic`, uniform numbers in [0, 1), with a column for each action.

        Returns:
            For each animal, the index of a choice or a row of controls.

        Example:
            >>> class Dice(ecogym.Policy):
            ...     stochastic = True
            ...     def decide(self, observations, masks, noise):
            ...         return noise.argmax(axis=1)
            >>> dice = Dice("dice", ecogym.Layout.of("priority"))
            >>> ecogym.Simulation("glade", deciders={"rabbit": dice}).run(10)
        """
        raise NotImplementedError

    def decide_with_memory(
        self, observations: Observations, masks: Masks | None, noise: Noise | None, memory: Memory
    ) -> ArrayLike:
        """What a subclass with a `memory_size` implements.

        Args:
            observations: As for `decide`.
            masks: As for `decide`.
            noise: As for `decide`.
            memory: Of shape (animals, `memory_size`), to be updated in place. An animal's row
                begins as zeros, or as what it inherits.

        Returns:
            For each animal, the index of a choice or a row of controls.

        Example:
            >>> class InTurn(ecogym.Policy):
            ...     memory_size = 1
            ...     def decide_with_memory(self, observations, masks, noise, memory):
            ...         memory += 1
            ...         return memory[:, 0] % 5
            >>> policy = InTurn("in-turn", ecogym.Layout.of("priority"))
            >>> memory = policy.blank_memory(1)
            >>> [policy.act(np.zeros((1, 6)), memory=memory).item() for _ in range(3)]
            [1, 2, 3]
        """
        return self.decide(observations, masks, noise)

    def inherit(self, mother_memory: Memory, father_memory: Memory, noise: Noise) -> ArrayLike:
        """What a subclass with a `memory_size` implements, to pass something on to its young.

        A parent with another decider is stood in for by the one with this. Founders, and animals
        that are spawned or handed over, begin with zeros.

        Args:
            mother_memory: A row for each newborn: a copy of its mother's at the birth.
            father_memory: Likewise of its father's at the mating, even if he has since died.
            noise: Of the same shape, and uniform in [0, 1). It follows from the world's seed.

        Returns:
            The memory with which each newborn begins. By default zeros.

        Example:
            >>> class Heirs(ecogym.Policy):
            ...     memory_size = 1  # the number of its foremothers
            ...     def decide(self, observations, masks, noise):
            ...         return ecogym.load_policy("fsm").act(observations)
            ...     def inherit(self, mother_memory, father_memory, noise):
            ...         return mother_memory + 1
            >>> heirs = Heirs("heirs", ecogym.Layout.of("priority"))
            >>> ecogym.Simulation("glade", deciders={"rabbit": heirs}).run(100)
        """
        return np.zeros_like(mother_memory)

    @property
    def _inherits(self) -> bool:
        return getattr(self.inherit, "__func__", None) is not Policy.inherit

    def _founders(self, ids: NDArray[np.int64], noise: Noise) -> Memory:
        """Of a policy that inherits, the memory of animals that have no parent under it."""
        return np.zeros(noise.shape, np.float32)

    def _require_room(self, animals: int) -> None:
        """Refuse so many animals, if their memories would be too large."""

    def _failure(self, error: Exception) -> PolicyError:
        reason = error if isinstance(error, EcogymError) else repr(error)
        return PolicyError(f"Policy {self.name!r} failed: {reason}")

    def _checked_inheritance(self, mothers: Memory, fathers: Memory, noise: Noise) -> Memory:
        try:
            young = np.asarray(self.inherit(mothers, fathers, noise), np.float32)
            if young.shape != noise.shape:
                raise EcogymError(
                    f"inherit must return the shape {noise.shape}, not {young.shape}."
                )
            if not np.isfinite(young).all():
                raise EcogymError("What inherit returns must be finite, got NaN or infinity.")
            return young
        except Exception as error:
            raise self._failure(error) from error

    def _decide_from(
        self,
        observations: Observations,
        masks: Masks | None,
        noise: Noise | None,
        memory: tuple[Memory, NDArray[np.int64]],
        threads: int,
    ) -> tuple[Actions, Memory]:
        """As `_checked_decision`, given a table of memories and each animal's row in it.

        It leaves the table alone, and also gives the new values of those rows' first columns.
        """
        own = memory[0].take(memory[1], axis=0)
        return self._checked_decision(observations, masks, noise, own), own

    def _checked_decision(
        self,
        observations: Observations,
        masks: Masks | None,
        noise: Noise | None,
        memory: Memory | None = None,
    ) -> Actions:
        """`decide`, with any failure turned into an error that names this policy."""
        try:
            if self.memory_size:
                memory = self.blank_memory(len(observations)) if memory is None else memory
                actions = self.decide_with_memory(observations, masks, noise, memory)
                if not np.isfinite(memory).all():
                    raise EcogymError("Its memory must be finite, got NaN or infinity.")
            else:
                actions = self.decide(observations, masks, noise)
            return self.layout.checked_actions(actions, len(observations))
        except Exception as error:
            raise self._failure(error) from error

    def _require_layout(self, layout: Layout, user: str) -> None:
        """Refuse to serve `user` unless `layout` is this policy's own."""
        if layout != self.layout:
            raise EcogymError(
                f"Policy {self.name!r} has the layout {self.layout}, but {user} has {layout}."
            )

    def _contents(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]] | None:
        """The settings and arrays that rebuild this policy, or None if it is arbitrary code."""
        return None

    def _stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]] | None:
        """`_contents`, with the name, layout and card added to the settings."""
        if (contents := self._contents()) is None:
            return None
        common = {"name": self.name, "layout": layout_header(self.layout), "card": self.card}
        return common | contents[0], contents[1]

    def _fingerprint(self) -> str | None:
        """Equal for policies that would be saved as equal files. None for arbitrary code."""
        if (stored := self._stored()) is None:
            return None
        hasher = hashlib.sha256(json.dumps(stored[0], sort_keys=True, default=repr).encode())
        for name, array in sorted(stored[1].items()):
            hasher.update(f"{name}{array.shape}".encode() + array.tobytes())
        return hasher.hexdigest()

    def _is_like(self, other: Policy) -> bool:
        """Whether the two are one object, or would be saved as equal files."""
        return self is other or (self._fingerprint() or self) == other._fingerprint()

    def save(self, path: PathLike) -> None:
        """Write one safetensors file that `ecogym.load_policy` opens without torch.

        Args:
            path: The file. One that exists is replaced once the new one is whole.

        Raises:
            EcogymError: If the policy is a function or a class of your own.

        Example:
            >>> ecogym.load_policy("rabbit-priority").save("rabbit.safetensors")
        """
        if (stored := self._stored()) is None:
            raise EcogymError(f"Policy {self.name!r} is Python code, which a file cannot hold.")
        write_arrays(path, "policy", FILE_VERSION, *stored)


class FunctionPolicy(Policy):
    """A user's function from a batch of observations to a batch of actions."""

    def __init__(
        self, name: str, layout: Layout, function: Callable[[Observations], ArrayLike]
    ) -> None:
        super().__init__(name, layout)
        self.function = function

    def decide(
        self, observations: Observations, masks: Masks | None, noise: Noise | None
    ) -> ArrayLike:
        return self.function(observations)
