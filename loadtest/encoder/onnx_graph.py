"""Builds ONNX graphs of a BERT model from its weights.

They use the fused operators that ONNX Runtime's transformer optimiser aims for, which it does not
always reach from an exported graph. The int8 one has its dynamic quantisation.
"""

# The checks run without the large packages in requirements.txt.
# mypy: disable-error-code="import-not-found, import-untyped"

from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from transformers import AutoModel

FUSED = "com.microsoft"


def bert(model: str) -> onnx.ModelProto:
    transformer = AutoModel.from_pretrained(model)
    config = transformer.config
    weights = {name: tensor.numpy() for name, tensor in transformer.state_dict().items()}
    nodes: list[onnx.NodeProto] = []
    constants: list[TensorProto] = []

    def constant(values: NDArray[np.float32]) -> str:
        name = f"constant{len(constants)}"
        constants.append(numpy_helper.from_array(values, name))
        return name

    def node(operator: str, *inputs: str, domain: str = FUSED, **attributes: float) -> str:
        name = f"value{len(nodes)}"
        made = helper.make_node(operator, inputs, [name], name, domain=domain)
        made.attribute.extend(helper.make_attribute(*item) for item in attributes.items())
        nodes.append(made)
        return name

    def norm(name: str) -> list[str]:
        return [constant(weights[f"{name}.LayerNorm.{part}"]) for part in ("weight", "bias")]

    def dense(values: str, name: str) -> tuple[str, str]:
        product = node("MatMul", values, constant(weights[f"{name}.weight"].T), domain="")
        return product, constant(weights[f"{name}.bias"])

    def output(values: str, residual: str, name: str) -> str:
        product, bias = dense(values, f"{name}.dense")
        return node("SkipLayerNormalization", product, residual, *norm(name), bias, epsilon=epsilon)

    epsilon = config.layer_norm_eps
    tables = [
        constant(weights[f"embeddings.{table}_embeddings.weight"])
        for table in ("word", "position", "token_type")
    ]
    states = node("EmbedLayerNormalization", "ids", "segments", *tables, *norm("embeddings"), epsilon=epsilon)
    nodes[-1].output.append("mask_index")
    for number in range(config.num_hidden_layers):
        layer = f"encoder.layer.{number}"
        parts = [f"{layer}.attention.self.{part}" for part in ("query", "key", "value")]
        matrix = constant(np.concatenate([weights[f"{part}.weight"] for part in parts]).T)
        bias = constant(np.concatenate([weights[f"{part}.bias"] for part in parts]))
        context = node("Attention", states, matrix, bias, num_heads=config.num_attention_heads)
        states = output(context, states, f"{layer}.attention.output")
        wide = node("BiasGelu", *dense(states, f"{layer}.intermediate.dense"))
        states = output(wide, states, f"{layer}.output")

    shape: list[int | str] = ["batch", "tokens"]
    graph = helper.make_graph(
        nodes,
        "bert",
        [helper.make_tensor_value_info(n, TensorProto.INT32, shape) for n in ("ids", "segments")],
        [helper.make_tensor_value_info(states, TensorProto.FLOAT, [*shape, config.hidden_size])],
        constants,
    )
    operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
    return helper.make_model(graph, opset_imports=operator_sets, ir_version=9)


def write(model: str, folder: Path) -> dict[str, Path]:
    """The graph in each precision."""
    exact, quantised = folder / "f32.onnx", folder / "int8.onnx"
    onnx.save(bert(model), exact)
    quantize_dynamic(
        exact,
        quantised,
        op_types_to_quantize=["MatMul", "Attention"],
        weight_type=QuantType.QInt8,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
    return {"f32": exact, "int8": quantised}
