"""Drives askonce's encoder through the `encode` example of askonce-embed."""

import argparse
import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


@dataclass(frozen=True)
class Encoded:
    vector: list[float]
    tokens: int
    seconds: float


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a hub name or a folder")
    parser.add_argument(
        "--encoder",
        type=Path,
        default=ROOT / "target/release/examples/encode",
        help="from `cargo build --release -p askonce-embed --example encode`",
    )
    return parser


@contextmanager
def encoder(program: Path, model: str) -> Iterator[Callable[[str], Encoded]]:
    with subprocess.Popen(
        [program, model], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def encode(text: str) -> Encoded:
            assert process.stdin and process.stdout
            print(json.dumps(text), file=process.stdin, flush=True)
            line = process.stdout.readline()
            if not line:
                raise SystemExit(f"{program} ended with status {process.wait()}")
            return Encoded(**json.loads(line))

        yield encode
