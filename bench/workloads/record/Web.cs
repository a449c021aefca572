// An ASP.NET Core service whose requests do next to nothing but await. It prints its process id and its port.
using System;
using System.Linq;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

static class Web
{
    record Item(int Id, string Name);

    static async Task<Item> Find(int id)
    {
        await Task.Yield();
        return new Item(id, $"item {id}");
    }

    static async Task Main()
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        var app = builder.Build();
        app.MapGet("/items/{number:int}", async (int number) => await Find(number));
        await app.StartAsync();
        Console.WriteLine($"{Environment.ProcessId} {new Uri(app.Urls.First()).Port}");
        await app.WaitForShutdownAsync();
    }
}
