"""Times a 15-token question in askonce and in ONNX Runtime, in turns on one pinned core (Linux).

askonce is timed from text to pooled vector, through its queue. ONNX Runtime is timed on
`session.run` alone. Times are wall-clock; the lowest tenth is the figure that other work on the
machine disturbs least.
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
from askonce_encoder import arguments, encoder
from transformers import AutoTokenizer

QUESTION = "How long does it take to get my money back by card?"
TOKENS = 15
CALLS_PER_TURN = 10


def baseline(graph: Path, ids: list[int], expected: list[float]) -> Callable[[], float]:
    options = ort.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = ort.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    inputs = {"ids": np.array([ids], np.int32), "segments": np.zeros((1, len(ids)), np.int32)}
    pooled = session.run(None, inputs)[0][0].mean(axis=0)
    if pooled @ expected / np.linalg.norm(pooled) < 0.95:
        raise SystemExit(f"{graph.name}, pooled by its mean, does not give askonce's vector")

    def run() -> float:
        started = time.perf_counter()
        session.run(None, inputs)
        return time.perf_counter() - started

    return run


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--turns", type=int, default=100)
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

    ids = AutoTokenizer.from_pretrained(args.model)(QUESTION)["input_ids"]
    with encoder(args.encoder, args.model) as encode, tempfile.TemporaryDirectory() as folder:
        ours = encode(QUESTION)
        if not ours.tokens == len(ids) == TOKENS:
            raise SystemExit(f"the question has {ours.tokens} and {len(ids)} tokens, not {TOKENS}")
        runners: dict[str, Callable[[], float]] = {"askonce": lambda: encode(QUESTION).seconds}
        for precision, graph in onnx_graph.write(args.model, Path(folder)).items():
            runners[f"ORT {precision}"] = baseline(graph, ids, ours.vector)
        seconds: dict[str, list[float]] = {name: [] for name in runners}
        for _ in range(args.turns):
            for name, run in runners.items():
                seconds[name] += [run() for _ in range(CALLS_PER_TURN)]

    millis = {name: 1000 * np.quantile(times, [0.1, 0.5]) for name, times in seconds.items()}
    print(f"ONNX Runtime {ort.__version__}; ms and askonce's ratio to them, at p10 and p50")
    for name, (low, median) in millis.items():
        ratios = millis["askonce"] / millis[name]
        print(f"{name:16} {low:6.2f} {median:6.2f}   {ratios[0]:.2f} {ratios[1]:.2f}")


if __name__ == "__main__":
    main()
