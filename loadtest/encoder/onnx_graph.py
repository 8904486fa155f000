"""Builds ONNX graphs of a BERT or ModernBERT model from its weights.

They use the fused operators that ONNX Runtime's transformer optimiser aims for, which it does not
always reach from an exported graph. The int8 one has its dynamic quantisation.
"""

# The checks run without the large packages in requirements.txt.
# mypy: disable-error-code="import-not-found, import-untyped"

import json
from pathlib import Path

import ml_dtypes  # noqa: F401 (teaches NumPy bfloat16)
import numpy as np
import onnx
from askonce_encoder import model_file
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors.numpy import load_file

FUSED = "com.microsoft"


class Graph:
    def __init__(self, model: str) -> None:
        self.config = json.loads(model_file(model, "config.json").read_text())
        stored = load_file(model_file(model, "model.safetensors"))
        self.weights = {name: tensor.astype(np.float32) for name, tensor in stored.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, values: NDArray[np.generic]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values, name))
        return name

    def weight(self, name: str) -> str:
        return self.constant(self.weights[name])

    def node(self, operator: str, *inputs: str, domain: str = FUSED, **attributes: float) -> str:
        name = f"value{len(self.nodes)}"
        made = helper.make_node(operator, inputs, [name], name, domain=domain)
        made.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        self.nodes.append(made)
        return name

    def more_outputs(self, count: int) -> list[str]:
        """Of the last node."""
        names = [f"{self.nodes[-1].name}.{number}" for number in range(count)]
        self.nodes[-1].output.extend(names)
        return names

    def product(self, values: str, name: str) -> str:
        return self.node("MatMul", values, self.constant(self.weights[f"{name}.weight"].T), domain="")

    def split(self, values: str, parts: int) -> list[str]:
        return [self.node("Split", values, domain="", axis=-1), *self.more_outputs(parts - 1)]


def bert(graph: Graph) -> str:
    node, epsilon = graph.node, graph.config["layer_norm_eps"]

    def norm(name: str) -> list[str]:
        return [graph.weight(f"{name}.LayerNorm.{part}") for part in ("weight", "bias")]

    def dense(values: str, name: str) -> tuple[str, str]:
        return graph.product(values, name), graph.weight(f"{name}.bias")

    def output(values: str, residual: str, name: str) -> str:
        product, bias = dense(values, f"{name}.dense")
        return node("SkipLayerNormalization", product, residual, *norm(name), bias, epsilon=epsilon)

    tables = [graph.weight(f"embeddings.{it}_embeddings.weight") for it in ("word", "position", "token_type")]
    segments = node("Sub", "ids", "ids", domain="")
    states = node("EmbedLayerNormalization", "ids", segments, *tables, *norm("embeddings"), epsilon=epsilon)
    graph.more_outputs(1)
    for number in range(graph.config["num_hidden_layers"]):
        layer = f"encoder.layer.{number}"
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        matrix = graph.constant(np.concatenate([graph.weights[f"{part}.weight"] for part in parts]).T)
        bias = graph.constant(np.concatenate([graph.weights[f"{part}.bias"] for part in parts]))
        context = node("Attention", states, matrix, bias, num_heads=graph.config["num_attention_heads"])
        states = output(context, states, f"{layer}.attention.output")
        wide = node("BiasGelu", *dense(states, f"{layer}.intermediate.dense"))
        states = output(wide, states, f"{layer}.output")
    return states


def modern_bert(graph: Graph) -> str:
    """For texts so short that a local layer sees all of them."""
    config, node = graph.config, graph.node
    layers, heads, epsilon = config["num_hidden_layers"], config["num_attention_heads"], config["norm_eps"]
    pairs, start = config["hidden_size"] // heads // 2, graph.constant(np.zeros(1, np.int64))

    def rotation(theta: float) -> list[str]:
        angles = np.outer(np.arange(config["local_attention"] // 2), theta ** (-np.arange(pairs) / pairs))
        return [start, *(graph.constant(it(angles).astype(np.float32)) for it in (np.cos, np.sin))]

    def add_and_norm(values: str, states: str, norm: str) -> tuple[str, str]:
        normed = node(
            "SkipLayerNormalization", values, states, graph.weight(f"{norm}.weight"), epsilon=epsilon
        )
        return normed, graph.more_outputs(3)[-1]

    wide, near = rotation(config["global_rope_theta"]), rotation(config["local_rope_theta"])
    rows = node("Gather", graph.weight("embeddings.tok_embeddings.weight"), "ids", domain="")
    scale = graph.weight("embeddings.norm.weight")
    normed = states = node("LayerNormalization", rows, scale, domain="", epsilon=epsilon)
    for number in range(layers):
        layer, turn = f"layers.{number}", near if number % config["global_attn_every_n_layers"] else wide
        *turned, values = graph.split(graph.product(normed, f"{layer}.attn.Wqkv"), 3)
        queries, keys = (node("RotaryEmbedding", it, *turn) for it in turned)
        context = node("MultiHeadAttention", queries, keys, values, num_heads=heads)
        normed, states = add_and_norm(graph.product(context, f"{layer}.attn.Wo"), states, f"{layer}.mlp_norm")
        values, gates = graph.split(graph.product(normed, f"{layer}.mlp.Wi"), 2)
        is_silu = config["hidden_activation"] == "silu"
        active = node("QuickGelu", values, alpha=1.0) if is_silu else node("Gelu", values)
        narrow = graph.product(node("Mul", active, gates, domain=""), f"{layer}.mlp.Wo")
        norm = f"layers.{number + 1}.attn_norm" if number + 1 < layers else "final_norm"
        normed, states = add_and_norm(narrow, states, norm)
    return normed


def write(model: str, folder: Path) -> dict[str, Path]:
    """The graph in each precision."""
    graph = Graph(model)
    states = {"bert": bert, "modernbert": modern_bert}[graph.config["model_type"]](graph)
    shape: list[int | str] = ["batch", "tokens"]
    whole = helper.make_graph(
        graph.nodes,
        "encoder",
        [helper.make_tensor_value_info("ids", TensorProto.INT32, shape)],
        [helper.make_tensor_value_info(states, TensorProto.FLOAT, [*shape, graph.config["hidden_size"]])],
        graph.constants,
    )
    operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
    exact, quantised = folder / "f32.onnx", folder / "int8.onnx"
    onnx.save(helper.make_model(whole, opset_imports=operator_sets, ir_version=9), exact)
    quantize_dynamic(
        exact,
        quantised,
        op_types_to_quantize=["MatMul", "Attention"],
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
    return {"f32": exact, "int8": quantised}
