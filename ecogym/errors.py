"""The errors that a user can cause, and helpers that word them."""

import difflib
import importlib.util
import inspect
import unicodedata
from collections.abc import Callable, Iterable
from typing import TypeVar

from ecogym.values import plain

Name = TypeVar("Name", bound=str)

_PACKAGES = {"sklearn": "scikit-learn"}


class EcogymError(ValueError):
    """A mistake in what the user gave. Commands print it without a traceback and exit with 2.

    Example:
        >>> try:
        ...     ecogym.Simulation("medow")
        ... except ecogym.EcogymError as error:
        ...     print(error)
        Unknown scenario 'medow'. Did you mean 'meadow'? Choices: ...
    """


class PolicyError(EcogymError):
    """A policy raised, or returned something that is not an action.

    The world is as it was before that tick, so the run can go on with another policy.

    Example:
        >>> sim = ecogym.Simulation("glade", deciders={"rabbit": lambda observations: 1 / 0})
        >>> try:
        ...     sim.step()
        ... except ecogym.PolicyError:
        ...     sim.set_decider("rabbit", "fsm")
        >>> sim.time
        0.0
    """


class MechanismError(EcogymError):
    """A user's mechanism or sensor raised, or gave values that a world cannot take.

    Nothing that the failed call wrote takes effect. A simulation can still be saved or run on, and
    an env needs a reset.

    Example:
        >>> class Careless(ecogym.Mechanism):
        ...     def after_tick(self, world):
        ...         world.animals["energy"] = np.nan
        >>> try:
        ...     ecogym.Simulation("glade", mechanisms=[Careless()]).step()
        ... except ecogym.MechanismError as error:
        ...     print(error)
        Mechanism 'Careless' ... It wrote NaN or infinity to 'energy'.
    """


class BarrenError(EcogymError):
    """A world has no place for its inhabitants, though another seed might give it one."""


class MissingExtraError(EcogymError, ImportError):
    """An optional dependency is needed and not installed."""


def reason_of(error: Exception) -> str:
    """An error in a user's code, in words for a message that names that code."""
    if isinstance(error, EcogymError):
        return str(error)
    if isinstance(error, ValueError) and "read-only" in str(error):
        return (
            f"{error!r}. Only a mechanism's hooks can write, only to whole tables of animals, and "
            "not to columns such as id or state."
        )
    return repr(error)


def _comparable(name: str) -> str:
    """What is equal for equal names, whatever their letter case and Unicode form."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def unknown(what: str, name: object, known: Iterable[str]) -> EcogymError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    by_folded = {_comparable(option): option for option in known}
    folded = _comparable(str(name))
    nearest = difflib.get_close_matches(folded, by_folded, n=1)
    if f"{folded}s" in by_folded:
        nearest = [f"{folded}s"]
    hint = f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
    choices = ", ".join(by_folded.values()) or "none"
    return EcogymError(f"Unknown {what} {name!r}.{hint} Choices: {choices}.")


def choose(what: str, name: object, known: Iterable[Name]) -> Name:
    """The member of `known` that `name` spells, whatever its case, Unicode form and spaces."""
    options = list(known)
    for option in options:
        if isinstance(name, str) and _comparable(option) == _comparable(name.strip()):
            return option
    raise unknown(what, name, options)


def whole_number(what: str, value: object, low: int, high: int | None = None) -> int:
    """`value` as an int, if it is a whole number from `low` to `high`."""
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) is int and value >= low and (high is None or value <= high):
        return value
    allowed = f"of at least {low}" if high is None else f"from {low} to {high:,}"
    raise EcogymError(f"{what} must be a whole number {allowed}, not {value!r}.")


def require_extra(extra: str, *modules: str) -> None:
    """Refuse, with the install command, unless all of `modules` are installed."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"This needs {_PACKAGES.get(module, module)}, from ecogym's {extra!r} extra. "
                f'In a clone of ecogym, run: pip install ".[{extra}]"'
            )


def require_no_reset_options(options: Iterable[str] | None) -> None:
    if options:
        raise EcogymError(f"This environment's reset does not take the options {list(options)}.")


def require_known_options(
    options: Iterable[str], *takers: Callable[..., object], taken: Iterable[str] = ()
) -> None:
    """Refuse any option that is not an optional parameter of one of `takers`. The hint also
    offers those that are `taken` before the options get here."""
    parameters = [it for taker in takers for it in inspect.signature(taker).parameters.values()]
    known = [it.name for it in parameters if it.default is not it.empty]
    for option in options:
        if option not in known:
            raise unknown("option", option, [*known, *taken])
