// spin.c for .NET.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

static class Spin
{
    static ulong sink;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static ulong Mix(ulong hash)
    {
        for (ulong i = 0; i < 1000; i++) hash = hash * 6364136223846793005 + i;
        return hash;
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static void Descend(int depth)
    {
        ulong hash = 1;
        if (depth > 0) Descend(depth - 1);
        for (int i = 0; depth == 0 && i < 1000000; i++) hash = Mix(hash);
        sink += hash;
    }

    static void Main(string[] args)
    {
        var watch = Stopwatch.StartNew();
        var threads = Enumerable.Range(0, int.Parse(args[0])).Select(_ => new Thread(() => Descend(20))).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        Console.WriteLine(watch.Elapsed.TotalSeconds);
    }
}
