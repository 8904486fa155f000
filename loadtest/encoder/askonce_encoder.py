"""Drives askonce's encoder through the `encode` program of askonce-bench."""

# The checks run without the large packages in requirements.txt.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import hf_hub_download

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"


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
        default=ROOT / "target/release/encode",
        help="which scripts/bench builds",
    )
    return parser


def model_file(model: str, name: str) -> Path:
    return Path(model, name) if Path(model).is_dir() else Path(hf_hub_download(model, name))


@contextmanager
def encoder(program: Path, model: str) -> Iterator[Callable[[str, int], Encoded]]:
    """Its function takes a text, and how many copies of it make the batch."""
    with subprocess.Popen(
        [program, model], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:

        def encode(text: str, copies: int) -> Encoded:
            assert process.stdin and process.stdout
            print(json.dumps([text] * copies), file=process.stdin, flush=True)
            line = process.stdout.readline()
            if not line:
                raise SystemExit(f"{program} ended with status {process.wait()}")
            return Encoded(**json.loads(line))

        yield encode
