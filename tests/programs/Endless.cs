// Works in precompiled code until a signal, which it does not handle, ends it. Its first line says that it is under way, and in which process.
using System;
using System.Diagnostics.Tracing;
using System.Numerics;

[EventSource(Name = "Endless-Events")]
sealed class Events : EventSource
{
    protected override void OnEventCommand(EventCommandEventArgs command)
    {
        if (command.Command != EventCommand.Enable) return;
        foreach (var pair in command.Arguments) Console.WriteLine($"argument\t{pair.Key}\t{pair.Value}");
    }
}

static class Endless
{
    static void Main(string[] words)
    {
        using var events = new Events();
        for (int round = 0; words.Length == 0 || round < int.Parse(words[0]); round++)
        {
            try { BigInteger.Parse(BigInteger.Pow(7, 20000).ToString() + "x"); } catch (FormatException) { }
            if (round == 50) Console.WriteLine($"under way in {Environment.ProcessId}");
        }
    }
}
