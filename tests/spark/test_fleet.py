"""examples/spark on loopback, with two executor processes, against `weft query --each`. `make test-spark` runs it."""
import gzip
import json
import os
import random
import shutil
import statistics
import subprocess
from collections import Counter, defaultdict

import pytest

import seeds
from harness import ROOT, pick, run
from nettrace import Nettrace
from programs import from_conda
from python_package import package_folder
from test_parquet import duck


def service(chance):
    t = Nettrace()
    t.process(f"dotnet {chance.choice(['shop', 'cart', 'search'])}.dll")
    for i in range(chance.randint(1, 30)):
        t.collection(1000 * i + 100, 1000 * i + 100 + chance.randint(20, 800), i + 1)
        t.sample(1000 * i + 950, ["N.T.Main", f"N.T.Work{chance.randrange(12)}"])
    return bytes(t)


def fleet_make(folder):
    """Returns the paths of the bad ones."""
    chance = random.Random(1)
    others = [content for name, contents in seeds.seeds().items() for content in contents[:1]
              if name in "etl capture method-log chrome perfetto perf perf-script ftrace speedscope pprof "
                         "zones".split()]
    folder.mkdir()
    for i in range(150):
        (folder / f"service {i}").write_bytes(gzip.compress(service(chance)) if i % 2 else service(chance))
    for i in range(40):
        (folder / f"profile-{i}").write_text("".join(f"main;f{chance.randrange(9)} {k + 1}\n" for k in range(i + 1)))
    for i, content in enumerate(2 * others):
        (folder / f"other-{i}").write_bytes(content)
    for path in ROOT.glob("examples/*.gz"):
        shutil.copy(path, folder)
    (folder / "empty").write_bytes(b"")
    (folder / "noise").write_bytes(chance.randbytes(1000))
    return [str(folder / "empty"), str(folder / "noise")]


def submit(traces, out):
    spark = from_conda("spark-submit")
    [home] = spark.parent.glob("lib/python3.??/site-packages/pyspark")
    environment = {**os.environ, "PATH": f"{spark}:{os.environ['PATH']}", "SPARK_HOME": home,
                   "SPARK_SCALA_VERSION": "2.13", "SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost",
                   "PYSPARK_PYTHON": spark / "python", "PYTHONPATH": package_folder()}
    settings = ("spark.ui.enabled=false", "spark.sql.shuffle.partitions=4",
                "spark.scheduler.minRegisteredResourcesRatio=1", "spark.cores.max=2")
    subprocess.run([spark / "spark-submit", "--master", "local-cluster[2,1,1024]",
                    *(f"--conf={setting}" for setting in settings), ROOT / "examples/spark/fleet.py", traces, out],
                   env=environment, cwd=out.parent, check=True, timeout=900)


def test_spark_agrees_with_one_machine(tmp_path):
    bad = fleet_make(tmp_path / "traces")
    paths = sorted((tmp_path / "traces").iterdir())
    assert len(paths) - len(bad) >= 200

    def each(sql):
        return json.loads(run("query", "--each", *paths, "--sql", sql, "--format", "json", status=3).stdout)["rows"]

    pauses, samples = defaultdict(list), Counter()
    for row in each("select name, pause_dur from gc join process using (upid) where pause_dur is not null"):
        pauses[row["name"]].append(row["pause_dur"])
    for row in each("select function, self_samples from function_summary where self_samples > 0"):
        samples[row["function"]] += row["self_samples"]
    assert len(pauses) >= 4 and len(samples) > 20

    for _ in "once", "again":
        submit(tmp_path / "traces", out := tmp_path / "out")
        assert sorted(pick(duck("from 'errors/*.parquet'", out), "path")) == [(path,) for path in bad]
        assert duck("select count(*) n, count(distinct executor) executors from 'traces/*.parquet'", out) == [
            {"n": len(paths) - len(bad), "executors": 2}]
        assert duck("select count(*) n from 'tables/trace_bounds/*.parquet'", out) == [{"n": len(paths) - len(bad)}]
        assert dict(pick(duck("from 'gc_pauses/*.parquet'", out), "process p99_pause_ns")) == pytest.approx(
            {name: statistics.quantiles(durs, n=100, method="inclusive")[98] for name, durs in pauses.items()})
        assert dict(pick(duck("from 'hot_functions/*.parquet'", out), "function samples")) == samples
