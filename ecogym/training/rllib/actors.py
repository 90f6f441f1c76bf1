"""Any of RLlib's torch modules in the form that export takes."""

from typing import Any

import torch
from numpy.typing import NDArray
from ray.rllib.algorithms.dqn.torch.default_dqn_torch_rl_module import DefaultDQNTorchRLModule
from ray.rllib.algorithms.ppo.torch.default_ppo_torch_rl_module import DefaultPPOTorchRLModule
from ray.rllib.algorithms.sac.torch.default_sac_torch_rl_module import DefaultSACTorchRLModule
from ray.rllib.core.columns import Columns
from ray.rllib.core.distribution.torch.torch_distribution import (
    TorchCategorical,
    TorchDiagGaussian,
    TorchSquashedGaussian,
)
from ray.rllib.core.models.base import CRITIC
from ray.rllib.utils.numpy import MAX_LOG_NN_OUTPUT, MIN_LOG_NN_OUTPUT
from torch import Tensor
from torch.utils import _pytree as trees  # unlike RLlib's `tree`, torch can trace it

from ecogym.deciders.network import Layer
from ecogym.deciders.policy import Masks, Observations
from ecogym.deciders.scoring import Sampling
from ecogym.errors import EcogymError
from ecogym.training.actors import Actor, copied
from ecogym.training.networks import (
    Normalisation,
    NotDenseError,
    activated,
    beside,
    constant,
    dense_layers,
)
from ecogym.training.rllib.modules import CLIP, NormalisingPPOModule

_NAMES = {
    DefaultPPOTorchRLModule: "ppo",
    DefaultDQNTorchRLModule: "dqn",
    DefaultSACTorchRLModule: "sac",
}


class ModuleActor(Actor):
    """Its state is the module's, flattened, less the initial one. So a blank memory is zeros."""

    def __init__(self, module: Any, deterministic: bool) -> None:
        super().__init__()
        self.module: Any = copied(module)
        module, space = self.module, module.observation_space
        self.name = next((it for kind, it in _NAMES.items() if isinstance(module, kind)), "rllib")
        self.shape, self.limits = space.shape, (space.low.ravel(), space.high.ravel())
        self.is_discrete = hasattr(module.action_space, "n")
        if isinstance(module, NormalisingPPOModule):
            moments = module.moments
            self.normalisation = Normalisation(
                moments.mean.numpy(), moments.deviation.numpy(), CLIP
            )
        initial = module.get_initial_state() if module.is_stateful() else {}
        leaves, self._structure = trees.tree_flatten_with_path(initial)
        self._initial = [torch.as_tensor(it, dtype=torch.float32).detach() for _, it in leaves]
        # The state of PPO's own critic changes no action, and leaving it out halves the work.
        has_critic = type(module) in (DefaultPPOTorchRLModule, NormalisingPPOModule)
        self._kept = [
            number
            for number, (path, _) in enumerate(leaves)
            if not (has_critic and path[0] == trees.MappingKey(CRITIC))
        ]
        self.state_size = sum(self._initial[it].numel() for it in self._kept)
        if not deterministic:
            self.sampling = self._sampling()

    def _sampling(self) -> Sampling:
        kind = None if self.name == "dqn" else self.module.get_exploration_action_dist_cls()
        if kind and issubclass(kind, TorchSquashedGaussian):
            return Sampling(True, MIN_LOG_NN_OUTPUT, MAX_LOG_NN_OUTPUT)
        if kind and issubclass(kind, TorchCategorical | TorchDiagGaussian):
            head: Any = getattr(self.module, "pi", None)
            limit = getattr(head, "clip_log_std", False) and float(head.log_std_clip_param_const)
            return Sampling(False, -limit, limit) if limit else Sampling()
        raise self._unsampled()

    def _unsampled(self) -> EcogymError:
        return EcogymError(
            f"A {type(self.module).__name__} gives no categorical or normal distribution of "
            "actions to sample from. Leave deterministic as True."
        )

    def forward(self, observations: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        states = [it.expand(observations.shape[0], *it.shape) for it in self._initial]
        parts = torch.split(state, [self._initial[it].numel() for it in self._kept], 1)
        for number, part in zip(self._kept, parts, strict=False):
            states[number] = states[number] + part.reshape(states[number].shape)
        batch = self._batch(observations, trees.tree_unflatten(states, self._structure))
        if self.name == "dqn":
            results = self.module.compute_q_values(batch)
        elif self.sampling:
            results = self.module.forward_exploration(batch)
        else:
            results = self.module.forward_inference(batch)
        if self.state_size:
            after = self._structure.flatten_up_to(results[Columns.STATE_OUT])
            state = torch.cat([(after[it] - self._initial[it]).flatten(1) for it in self._kept], 1)
        return self._outputs(self._without_time(results)), state

    def _batch(self, observations: Tensor, states: Any) -> dict[str, Any]:
        if self.state_size:  # a module with a state takes sequences
            return {Columns.OBS: observations[:, None], Columns.STATE_IN: states}
        return {Columns.OBS: observations}

    def _without_time(self, results: dict[str, Any]) -> dict[str, Tensor]:
        names = results.keys() & {Columns.ACTIONS, Columns.ACTION_DIST_INPUTS, "qf_preds"}
        if not names:
            raise EcogymError("The module gives neither actions nor action_dist_inputs.")
        return {it: results[it][:, 0] if self.state_size else results[it] for it in names}

    def _outputs(self, results: dict[str, Tensor]) -> Tensor:
        if self.name == "dqn":
            return results["qf_preds"]
        if self.sampling and Columns.ACTION_DIST_INPUTS not in results:
            raise self._unsampled()
        if self.sampling or (self.is_discrete and Columns.ACTIONS not in results):
            return results[Columns.ACTION_DIST_INPUTS]
        actions = self._likeliest(results)
        return torch.eye(self.module.action_space.n)[actions] if self.is_discrete else actions

    def _likeliest(self, results: dict[str, Tensor]) -> Tensor:
        if Columns.ACTIONS in results:
            return results[Columns.ACTIONS]
        kind = self.module.get_inference_action_dist_cls()
        actions: Tensor = (
            kind.from_logits(results[Columns.ACTION_DIST_INPUTS]).to_deterministic().loc
        )
        # SAC trains on squashed actions, though RLlib's own inference gives the bare mean.
        return actions.tanh() if issubclass(kind, TorchSquashedGaussian) else actions

    def layers(self) -> list[Layer]:
        module = self.module
        if self.name == "ppo":
            encoder = getattr(module.encoder, "actor_encoder", None) or module.encoder.encoder
            layers = dense_layers([encoder, module.pi])
        elif self.name == "dqn":  # the value stream changes no choice
            layers = dense_layers([module.encoder, module.af])
        elif self.name == "sac":
            layers = dense_layers([module.pi_encoder, module.pi])
        else:
            raise NotDenseError
        if self.is_discrete:
            return layers
        *earlier, last = layers
        if self.sampling and hasattr(module.pi, "log_std"):
            return [*earlier, beside(last, constant(last, module.pi.log_std.detach().numpy()))]
        if self.sampling:
            return layers
        controls = module.action_space.shape[0]  # the means come first, and any deviations after
        layers[-1] = Layer(last.weights[:, :controls], last.biases[:controls], last.activation)
        return activated(layers, "tanh") if self.name == "sac" else layers

    def own_actions(
        self, observations: Observations, masks: Masks, carried: Any
    ) -> tuple[NDArray[Any], Any]:
        if carried is None:
            initial = [it.expand(len(observations), *it.shape).clone() for it in self._initial]
            carried = trees.tree_unflatten(initial, self._structure)
        results = self.module.forward_inference(self._batch(torch.tensor(observations), carried))
        return self._likeliest(self._without_time(results)).numpy(), results.get(Columns.STATE_OUT)
