// A service and its clients on the loopback address. Prints the CPU microseconds that a request takes once it is warm.
using System;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Text;
using System.Threading.Tasks;

static class Service
{
    const int Clients = 32;

    static async Task Serve(Socket socket)
    {
        var request = new byte[256];
        for (int size; (size = await socket.ReceiveAsync(request)) > 0;)
            await socket.SendAsync(Encoding.UTF8.GetBytes($"{{\"path\":\"{Encoding.UTF8.GetString(request, 0, size)}\"}}"));
    }

    static async Task Ask(Socket listener, int count)
    {
        using var socket = new Socket(SocketType.Stream, ProtocolType.Tcp) { NoDelay = true };
        await socket.ConnectAsync(listener.LocalEndPoint);
        _ = Serve(await listener.AcceptAsync());
        var answer = new byte[256];
        for (int i = 0; i < count; i++)
        {
            await socket.SendAsync(Encoding.UTF8.GetBytes($"/products/{i}"));
            await socket.ReceiveAsync(answer);
        }
    }

    static async Task Main()
    {
        const int each = 2000;
        using var listener = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        listener.Listen();
        Task Load() => Task.WhenAll(Enumerable.Range(0, Clients).Select(_ => Ask(listener, each)));
        await Load();
        var before = Environment.CpuUsage.TotalTime;
        await Load();
        Console.WriteLine((Environment.CpuUsage.TotalTime - before).TotalMicroseconds / (Clients * each));
    }
}
