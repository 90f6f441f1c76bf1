"""Policies that hold an ONNX graph. These graphs are built node by node, without torch."""

import copy
import importlib.util
import pickle
import re

import numpy as np
import onnx
import pytest
from damage import small
from onnx import TensorProto, helper, numpy_helper
from promised import SAMPLES

import ecogym
from ecogym.ant.playing import play
from ecogym.ant.settings import Habitat
from ecogym.deciders.graph import GraphPolicy
from ecogym.runtime.files import read_arrays, write_arrays
from ecogym.viewer.episodes import ArenaShow
from ecogym.viewer.inspection import inspect
from ecogym.viewer.lives import by_a_policy
from ecogym.viewer.session import Session
from ecogym.viewer.shows import Live

LAYOUT = ecogym.Layout.of("priority")
node = helper.make_node


def rows_of(name, width, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, ["batch", width])


def recurrent_model(inputs=6, outputs=5):
    """next_memory = tanh([observations, memory] @ inner), and outputs = next_memory @ outer."""
    chance = np.random.default_rng(0)
    weights = {
        "inner": chance.normal(size=(inputs + 3, 3)),
        "outer": chance.normal(size=(3, outputs)),
    }
    graph = helper.make_graph(
        [
            node("Concat", ["observations", "memory"], ["both"], axis=1),
            node("MatMul", ["both", "inner"], ["sums"]),
            node("Tanh", ["sums"], ["next_memory"]),
            node("MatMul", ["next_memory", "outer"], ["outputs"]),
        ],
        "recurrent",
        [rows_of("observations", inputs), rows_of("memory", 3)],
        [rows_of("outputs", outputs), rows_of("next_memory", 3)],
        [numpy_helper.from_array(it.astype(np.float32), name) for name, it in weights.items()],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 20)])


def recurrent_policy(**options):
    return GraphPolicy(
        "rnn", LAYOUT, recurrent_model().SerializeToString(), state_size=3, **options
    )


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """For each kind of file: how to open one, the name of its graph, its header and its arrays."""
    folder = tmp_path_factory.mktemp("files")
    recurrent_policy().save(folder / "policy")
    ecogym.Simulation(small("meadow"), deciders={"rabbit": recurrent_policy()}).save(
        folder / "simulation"
    )
    found = {}
    for kind, load in (("policy", ecogym.load_policy), ("simulation", ecogym.Simulation.load)):
        header, arrays = read_arrays(folder / kind, kind, 99)
        (name,) = (it for it in arrays if it.endswith("graph"))
        found[kind] = load, name, header, arrays
    return found


@pytest.fixture(params=["policy", "simulation"])
def open_forged(request, files, tmp_path, monkeypatch):
    """Opens a file with another graph and a right checksum, beside data that it could read."""
    load, name, header, arrays = files[request.param]
    monkeypatch.chdir(tmp_path)
    np.ones(27, np.float32).tofile("secret.bin")

    def forge(graph):
        graph = graph if isinstance(graph, bytes) else graph.SerializeToString()
        forged = arrays | {name: np.frombuffer(graph, np.uint8)}
        write_arrays("forged.safetensors", request.param, header["version"], header, forged)
        return load("forged.safetensors")

    return forge


def external(name="secret", dims=(9, 3)):
    tensor = TensorProto(name=name, dims=dims, data_type=TensorProto.FLOAT)
    tensor.data_location = TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value="secret.bin")
    return tensor


def sparse():
    indices = numpy_helper.from_array(np.arange(27), "indices")
    return helper.make_sparse_tensor(external(dims=[27]), indices, [9, 3])


def branching(*nodes, initialisers=()):
    result = helper.make_tensor_value_info("secret", TensorProto.FLOAT, [9, 3])
    branch = helper.make_graph(nodes, "branch", [], [result], initialisers)
    return node("If", ["flag"], ["chosen"], then_branch=branch, else_branch=branch)


def function(*nodes):
    return helper.make_function("", "Tanh", [], ["secret"], nodes, [helper.make_opsetid("", 20)])


def constant(**value):
    return node("Constant", [], ["secret"], **value)


HIDING_PLACES = {
    "initialiser": lambda it: it.graph.initializer[0].CopyFrom(external("inner")),
    "sparse initialiser": lambda it: it.graph.sparse_initializer.append(sparse()),
    "attribute": lambda it: it.graph.node.append(constant(value=external())),
    "list in an attribute": lambda it: it.graph.node.append(constant(values=[external()])),
    "sparse attribute": lambda it: it.graph.node.append(constant(sparse_value=sparse())),
    "subgraph": lambda it: it.graph.node.append(branching(initialisers=[external()])),
    "inner subgraph": lambda it: it.graph.node.append(
        branching(branching(constant(value=external())))
    ),
    "training graph": lambda it: it.training_info.add().algorithm.initializer.append(external()),
}


def test_a_file_that_is_signed_again_opens(open_forged):
    assert open_forged(recurrent_model()) is not None


@pytest.mark.parametrize("place", HIDING_PLACES)
def test_external_data_is_refused(open_forged, place):
    HIDING_PLACES[place](model := recurrent_model())
    with pytest.raises(ecogym.EcogymError, match=r"forged.safetensors .* has external data"):
        open_forged(model)


@pytest.mark.parametrize(
    ("added", "message"),
    [
        (node("Gelu", ["sums"], ["x"], domain="com.microsoft"), "operator 'com.microsoft.Gelu'"),
        (node("PyOp", ["sums"], ["x"], domain="ai.onnx.contrib"), "custom operator"),
        (node("Scaler", ["sums"], ["x"], domain="ai.onnx.ml"), "custom operator"),
        (node("SimplifiedLayerNormalization", ["sums"], ["x"]), "custom operator"),
        (branching(node("Mine", [], ["secret"], domain="mine")), "operator 'mine.Mine'"),
        (function(constant(value=external())), "custom operator 'Tanh'"),
        (node("RandomNormalLike", ["sums"], ["x"]), "not the world's"),
        (node("Loop", [], ["x"]), "may never end"),
    ],
    ids=["of onnxruntime", "python", "ml", "no domain", "subgraph", "function", "random", "loop"],
)
def test_an_operator_that_is_not_plain_arithmetic_is_refused(open_forged, added, message):
    model = recurrent_model()
    (model.functions if isinstance(added, onnx.FunctionProto) else model.graph.node).append(added)
    with pytest.raises(ecogym.EcogymError, match=message):
        open_forged(model)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (recurrent_model(inputs=7), r"'observations': \[7\].*priority-classic \(6 observations"),
        (recurrent_model(outputs=4), r"\(64, 4\).*priority-classic \(6 observations, 5 choices"),
        (b"\x14\0\0\0ORTM" + bytes(40), "not in the ONNX format"),
        (recurrent_model().SerializeToString()[:100], "not in the ONNX format"),
        (b"", "onnxruntime refuses"),
    ],
    ids=["inputs", "outputs", "onnxruntime's own format", "cut short", "empty"],
)
def test_a_graph_that_does_not_fit_is_refused(open_forged, graph, message, capfd):
    with pytest.raises(ecogym.EcogymError, match=message):
        open_forged(graph)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    "change",
    [
        {"state_size": 4},
        {"state_size": 3.0},
        {"state_size": 2**40},
        {"frames": {"size": 2**40, "run": 6, "padding": None}},
        {"frames": {"size": 1, "run": 4, "padding": None}},
        {"frames": {"size": 1, "run": 6, "padding": [0]}},
        {"frames": {"size": 1, "run": 6, "padding": ["0"] * 6}},
        {"sampling": {"lowest": 1, "highest": 0}},
        {"sampling": {"temperature": 2}},
    ],
    ids=str,
)
def test_settings_that_do_not_fit_are_refused(files, tmp_path, change):
    *_, header, arrays = files["policy"]
    write_arrays(path := tmp_path / "forged", "policy", 2, header | change, arrays)
    with pytest.raises(ecogym.EcogymError, match="is damaged"):
        ecogym.load_policy(path)


def test_without_the_extra_a_graph_gives_the_install_command(open_forged, monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr("importlib.util.find_spec", lambda it: None if "onnx" in it else find(it))
    with pytest.raises(ecogym.EcogymError, match=re.escape('pip install ".[onnx]"')):
        open_forged(recurrent_model())
    assert ecogym.load_policy("rabbit-priority").act(np.ones((1, 6))).shape == (1,)


def test_the_sample_of_format_2_opens_whole():
    """A GRU behind two frames. The expected scores are those that torch gave."""
    policy = ecogym.load_policy(SAMPLES / "policy-2.safetensors")
    assert (policy.stochastic, policy.masked, policy.memory_size) == (True, True, 4 + 1 + 6)
    memory = policy.blank_memory(1)
    *_, scores = (policy.outputs(it[None], memory)[0] for it in np.eye(2, 6))
    assert scores == pytest.approx([0.65673, -1.5521, -0.43264, 0.03268, 0.78168], abs=2e-5)


def test_copies_act_alike_and_an_empty_batch_has_no_actions():
    policy, batch = recurrent_policy(), np.random.default_rng(0).random((70, 6), np.float32)
    for other in (copy.deepcopy(policy), pickle.loads(pickle.dumps(policy))):
        assert other._is_like(policy)
        assert other.outputs(batch).tobytes() == policy.outputs(batch).tobytes()
    assert policy.act(batch[:0]).shape == (0,)


def test_no_bit_depends_on_the_batch_even_where_onnxruntime_sums_in_another_order():
    """It cuts a long product into other pieces if the batch lies along the columns."""
    model, chance = recurrent_model(), np.random.default_rng(0)
    for name, shape in (("wide", (400, 9)), ("narrow", (3, 400))):
        weights = chance.normal(0, 0.1, shape).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(weights, name))
    model.graph.node[1].CopyFrom(node("Gemm", ["wide", "both"], ["columns"], transB=1))
    model.graph.node.insert(2, node("MatMul", ["narrow", "columns"], ["products"]))
    model.graph.node.insert(3, node("Sin", ["products"], ["waves"]))
    model.graph.node.insert(4, node("Transpose", ["waves"], ["sums"]))
    policy = GraphPolicy("columns", LAYOUT, model.SerializeToString(), state_size=3)
    batch = chance.random((1500, 6), np.float32)
    pieces = [policy.outputs(it) for it in np.split(batch, [1, 4, 130, 1200])]
    assert np.concatenate(pieces).tobytes() == policy.outputs(batch).tobytes()


def test_it_is_an_opponent_in_arenas_and_is_evaluated():
    policy, calls = recurrent_policy(), []
    run = policy._run
    policy._run = lambda inputs, state: (calls.append(state.any()), run(inputs, state))[1]
    env = ecogym.make("WolfPriority-v0", arena="wild", deciders={"rabbit": policy})
    for _ in range(2):
        env.reset(seed=0)
        for _ in range(3):
            env.step(0)
    assert calls == [False, True, True] * 2
    options = {"on": "RabbitPriority-v0", "seeds": 3, "against": []}
    assert ecogym.evaluate(recurrent_policy(), **options).scores["rnn"]["episode_length"].mean > 0


@pytest.mark.parametrize("place", ["arena", "world"])
def test_the_viewers_card_shows_the_scores_that_the_next_step_has(place):
    policy, scores = recurrent_policy(), []
    if place == "arena":
        show = ArenaShow(ecogym.make("WolfPriority-v0").unwrapped, policy, 0, place)
    else:
        scenario = small("meadow").changed(species={"wolf": {"count": 1}})
        show = Live(ecogym.Simulation(scenario, deciders={"wolf": policy}), place)
    session = Session(show)
    for _ in range(3):
        session.step()
    session.select_animal(show.star) if place == "arena" else session.select_next("wolf")
    facts = inspect(session).sections["Its policy chooses"]
    run = policy._run
    policy._run = lambda *batch: (scores.append(run(*batch)), scores[-1])[1]
    session.step()
    shown = [float(it.text.split()[-1]) for it in facts]
    assert shown == pytest.approx(scores[0][0], abs=0.0051)


@pytest.mark.parametrize("user", ["ant", "creature"])
def test_memory_lasts_for_a_life_of_an_ant_or_a_creature(user):
    class Counter(ecogym.Policy):
        memory_size = 1

        def decide_with_memory(self, observations, masks, noise, memory):
            memory += 1
            counts.append(memory[0, 0])
            return np.zeros(1 if self.layout.discrete else (1, len(self.layout.actions)))

    counts = []
    if user == "ant":
        play(Counter(user, ecogym.make("AntForage-v0").layout), Habitat(steps=5), [0])
    else:
        pytest.importorskip("pybullet")
        env = ecogym.make("CreatureRun-v0").unwrapped
        next(by_a_policy(env, Counter(user, env.layout), 0))
    assert counts[:5] == [1, 2, 3, 4, 5]
