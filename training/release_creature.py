"""Turn an evolved runner into a species, and release it into the meadow.

python training/release_creature.py                          # the shipped champion
python training/release_creature.py runs/run/champion.dna    # one that you evolved
python training/release_creature.py champion.dna mujoco      # and its engine

Each release runs for two hours, or until the runners die out.
"""

import sys

import ecogym
from ecogym.creatures import as_species, live, measure

body = sys.argv[1] if len(sys.argv) > 1 else "runner"
life = live(body, engine=sys.argv[2] if len(sys.argv) > 2 else "pybullet")
print(measure(life))

meadow = ecogym.Scenario.load("meadow")
runner = as_species(life, like=meadow.species["rabbit"], count=200)
neighbours: dict[str, dict[str, object]] = {
    "Alone with the plants": {"rabbit": {"count": 0}, "wolf": {"count": 0}},
    "Hunted by wolves": {"rabbit": {"count": 0}, "wolf": {"count": 10, "eats": {"runner": 1}}},
}
for title, others in neighbours.items():
    print(title)
    sim = ecogym.Simulation(meadow.changed(species={"runner": runner, **others}), seed=0)
    for minute in range(1, 121):
        sim.run(seconds=60)
        if not sim.populations()["runner"]:
            print(f"  {minute} min: the runners are extinct")
            break
        if minute % 15 == 0:
            print(f"  {minute} min: {sim.populations()}")
