"""Compares askonce's vectors with those of sentence-transformers.

Fails unless every cosine is at least 0.98 and their mean at least 0.99.
"""

# The checks run without the large packages in requirements.txt.
# mypy: disable-error-code="import-not-found, import-untyped"

import csv
import json
from pathlib import Path

import numpy as np
from askonce_encoder import ROOT, arguments, encoder
from sentence_transformers import SentenceTransformer

FIXTURE = ROOT / "crates/embed/tests/reference.jsonl"
LEAST_COSINE = 0.98
LEAST_MEAN = 0.99


def first_column(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row[0] for row in csv.reader(file) if row][1:]


def fixture_texts() -> list[str]:
    with FIXTURE.open(encoding="utf-8") as file:
        return [json.loads(line)["text"] for line in file]


def write_fixture(model: SentenceTransformer) -> None:
    """Vectors are scaled to small integers, which costs under 0.0001 of a cosine."""
    texts = fixture_texts()
    with FIXTURE.open("w", encoding="utf-8") as file:
        for text in texts:
            vector = np.asarray(model.encode(text))
            entry = {
                "text": text,
                "tokens": len(model.tokenizer.tokenize(text.strip())),
                "vector": [round(v) for v in (vector * 255 / abs(vector).max()).tolist()],
            }
            print(json.dumps(entry, ensure_ascii=False, separators=(",", ":")), file=file)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="CSV, questions first")
    parser.add_argument("--rows", type=int, default=500, help="of each file")
    parser.add_argument("--write-fixture", action="store_true")
    args = parser.parse_args()

    model = SentenceTransformer(args.model, device="cpu")
    if args.write_fixture:
        write_fixture(model)
        return
    samples = {path.name: first_column(path)[: args.rows] for path in args.files}
    passed = True
    with encoder(args.encoder, args.model) as encode:
        for name, texts in (samples or {FIXTURE.name: fixture_texts()}).items():
            expected = np.asarray(model.encode(texts, normalize_embeddings=True))
            found = np.array([encode(text, 1).vector for text in texts])
            cosines = (expected * found).sum(axis=1)
            least, mean = cosines.min(), cosines.mean()
            print(f"{name}: {len(texts)} texts, least {least:.4f}, mean {mean:.4f}")
            passed &= bool(least >= LEAST_COSINE and mean >= LEAST_MEAN)
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
