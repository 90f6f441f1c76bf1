"""The policies that decide in a batch of worlds. An animal's `decider` is an index into these."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

from ecogym.deciders.layouts import require_animal_layout
from ecogym.deciders.loading import PolicyLike, is_loadable, load_policy
from ecogym.deciders.policy import Layout, Policy
from ecogym.errors import EcogymError, choose

Deciders: TypeAlias = PolicyLike | Mapping[Any, float]
"""One policy, or several with their shares."""


MOST_DECIDERS = 2**15 - 1
"""What an animal's `decider` can number."""


class Vacancy(Policy):
    """Keeps the place of a policy that no animal had when its world was saved."""

    def __init__(self, name: str, layout: Layout, fingerprint: str | None) -> None:
        super().__init__(name, layout)
        self.fingerprint = fingerprint

    def _fingerprint(self) -> str | None:
        return self.fingerprint


class Roster:
    def __init__(self) -> None:
        self.policies: list[Policy] = []
        self.names: list[str] = []
        """Unique, even where two policies have the same name."""
        self._by_name: dict[str, int] = {}
        self._by_fingerprint: dict[str | None, int] = {}
        self._copies: Counter[str] = Counter()

    def enrol(self, source: PolicyLike) -> int:
        """The index of a policy, which is added if it is new. A name that nothing else has may be
        that of one already here."""
        if isinstance(source, str) and source in self._by_name and not is_loadable(source):
            if isinstance(self.policies[self._by_name[source]], Vacancy):
                raise EcogymError(
                    f"No animal had the decider {source!r} when this world was saved, so the file "
                    "left it out. Pass the policy itself."
                )
            return self._by_name[source]
        policy = load_policy(source)
        require_animal_layout(policy)
        if isinstance(source, str | os.PathLike):
            if (index := self._by_fingerprint.get(policy._fingerprint())) is not None:
                if isinstance(self.policies[index], Vacancy):
                    self.policies[index] = policy
                return index
        else:
            for index, known in enumerate(self.policies):
                if known is policy or getattr(known, "function", None) is source:
                    return index
        name = policy.name
        while name in self._by_name:
            self._copies[policy.name] += 1
            name = f"{policy.name}#{self._copies[policy.name] + 1}"
        return self.append(policy, name)

    def append(self, policy: Policy, name: str) -> int:
        """Give `policy` the next index, under a name that is free."""
        if (index := len(self.policies)) >= MOST_DECIDERS:
            raise EcogymError(f"A world can have had at most {MOST_DECIDERS:,} deciders.")
        if fingerprint := policy._fingerprint():
            self._by_fingerprint.setdefault(fingerprint, index)
        self._by_name[name] = index
        self.policies.append(policy)
        self.names.append(name)
        return index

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
