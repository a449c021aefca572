// An async method, a lambda and a local function, each with one hot line.
using System;
using System.Runtime.CompilerServices;
using System.Threading.Tasks;

static class Endpoints
{
    static int total;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Spin(int milliseconds)
    {
        int turns = 0;
        for (long end = Environment.TickCount64 + milliseconds; Environment.TickCount64 < end;) turns++;
        return turns;
    }

    static async Task<int> GetCart()
    {
        await Task.Yield();
        int turns = Spin(150); // in the async method
        return turns + 1;
    }

    static int Main()
    {
        Func<int, int> price = milliseconds =>
            Spin(milliseconds) + 1; // in the lambda
        [MethodImpl(MethodImplOptions.NoInlining)]
        static int Round(int milliseconds) =>
            Spin(milliseconds) + 2; // in the local function
        total = GetCart().Result;
        total += price(150); // the call of the lambda
        total += Round(150); // the call of the local function
        return total == 0 ? 1 : 0;
    }
}
