"""Lines of .NET methods from portable PDB files, and the names that the C# compiler makes."""
import shutil
import subprocess

import pytest

from harness import ROOT, needs_linux, pick, prose, query, tables, value
from nettrace import Nettrace
from perf_data import CHAIN, IN_USER, Perf
from programs import FOLDER, dotnet_program
from symbol_files import line_of
from test_record import record

SOURCE = ROOT / "tests/programs/Shop.cs"
CALLS = """select distinct caller.function, caller.file, caller.line from stack join stack caller
           on caller.id = stack.parent_id where stack.function like 'Endpoints.Spin%' order by 3"""
EXPECTED = [(str(SOURCE), line_of(f"in the {what}", SOURCE)) for what in ("async method", "lambda", "local function")]


def copied(tmp_path, kind, source=SOURCE):
    """Returns the command, its folder and its environment."""
    command, environment = dotnet_program(source, f"-debug:{kind}", f"-pathmap:{FOLDER.name}=/nowhere")
    folder = shutil.copytree(command[1].parent, tmp_path / "app")
    return [command[0], folder / command[1].name], folder, environment


@pytest.mark.parametrize("kind", ["portable", "embedded"])
def test_lines_come_from_the_pdb_of_the_build_that_ran(tmp_path, kind):
    command, folder, environment = copied(tmp_path, kind)
    trace = tmp_path / "out.nettrace"
    subprocess.run(command, check=True, env={**environment, "DOTNET_EnableEventPipe": "1",
                                             "DOTNET_EventPipeOutputPath": str(trace)})
    calls = query(trace, CALLS)
    assert [row[1:] for row in calls] == EXPECTED and calls[0][0].startswith("Endpoints+<GetCart>d__")
    assert tables("source", trace, "--function", "Endpoints.GetCart")["summary"][0]["match"] == "same"
    assert {line_of(f"the call of the {what}", SOURCE) for what in ("lambda", "local function")} <= {
        line for line, in query(trace, "select line from stack where function = 'Endpoints.Main()'")}
    moved = shutil.move(folder, tmp_path / "moved")
    shutil.copytree(dotnet_program(SOURCE, f"-debug:{kind}", "-optimize-")[0][1].parent, folder)
    assert [row[1:] for row in query(trace, CALLS)] == [(None, None)] * 3
    assert "build that was traced" in dict(pick(tables("symbols", trace)["modules"], "module problem"))["Shop.dll"]
    assert query(trace, CALLS, "--symbols", moved) == calls


@needs_linux
def test_a_recording_keeps_the_lines(tmp_path):
    command, folder, environment = copied(tmp_path, "portable")
    record(tmp_path / "out", "--providers", "Microsoft-DotNETCore-SampleProfiler", "--profile", "cpu", "--", *command,
           env=environment)
    shutil.rmtree(folder)
    assert {row[1:] for row in query(tmp_path / "out", CALLS) if row[0].startswith("Endpoints")} == set(EXPECTED)


@needs_linux
def test_kernel_stacks_have_the_callers_that_the_runtime_hides(perf, tmp_path):
    """Spin is replaced as it runs, and the runtime's sampler stops it a thousand times a second."""
    command, _, environment = copied(tmp_path, "portable")
    record(tmp_path / "out", "--providers", "Microsoft-DotNETCore-SampleProfiler", "--rate", "4000", "--profile", "all",
           "--", *command, env=environment)
    assert value(tmp_path / "out", "select count(*) from jit where method like 'Endpoints.Spin%' and tier like '%OSR'")
    lines = tuple(line for _, line in EXPECTED)
    [(known, total)] = query(tmp_path / "out", f"""select sum(caller.line in {lines}), count(*)
        from sample join stack on stack.id = stack_id join stack caller on caller.id = stack.parent_id
        where stack.function like 'Endpoints.Spin%' and kind = 'cpu-clock'""")
    assert total > 20 and known > 0.97 * total


@pytest.mark.parametrize("is_optimised", [False, True])
@needs_linux
def test_a_call_has_its_own_line_though_the_stack_is_not_empty_before_it(tmp_path, is_optimised):
    source = ROOT / "tests/programs/Calls.cs"
    command, folder, environment = copied(tmp_path, "portable", source)
    record(tmp_path / "out", "--providers",
           "Microsoft-DotNETCore-SampleProfiler,System.Threading.Tasks.TplEventSource:0x1C3:5", "--", *command,
           env={**environment, "DOTNET_TieredCompilation": "0" if is_optimised else "1"})
    shutil.rmtree(folder)

    def lines(caller, callee):
        return [line for line, in query(tmp_path / "out", f"""select distinct caller.line from stack join stack caller
            on caller.id = stack.parent_id where caller.function like '{caller}' and stack.function like '{callee}'""")]
    assert lines("Calls.Total%", "Calls.Load%") == [line_of("the first call", source)]
    assert lines("Calls.Total%", "Calls.Sum%") == [line_of("the second call", source)]
    assert lines("Calls.Block%", "System.Threading.Tasks.Task%") == [line_of("the blocking call", source)]
    assert lines("%<TakeOne>%", "%MethodBuilder%.Set%") == [line_of("the one await of a ValueTask", source)]
    assert lines("%<TakeTwo>%", "%MethodBuilder%.Set%") in ([None], [] if is_optimised else None)  # or it is inlined


@pytest.mark.parametrize("function, shown", [
    ("App.Endpoints+<GetCart>d__1.MoveNext", "Endpoints.GetCart"),
    ("App.Endpoints+<>c.<Map>b__2_0", "Endpoints.Map.lambda"),
    ("App.Endpoints+<>c__DisplayClass3_0.<Map>b__1", "Endpoints.Map.lambda#2"),
    ("App.Endpoints.<Map>g__Round|2_1", "Endpoints.Map.Round"),
    ("App.Endpoints+<>c+<<Map>b__2_0>d.MoveNext", "Endpoints.Map.lambda"),
    ("App.Cache`1+<Fill>d__4[System.__Canon].MoveNext", "Cache`1.Fill"),
    ("App.Shop`1[System.Int32].<Pay>g__Round|2_1", "Shop`1.Pay.Round"),
    ("Program.<Main>$", "Program.Main"),
    ("App.Outer+Inner.MoveNext", "Outer+Inner.MoveNext")])
def test_text_shows_methods_as_they_were_written(save, function, shown):
    t = Nettrace()
    t.sample(10, [function])
    t.sample(20, [function])
    trace = save(t)
    assert prose("top", trace).startswith(f"{shown} has 100%") and "<" not in prose("tree", trace)
    assert tables("top", trace)["functions"][0]["function"].startswith(function + "(")
    assert tables("tree", trace, "--function", shown)["callers"]


def test_a_method_that_was_replaced_as_it_ran_does_not_call_itself(save, tmp_path):
    (tmp_path / "perf-5.map").write_text("1000 100 void [App] P::Main()[QuickJitted]\n"
                                         "2000 100 void [App] P::Main()[OptimizedTier1OSR]\n"
                                         "3000 100 void [App] P::Fib()[OptimizedTier1]\n")
    p = Perf()
    p.event("cpu-clock", has=CHAIN)
    p.sample(1, 5, [IN_USER, 0x3008, 0x3008, 0x2008, 0x1008])
    assert query(save(p), "select stack_text(stack_id) from sample", "--symbols", tmp_path) == [
        ("P.Fib() < P.Fib() < P.Main()",)]
    assert "; 1.00 µs of that is its own" in prose("tree", save(p), "--function", "Fib", "--symbols", tmp_path)
