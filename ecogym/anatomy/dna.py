"""DNA text: one gene a line, as in appendix A of GALAPACOS."""

from __future__ import annotations

import functools
import os
import re
from collections import Counter
from collections.abc import Iterator
from importlib import resources
from typing import Any, NamedTuple, TypeAlias, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError

from ecogym.anatomy.body import GrowthError, develop
from ecogym.anatomy.genome import (
    MAX_CONNECTIONS,
    MAX_NEURONS,
    MAX_PARTS,
    Connection,
    Gene,
    Genome,
    Joint,
    Neuron,
    Part,
)
from ecogym.errors import EcogymError, choose, unknown
from ecogym.runtime.files import PathLike, read_text, write_text

FILE_VERSION = 2  # adds `sense`
PRESETS = ("block", "worm", "hopper", "quadruped", "runner", "jumper", "steerer")

BodyLike: TypeAlias = Genome | PathLike


class _Kind(NamedTuple):
    name: str
    gene: Any
    unnamed: str | None  # the field that comes first, without its name
    limit: int


_KINDS = {
    "p": _Kind("part", Part, "id", MAX_PARTS),
    "j": _Kind("joint", Joint, "t", MAX_PARTS),
    "n": _Kind("neuron", Neuron, "type", MAX_NEURONS),
    "c": _Kind("connection", Connection, None, MAX_CONNECTIONS),
}
_EXTENSIONS = {"mirror", "repeat", "hz", "phase", "lag", "sense"}  # written only where used
_OTHER_NAMES = {("joint", "s"): "speed"}
_OTHER_WORDS = {"gompertz": "sigmoid", "head": "h", "body": "b", "limb": "l"}
_VERSION = re.compile(r"^\s*#\s*ecogym\s+dna\s+(\d{1,9})\b", re.IGNORECASE | re.MULTILINE)


def load_genome(body: BodyLike) -> Genome:
    """Open and check a creature's genome.

    Args:
        body: A DNA file, DNA text, a `Genome`, or a preset: `block`, `worm`, `hopper`,
            `quadruped`, `runner`, `jumper` or `steerer`.

    Returns:
        The genome.

    Example:
        >>> from ecogym.creatures import load_genome
        >>> len(load_genome("block").parts)
        1
    """
    if isinstance(body, Genome):
        return parse_dna(dna_text(body), "The genome")
    if not isinstance(body, str | os.PathLike):
        raise EcogymError(f"A body is a preset, a DNA file or a Genome, not {body!r}.")
    name = str(body).strip().lower()
    if isinstance(body, str) and name in PRESETS:
        preset = resources.files("ecogym.anatomy") / "presets" / f"{name}.dna"
        return parse_dna(preset.read_text(encoding="utf-8"), name)
    if isinstance(body, str) and name.isalnum() and not os.path.exists(body):  # noqa: PTH110
        raise EcogymError(f"{unknown('body', body, PRESETS)} Or give the path of a DNA file.")
    if isinstance(body, str) and "\n" in body.strip():
        return parse_dna(body)
    return parse_dna(read_text(body), body)


def save_genome(genome: Genome, path: PathLike) -> None:
    """Write a genome as a DNA file.

    Args:
        genome: The creature's genes.
        path: The file to write or replace.

    Example:
        >>> from ecogym.creatures import load_genome, save_genome
        >>> save_genome(load_genome("worm"), "worm.dna")
    """
    write_text(path, file_text(genome))


def file_text(genome: Genome) -> str:
    version = FILE_VERSION if any(it.sense != "body" for it in genome.neurons) else 1
    return f"# ecogym DNA {version}\n{dna_text(genome)}"


def dna_text(genome: Genome) -> str:
    """Turn a genome into DNA text.

    Args:
        genome: The creature's genes.

    Returns:
        A line for each gene, from which `parse_dna` gives back exactly this genome.

    Example:
        >>> from ecogym.creatures import dna_text, load_genome, parse_dna
        >>> worm = load_genome("worm")
        >>> parse_dna(dna_text(worm)) == worm
        True
    """
    return "".join(
        f"{letter}:{','.join(_written(gene, kind))}\n"
        for (letter, kind), genes in zip(_KINDS.items(), genome, strict=True)
        for gene in genes
    )


def _written(gene: Any, kind: _Kind) -> Iterator[str]:
    if kind.unnamed:
        yield str(getattr(gene, kind.unnamed))
    for name, value in zip(gene._fields, gene, strict=True):
        if name != kind.unnamed and not (
            name in _EXTENSIONS and value == gene._field_defaults[name]
        ):
            yield f"{name}={str(value).lower().removesuffix('.0')}"


def parse_dna(text: str, source: object = "DNA") -> Genome:
    """Read DNA text.

    Args:
        text: A line for each gene.
        source: What errors call the text, such as the path of its file.

    Returns:
        The checked genome.

    Raises:
        EcogymError: A gene is wrong. It names the line and the field.

    Example:
        >>> from ecogym.creatures import parse_dna
        >>> parse_dna("p:0,sx=0.3,m=5").root.size
        (0.3, 1.0, 1.0)
    """
    if text.lstrip("\ufeff \t\r\n").startswith("<"):
        raise EcogymError(
            f"{source} is XML, such as URDF. ecogym writes URDF but does not read it: "
            "a body is a preset, a DNA file or a Genome."
        )
    if (version := _VERSION.search(text)) and int(version[1]) > FILE_VERSION:
        raise EcogymError(
            f"{source} has DNA format {version[1]}, and this ecogym reads up to format "
            f"{FILE_VERSION}. Upgrade ecogym to open it."
        )
    genes: dict[str, list[Any]] = {letter: [] for letter in _KINDS}
    lines: dict[int, int] = {}  # by identity, since two genes may be equal
    for number, line in enumerate(re.split(r"\r\n?|\n", text.removeprefix("\ufeff")), 1):
        if not (line := line.partition("#")[0].strip().lower()):
            continue
        letter, colon, fields = (piece.strip() for piece in line.partition(":"))
        if not colon or letter not in _KINDS:
            raise EcogymError(
                f"{source}, line {number}: a line starts with p:, j:, n: or c:, not {line[:20]!r}."
            )
        kind = _KINDS[letter]
        if len(genes[letter]) == kind.limit:
            raise EcogymError(f"{source}, line {number}: the limit is {kind.limit:,} {kind.name}s.")
        try:
            genes[letter].append(_gene(kind, fields))
        except EcogymError as error:
            raise EcogymError(f"{source}, line {number}, {error}") from None
        lines[id(genes[letter][-1])] = number
    genome = Genome(*(tuple(genes[letter]) for letter in _KINDS))
    if not genome.parts:
        raise EcogymError(f"{source} has no parts. A part is a line such as p:0,sx=0.3,m=5")
    for gene, field, problem in _faults(genome):
        raise EcogymError(f"{source}, line {lines[id(gene)]}, field {field}: {problem}")
    return genome


def _gene(kind: _Kind, fields: str) -> Any:
    values: dict[str, Any] = {}
    name = ""
    for place, field in enumerate(fields.rstrip(", \t").split(",")):
        key, equals, text = (piece.strip() for piece in field.partition("="))
        if not equals and place == 0 and kind.unnamed:
            key, text = kind.unnamed, key
        elif not equals:
            hint = " Decimals take a point, not a comma." if key.isdigit() else ""
            raise EcogymError(f"field {name or 1}: expected name=value, found {key[:20]!r}.{hint}")
        try:
            name = _OTHER_NAMES.get((kind.name, key), key)
            if name not in kind.gene._fields:
                raise unknown(f"{kind.name} field", key[:20], kind.gene._fields)
            if name in values:
                raise EcogymError("it is given twice.")
            values[name] = _value(kind.gene, name, text)
        except EcogymError as error:
            raise EcogymError(f"field {name[:20]}: {error}") from None
    for name in kind.gene._fields:
        if name not in values and name not in kind.gene._field_defaults:
            raise EcogymError(f"field {name}: every {kind.name} needs it.")
    return kind.gene(**values)


@functools.cache
def _reader(gene: Any, name: str) -> tuple[Any, TypeAdapter[Any]]:
    hint = get_type_hints(gene, include_extras=True)[name]
    return hint, TypeAdapter(hint)


def _value(gene: Any, name: str, text: str) -> Any:
    hint, adapter = _reader(gene, name)
    try:
        return adapter.validate_python(_OTHER_WORDS.get(text, text).replace("−", "-"))
    except ValidationError:
        if hint is bool:
            raise EcogymError(f"must be true or false, not {text[:20]!r}.") from None
        if isinstance(get_args(hint)[0], str):
            return choose("value", text[:20], get_args(hint))
        number, field = get_args(hint)
        allowed = f"number from {field.metadata[0].ge:,} to {field.metadata[1].le:,}"
        whole = "whole " if number is int else ""
        raise EcogymError(f"must be a {whole}{allowed}, not {text[:20]!r}.") from None


def _faults(genome: Genome) -> Iterator[tuple[Gene, str, str]]:
    """Genes that do not fit with the others, each with its field and the reason."""
    known: dict[str, set[int]] = {"part": set(), "joint": set(), "neuron": set()}
    named: tuple[tuple[Part | Joint | Neuron, ...], ...] = genome[:3]
    for (kind, ids), genes in zip(known.items(), named, strict=True):
        for gene in genes:
            if gene.id in ids:
                yield gene, "id", f"there is already a {kind} {gene.id}."
            ids.add(gene.id)
    references: list[tuple[tuple[Gene, ...], dict[str, str]]] = [
        (genome.joints, {"p1": "part", "p2": "part"}),
        (genome.neurons, {"p": "part", "j": "joint"}),
        (genome.connections, {"sid": "neuron", "tid": "neuron"}),
    ]
    for referrers, fields in references:
        for referrer in referrers:
            for field, kind in fields.items():
                if (target := getattr(referrer, field)) >= 0 and target not in known[kind]:
                    yield referrer, field, f"there is no {kind} {target}."
    yield from _joint_faults(genome)
    yield from _brain_faults(genome)
    try:
        develop(genome)
    except GrowthError as error:
        yield error.gene, error.field, str(error)


def _joint_faults(genome: Genome) -> Iterator[tuple[Gene, str, str]]:
    parents: dict[int, int] = {}
    for joint in genome.joints:
        if joint.fmin > joint.fmax:
            yield joint, "fmin", f"{joint.fmin:g} is above fmax, {joint.fmax:g}."
        if joint.p2 in parents:
            yield joint, "p2", f"part {joint.p2} already hangs from part {parents[joint.p2]}."
        ancestor = joint.p1
        while ancestor in parents:
            ancestor = parents[ancestor]
        if ancestor == joint.p2:
            yield joint, "p2", f"part {joint.p2} would hang from itself. A body has no loops."
        parents[joint.p2] = joint.p1
    root = genome.root
    for part in genome.parts:
        if part.id not in parents and part is not root:
            yield part, "id", f"no joint has p2={part.id}, so this part is loose."


def _brain_faults(genome: Genome) -> Iterator[tuple[Gene, str, str]]:
    on_joint: Counter[tuple[str, int]] = Counter()
    for neuron in genome.neurons:
        if neuron.sense != "body":
            if neuron.c != "input":
                yield neuron, "sense", "only an input senses anything. Add c=input."
            continue
        if neuron.c == "output" and neuron.j < 0:
            yield neuron, "j", "an output needs the id of its joint."
        if neuron.c == "input" and neuron.j < 0 and neuron.p < 0:
            yield neuron, "j", "an input needs a joint (j) or a part (p) to sense."
        on_joint[neuron.c, neuron.j] += 1
        if neuron.c != "normal" and neuron.j >= 0 and on_joint[neuron.c, neuron.j] > 2:
            yield neuron, "j", f"joint {neuron.j} already has its two {neuron.c}s."
