"""Checks the quality of sequencing reads and saves a short report."""
import json
import os
import random
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

BASES = "ACGT"
LENGTH = 150
CODONS = {a + b + c: "ACDEFGHIKLMNPQRSTVWY"[(i * 16 + j * 4 + k) % 20]
          for i, a in enumerate(BASES) for j, b in enumerate(BASES) for k, c in enumerate(BASES)}
ERROR_ODDS = [10 ** (-score / 10) for score in range(64)]


def sequence_read(rng: random.Random) -> tuple[str, bytes]:
    raw = rng.randbytes(LENGTH)
    return "".join([BASES[byte & 3] for byte in raw]), bytes([8 + (byte >> 3) for byte in raw])


def expected_errors(scores: bytes) -> float:
    total = 0.0
    for score in scores:
        total += ERROR_ODDS[score]
    return total


def best_window(scores: bytes, width: int = 20) -> int:
    current = best = sum(scores[:width])
    for i in range(width, len(scores)):
        current += scores[i] - scores[i - width]
        if current > best:
            best = current
    return best


def longest_run(read: str) -> int:
    longest = run = 0
    previous = ""
    for base in read:
        run = run + 1 if base == previous else 1
        if run > longest:
            longest = run
        previous = base
    return longest


def translate(read: str) -> str:
    return "".join([CODONS[read[i:i + 3]] for i in range(0, len(read) - 2, 3)])


def count_motifs(read: str, motifs: Counter[str]) -> None:
    motifs.update([read[i:i + 5] for i in range(0, len(read) - 4, 3)])


def save_report(summary: dict[str, int]) -> int:
    with tempfile.TemporaryFile("w", dir=os.environ["CASE_DIR"]) as report:
        return report.write(json.dumps(summary))


def main() -> None:
    rng = random.Random(11)
    motifs: Counter[str] = Counter()
    passed = starts = 0
    with ThreadPoolExecutor(max_workers=2) as writers:
        reports = []
        for number in range(1, 28001):
            read, scores = sequence_read(rng)
            errors, window, run = expected_errors(scores), best_window(scores), longest_run(read)
            passed += errors < 4 and window > 500 and run < 7
            starts += translate(read).count("M")
            count_motifs(read, motifs)
            if number % 7000 == 0:
                reports.append(writers.submit(save_report, {"passed": passed, **dict(motifs.most_common(20))}))
    print(passed, "reads passed,", starts, "starts,", sum(job.result() for job in reports), "bytes reported")


if __name__ == "__main__":
    main()
