"""SQL over the columns."""
import json
import random

import pytest

from harness import EXAMPLE, query, refusal, run, tables, value
from nettrace import Nettrace


def conditions(seed):
    rng = random.Random(seed)
    times = [ts for ts, in query(EXAMPLE, "select ts from event where id % 997 = 0")]
    values = {
        "id": [-1, 0, 5, 5.5, 22444, 22445, 2**40, "'7'", "'x'", "null", 1e30],
        "ts": times + [f"{times[3]}.5", -2**63, 2**63 - 1, "null", f"'{times[5]}'"],
        "utid": [0, 1, 2.0, 2.5, 29, "'1'", "null", 2**32 - 1, 2**32],
        "event_id": [0, 1, 10, 144],
        "name": ["'GCStart'", "'gcstart'", "'gcstart' collate nocase", "''", "'absent'", 5, "null"],
        "stack_id": [0, 40, 2**32 - 1],
    }
    for _ in range(250):
        columns = rng.choices(list(values), k=rng.randint(1, 3))
        terms = [f"{c} {rng.choice(['=', '=', '<', '<=', '>', '>=', 'is'])} {rng.choice(values[c])}" for c in columns]
        yield " and ".join(terms), rng.choice(["id", "id desc", "ts desc"])


def test_pushed_down_conditions_agree_with_a_plain_sqlite_table():
    script = "create table copy as select * from event;"
    cases = list(conditions(1))
    for where, order in cases:
        for table in "event", "copy":
            script += f"select count(*), total(id), (select ts from {table} where {where} order by {order} limit 1) t"
            script += f" from {table} where {where};"
    results = list(tables("query", EXAMPLE, stdin=script.encode()).values())
    assert sum(result[0]["count(*)"] > 0 for result in results) > 100
    for case, ours, plain in zip(cases, results[::2], results[1::2], strict=True):
        assert ours == plain, case


def agreeing(table, statements):
    """Each statement's rows, after checking that SQLite gives the same from a table of its own."""
    script = f"create table copy as select * from {table};"
    script += "".join(sql.format(name) + ";" for sql in statements for name in (table, "copy"))
    results = list(tables("query", EXAMPLE, "--sql", script).values())
    for sql, ours, plain in zip(statements, results[::2], results[1::2], strict=True):
        assert ours == plain, sql
    return results[::2]


@pytest.mark.parametrize("table, keys", [("event", ["name", "provider", "utid", "stack_id", "cpu", "activity_id"]),
                                         ("slice", ["name", "category", "dur", "parent_id", "repaired", "utid"]),
                                         ("gc", ["reason", "kind", "generation", "pause_dur"])])
def test_groups_and_their_order_agree_with_a_plain_sqlite_table(table, keys):
    rng = random.Random(2)
    statements = []
    for _ in range(40):
        chosen = rng.sample(keys, rng.randint(1, 3))
        by = ", ".join(chosen)
        where = rng.choice(["1", "id % 3", "id > 5", "id < 0", "id in (1, 7, 3)"])
        order = ", ".join(key + rng.choice(["", " desc", " nulls last"]) for key in chosen)
        statements.append(f"select {by}, count(*), sum(id) from {{}} where {where} group by {by} order by {order}")
    statements.append(f"select {keys[0]}, count(*) from {{}} group by 1")
    assert sum(len(rows) > 1 for rows in agreeing(table, statements)) > 20


def test_patterns_agree_with_a_plain_sqlite_table():
    patterns = ["like 'gc%'", "like '%Tick'", "like 'G_Start'", "glob 'GC*'", "glob 'gc*'", "glob '[EM]*'", "like ''",
                "like null", "like 5", "not like 'gc%'", "like 'GCxStart' escape 'x'", "like x'4743' || '%'"]
    results = agreeing("event", [f"select count(*) n, total(id) from {{}} where name {p}" for p in patterns])
    assert sum(rows[0]["n"] > 0 for rows in results) == 8


@pytest.mark.parametrize("on", ["b.id = a.id + 1", "b.ts between a.ts and a.ts + 1000", "b.stack_id = a.id",
                                "b.utid = a.utid and b.ts > a.ts and b.ts < a.ts + 1000"])
def test_a_join_is_pushed_down_and_right(on):
    join = "select count(*), total(b.id) from event a cross join {} b on " + on
    plan = query(EXAMPLE, "explain query plan " + join.format("event"))
    assert not plan[-1][-1].endswith(":")  # the plan lists the conditions that the inner scan takes
    plain = "create table copy as select * from event; create index t on copy (ts); create index u on copy (utid, ts);"
    assert query(EXAMPLE, join.format("event")) == query(EXAMPLE, plain + join.format("copy"))


def test_percentile():
    over = "from (select column1 v from (values (100), (null), (10), (30), (20)))"
    assert query(EXAMPLE, f"select percentile(v, 0), percentile(v, 50), percentile(v, 75), percentile(v, 100) {over}") \
        == [(10, 25, 47.5, 100)]
    assert value(EXAMPLE, "select percentile(9007199254740993, 50)") == 9007199254740993
    assert value(EXAMPLE, "select percentile(null, 50)") is None
    assert "from 0 to 100" in refusal("query", EXAMPLE, "--sql", "select percentile(1, 101)", status=2)


def test_every_type_of_field_holds_what_the_workload_wrote():
    found = tables("events", EXAMPLE, "--provider", "workload-*", "--name", "Typed,Series")["events"]
    assert [list(event["fields"].values()) for event in found] == [
        [True, 200, -100, -30000, 60000, -2000000000, 4000000000, -9000000000000000000, 18000000000000000000, 1.5,
         -2.25, "Ω", "01234567-89ab-cdef-0123-456789abcdef", "2020-01-02T03:04:05Z", "café 世🍐"],
        ["primes", [2, 3, 5, 7, 11]]]
    assert query(EXAMPLE, "select field(id, 'values[3]'), field(id, 'absent'), field(-1, 'x') from event "
                          "where name = 'Series'") == [(7, None, None)]


def test_every_declared_table_can_be_read_and_has_its_columns():
    schema = tables("tables")
    for table in schema["tables"]:
        columns = [column["name"] for column in schema["columns"] if column["table"] == table["name"]]
        name = table["name"] + "(1000000)" * ("interval_ns" in table["help"]) + "(0)" * ("slice_id" in table["help"])
        header = run("query", EXAMPLE, "--sql", f"select * from {name} limit 1", "--format", "csv").stdout
        assert header.splitlines()[0].split(",") == columns


def test_scripts_views_and_repeated_names(save):
    sql = "create view v as select * from gc;\r\n-- a comment\r\nselect count(*) n from v; select 1 a, 2 a;"
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        assert tables("query", EXAMPLE, "--sql-file", save(sql.encode(encoding))) == {
            "rows": [{"n": 39}], "rows_2": [{"a": 1, "a_2": 2}]}
    assert run("query", EXAMPLE, stdin=b"select 6 * 7 x").stdout.split() == ["x", "42"]
    assert len(query(EXAMPLE, "select id from event", "--limit", 3)) == 3


@pytest.mark.parametrize("sql, message", [
    ("select * from exceptions", "did you mean 'exception'"),
    ("select pause_dru from gc", "did you mean 'pause_dur'"),
    ("selec 1", "syntax error"),
    ("delete from gc", "may not be modified"),
    ("attach ':memory:' as other", "attached"),
])
def test_a_wrong_statement_is_wrong_usage(save, sql, message):
    assert message in refusal("query", save(Nettrace()), "--sql", sql, status=2)


@pytest.mark.parametrize("sql, is_noted", [("", True), ("-- select 1", True), ("select 1 where 0", False)])
def test_sql_that_asks_nothing_is_noted(sql, is_noted):
    assert ("no statement that gives rows" in run("query", EXAMPLE, "--sql", sql).stderr) == is_noted


def scattered(count, seed=1):
    """Slices that nest and overlap, with some of no length."""
    rng = random.Random(seed)
    return json.dumps([{"ph": "X", "name": "s", "pid": 1, "tid": i % 50, "ts": rng.randrange(10 * count),
                        "dur": rng.choice([0, 1, 5, 30, 30 if i % 99 else 5 * count])} for i in range(count)]).encode()


@pytest.mark.parametrize("count, scope", [(1, []), (8, []), (65, []), (700, []), (700, ["--thread", "7"])])
def test_overlapping_gives_the_rows_of_the_plain_join(save, count, scope):
    trace = save(scattered(count))
    spans = query(trace, "select id, ts, ts + dur from slice", *scope)
    assert query(trace, "select a.id, o.id, overlap_dur from slice a, overlapping('slice', a.ts, a.dur) o "
                        "order by 1, 2", *scope) == [
        (a, b, max(min(a_end, b_end) - max(a_ts, b_ts), 0))
        for a, a_ts, a_end in spans for b, b_ts, b_end in spans if b_ts < a_end and a_ts < b_end]


def test_overlapping_builds_its_table_and_refuses_what_is_none():
    assert value(EXAMPLE, "select count(*) from overlapping('gc', 0, 4e18)") == 39
    assert value(EXAMPLE, "select count(*) from overlapping('gc', null, 5)") == 0
    for arguments in "'thread', 0, 1", "'gc', 0", "'gc', 0.5, 1", "'gc', 'x', 1":
        assert "overlapping takes" in refusal("query", EXAMPLE, "--sql", f"select * from overlapping({arguments})",
                                              status=2)


def test_a_quadratic_overlap_join_is_pointed_to_the_index(save):
    trace = save(scattered(3500))
    plain = "select count(*) from slice a join slice b on b.ts < a.ts + a.dur and a.ts < b.ts + b.dur"
    assert run("query", trace, "--sql", plain).stderr.count("overlapping('slice'") == 1
    assert "overlapping" not in run("query", trace, "--sql", "select count(*) from slice where ts < 1e9").stderr


def test_the_next_start_is_found_without_a_scan(save):
    trace, sql = save(scattered(300)), "select (select min(ts) from slice b where b.ts > a.ts) from slice a"
    starts = [ts for ts, in query(trace, "select ts from slice")]
    assert query(trace, sql) == [(min((ts for ts in starts if ts > own), default=None),) for own in starts]
    steps = [opcode for _, opcode, *_ in query(trace, f"explain {sql}")]
    assert steps[steps.index("AggStep") + 1] == "Goto"  # out of the loop, after its first row
