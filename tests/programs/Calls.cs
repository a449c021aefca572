// Calls whose lines the runtime does not tell apart, since the compiler keeps a value on the stack between them.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading.Channels;
using System.Threading.Tasks;

static class Calls
{
    static readonly Channel<int> orders = Channel.CreateUnbounded<int>();
    static int total;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Spin(int milliseconds)
    {
        var watch = System.Diagnostics.Stopwatch.StartNew();
        while (watch.ElapsedMilliseconds < milliseconds) total++;
        return milliseconds;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Load(int milliseconds) => Spin(milliseconds) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Sum<T>(int first, List<T> rest) => Spin(100) + first + rest.Count;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Total(bool isQuick)
    {
        var loaded = Load(isQuick ? 1 : 100); // the first call
        return Sum(loaded, new List<string>()) + 1; // the second call
    }

    static async Task<int> Fetch()
    {
        await Task.Delay(100);
        return 1;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Block()
    {
        var task = Fetch();
        return task.Result + 1; // the blocking call
    }

    static async Task<int> TakeOne()
    {
        await Task.Delay(1);
        int order = await orders.Reader.ReadAsync(); // the one await of a ValueTask
        total += order;
        return order;
    }

    static async Task<int> TakeTwo()
    {
        int first = await orders.Reader.ReadAsync();
        return first + await orders.Reader.ReadAsync();
    }

    static async Task Take()
    {
        total += await TakeOne();
        total += await TakeTwo();
    }

    static void Main()
    {
        total = Total(total > 0) + Block();
        Task taking = Take();
        for (int order = 0; order < 3; order++)
        {
            Spin(100);
            orders.Writer.TryWrite(order);
        }
        taking.Wait();
    }
}
