"""From a user's own torch module of dense layers to a policy."""

import copy
from typing import Any

import torch

from ecogym.deciders.layouts import lower_bounds
from ecogym.deciders.network import NetworkPolicy
from ecogym.training.inspection import inspected, layout_of, require_no_unknown_wrapper
from ecogym.training.networks import dense_layers, network_policy, probe_batch, require_same_outputs


def from_torch(module: torch.nn.Module, env: Any, *, masked: bool) -> NetworkPolicy:
    layout, inspection = layout_of(env), inspected(env)
    require_no_unknown_wrapper(inspection, way_out="as_policy")
    module = copy.deepcopy(module).cpu().float().eval()
    policy = network_policy("torch", layout, dense_layers([module]), masked=masked)
    observations, masks = probe = probe_batch(layout, lower_bounds(layout), 1)
    with torch.no_grad():
        outputs = module(torch.from_numpy(observations))
    if layout.discrete:
        allowed = outputs.masked_fill(torch.from_numpy(~masks & masked), -torch.inf)
        require_same_outputs(policy, probe, allowed.argmax(1).numpy(), outputs.numpy())
    else:
        require_same_outputs(policy, probe, outputs.numpy())
    if inspection.reward:
        policy.card["reward"] = inspection.reward
    return policy
