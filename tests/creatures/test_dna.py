import contextlib
import random

import pytest

from ecogym.anatomy.body import develop
from ecogym.anatomy.dna import PRESETS
from ecogym.creatures import dna_text, load_genome, parse_dna, save_genome, save_urdf
from ecogym.creatures.brain import grow_brain
from ecogym.errors import EcogymError

PAPER_PART = "p:0,t=h,x=0,y=-35,z=0,sx=4,sy=4,sz=4,ox=0,oy=0,oz=0,m=20,kfr=9.636603,sfr=10"
PAPER_JOINT = (
    "j:s,id=0,p1=0,p2=1,jx=0,jy=0,jz=0,rx=0,ry=0,rz=0,fmin=-1.256637,fmax=1.256637,hforce=10000"
)
PAPER_CONNECTION = "c:sid=9,tid=15,w=1.086872"
PAPER = f"""{PAPER_PART}
p:1,t=l,y=-35,z=6
{PAPER_JOINT},s=2
n:Wave,c=normal,id=9,p=-1,j=-1
n:Sigmoid,c=output,id=15,p=-1,j=0
{PAPER_CONNECTION}
"""
TWO_PARTS = "p:0\np:1,z=2\nj:s,id=0,p1=0,p2=1\n"


def test_the_papers_lines_come_back_as_they_were():
    genome = parse_dna(PAPER)
    lines = dna_text(genome).splitlines()
    assert lines[0] == PAPER_PART
    assert lines[2] == f"{PAPER_JOINT},speed=2,fa=false"
    assert lines[5] == PAPER_CONNECTION
    assert len(develop(genome).segments) == 2


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_genome_loads_unchanged(preset, tmp_path):
    genome = load_genome(preset)
    genome = genome._replace(
        parts=(genome.parts[0]._replace(m=0.1 + 0.2, ox=1e-17), *genome.parts[1:])
    )
    save_genome(genome, tmp_path / "petite bête.dna")
    assert load_genome(tmp_path / "petite bête.dna") == genome


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.upper().encode(),
        lambda text: text.replace("\n", " ,\t\n\n  ").replace("=", " = ").encode(),
        lambda text: text.replace("repeat=4", "repeat=4.0  # four").encode(),
        lambda text: text.replace("sigmoid", "Gompertz").replace("t=h", "t=head").encode(),
        lambda text: text.replace("-", "−").encode(),
    ],
)
def test_files_as_people_write_them(retype, tmp_path):
    (tmp_path / "worm.dna").write_bytes(retype(dna_text(load_genome("worm"))))
    assert load_genome(tmp_path / "worm.dna") == load_genome(" Worm")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("p:2,sx=wide", "field sx: must be a number from 0.01 to 100, not 'wide'"),
        ("p:2,m=nan", "field m: must be a number"),
        ("p:2,x=inf", "field x: must be a number"),
        ("p:2.5", "field id: must be a whole number"),
        ("p:2,kf=1", "field kf: .* Did you mean 'kfr'"),
        ("p:2,x=1,x=2", "field x: it is given twice"),
        ("p:2,x=1,5", "field x: .* Decimals take a point"),
        ("p:1", "field id: there is already a part 1"),
        ("p:2", "field id: .* loose"),
        ("j:s,id=1,p1=0", "field p2: every joint needs it"),
        ("j:s,id=1,p1=0,p2=7", "field p2: there is no part 7"),
        ("j:s,id=1,p1=1,p2=0", "field p2: .* no loops"),
        ("j:s,id=1,p1=0,p2=1", "field p2: part 1 already hangs"),
        ("j:s,id=1,p1=0,p2=1,fmin=2", "field fmin: 2 is above fmax"),
        ("j:s,id=1,p1=0,p2=1,fa=maybe", "field fa: must be true or false"),
        ("j:s,id=1,p1=0,p2=1,repeat=1000000000", "field repeat: .* from 1 to 64"),
        ("n:wav,id=0", "field type: .* Did you mean 'wave'"),
        ("n:wave,id=0,c=output", "field j: an output needs"),
        ("n:wave,id=0,c=input", "field j: an input needs"),
        ("c:sid=0,tid=1", "field sid: there is no neuron 0"),
    ],
)
def test_a_mistake_gets_its_line_and_field(line, message):
    with pytest.raises(EcogymError, match=f"mine.dna, line 5, {message}"):
        parse_dna(f"{TWO_PARTS}\n{line}\n", "mine.dna")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no parts"),
        ("p:0\npart 1", "line 2: a line starts with"),
        ("# ecogym DNA 3\np:0", "Upgrade"),
        ("".join(f"p:{id}\n" for id in range(65)), "line 65: the limit is 64 parts"),
        (
            TWO_PARTS + "".join(f"n:wave,id={id},c=output,j=0\n" for id in range(3)),
            "line 6, .* two",
        ),
        ("p:0\np:1,z=0.9\nj:s,id=0,p1=0,p2=1", "line 2, field x: parts 0 and 1 overlap"),
        (TWO_PARTS.strip() + ",mirror=true", "line 3, field mirror: two copies of part 1"),
        (TWO_PARTS.strip() + ",repeat=64", "line 3, field repeat: .* limit of 64"),
    ],
)
def test_a_file_that_is_wrong_as_a_whole(text, message):
    with pytest.raises(EcogymError, match=message):
        parse_dna(text)


def test_what_is_not_a_body(tmp_path):
    with pytest.raises(EcogymError, match="Did you mean 'quadruped'"):
        load_genome("quadraped")
    with pytest.raises(EcogymError, match="Cannot read"):
        load_genome(tmp_path / "none.dna")
    with pytest.raises(EcogymError, match="not 3"):
        load_genome(3)
    block = load_genome("block")
    with pytest.raises(EcogymError, match="field m"):
        load_genome(block._replace(parts=(block.parts[0]._replace(m=float("nan")),)))


def test_damaged_text_is_refused_or_gives_a_whole_creature():
    rng, accepted = random.Random(0), 0
    texts = [dna_text(load_genome(name)) for name in PRESETS]
    for _ in range(600):
        text = rng.choice(texts)
        at = rng.randrange(len(text))
        scrap = rng.choice(["", "-", "9", "0", ",", "=", "\n", "e99", "\0", "é", ":", "nan", "#"])
        with contextlib.suppress(EcogymError):
            genome = parse_dna(text[:at] + scrap + text[at + rng.choice([0, 1, 1, 9, 9999]) :])
            accepted += 1
            assert len(grow_brain(genome, develop(genome)).motors) >= len(genome.joints)
    assert 30 < accepted < 500


def test_a_urdf_is_refused_as_what_it_is(tmp_path):
    save_urdf("worm", tmp_path / "worm.urdf")
    with pytest.raises(EcogymError, match=r"worm\.urdf is XML, such as URDF.* does not read it"):
        load_genome(tmp_path / "worm.urdf")


def test_dna_text_is_a_body():
    assert load_genome(TWO_PARTS) == parse_dna(TWO_PARTS)
