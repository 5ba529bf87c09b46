"""Large corpora for timing."""

import csv
import io
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from numpy.typing import NDArray

from benchmarks.quality.corpora import CACHE, DATA
from tests.support.server import csv_bytes

PEERS = DATA.parent / "peers"
# Of the classes tried, full rescoring found this one soonest, on other seeds than the benchmark's.
NEEDLES, NEEDLE_CLASS = 6, "wpi"


@dataclass(frozen=True)
class Corpus:
    texts: list[str]
    labels: list[str]

    def upload(self) -> bytes:
        return csv_bytes([["text"], *([text] for text in self.texts)])

    def save(self) -> Path:
        path = CACHE / f"speed-{len(self.texts)}.csv"
        path.write_bytes(csv_bytes([("text", "label"), *zip(self.texts, self.labels, strict=True)]))
        return path


def large_corpus(rows: int) -> Corpus:
    """Short requests in 60 classes, and last of all six news stories of another class."""
    command = [sys.executable, PEERS / "large_corpus.py", str(rows - NEEDLES)]
    made = subprocess.run(command, capture_output=True, check=True).stdout.decode()
    pairs = [(row["text"], row["label"]) for row in csv.DictReader(io.StringIO(made, newline=""))]
    with (DATA / "text" / "r52.csv").open(encoding="utf-8", newline="") as file:
        stories = [row["text"] for row in csv.DictReader(file) if row["label"] == NEEDLE_CLASS]
    pairs += [(text, NEEDLE_CLASS) for text in stories[:NEEDLES]]
    return Corpus([text for text, _ in pairs], [label for _, label in pairs])


def split_classes(corpus: Corpus, vectors: NDArray, classes: int) -> Corpus:
    """Each class clustered into parts in proportion to its size, `classes` in all."""
    from sklearn.cluster import MiniBatchKMeans

    rows_of = defaultdict(list)
    for row, label in enumerate(corpus.labels):
        rows_of[label].append(row)
    parts = dict.fromkeys(rows_of, 1)
    for _ in range(classes - len(parts)):
        parts[max(parts, key=lambda label: len(rows_of[label]) / parts[label])] += 1
    labels = list(corpus.labels)
    for label, rows in rows_of.items():
        clusters = MiniBatchKMeans(parts[label], random_state=0).fit_predict(vectors[rows])
        for row, cluster in zip(rows, clusters, strict=True):
            labels[row] = f"{label}_{cluster}"
    return Corpus(corpus.texts, labels)
