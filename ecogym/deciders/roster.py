"""The policies that decide in a batch of worlds. An animal's `decider` is an index into these."""

import math
import os
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

from ecogym.deciders.layouts import require_animal_layout
from ecogym.deciders.loading import PolicyLike, is_loadable, load_policy
from ecogym.deciders.policy import Policy
from ecogym.errors import EcogymError, choose

Deciders: TypeAlias = PolicyLike | Mapping[Any, float]
"""One policy, or several with their shares."""


class Roster:
    def __init__(self) -> None:
        self.policies: list[Policy] = []
        self.names: list[str] = []
        """Unique, even where two policies have the same name."""

    def enrol(self, source: PolicyLike) -> int:
        """The index of a policy, which is added if it is new. A name that nothing else has may be
        that of one already here."""
        if isinstance(source, str) and source in self.names and not is_loadable(source):
            return self.names.index(source)
        policy = load_policy(source)
        require_animal_layout(policy)
        by_name = isinstance(source, str | os.PathLike)
        for index, known in enumerate(self.policies):
            same_function = getattr(known, "function", None) is source
            if known is policy or same_function or (by_name and known._is_like(policy)):
                return index
        name, copies = policy.name, 1
        while name in self.names:
            copies += 1
            name = f"{policy.name}#{copies}"
        self.policies.append(policy)
        self.names.append(name)
        return len(self.policies) - 1

    def enrol_mix(self, deciders: Deciders) -> dict[int, float]:
        """The index of each policy, with its share of 1."""
        if not isinstance(deciders, Mapping):
            return {self.enrol(deciders): 1.0}
        shares = list(deciders.values())
        if not all(isinstance(share, Real) and 0 <= share < math.inf for share in shares):
            raise EcogymError(f"The shares of deciders must be numbers of 0 or more, not {shares}.")
        if not sum(shares):
            raise EcogymError("At least one decider must have a share above 0.")
        mix: dict[int, float] = {}
        for source, share in deciders.items():
            index = self.enrol(source)
            mix[index] = mix.get(index, 0.0) + share / sum(shares)
        return mix


def require_mapping(deciders: object) -> None:
    if not isinstance(deciders, Mapping):
        raise EcogymError('deciders must map species to policies, as in {"wolf": "fsm"}.')


def by_species(deciders: Mapping[str, Any] | None, known: Iterable[str]) -> dict[str, Any]:
    """A user's `deciders` argument, under the species' own spellings."""
    require_mapping({} if deciders is None else deciders)
    named = {choose("species", name, known): it for name, it in (deciders or {}).items()}
    if len(named) < len(deciders or {}):
        raise EcogymError(f"A species is given twice among {list(deciders or {})}.")
    return named
