"""The policies that decide in a batch of worlds. An animal's `decider` is an index into these."""

import math
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, TypeAlias

from ecogym.deciders.layouts import require_animal_layout, require_fit
from ecogym.deciders.loading import PolicyLike, is_loadable, load_policy
from ecogym.deciders.policy import Layout, Policy
from ecogym.errors import EcogymError, choose
from ecogym.scenario.scenario import Scenario

Deciders: TypeAlias = PolicyLike | Mapping[Any, float]
"""One policy, or several with their shares."""


MOST_DECIDERS = 2**15 - 1
"""What an animal's `decider` can number."""

_EXAMPLES = {
    "deciders": 'policies, as in {"wolf": "fsm"}',
    "opponents": 'pools, as in {"wolf": ["learner", "fsm"]}',
    "actions": 'arrays, as in {"rabbit": actions}',
    "seats": 'numbers, as in {"rabbit": 64, "wolf": 8}',
}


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
        mix: dict[int, float] = {}
        for source, share in zip(deciders, checked_shares(deciders.values()), strict=True):
            index = self.enrol(source)
            mix[index] = mix.get(index, 0.0) + share
        return mix

    def enrol_for(self, deciders: Deciders, scenario: Scenario) -> dict[int, float]:
        """As `enrol_mix`, refusing any whose sensors do not fit the scenario."""
        mix = self.enrol_mix(deciders)
        for number in mix:
            require_fit(self.policies[number].layout, scenario)
        return mix

    def require_room(self, groups: Iterable[tuple[Mapping[int, float], int]]) -> None:
        """Refuse more animals than a policy has memory for. A group is a mix and its number."""
        totals = dict.fromkeys(range(len(self.policies)), 0.0)
        for mix, animals in groups:
            for number in mix.keys() & totals:
                totals[number] += mix[number] * animals
        for number, animals_in_all in totals.items():
            self.policies[number]._require_room(round(animals_in_all))


def checked_shares(given: Iterable[Any]) -> list[float]:
    """Scaled to add up to 1."""
    shares = list(given)
    if not all(isinstance(share, Real) and 0 <= float(share) < math.inf for share in shares):
        raise EcogymError(f"The shares of deciders must be numbers of 0 or more, not {shares}.")
    if not (total := sum(shares)):
        raise EcogymError("At least one decider must have a share above 0.")
    return [share / total for share in shares]


def require_mapping(table: object, what: str = "deciders") -> None:
    if not isinstance(table, Mapping):
        raise EcogymError(f"{what} must map species to {_EXAMPLES.get(what, 'values')}.")


def by_species(
    table: Mapping[str, Any] | None, known: Iterable[str], what: str = "deciders"
) -> dict[str, Any]:
    """A user's argument named `what`, under the species' own spellings."""
    require_mapping({} if table is None else table, what)
    named = {choose("species", name, known): it for name, it in (table or {}).items()}
    if len(named) < len(table or {}):
        raise EcogymError(f"A species is given twice among {list(table or {})}.")
    return named
