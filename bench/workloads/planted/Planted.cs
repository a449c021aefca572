// A service with a fault that is known beforehand, to try `weft check`, `diff` and `why` on. See record.sh.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;
using System.Threading;

[EventSource(Name = "Planted")]
sealed class Events : EventSource
{
    public static readonly Events Log = new();
    [Event(1)] public void RequestStart(int number) => WriteEvent(1, number);
    [Event(2)] public void RequestStop(int number) => WriteEvent(2, number);
}

static class Service
{
    const MethodImplOptions Apart = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    static readonly object gate = new();
    static readonly List<object[]> kept = new();
    static object last;
    static double sum;

    [MethodImpl(Apart)] static void Parse(int steps) { for (int i = 0; i < steps; i++) sum += Math.Sqrt(i + sum); }
    [MethodImpl(Apart)] static void Price(int steps) { for (int i = 0; i < steps; i++) sum += Math.Sqrt(i * 2 + sum); }
    [MethodImpl(Apart)] static void Render(int count) { for (int i = 0; i < count; i++) last = new byte[1000]; }
    [MethodImpl(Apart)] static void Audit(int count) { for (int i = 0; i < count; i++) last = new long[125]; }
    [MethodImpl(Apart)] static void Big() => last = System.Numerics.BigInteger.Pow(3, 100);

    [MethodImpl(Apart)]
    static void Flush()
    {
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 200;) sum += Math.Sqrt(sum);
    }

    static void Stall(string fault)
    {
        if (fault == "gc") GC.Collect();
        if (fault == "sleep") Thread.Sleep(200);
        if (fault != "lock") return;
        using var held = new ManualResetEventSlim();
        new Thread(() => { lock (gate) { held.Set(); Flush(); } }) { Name = "flusher" }.Start();
        held.Wait();
        lock (gate) sum++;
    }

    static void Main(string[] arguments)
    {
        string fault = arguments[0];
        for (int i = 0; fault == "gc" && i < 3_000_000; i++) kept.Add(new[] { new object() });
        if (fault == "gc") GC.Collect();
        if (fault == "module") Big();
        for (int number = 0; number < 60; number++)
        {
            if (number == 40 && fault == "neighbour")
                Process.Start("sh", new[] { "-c", "for i in 1 2 3; do timeout 0.3 md5sum /dev/zero & done" }).WaitForExit();
            Events.Log.RequestStart(number);
            Parse(1_500_000);
            Price(fault == "slower" ? 3_000_000 : 1_000_000);
            Render(1000);
            if (fault == "allocation") Audit(500);
            if (number == 40) Stall(fault);
            Events.Log.RequestStop(number);
        }
    }
}
