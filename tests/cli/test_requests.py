"""Requests across awaits: their tables, `why`, findings and the gate."""
import json
import random
import re

import pytest

from harness import health, pick, prose, query, refusal, run, tables, value
from heap_dump import add_dump, dump_events
from rule_traces import failing
from service import HOSTING, POOL, RESUMED, TASKS, TIMER, Service, method

US, MS = 10**3, 10**6
REQUESTS = "select direction, route, dur / 1000, status, failed from request order by ts, id"


def shop():
    """A call of 500 and a delay of 300 overlap, and a third request fails."""
    t = Service()
    t.calling(1000, "/checkout/7?token=s3cr3t", "Shop.Shipping.Quote", "/rates/7?key=s3cr3t", 500, status=503)
    t.awaiting(1200, "/cart/12", "Shop.Store.Query", 300, tid=3)
    t.awaiting(2000, "/cart/13", "Shop.Store.Query", 100, fails=True)
    return t


def causes(trace, request=0):
    found = tables("why", trace, "--request", request)
    return {row["detail"] or row["cause"]: row["dur"] // US for row in found["details"]}


def findings(trace, columns="rule cause severity"):
    return pick(tables("query", trace, "--sql", "select * from finding order by rank")["rows"], columns)


@pytest.mark.parametrize("form", [bytes, Service.as_etl, Service.as_lttng])
def test_each_transport_gives_the_same_requests(save, form):
    trace = save(form(shop()))
    assert query(trace, REQUESTS) == [("in", "/checkout/{id}", 520, None, 0), ("out", "/rates/{id}", 507, 503, 1),
                                      ("in", "/cart/{id}", 320, None, 0), ("in", "/cart/{id}", 120, None, 1)]
    assert query(trace, "select parent_id, host from request where direction = 'out'") == [(0, "db:80")]
    split = causes(trace)
    assert split.pop("running") == 20 and list(split.values()) == [500] and "/rates/{id} on db:80" in next(iter(split))


def test_a_request_is_split_into_its_own_time_alone(save):
    trace = save(shop())
    assert causes(trace, 0) == {"awaiting GET /rates/{id} on db:80 in Shipping.Quote": 500, "running": 20}
    assert causes(trace, 2) == {"awaiting a delay in Store.Query": 300, "running": 20}
    assert query(trace, "select dur / 1000, request_id from wait where awaited and kind = 'sleep' order by ts") == [
        (300, 2), (100, 3)]
    assert value(trace, "select sum(dur) from why((select slice_id from request where id = 2)) "
                        "where detail like '%Query%' or detail like '%Quote%'") == 300 * US


def test_calls_side_by_side_count_by_the_one_that_ends_last(save):
    t = Service()
    request, page, quick, slow = t.start(0, "/page"), t.new_id(), t.new_id(), t.new_id()
    first, second = t.begin(10, request, "App.A.Quick", quick), t.begin(10, request, "App.A.Slow", slow)
    both = t.begin(10, request, "App.A.Page", page)
    t.end(1010, first, 2, TIMER)
    t.end(4010, second, 3, TIMER)
    t.end(4020, both, 3)
    t.stop(4030, request, 3)
    trace = save(t)
    assert causes(trace) == {"awaiting a delay in A.Slow": 4000, "running": 30}
    tree = pick(tables("tree", trace, "--weight", "wall")["top_down"], "function total")
    assert tree[:3] == [("GET /page", 4030 * US), (method("App.A.Page") + "()", 4010 * US),
                        (method("App.A.Slow") + "()", 4000 * US)]


def test_a_task_in_the_pools_queue_and_a_lock_have_their_own_shares(save):
    t = Service()
    request, work = t.start(0, "/work"), t.new_id()
    t.add(10, TASKS, 7, "TaskScheduled", 1, request, stack=[*RESUMED, method("App.A.Work")], TaskID=work)
    t.begin(10, request, "App.A.Work", t.new_id(), work)
    t.add(810, TASKS, 8, "TaskStarted", 2, TaskID=work)
    t.trace.wait(820 * US, 860 * US, 8, 5, stack=["App.A.Guarded"], tid=2)
    t.end(900, work, 2)
    t.stop(910, request, 2)
    split = causes(save(t))
    assert split.pop("queued for the pool in A.Work") == 800 and split.pop("running") == 70
    assert list(split.values()) == [40] and "A.Guarded" in next(iter(split))


def test_a_method_that_awaits_a_value_task_is_named_by_its_return(save):
    t = Service()
    t.awaiting(0, "/a", "App.A.Outer", 900, stack=[
        *RESUMED, method("App.A.Inner"), "System.Runtime.CompilerServices.AsyncValueTaskMethodBuilder.SetResult"])
    assert causes(save(t)) == {"awaiting a task in A.Inner": 900, "running": 20}


def test_without_awaits_the_time_is_unknown_and_never_another_requests(save):
    t = Service()
    slow, other = t.start(0, "/slow"), t.start(100, "/other")
    t.trace.wait(200 * US, 800 * US, 8, 5, stack=["App.A.Guarded"])
    t.stop(900, other)
    t.stop(1000, slow, 2)
    trace = save(t)
    assert causes(trace) == {"unknown": 1000} and "TplEventSource:0x1C3:5" in prose("why", trace)


@pytest.mark.parametrize("command", ["why", "report"])
def test_the_advice_to_record_awaits_holds_on_windows_too(save, command):
    t = Service()
    for i in range(20):
        t.stop(1000 * i + 900, t.start(1000 * i, "/a"), 2)
    assert "(on Windows, with --profile all)" in prose(command, save(t))


def test_without_activity_ids_no_request_is_timed(save):
    t = Service()
    for us in 0, 10:
        t.add(us, HOSTING, 3, "RequestStart", method="GET", path="/a")
        t.add(us + 50, HOSTING, 4, "RequestStop")
    trace = save(t)
    assert query(trace, "select dur from request") == [(None,), (None,)] and "0x80" in prose("requests", trace)


@pytest.mark.parametrize("seed", range(20))
def test_any_order_of_events_adds_up(save, seed):
    chance, t = random.Random(seed), Service()
    ids = [t.start(chance.randrange(500), "/a", chance.randrange(1, 4)) for _ in range(6)]
    for _ in range(80):
        us, tid, task = chance.randrange(3000), chance.randrange(1, 4), chance.randrange(100, 112)
        chance.choice([
            lambda: t.begin(us, chance.choice(ids), "App.A.F", chance.randrange(100, 112), task, tid, not us % 5),
            lambda: t.end(us, task, tid),
            lambda: t.add(us, TASKS, 13, "TaskWaitContinuationComplete", tid, TaskID=task),
            lambda: t.add(us, TASKS, 7, "TaskScheduled", tid, chance.choice(ids), TaskID=task),
            lambda: t.add(us, TASKS, 8, "TaskStarted", tid, TaskID=task)])()
    for request in ids:
        t.stop(chance.randrange(2000, 3000), request, chance.randrange(1, 4))
    trace = save(t)
    assert value(trace, "select count(*) from request where dur = (select sum(dur) from why(request.slice_id))") == 6
    [root, *_] = tables("tree", trace, "--weight", "wall")["top_down"]
    assert root["total"] == value(trace, "select sum(dur) from request")


@pytest.mark.parametrize("path, route", [
    ("/", "/"), ("/api/v2/users/42/cart", "/api/v2/users/{id}/cart"), ("/a/ann@example.org", "/a/{id}"),
    ("/a/3f2504e0-4f89-11d3-9a0c-0305e82c3301", "/a/{id}"), ("/oauth2/token?code=7", "/oauth2/token"),
    ("/Books/moby-dick", "/books/{slug}"), ("/books/new", "/books/new"), ("/files/a/b", "/files/{*rest}")])
def test_a_route_is_the_best_template_or_else_guessed(save, path, route):
    t = Service()
    t.awaiting(0, path, "App.A.F", 10)
    for template in "books/{slug:regex(^[a-z]{{1,9}}$)}", "/books/new", "/files/{*rest}", "{controller}/{action}":
        t.template(100, template)
    assert value(save(t), "select route from request") == route


def test_a_place_with_very_many_words_is_a_variable(save):
    t = Service()
    for i in range(30):
        t.awaiting(100 * i, f"/users/{chr(97 + i // 5)}{chr(97 + i % 5)}/name", "App.A.F", 10)
    assert query(save(t), "select distinct route from request") == [("/users/{id}/name",)]


def load(slow_us=2000, every=3, count=60):
    """Two routes, each with a request every 10 ms. Every third call takes `slow_us`."""
    t = Service()
    for i in range(count):
        t.awaiting(10_000 * i, f"/cart/{i}", "Shop.Store.Query", 2980)
        t.calling(10_000 * i + 5000, f"/checkout/{i}?token=s3cr3t", "Shop.Shipping.Quote", f"/rates/{i}?key=s3cr3t",
                  (2000 if i % every else slow_us) - 20)
    return t


def test_routes_have_percentiles_and_what_sets_their_tail_apart(save):
    found = tables("requests", save(load(200_000)))
    assert pick(found["routes"], "route count p50_dur p95_dur max_dur") == [
        ("/checkout/{id}", 60, 2 * MS, 200 * MS, 200 * MS), ("/cart/{id}", 60, 3 * MS, 3 * MS, 3 * MS)]
    assert pick(found["tails"], "slow_count extra_dur what") == [(20, 198 * MS, "call")]
    assert "Quote" in found["tails"][0]["function"] and found["slowest"][0]["dur"] == 200 * MS


def test_a_route_narrows_any_command(save):
    trace = save(load())
    assert pick(tables("requests", trace, "--route", "/cart/*")["routes"], "route") == [("/cart/{id}",)]
    [root, *_] = tables("tree", trace, "--weight", "wall", "--route", "GET /checkout/{id}")["top_down"]
    assert root["total"] == 120 * MS
    assert "/nowhere" in refusal("requests", trace, "--route", "/nowhere", status=3)


def test_a_slow_call_leads_and_no_query_string_is_shown(save):
    trace = save(load(200_000))
    assert findings(trace, "cause severity message") == [("wait", "warning", (
        "Shipping.Quote waits for GET /rates/{id} on db:80. That is 100% of the time of GET /checkout/{id}, "
        "whose p99 is 200 ms against a median of 2.00 ms."))]
    for words in ["report"], ["report", "--format", "html"], ["report", "--format", "json"], ["requests"], ["why"]:
        assert "s3cr3t" not in run(*words, trace).stdout


def test_many_calls_in_a_row_are_counted(save):
    t = Service()
    for i in range(5):
        t.calling(100_000 * i, "/loans", "App.Loans.Days", "/due/7", 2000, times=30)
    [(severity, message)] = findings(save(t), "severity message")
    assert severity == "warning"
    assert message.startswith("Loans.Days waits for GET /due/{id} on db:80, 30 times a request.")


def test_a_healthy_service_gets_no_warning(save):
    t = load()
    t.awaiting(700_000, "/cart/1", "Shop.Store.Query", 300_000)  # one hiccup makes no tail
    trace = save(t)
    assert "warning" not in [severity for severity, in findings(trace, "severity")]
    assert "This looks healthy" in prose("report", "--strict", trace)


def test_the_host_and_the_first_request_are_no_fault(save):
    t = Service()
    t.add(0, HOSTING, 1, "HostStart", activity=t.new_id())
    t.ready(10)
    for us, dur in [(100, 900_000), *((1_000_000 + 5000 * i, 2000) for i in range(20))]:
        t.awaiting(us, "/a", "App.A.F", dur)
    t.add(2_000_000, HOSTING, 2, "HostStop", tid=2)
    trace = save(t)
    assert value(trace, "select sum(warm_up) from request") == 1 and health(trace) == {}
    assert findings(trace, "severity") == [("info",)]


def test_awaits_that_queue_are_told_from_a_delay(save):
    def arrivals(end_of, stack):
        t = Service()
        for i in range(30):
            t.awaiting(2000 * i, "/a", "App.Tokens.Current", end_of(i) - 2000 * i, stack=stack)
        return save(t)
    assert findings(arrivals(lambda i: 5000 * (i + 1), POOL)) == [("queued_await", "lock", "warning")]
    assert findings(arrivals(lambda i: 2000 * i + 40_000, POOL)) == [("slow_await", "wait", "info")]


def test_blocking_on_a_task_is_starvation(save):
    t = Service()
    for i in range(20):
        request = t.start(1000 * i, "/a", 10 + i)
        t.end(1000 * i + 50_010, t.begin(1000 * i + 10, request, "App.Users.Profile", 0, tid=10 + i, blocks=True),
              10 + i)
        t.stop(1000 * i + 50_020, request, 10 + i)
    [(cause, message)] = findings(save(t), "cause message")
    assert cause == "starvation" and message.startswith("Users.Profile blocks a thread of the pool: 20 waits")


def test_an_await_behind_a_busy_thread_is_not_blamed(save):
    t = Service()
    for i in range(10):
        at = 300_000 * i
        t.awaiting(at, "/light", "App.A.Light", 200_200, tid=2)
        heavy = t.start(at + 100, "/heavy", 2)
        for ms in range(1, 200, 10):
            t.trace.sample((at + 1000 * ms) * US, [*POOL, "App.A.Heavy"], tid=2)
        t.stop(at + 200_100, heavy, 2)
    trace = save(t)
    assert [culprit.split("(")[0] for culprit, in findings(trace, "culprit")] == ["App.A.Heavy"]
    assert causes(trace) == {"awaiting a delay or a free thread of the pool in A.Light": 200_200, "running": 20}


@pytest.mark.parametrize("is_awaited", [True, False])
def test_a_start_up_is_held_up_only_by_what_the_host_awaits(save, is_awaited):
    t = Service()
    own = t.new_id()
    for i in range(10):
        t.end(100_000 * (i + 1), t.begin(100_000 * i, 0, "App.Cache.Warm", own, tid=100), 100, TIMER)
    if is_awaited:
        t.begin(0, 0, "Microsoft.Extensions.Hosting.Internal.Host.StartAsync", t.new_id(), own, tid=100)
        t.end(1_000_010, own, 100)
    t.ready(1_000_100)
    t.awaiting(1_100_000, "/a", "App.A.F", 10)
    t.trace.process("dotnet app.dll")
    assert findings(save(t), "rule culprit") == [("slow_startup", method("App.Cache.Warm") + "()")] * is_awaited


def test_an_exception_that_crosses_awaits_counts_once(save):
    t = Service()
    for i in range(200):
        t.trace.throw(i * MS, "App.Missing", stack=[method("App.A.Find")])
        t.trace.throw(i * MS + 100, "App.Missing", stack=[
            method("App.A.Outer"), "System.Runtime.ExceptionServices.ExceptionDispatchInfo.Throw"])
    [(message,)] = findings(save(t), "message")
    assert "threw 200 exceptions" in message and message.endswith("from A.Find.")


def test_failing_requests_are_blamed_on_the_first_thrower(save):
    trace = save(failing())
    assert findings(trace, "rule severity message")[0] == (
        "failed_requests", "warning", "50.0% of the requests of GET /loan fail with an unhandled exception (10 of 20), "
                                      "mostly App.NoLoan from Books.Loan.")
    assert sorted(pick(tables("exceptions", trace)["sites"], "site count")) == [
        ("App.Books.Loan()", 20), ("App.Text.Parse()", 20)]
    assert "10 of them only pass an exception on" in prose("exceptions", trace)


def test_a_wait_is_not_blamed_on_the_code_that_writes_its_event(save):
    t = Service()
    request = t.start(0, "/a")
    t.add(10, TASKS, 10, "TaskWaitBegin", 1, request, TaskID=77, Behavior=1, ContinueWithTaskID=0, stack=[
        "App.A.F", "System.Threading.Tasks.Task.Wait", "System.Threading.Tasks.TplEventSource.TaskWaitBegin",
        "System.Diagnostics.Tracing.EventProvider.WriteEvent"])
    t.end(500, 77)
    t.stop(510, request)
    assert query(save(t), "select function from wait join stack on stack.id = stack_id") == [
        ("System.Threading.Tasks.Task.Wait()",)]


def test_a_baseline_with_one_odd_run_says_that_it_gates_little(save, tmp_path):
    runs, base = [save(load(dur), f"run{dur}") for dur in (2000, 2100, 200_000)], tmp_path / "base.json"
    assert "runs differ so much" in run("baseline", *runs, "--name", "shop", "-o", base).stderr
    assert "runs differ so much" in prose("check", runs[0], "--baseline", base)
    assert "runs differ so much" not in run("baseline", *runs[:2], "--name", "shop", "-o", tmp_path / "b.json").stderr


def test_percentiles_and_failures_are_gated_and_compared(save, tmp_path):
    before, after, base = save(load(), "before"), save(load(200_000), "after"), tmp_path / "base.json"
    run("baseline", before, "--name", "shop", "-o", base)
    assert {name for name in json.loads(base.read_text())["metrics"] if name.startswith("request")} == {
        "request_failure_percent", *(f"request_p{percent}_dur:GET /{name}/{{id}}"
                                     for percent in (50, 95) for name in ("cart", "checkout"))}
    run("check", before, "--baseline", base)
    for said in (run("check", after, "--baseline", base, status=1).stdout, run("diff", before, after).stdout):
        said = " ".join(said.split())
        assert "request_p95_dur:GET /checkout/{id} rose" in said and "from 2.00 ms to 200 ms" in said
        assert "most in Shipping.Quote, whose mean time in a request went from 1.98 ms to 68.0 ms" in said
    broken = load()
    for i in range(5):
        broken.awaiting(700_000 + 5000 * i, "/cart/1", "Shop.Store.Query", 2980, fails=True)
    said = run("check", save(broken), "--baseline", base, status=1).stdout
    assert "request_failure_percent rose from 0 to 4" in said


def test_a_histogram_counts_each_request_in_its_bucket(save):
    assert pick(tables("requests", save(load(200_000)))["histogram"], "name from_dur to_dur count") == [
        ("GET /checkout/{id}", 2 * MS, 3 * MS, 40), ("GET /checkout/{id}", 200 * MS, 300 * MS, 20),
        ("GET /cart/{id}", 3 * MS, 5 * MS, 60)]
    assert tables("requests", save(load(200_000)), "--under", "200ms")["slowest"][0]["dur"] == 3 * MS


def test_a_long_wait_for_a_lock_goes_to_each_holder_in_turn(save):
    """Thread 5 has the lock until 400, and thread 3 from then until 700."""
    t = Service()
    request = t.start(0, "/work", 2)
    t.trace.sample(10 * US, ["App.A.Guarded"], tid=5)
    t.trace.wait(50 * US, 400 * US, 8, 5, stack=["App.A.Guarded"], tid=3)
    t.trace.wait(100 * US, 700 * US, 8, 5, stack=["App.A.Guarded"], tid=2)
    t.stop(710, request, 2)
    t.awaiting(1000, "/other", "App.A.Other", 100)
    held = {re.search(r"held by thread (\d+)", detail)[1]: dur for detail, dur in causes(save(t)).items()
            if "held" in detail}
    assert held == {"5": 300, "3": 300}


def test_a_request_that_a_heap_snapshot_holds_up_is_no_fault(save):
    t = Service()
    for i in range(20):
        t.awaiting(400_000 * i, "/cart", "App.A.Cart", 290_000 if i == 7 else 1000)
    t.trace.suspend(2_800_100 * US, 2_800_110 * US, tid=9)
    add_dump(t.trace, 2_800_200 * US, dump_events({"a": ("Item", 8)}, statics=[("First", "a")]))
    t.trace.restart(3_089_000 * US, 3_089_010 * US, tid=9)
    trace = save(t)
    assert query(trace, "select id from request where disturbed") == [(7,)]
    assert value(trace, "select pause_dur from gc") == 288_910 * US
    assert ("warning",) not in findings(trace, "severity")
    assert tables("why", trace)["subject"][0]["dur"] == 1020 * US


def test_an_await_behind_a_full_pool_is_not_blamed(save):
    """A thread for each of the four cores is blocked, until the pool adds a fifth."""
    t = Service()
    t.awaiting(0, "/light", "App.A.Light", 200_000, tid=6)
    for tid in (2, 3, 4, 5):
        t.stop(300_000, t.start(100, "/heavy", tid), tid)
    assert causes(save(t)) == {"awaiting a delay or a free thread of the pool in A.Light": 200_000, "running": 20}
