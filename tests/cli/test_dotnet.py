"""The .NET analyses on made-up traces. Every expected figure is worked out by hand from the times given."""
import struct

from harness import health, pick, prose, query, tables, value
from nettrace import Nettrace
from rule_traces import short_dotnet

MS = 10**6


def test_a_blocking_collection_is_paused_from_suspend_to_restart(save):
    t = Nettrace()
    t.suspend(50, 60, reason=0)  # the sampler's, which counts for nothing
    t.restart(61, 62)
    t.suspend(100, 130)
    t.gc_start(140, 1, 1, reason=4)
    t.gc_end(400, 1, 1, sizes=(1, 20, 300, 4000), promoted=(5, 6, 0, 0))
    t.restart(410, 450)
    t.own(1000, "Last")
    found = tables("gc", save(t))
    assert pick(found["collections"], "ts dur generation reason kind pause_dur suspend_dur restart_dur") == [
        (140, 260, 1, "AllocLarge", "blocking", 350, 30, 40)]
    assert pick(found["collections"], "size_before size_after gen2_after promoted_bytes complete") == [
        (None, 4321, 300, 11, 1)]
    assert pick(found["processes"], "mode paused_share bytes_per_second") == [("workstation", 0.35, None)]


def test_every_stop_around_a_background_collection_goes_to_one_collection(save):
    t = Nettrace()
    t.suspend(100, 110)
    t.gc_start(120, 1, 2, kind=1)
    t.gc_start(150, 2, 0)  # inside the background one's first stop
    t.gc_end(190, 2, 0)
    t.restart(195, 200)
    t.suspend(300, 305)
    t.gc_start(310, 3, 1, kind=2)
    t.gc_end(340, 3, 1)
    t.restart(345, 360)
    t.suspend(500, 502, reason=6, tid=2)
    t.restart(520, 525, tid=2)
    t.gc_end(900, 1, 2, tid=2)
    assert query(save(t), "select number, kind, dur, pause_dur, suspend_dur, complete from gc") == [
        (1, "background", 780, 50 + 25, 12, 1), (2, "blocking", 40, 50, 0, 1), (3, "foreground", 30, 60, 5, 1)]


def test_a_collection_on_another_thread_is_server_gc(save):
    t = Nettrace()
    t.suspend(100, 110)
    t.gc_start(120, 1, 0, tid=9)
    t.gc_end(190, 1, 0, tid=9)
    t.restart(195, 200)
    assert pick(tables("gc", save(t))["processes"], "mode pause_dur") == [("server", 100)]


def test_pause_percentiles_and_allocation_rate(save):
    t = Nettrace()
    for i in range(5):
        t.collection(i * 100 * MS, i * 100 * MS + (i + 1) * MS, i + 1)
    t.tick(500 * MS, "A", 3000)
    assert pick(tables("gc", save(t))["processes"], "p50_dur p95_dur max_dur paused_share bytes_per_second") == [
        (3 * MS, 4_800_000, 5 * MS, 0.03, 6000)]


def test_a_collection_that_the_end_of_the_recording_cuts_is_no_loss(save):
    t = Nettrace()
    t.collection(100, 200, 1)
    t.suspend(300, 310)
    t.gc_start(320, 2, 0)
    assert query(save(t), "select number, complete from gc", "--strict") == [(1, 1), (2, 0)]
    assert health(save(t)) == {"gc_at_edge": 1}


def test_missing_and_unfinished_collections_are_told(save):
    t = Nettrace()
    t.collection(100, 200, 1)
    t.suspend(300, 310)
    t.gc_start(320, 4, 0)
    path = save(t)
    assert query(path, "select number, complete, dur from gc") == [(1, 1, 83), (4, 0, None)]
    assert health(path) == {"gc_incomplete": 3}
    assert "collections are missing or were seen only in part (3)" in prose("gc", path)


def test_own_jit_time_leaves_out_nested_compilations(save):
    t = Nettrace()
    t.jit_start(100, "N.A.Outer", 10)
    t.jit_start(120, "N.A.Inner", 20)
    t.jit_start(125, "N.A.Elsewhere", 1, tid=2)
    t.jit_end(150, "N.A.Inner", 200)
    t.jit_end(200, "N.A.Outer", 100, tier=2)
    found = tables("jit", save(t))
    assert pick(found["compilations"], "method dur self_dur il_size native_size tier") == [
        ("N.A.Outer()", 100, 70, 10, 100, "Optimized"), ("N.A.Inner()", 30, 30, 20, 200, "QuickJitted")]
    assert pick(found["processes"], "self_dur total_dur") == [(100, 130)]


def test_a_throw_has_the_handlers_that_followed_it(save):
    t = Nettrace()
    t.throw(100, "N.Late", "m", stack=["N.A.Main", "N.A.Risky", "System.Runtime.EH.DispatchEx"])
    t.handler("filter", 110, 115)
    t.handler("finally", 120, 140)
    t.handler("catch", 150, 190, method="Catcher")
    t.throw(1_500_000_000, "N.Fatal")
    found = tables("exceptions", save(t))
    assert pick(found["throws"], "dur dispatch_dur filter_dur finally_dur catch_dur caught caught_in site") == [
        (90, 50, 5, 20, 40, 1, "Catcher", "N.A.Risky()"), (None, None, None, None, None, 0, None, None)]
    assert pick(found["intervals"], "ts count per_second") == [(0, 1, 1), (10**9, 1, 2)]
    assert pick(tables("exceptions", save(t), "--type", "fatal")["types"], "type count") == [("N.Fatal", 1)]


def test_a_throw_from_a_catch_block_ends_that_block(save):
    t = Nettrace()
    t.throw(100, "First")
    t.handler("catch", 110, None)
    t.throw(130, "Second", nested=True)
    t.handler("catch", 150, 160)
    assert query(save(t), "select exception_id, dur from exception_handler") == [(0, 20), (1, 10)]


def test_payloads_that_differ_only_in_the_middle_are_told_apart(save):
    t = Nettrace()
    for i in range(6):
        t.throw(i, "Same.Type", f"number {i % 3} of the same length")
    assert query(save(t), "select substr(message, 8, 1), count(*) from exception group by 1") == [
        ("0", 2), ("1", 2), ("2", 2)]


def test_allocations_add_up_by_type_thread_stack_and_time(save):
    t = Nettrace()
    t.tick(10, "A", 100, stack=["N.P.Main", "N.P.Fill"])
    t.tick(60, "A", 50, stack=["N.P.Main"], tid=2)
    t.tick(70, "B[]", 1000, large=True, stack=["N.P.Main", "N.P.Fill"])
    t.own(100, "Last")
    found = tables("allocs", save(t), "--interval", "50ns")
    assert pick(found["types"], "type bytes large_bytes") == [("B[]", 1000, 1000), ("A", 150, 0)]
    assert pick(found["threads"], "tid bytes") == [(1, 1100), (2, 50)]
    assert pick(found["stacks"], "stack bytes") == [("P.Fill < P.Main", 1000), ("P.Fill < P.Main", 100), ("P.Main", 50)]
    assert pick(found["intervals"], "ts bytes") == [(0, 100), (50, 1050)]


def test_lock_waits_add_up_by_lock_and_owner(save):
    t = Nettrace()
    t.wait(10, 40, 0xA0, owner=2, stack=["N.P.Get"])
    t.wait(50, 55, 0xB0, owner=2, stack=["N.P.Put"])
    t.wait(60, 160, 0xA0, owner=1, stack=["N.P.Get"], tid=2)
    path = save(t)
    found = tables("locks", path)
    assert pick(found["locks"], "lock waits wait_dur max_dur") == [(0xA0, 2, 130, 100), (0xB0, 1, 5, 5)]
    assert pick(found["owners"], "tid wait_dur") == [(1, 100), (2, 35)]
    assert pick(tables("top", path, "--weight", "locks")["functions"], "function self") == [
        ("N.P.Get()", 130), ("N.P.Put()", 5)]


def test_runtime_time_is_cut_at_interval_edges(save):
    t = Nettrace()
    t.own(0, "First")
    t.own(0, "First", tid=2)
    t.jit_start(40, "N.A.M", 1)
    t.collection(80, 130, 1)
    t.jit_end(150, "N.A.M", 1)
    t.own(250, "Last")
    t.own(200, "Last", tid=2)
    found = tables("runtime", save(t), "--interval", "100ns")["intervals"]
    assert pick(found, "tid ts gc_dur jit_dur other_dur paused_dur") == [
        (1, 0, 20, 40, 40, 0), (1, 100, 30, 20, 50, 0), (1, 200, 0, 0, 50, 0),
        (2, 0, 0, 0, 100, 20), (2, 100, 0, 0, 100, 30)]


def test_activities_pair_by_id_across_threads_and_else_by_name(save):
    t = Nettrace()
    t.own(10, "RequestStart", 7, activity=1)
    t.own(20, "RequestStart", 8, activity=2)
    t.own(25, "DbStart", activity=3, related=2)
    t.own(30, "RequestStop", 7, activity=1, tid=2)
    t.own(35, "DbStop", activity=3, tid=2)
    t.own(60, "RequestStop", 8, activity=2, tid=2)
    t.own(70, "PlainStart")
    t.own(75, "StrayStop")
    t.own(90, "PlainStop")
    path = save(t)
    assert query(path, "select name, ts, dur, self_dur, depth, extract_arg(arg_set_id, 'args.number') from slice") == [
        ("Request", 10, 20, 20, 0, 7), ("Request", 20, 40, 30, 0, 8), ("Db", 25, 10, 10, 1, 0),
        ("Plain", 70, 20, 20, 0, 0)]
    assert pick(tables("slices", path, "--name", "req*")["names"], "count total_dur wall_dur p50_dur") == [
        (2, 60, 50, 30)]
    assert health(path) == {"unmatched_end": 1}


def test_a_short_payload_gives_nulls_and_a_newer_version_keeps_its_extra_bytes(save):
    t = Nettrace()
    t.event(10, 1, struct.pack("<II", 1, 2), version=1)
    t.event(20, 2, struct.pack("<IIH", 1, 2, 0) + b"\xab\xcd", version=9)
    path = save(t)
    assert query(path, "select generation, reason, dur from gc") == [(2, None, 10)]
    assert value(path, "select field(id, '_bytes') from event where name = 'GCEnd'") == "abcd"
    assert health(path)["bad_payload"] == 1


def test_a_throw_whose_catch_may_be_lost_is_not_called_uncaught(save):
    t = Nettrace()
    t.throw(10, "E", stack=["N.A.Risky", "System.Runtime.EH.DispatchEx"])
    t.handler("catch", 20, 30, method="class [System.Runtime]System.String [app] N.A::Main(int32)")
    t.throw(40, "E")
    t.lose(1, 3)
    t.own(90, "Later")
    path = save(t)
    assert pick(tables("exceptions", path)["throws"], "caught caught_in") == [(1, "N.A.Main(int32)"), (None, None)]
    assert pick(tables("top", path, "--weight", "throws")["functions"], "function self") == [("N.A.Risky()", 1)]


def test_a_nested_compilation_counts_once_in_any_time(save):
    t = Nettrace()
    t.own(0, "First")
    t.jit_start(100, "A.B.Outer", 1)
    t.jit_start(200, "A.B.Inner", 1)
    t.jit_end(800, "A.B.Inner", 1)
    t.jit_end(1100, "A.B.Outer", 1)
    assert pick(tables("jit", save(t), "--time", "150ns..700ns")["processes"], "self_dur") == [(550,)]
    assert pick(tables("jit", save(t), "--interval", "400ns")["intervals"], "self_dur") == [(300,), (400,), (300,)]


def test_a_throw_that_began_earlier_is_in_the_totals_and_in_no_interval(save):
    t = Nettrace()
    t.own(0, "First")
    t.throw(100, "E", stack=["A.B.C"])
    t.handler("catch", 500, 600)
    words = save(t), "--time", "300ns..550ns"
    assert pick(tables("exceptions", *words)["intervals"], "count") == [(0,)]
    assert pick(tables("top", *words, "--weight", "throws")["functions"], "function self") == [("A.B.C()", 1)]


def test_the_paused_share_is_of_the_pause_total(save):
    t = Nettrace()
    t.own(0, "First")
    t.suspend(100, 110)
    t.restart(490, 500)
    t.collection(600, 700, 1)
    t.own(1000, "Last")
    assert pick(tables("gc", save(t))["processes"], "pause_dur paused_share") == [(100, 0.1)]


def test_narrowing_does_not_hide_what_is_not_recorded(save):
    t = Nettrace()
    t.collection(600, 700, 1)
    t.own(1000, "Last")
    assert "no context switches" in prose("threads", save(t), "--time", "0ns..300ns")
    assert prose("gc", save(t), "--time", "200ns..300ns") == "Nothing matches --time 200ns..300ns"


def test_a_length_that_damage_makes_negative_is_null(save):
    t = Nettrace()
    t.collection(100, 200, 1)
    t.suspend(900, 910)
    t.gc_start(920, 2, 0)
    t.jit_start(100, "App.Outer", 1, tid=2)
    t.jit_start(900, "App.Inner", 1, tid=2)
    t.throw(900, "E", tid=3)
    t.event(900, 81, struct.pack("<BH", 0, 0), version=1, tid=4)  # a wait for a lock begins
    t.block(sequence_point=True)  # and time steps back
    t.gc_end(300, 2, 0)
    t.restart(310, 315)
    t.jit_end(300, "App.Inner", 1, tid=2)
    t.jit_end(400, "App.Outer", 1, tid=2)
    t.handler("catch", 300, 340, tid=3)
    t.event(300, 91, struct.pack("<BH", 0, 0), tid=4)
    t.collection(1000, 1050, 3)
    t.wait(1000, 1070, 8, 1, tid=4)
    trace = save(t)
    assert query(trace, "select ts, dur from gc_pause") == [(100, 100), (1000, 50)]
    assert query(trace, "select number, dur, pause_dur, complete from gc") == [
        (1, 83, 100, 1), (2, None, None, 0), (3, 33, 50, 1)]
    assert query(trace, "select ts, dur, self_dur from jit") == [(100, 300, 300), (900, None, None)]
    assert query(trace, "select dur, dispatch_dur from exception") == [(None, None)]
    assert query(trace, "select dur from contention") == [(None,), (70,)]
    assert value(trace, "select count from health where name = 'negative_dur'") == 5  # one in each of those tables
    assert "took 70 ns" in prose("locks", trace) and "length below zero (5)" in prose("report", trace)


def test_the_start_up_of_the_runtime_is_told_in_plain_words(save):
    trace = save(short_dotnet())
    assert query(trace, "select rule, severity, culprit, stake_dur from finding") == [
        ("runtime_startup", "info", None, 70 * MS), ("hot_function", "info", "App.Main", 25 * MS)]
    assert "1. The .NET runtime's start-up takes 70.0% of the run (70.0 ms)" in prose("report", trace)
    assert "70.0 ms of it in the .NET runtime's start-up" in prose("why", trace)
    assert value(save(short_dotnet(switches=False)), "select message from finding").startswith(
        "The .NET runtime's start-up is the hottest code in the process: 70.0% of")
