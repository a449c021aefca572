"""The large traces, each made once and kept in $WEFT_BENCH_DIR, or else in ~/.cache/weft."""
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import long_kernel

ROOT = Path(__file__).resolve().parents[1]
WORKLOADS = ROOT / "bench/workloads"
CACHE = Path(os.environ.get("WEFT_BENCH_DIR") or Path.home() / ".cache/weft").resolve()
CORPUS = Path(os.environ.get("WEFT_CORPUS") or ROOT.parent / "shared/corpus")


def with_dotnet() -> dict[str, str]:
    folder = subprocess.check_output([ROOT / "scripts/conda", "dotnet"], text=True).strip()
    return {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}


def compiled(source: str, *flags: str) -> Path:
    program = CACHE / Path(source).stem
    subprocess.run(["cc", "-D_GNU_SOURCE", *flags, WORKLOADS / source, "-o", program], check=True)
    return program


def nettrace(name: str = "big.nettrace", rounds: int = 1210) -> Path:
    trace = CACHE / name
    if not trace.exists():
        print(f"Recording {trace}; this takes minutes.", flush=True)
        subprocess.run([WORKLOADS / "dotnet/record.sh", "big", CACHE / "recording", str(rounds)], env=with_dotnet(),
                       check=True)
        (CACHE / "recording.nettrace").rename(trace)
    return trace


def etl() -> Path | None:
    trace, archive_path = CACHE / "slow-ppt.etl", CORPUS / "etl/slow-ppt.zip"
    if not trace.exists() and archive_path.exists():
        with zipfile.ZipFile(archive_path) as archive:
            trace.write_bytes(archive.read(archive.namelist()[0]))
    return trace if trace.exists() else None


def kernel_ctf() -> Path | None:
    trace, archive_path = CACHE / "kernel-apt", CORPUS / "ctf/kernel-apt.tar.zst"
    if not trace.exists() and archive_path.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            subprocess.run(["tar", "-xf", archive_path, "-C", folder], check=True)
            next(Path(folder).rglob("metadata")).parent.rename(trace)
            Path(folder).mkdir(exist_ok=True)
    return trace if trace.exists() else None


def long_kernel_ctf(short: Path) -> Path:
    trace, making = CACHE / "big-kernel", CACHE / "making-kernel"
    if not trace.exists():
        long_kernel.repeat(short, making, 36)
        making.rename(trace)
    return trace


def packed(trace: Path, suffix: str, *command: str) -> Path:
    result = Path(f"{trace}{suffix}")
    if not result.exists():
        with open(CACHE / "making", "wb") as out:
            subprocess.run([*command, "-c", trace], stdout=out, check=True)
        (CACHE / "making").rename(result)
    return result


def ctf(name: str = "big-ctf", jobs: int = 300_000) -> Path:
    """It has 28 events for each job."""
    trace = CACHE / name
    if not trace.exists():
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(WORKLOADS / "lttng", folder, dirs_exist_ok=True)
            user = []
            if os.getuid() == 0:  # whose daemon would be the system's
                shutil.chown(folder, "nobody")
                user = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]
            subprocess.run([*user, "./record.sh", "big", "big"], cwd=folder, check=True, stdout=subprocess.DEVNULL,
                           env={**os.environ, "WORK_JOBS": str(jobs)})
            shutil.move(Path(folder, "big"), trace)
    return trace


def capture(name: str = "big.capture", frames: int = 50_000) -> Path:
    trace = CACHE / name
    if not trace.exists():
        subprocess.run([sys.executable, WORKLOADS / "capture/make_capture.py", CACHE / "making", "--frames",
                        str(frames)], check=True, stdout=subprocess.DEVNULL)
        (CACHE / "making").rename(trace)
    return trace


def chrome_json(name: str = "big.json", megabytes: int = 500) -> Path:
    trace = CACHE / name
    if not trace.exists():
        generator = compiled("chrome-json/make_chrome_json.c", "-O2")
        with open(CACHE / "making", "wb") as out, open(f"{trace}.tsv", "wb") as err:
            subprocess.run([generator, str(megabytes)], stdout=out, stderr=err, check=True)
        (CACHE / "making").rename(trace)
    return trace


def chrome_totals(trace: Path) -> dict[str, str]:
    """What its generator counted."""
    return dict(line.split("\t") for line in Path(f"{trace}.tsv").read_text().splitlines())


def perfetto() -> Path:
    trace, making = CACHE / "big.pftrace", CACHE / "making.pftrace"
    if not trace.exists():
        print(f"Recording {trace}; this takes a minute.", flush=True)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
            browser = subprocess.Popen(
                ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
                 "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-port=0", f"--user-data-dir={profile}",
                 "--trace-startup", "--trace-startup-format=proto", "--trace-startup-duration=18",
                 f"--trace-startup-file={making}", f"{(WORKLOADS / 'chromium/index.html').as_uri()}#heavy"],
                stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            deadline = time.monotonic() + 180
            while not making.exists() and browser.poll() is None and time.monotonic() < deadline:
                time.sleep(1)
            browser.terminate()
            browser.wait()
        making.rename(trace)
    return trace


def perf() -> Path:
    trace = CACHE / "big.perf.data"
    if not trace.exists():
        workers = compiled("perf/workers.c", "-O1", "-g", "-fno-omit-frame-pointer", "-pthread")
        subprocess.run(["perf", "record", "-q", "-N", "-m", "2048", "-e", "cpu-clock/period=25000/", "-e",
                        "page-faults/period=1/", "-g", "--switch-events", "--sample-cpu", "-o", CACHE / "making",
                        workers, "5400"], check=True)
        (CACHE / "making").rename(trace)
    return trace


def own_profile() -> tuple[Path, Path]:
    """Returns a recording of Weft as built with -O2 -g, and a folder with a copy of that program that has no DWARF.
    perf looks for inlined calls only in stacks that it unwinds itself."""
    trace, build, bare = CACHE / "weft.perf.data", CACHE / "with-dwarf", CACHE / "without-dwarf"
    if trace.exists():
        return trace, bare
    bare.mkdir(exist_ok=True)
    steps: list[list[str | Path]] = [
        ["cmake", "-S", ROOT, "-B", build, "-DWEFT_TESTS=OFF", "-DWEFT_VIEWER=OFF", "-DCMAKE_BUILD_TYPE=None",
         "-DCMAKE_C_FLAGS=-O2 -g"],
        ["cmake", "--build", build, "-j", str(os.cpu_count()), "-t", "weft"],
        ["objcopy", "--strip-debug", build / "weft", bare / "weft"],
        ["perf", "record", "-q", "-N", "-m", "1024", "-e", "cpu-clock/period=500000/", "--call-graph", "dwarf",
         "-o", CACHE / "making", build / "weft", "report", *sorted(ROOT.glob("examples/*.gz")) * 100]]
    for step in steps:
        subprocess.run(step, check=True, capture_output=True)
    (CACHE / "making").rename(trace)
    return trace, bare
