// Keeps 1,000 objects in a static field, and 500 more just before it exits. With `local`, Main alone holds 20 MB, until
// a line is read. With `exit`, it then leaves through Environment.Exit. With `thread`, one outlives Main.
using System;
using System.Collections.Generic;

class Item { public long Number; }

static class Keeper
{
    static readonly List<Item> kept = new();

    static void Keep(int count)
    {
        for (int i = 0; i < count; i++) kept.Add(new Item { Number = i });
    }

    static int Main(string[] words)
    {
        Keep(1000);
        var buffer = new byte[words[0] == "local" ? 20_000_000 : 0];
        if (words[0] != "return") Console.ReadLine();
        GC.KeepAlive(buffer);
        Keep(500);
        if (words[0] == "exit") Environment.Exit(3);
        if (words[0] == "thread") new System.Threading.Thread(() => System.Threading.Thread.Sleep(3000)).Start();
        return 3;
    }
}
