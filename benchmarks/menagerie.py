"""The speed and the memory of a world with bodies, under each engine.

python benchmarks/menagerie.py    # about four minutes; needs an idle core
"""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import ecogym

BODIES = 30
SECONDS = {"mujoco": 600, "pybullet": 100}  # simulated
BIRTHS = (500, 1000, 1500, 2000)
HASTY = {
    "count": 12,
    "reach": 100,
    "call_range": 100,
    "gestation": 0.5,
    "mating_time": 0,
    "thrives_at": 0,
    "birth_energy": 1,
    "genes": {"max_urge": 0.5},
}


def hold_at(sim: ecogym.Simulation, count: int) -> None:
    """Remove the oldest trotters, or add some."""
    if extra := sim.populations()["trotter"] - count:
        animals = sim.animals()
        sim.remove(animals["id"][animals["species"] == "trotter"][: max(extra, 0)])
        sim.spawn("trotter", max(-extra, 0))


def speed(engine: str) -> float:
    """Times real time, in `menagerie` as it is but for its number of trotters."""
    sim = ecogym.Simulation("menagerie", engine=engine)
    hold_at(sim, BODIES)
    sim.run(2)  # which compiles
    started = time.perf_counter()
    sim.run(SECONDS[engine], observer=lambda it: hold_at(it, BODIES))
    spent, counted = time.perf_counter() - started, sim.statistics()["species"]["trotter"]
    assert counted["distance_travelled"] > 0.3 * BODIES * sim.time, "they must have walked"
    assert counted["energy"]["eaten"] > 0, "and eaten"
    return SECONDS[engine] / spent


def memory(engine: str) -> list[float]:
    """The process's peak in MB, after each of `BIRTHS`. Every newborn walks with its own body."""
    scenario = ecogym.Scenario.load("menagerie").changed(
        terrain={"water_level": 0, "tree_density": 0},
        species={"trotter": HASTY, "fox": {"count": 0}},
    )
    sim, peaks, births = ecogym.Simulation(scenario, engine=engine), [], 0
    for mark in BIRTHS:
        while births < mark:
            sim.step()
            births += int((sim.events()["event"] == "birth").sum())
            hold_at(sim, 12)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    return peaks


def main() -> None:
    print(f"| Engine | {BODIES} bodies | MB after {', '.join(map(str, BIRTHS))} births |")
    print("|---|---|---|")
    fresh = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, fresh, max_tasks_per_child=1) as pool:
        for engine in SECONDS:
            rate, peaks = pool.submit(speed, engine).result(), pool.submit(memory, engine).result()
            sizes = ", ".join(f"{it:.0f}" for it in peaks)
            print(f"| {engine} | {rate:.1f} × real time | {sizes} |", flush=True)


if __name__ == "__main__":
    main()
