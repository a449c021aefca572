// Methods that are too small to get a frame pointer, and one that spends much of its time setting one up.
using System.Runtime.CompilerServices;

static class Frameless
{
    static long total;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Leaf(long n) => n * n / (n | 3) + n % 7;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Framed(long n)
    {
        for (int i = 0; i < (n & 1); i++) total += Leaf(n);
        return n;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Small(long n) => Framed(n) + n;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Loop()
    {
        for (long n = 0; n < 1000000; n++) total += Small(n);
    }

    static void Main()
    {
        for (var watch = System.Diagnostics.Stopwatch.StartNew(); watch.ElapsedMilliseconds < 500;) Loop();
    }
}
