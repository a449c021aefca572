"""What `weft record` costs a service that is as busy as it can be."""
import contextlib
import os
import signal
import statistics
import subprocess
from collections.abc import Callable, Iterator

from inputs import CACHE, WORKLOADS, compiled, with_dotnet
from timing import verdict

CONNECTIONS = 32, 1
Load = Callable[[int, float], int]


@contextlib.contextmanager
def served(*before: str) -> Iterator[Load]:
    """Gives a function from connections and seconds to answers, once the service is warm."""
    client = compiled("record/http_load.c", "-O2")
    with subprocess.Popen([*before, "dotnet", CACHE / "Web.dll"], env=with_dotnet(), text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        pid, port = process.stdout.readline().split()

        def load(connections: int, seconds: float) -> int:
            return int(subprocess.check_output([client, port, str(connections), str(seconds)]))
        try:
            load(32, 20)  # the JIT is at work for about that long
            yield load
        finally:
            os.kill(int(pid), signal.SIGTERM)


def losses(weft: str) -> list[tuple[float, float]]:
    """For each number of connections, the requests a second of a plain service, and the percent that a recorded one
    falls short. The two take short turns, since the machine's speed drifts. The recorder saves up while it is not its
    turn, so this errs against it."""
    turns, plain_s, recorded_s = 30, 0.2, 0.6
    found = []
    with served() as plain, served(weft, "record", "-o", f"{CACHE}/web.zip", "--") as recorded:
        for connections in CONNECTIONS:
            rates = [(plain(connections, plain_s) / plain_s, recorded(connections, recorded_s) / recorded_s)
                     for _ in range(turns)]
            without, with_it = map(statistics.fmean, zip(*rates))
            found.append((without, 100 * (1 - with_it / without)))
    return found


def service(weft: str) -> bool:
    subprocess.run([WORKLOADS / "dotnet/compile.sh", WORKLOADS / "record/Web.cs", CACHE / "Web.dll"],
                   env=with_dotnet(), check=True)
    print(f"\n{'connections':>11}{'requests/s':>12}{'% lost':>8}{'bar':>5}  each pair of services")
    met = True
    for connections, pairs in zip(CONNECTIONS, zip(*(losses(weft) for _ in range(3)))):
        rates, each = zip(*pairs)
        lost = statistics.median(each)
        met &= lost <= 5
        print(f"{connections:11}{statistics.median(rates):12.0f}{lost:8.1f}{5:5}  "
              f"{' '.join(f'{one:.1f}' for one in each)}{verdict(lost <= 5)}", flush=True)
    return met
