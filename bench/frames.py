"""How long a million rows take to reach pandas, once the trace is loaded."""
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import inputs
from timing import verdict

ROWS = 1_000_000
MOST_SECONDS = 0.2
QUERIES = [f"select {columns} from slice{where}"
           for where in ("", " where dur > 0") for columns in ("ts, dur, name", "*")]
SCRIPT = """import sys, time, pandas, weft
trace = weft.load(sys.argv[1])
trace.query("select count(*) from slice")
for sql in sys.argv[2:]:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        frame = trace.query(sql).to_pandas()
        times.append(time.perf_counter() - start)
    print(*frame.shape, min(times))
"""


def python(weft: str) -> bool:
    trace = inputs.CACHE / "million.json"
    if not trace.exists():
        trace.write_text("[" + ",".join(f'{{"ph":"X","name":"step {i % 500}","pid":1,"tid":{i % 8},"ts":{i},"dur":5}}'
                                        for i in range(ROWS)) + "]")
    interpreter = subprocess.check_output([inputs.ROOT / "scripts/conda", "data-frames"], text=True).strip() + "/python"
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-Bc", f"import build_backend; build_backend.build_wheel({folder!r})"],
                       check=True,
                       cwd=inputs.ROOT / "python", env={"WEFT_BUILD": str(Path(weft).resolve().parent)})
        zipfile.ZipFile(next(Path(folder).iterdir())).extractall(folder)
        lines = subprocess.check_output([interpreter, "-c", SCRIPT, trace, *QUERIES], cwd=folder,
                                        text=True).splitlines()
    print("\nFrom a loaded trace to pandas")
    met = []
    for sql, (rows, columns, seconds) in zip(QUERIES, map(str.split, lines)):
        met.append(float(seconds) < MOST_SECONDS)
        print(f"  {sql:48} {int(rows):,} rows of {columns}: {float(seconds):.3f} s"
              + f" (at most {MOST_SECONDS})" + verdict(met[-1]))
    return all(met)
