"""Every public name has a docstring with its arguments, its result and an example that runs."""

import doctest
import functools
import importlib
import inspect
import io
import re
from pathlib import Path
from types import SimpleNamespace

import griffe
import numpy as np
import pytest
from promised import PUBLIC, members_of

import ecogym

NAMES = [
    f"ecogym{package}.{name}"
    for package in PUBLIC
    for name in importlib.import_module(f"ecogym{package}").__all__
]
OF_RLLIB = ("configure_rllib", "curriculum_callback", "NormalisingPPOModule", "ray_running")
EXPANDED_ALIAS = re.compile(r"numpy\.|collections\.abc\.|os\.PathLike|Annotated\[|.{100}")


def marked(name):
    if name.endswith(OF_RLLIB):
        return pytest.param(name, marks=pytest.mark.ray)
    return pytest.param(name, marks=[pytest.mark.slow] if ".training." in name else [])


CASES = [marked(it) for it in NAMES]


def named(name):
    package, _, last = name.rpartition(".")
    return getattr(importlib.import_module(package), last)


def sections(text, *kinds):
    parsed = griffe.Docstring(text).parse("google", warnings=False)
    return [it.value for it in parsed if it.kind.value in kinds]


def described(text):
    """The names under `Args:` and `Attributes:`."""
    listed = sections(text, "parameters", "other parameters", "attributes")
    return {it.name.lstrip("*") for section in listed for it in section if it.description}


@functools.cache
def source_of(module):
    path = Path(importlib.import_module(module).__file__)
    return griffe.visit(module, path, path.read_text("utf-8"))


def own_classes(cls):
    return [it for it in cls.__mro__ if it.__module__.startswith("ecogym")]


def is_described(cls, attribute):
    """Under `Attributes:`, or by a string below it."""
    for base in own_classes(cls):
        found = source_of(base.__module__)[base.__name__].members.get(attribute)
        if attribute in described(base.__doc__ or "") or (found and found.docstring):
            return True
    return False


def signature_faults(thing):
    signature = inspect.signature(thing)
    annotations = [it.annotation for it in signature.parameters.values()]
    for annotation in (*annotations, signature.return_annotation):
        if EXPANDED_ALIAS.search(text := inspect.formatannotation(annotation)):
            yield f"its signature spells out {text:.60}"
            return


def arguments_of(routine):
    return [it for it in inspect.signature(routine).parameters if it not in ("self", "cls")]


def routine_faults(routine, text):
    if missing := [it for it in arguments_of(routine) if it not in described(text)]:
        yield f"Args: lacks {', '.join(missing)}"
    gives_nothing = inspect.signature(routine).return_annotation in (None, "None")
    if not (gives_nothing or sections(text, "returns", "yields")):
        yield "no Returns:"
    yield from signature_faults(routine)


def has_example(text):
    return bool(re.search(r"^\s*Examples?:\n\s+>>> ", text, re.M))


def member_faults(cls, name):
    """A class's example serves for a method that it shows, or that takes no arguments."""
    member = getattr(cls, name, None)
    is_property = isinstance(member, property | functools.cached_property)
    if name == "__init__":
        if "model_fields" not in dir(cls):
            yield from routine_faults(member, inspect.getdoc(cls) or "")
    elif not (is_property or inspect.isfunction(member) or inspect.ismethod(member)):
        if not is_described(cls, name):
            yield "not under Attributes:, and no string below it"
    elif not (text := inspect.getdoc(member)):
        yield "no docstring"
    elif not is_property:
        yield from routine_faults(member, text)
        shown = "".join(it.__doc__ or "" for it in own_classes(cls))
        is_shown = re.search(rf"(>>>|\.\.\.) .*(\.|def ){name}\(", shown)
        if arguments_of(member) and not (has_example(text) or is_shown):
            yield "no Example:, and its class's does not show it"


def faults_of(name, thing):
    if inspect.ismodule(thing):
        return [] if thing.__doc__ else [f"{name}: no docstring"]
    text = text_of(name, thing)
    found = [] if has_example(text) else ["no Example:" if text else "no docstring"]
    if inspect.isroutine(thing):
        found += routine_faults(thing, text)
    elif inspect.isclass(thing) and not issubclass(thing, Exception):
        if hasattr(thing, "model_rebuild"):
            thing.model_rebuild()  # which gives it the signature that it has once it is used
        found += signature_faults(thing)
    members = members_of(thing) if inspect.isclass(thing) else []
    return [f"{name}: {it}" for it in found] + [
        f"{name}.{member}: {it}" for member in members for it in member_faults(thing, member)
    ]


def text_of(name, thing):
    """A constant's is the string below it in its module."""
    if callable(thing) or inspect.ismodule(thing):
        return inspect.cleandoc(thing.__doc__ or "")
    stub = Path(ecogym.__file__).with_suffix(".pyi").read_text("utf-8")
    last = name.rpartition(".")[2]
    module = re.search(rf"from (\S+) import {last} ", stub)[1]
    docstring = source_of(f"ecogym{module}")[last].docstring
    return docstring.value if docstring else ""


@pytest.mark.parametrize("name", CASES)
def test_a_public_name_is_documented(name):
    faults = faults_of(name, named(name))
    assert not faults, "\n".join(faults)


def test_what_a_docstring_lacks_is_found():
    def scale(values: np.typing.ArrayLike, factor: float) -> float:
        """Scale something.

        Args:
            values: What to scale.
        """

    found = "\n".join(faults_of("scale", scale))
    assert all(it in found for it in ("no Example:", "lacks factor", "no Returns:", "spells out"))


class ShownOutputChecker(doctest.OutputChecker):
    """An example may leave out output that is long or differs between platforms."""

    def check_output(self, want, got, optionflags):
        return not want or super().check_output(want, got, optionflags)


def failures_of(name, text):
    # Without the subpackages, which `import ecogym` alone does not give.
    package = SimpleNamespace(**{it: getattr(ecogym, it) for it in ecogym.__all__})
    given = {"ecogym": package, "np": np}
    example = doctest.DocTestParser().get_doctest(text, given, name, name, 0)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.REPORT_ONLY_FIRST_FAILURE
    report = io.StringIO()
    doctest.DocTestRunner(ShownOutputChecker(), False, flags).run(example, out=report.write)
    return report.getvalue()


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_a_public_names_examples_run(name, tmp_path, monkeypatch):
    from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

    from ecogym.viewer.server import Viewer

    learn = OnPolicyAlgorithm.learn
    monkeypatch.setattr(
        OnPolicyAlgorithm,
        "learn",
        lambda model, total_timesteps, **options: learn(model, 1, **options),
    )
    monkeypatch.setattr(Viewer, "run", lambda viewer: viewer.screen.stage.draw())
    thing = named(name)
    texts = {name: text_of(name, thing)}
    for member in members_of(thing) if inspect.isclass(thing) else ():
        texts[f"{name}.{member}"] = getattr(thing, member, None).__doc__ or ""
    failures = ""
    for label, text in texts.items():
        if has_example(text):
            (tmp_path / label).mkdir()
            monkeypatch.chdir(tmp_path / label)
            failures += failures_of(label, text)
    assert not failures, failures


@pytest.mark.slow
def test_the_packages_own_example_runs():
    assert has_example(ecogym.__doc__)
    assert not failures_of("ecogym", ecogym.__doc__)


@pytest.mark.parametrize("text", [">>> 1 + 1\n3", ">>> ecogym.training"])
def test_a_wrong_example_fails(text):
    assert failures_of("example", text)
