# The public names. lazy_loader reads this file at run time.

from . import sensors as sensors
from .deciders.brains import Brains as Brains
from .deciders.layout import Layout as Layout
from .deciders.loading import load_policy as load_policy
from .deciders.policy import Policy as Policy
from .envs.registry import make as make
from .envs.registry import make_aec as make_aec
from .envs.registry import make_parallel as make_parallel
from .envs.registry import make_vec as make_vec
from .envs.registry import make_worlds as make_worlds
from .envs.worlds import SeatStep as SeatStep
from .envs.worlds import Worlds as Worlds
from .errors import EcogymError as EcogymError
from .errors import MechanismError as MechanismError
from .errors import PolicyError as PolicyError
from .evaluation.compare import evaluate as evaluate
from .evaluation.comparison import Comparison as Comparison
from .evaluation.filming import film as film
from .evaluation.report import Report as Report
from .scenario.scenario import Scenario as Scenario
from .sensors.base import Sensor as Sensor
from .simulation.simulation import Simulation as Simulation
from .suite import SUITE as SUITE
from .tasks.arena import Arena as Arena
from .tasks.curriculum import Curriculum as Curriculum
from .tasks.herd import Herd as Herd
from .training.export import as_policy as as_policy
from .training.making import make_sb3 as make_sb3
from .world.codes import CAUSES as CAUSES
from .world.mechanisms.base import Mechanism as Mechanism
from .world.view import WorldView as WorldView

__version__: str
