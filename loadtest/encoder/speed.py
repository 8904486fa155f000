"""Times a question, alone and in batches, in askonce and in ONNX Runtime, in turns on one core (Linux).

askonce is timed from text to pooled vector, through its queue. ONNX Runtime is timed on
`session.run` alone, and its batches need no padding. Times are wall-clock; the lowest tenth is the
figure that other work on the machine disturbs least.
"""

# The checks run without the large packages in requirements.txt.
# mypy: disable-error-code="import-not-found, import-untyped"

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx_graph
import onnxruntime as ort
from askonce_encoder import Encoded, arguments, encoder, model_file
from tokenizers import Tokenizer

QUESTION = "How long does it take to get my money back by card?"
QUESTIONS_PER_TURN = 16
BATCHES = (1, 8, 64)

# Gives the seconds that a batch of so many took.
Runner = Callable[[int], float]


def baseline(graph: Path, ids: list[int], ours: Encoded) -> Runner:
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    states = session.run(None, {"ids": np.array([ids], np.int32)})[0][0]
    cosine = max(it @ ours.vector / np.linalg.norm(it) for it in (states[0], states.mean(axis=0)))
    print(f"{graph.name} gives askonce's vector to a cosine of {cosine:.4f}")
    # ONNX Runtime's own rounding may be far coarser.
    if graph.stem == "f32" and cosine < 0.99:
        raise SystemExit("so it is another model")

    def run(batch: int) -> float:
        inputs = {"ids": np.array([ids] * batch, np.int32)}
        started = time.perf_counter()
        session.run(None, inputs)
        return time.perf_counter() - started

    return run


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--turns", type=int, default=20)
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    tokenizer = Tokenizer.from_file(str(model_file(args.model, "tokenizer.json")))
    ids = tokenizer.encode(QUESTION).ids
    with encoder(args.encoder, args.model) as encode, tempfile.TemporaryDirectory() as folder:
        ours = encode(QUESTION, 1)
        if ours.tokens != len(ids):
            raise SystemExit(f"the question has {ours.tokens} tokens in askonce, not {len(ids)}")
        runners: dict[str, Runner] = {"askonce": lambda batch: encode(QUESTION, batch).seconds}
        for precision, graph in onnx_graph.write(args.model, Path(folder)).items():
            runners[f"ORT {precision}"] = baseline(graph, ids, ours)
        seconds: dict[tuple[int, str], list[float]] = {(it, name): [] for it in BATCHES for name in runners}
        for _ in range(args.turns):
            for (batch, name), times in seconds.items():
                times += [runners[name](batch) / batch for _ in range(0, QUESTIONS_PER_TURN, batch)]

    millis = {key: 1000 * np.quantile(times, [0.1, 0.5]) for key, times in seconds.items()}
    print(f"ONNX Runtime {ort.__version__}; ms for {len(ids)} tokens and askonce's ratio, at p10 and p50")
    for (batch, name), (low, median) in millis.items():
        ratios = millis[batch, "askonce"] / (low, median)
        print(f"batch of {batch:2} {name:9} {low:6.2f} {median:6.2f}   {ratios[0]:.2f} {ratios[1]:.2f}")


if __name__ == "__main__":
    main()
