"""A body as URDF, which is both the export format and what PyBullet loads."""

from __future__ import annotations

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ecogym.anatomy.body import Body, Segment, develop, minus
from ecogym.anatomy.dna import BodyLike, load_genome
from ecogym.runtime.files import PathLike, write_text


def save_urdf(body: BodyLike, path: PathLike) -> None:
    """Write a creature's boxes and hinges as URDF, with z up. URDF has no place for its brain.

    Args:
        body: A preset's name, a DNA file, DNA text or a `Genome`.
        path: The file to write or replace.

    Example:
        >>> from ecogym.creatures import save_urdf
        >>> save_urdf("quadruped", "quadruped.urdf")
    """
    write_text(path, urdf_text(develop(load_genome(body))))


def urdf_text(body: Body, mass_factor: float = 1.0, *, visible: bool = True) -> str:
    """The URDF of `body`, with its masses scaled, and with visual shapes if `visible`."""
    robot = Element("robot", name="creature")
    for segment in body.segments:
        _add_link(robot, segment, segment.part.m * mass_factor, visible)
    for segment, joint in zip(body.segments[1:], body.joints, strict=True):
        parent = body.segments[segment.parent]
        hinge = SubElement(robot, "joint", name=f"{segment.name}_hinge", type="revolute")
        SubElement(hinge, "parent", link=parent.name)
        SubElement(hinge, "child", link=segment.name)
        SubElement(hinge, "origin", xyz=spaced(minus(segment.pivot, parent.pivot)))
        SubElement(hinge, "axis", xyz=spaced(segment.axis))
        limits = {"lower": joint.fmin, "upper": joint.fmax, "effort": joint.hforce}
        _add_numbers(hinge, "limit", **limits, velocity=joint.speed)
    indent(robot)  # PyBullet breaks any line of over 8 KB, even in the middle of a number
    return tostring(robot, encoding="unicode", xml_declaration=True) + "\n"


def _add_link(robot: Element, segment: Segment, mass: float, visible: bool) -> None:
    link = SubElement(robot, "link", name=segment.name)
    centre = spaced(minus(segment.centre, segment.pivot))
    x, y, z = (mass * edge**2 / 12 for edge in segment.size)
    inertial = SubElement(link, "inertial")
    SubElement(inertial, "origin", xyz=centre)
    _add_numbers(inertial, "mass", value=mass)
    _add_numbers(inertial, "inertia", ixx=y + z, iyy=x + z, izz=x + y, ixy=0, ixz=0, iyz=0)
    for role in ("collision", "visual") if visible else ("collision",):
        shape = SubElement(link, role)
        SubElement(shape, "origin", xyz=centre)
        SubElement(SubElement(shape, "geometry"), "box", size=spaced(segment.size))
    _add_numbers(SubElement(link, "contact"), "lateral_friction", value=segment.part.kfr)


def _add_numbers(parent: Element, tag: str, **numbers: float) -> None:
    SubElement(parent, tag, {name: spaced([value]) for name, value in numbers.items()})


def spaced(numbers: Iterable[float]) -> str:
    return " ".join(f"{number + 0.0:.9g}" for number in numbers)
