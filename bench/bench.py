"""Measures Weft, and holds the figures against their bars. Exits 1 if one is missed.

    bench.py WEFT [SUITE...]

With no suite it runs all but the slow ones, `growth`, `capped`, `causes` and `service`.
"""
import os
import subprocess
import sys
from pathlib import Path

import causes
import formats
import frames
import heap
import inputs
import java
import recording
import scale
import services
import spans
import trace_dat


def viewer(weft: str) -> bool:
    traces = [inputs.chrome_json(), inputs.chrome_json("tenth.json", 50)]
    sys.stdout.flush()
    return subprocess.run(["node", inputs.ROOT / "web/bench.js", *traces],
                          env={**os.environ, "WEFT_BUILD": str(Path(weft).resolve().parent)}).returncode == 0


USUAL = [formats.nettrace, formats.etl, formats.ctf, formats.kernel, formats.capture, formats.chrome,
         formats.compressed, formats.saved, formats.overlaps, formats.perfetto, formats.perf, formats.symbols,
         trace_dat.dat, java.jfr, spans.spans, heap.heap, scale.start, scale.cores, scale.serial, viewer,
         frames.python, recording.record]
SUITES = {suite.__name__: suite for suite in [*USUAL, scale.growth, scale.capped, causes.causes, services.service]}


def main(weft: str, *names: str) -> int:
    if not set(names) <= set(SUITES):
        sys.exit(f"The suites are: {' '.join(SUITES)}")
    inputs.CACHE.mkdir(parents=True, exist_ok=True)
    met = [suite(weft) for suite in [SUITES[name] for name in names] or USUAL]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
