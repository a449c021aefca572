// A courier dispatcher on minimal APIs and channels. The environment variable CASE selects at most one fault.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Text.Json;
using System.Text.Json.Serialization;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Dispatch;

public record Quote(int Price, int Minutes, int Risk);

public record Job(int Parcel, string Zone);

public record Position(double X, double Y);

public record Scan(int Sequence, string Depot);

public record Assignment(Job Job, TaskCompletionSource<int> Courier);

public static class Scenario
{
    private static readonly string Name = Environment.GetEnvironmentVariable("CASE");

    public static bool Is(string name) => Name == name;
}

public static class Program
{
    public static async Task Main()
    {
        var folder = Environment.GetEnvironmentVariable("CASE_DIR");
        var partners = await FindPartnersAsync(Path.Combine(folder, "downstream"));

        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddSingleton(new HttpClient(new HttpClientHandler { UseProxy = false })
        {
            BaseAddress = partners,
        });
        builder.Services.AddSingleton<QuoteService>();
        builder.Services.AddSingleton<Geocoder>();
        builder.Services.AddSingleton<JobBoard>();
        builder.Services.AddSingleton<PositionFeed>();
        builder.Services.AddSingleton<ScanHistory>();
        builder.Services.AddSingleton<RoutePlanner>();
        builder.Services.AddHostedService<DepotWarmUp>();
        builder.Services.AddHostedService<AssignmentWorker>();
        builder.Services.AddHostedService<PositionArchiver>();
        if (Scenario.Is("healthy-busy"))
        {
            builder.Services.AddHostedService<FleetPoller>();
        }

        var app = builder.Build();
        app.MapGet("/quotes/{parcel:int}", (int parcel, QuoteService quotes) => quotes.BuildAsync(parcel));
        app.MapGet("/addresses/{place}", (string place, Geocoder geocoder) => geocoder.LocateAsync(place));
        app.MapGet("/parcels/{parcel:int}/scans", (int parcel, ScanHistory scans) => scans.StreamAsync(parcel));
        app.MapGet("/zones/{zone}/route", (string zone, RoutePlanner planner) => planner.PlanAsync(zone));
        app.MapPost("/jobs", async (Job job, JobBoard board) =>
        {
            var courier = await board.SubmitAsync(job);
            return Results.Created($"/jobs/{job.Parcel}", courier);
        });
        app.MapPost("/couriers/{courier:int}/position", async (int courier, Position position, PositionFeed feed) =>
        {
            await feed.PublishAsync(courier, position);
            return Results.Accepted();
        });
        app.MapPost("/admin/stop", (IHostApplicationLifetime lifetime) => lifetime.StopApplication());
        await app.StartAsync();

        var draft = Path.Combine(folder, "port.new");
        File.WriteAllText(draft, $"{new Uri(app.Urls.Single()).Port}");
        File.Move(draft, Path.Combine(folder, "port"), overwrite: true);
        await app.WaitForShutdownAsync();
    }

    private static async Task<Uri> FindPartnersAsync(string path)
    {
        for (var tries = 0; tries < 1000 && !File.Exists(path); tries++)
        {
            await Task.Delay(10);
        }
        return new Uri($"http://127.0.0.1:{File.ReadAllText(path)}");
    }
}

// Asks three partners at once. In slow-branch the traffic partner lags.
public sealed class QuoteService(HttpClient partners)
{
    public async Task<Quote> BuildAsync(int parcel)
    {
        var price = FetchTariffAsync(parcel);
        var minutes = FetchTrafficAsync(parcel);
        var risk = FetchWeatherAsync(parcel);
        var answers = await Task.WhenAll(price, minutes, risk).ConfigureAwait(false);
        return new Quote(answers[0], answers[1], answers[2]);
    }

    private async Task<int> FetchTariffAsync(int parcel)
    {
        return int.Parse(await partners.GetStringAsync($"/tariff/{parcel}").ConfigureAwait(false));
    }

    private async Task<int> FetchTrafficAsync(int parcel)
    {
        return int.Parse(await partners.GetStringAsync($"/traffic/{parcel}").ConfigureAwait(false));
    }

    private async Task<int> FetchWeatherAsync(int parcel)
    {
        return int.Parse(await partners.GetStringAsync($"/weather/{parcel}").ConfigureAwait(false));
    }
}

// In retry-backoff the partner often refuses, quickly, and the pauses between attempts take the time.
public sealed class Geocoder(HttpClient partners)
{
    private const int MaxAttempts = 4;

    public async ValueTask<Position> LocateAsync(string place)
    {
        for (var attempt = 1; attempt <= MaxAttempts; attempt++)
        {
            using var reply = await partners.GetAsync($"/geocode/{place}?key=s3cr3t").ConfigureAwait(false);
            if (reply.IsSuccessStatusCode)
            {
                return new Position(place.Length, attempt);
            }
            if (attempt < MaxAttempts)
            {
                await Task.Delay(150 * attempt).ConfigureAwait(false);
            }
        }
        return new Position(0, 0);
    }
}

// Requests leave a job here and wait until a worker has found a courier.
public sealed class JobBoard
{
    private readonly Channel<Assignment> _pending = Channel.CreateUnbounded<Assignment>();

    public ChannelReader<Assignment> Pending => _pending.Reader;

    public async Task<int> SubmitAsync(Job job)
    {
        if (Scenario.Is("blocking-wait"))
        {
            LabelPrinter.Print(job);
        }
        var courier = new TaskCompletionSource<int>(TaskCreationOptions.RunContinuationsAsynchronously);
        _pending.Writer.TryWrite(new Assignment(job, courier));
        return await courier.Task.ConfigureAwait(false);
    }
}

// A synchronous face on an asynchronous spooler.
public static class LabelPrinter
{
    public static void Print(Job job)
    {
        var spooling = Task.Run(() => SpoolAsync(job));
        spooling.Wait();
    }

    private static async Task SpoolAsync(Job job)
    {
        await Task.Delay(140 + job.Parcel % 20).ConfigureAwait(false);
    }
}

public sealed class AssignmentWorker(JobBoard board, HttpClient partners) : BackgroundService
{
    protected override Task ExecuteAsync(CancellationToken stopping)
    {
        var consumers = Scenario.Is("single-worker") ? 1 : 8;
        return Task.WhenAll(Enumerable.Range(0, consumers).Select(_ => ConsumeAsync(stopping)));
    }

    private async Task ConsumeAsync(CancellationToken stopping)
    {
        await foreach (var item in board.Pending.ReadAllAsync(stopping).ConfigureAwait(false))
        {
            var courier = await partners.GetStringAsync($"/assign/{item.Job.Parcel}", stopping).ConfigureAwait(false);
            item.Courier.SetResult(int.Parse(courier));
        }
    }
}

// Hands positions to the archiver. A request waits only when the channel is full.
public sealed class PositionFeed
{
    private readonly Channel<Position> _updates =
        Channel.CreateBounded<Position>(Scenario.Is("full-channel") ? 4 : 1024);

    public ChannelReader<Position> Updates => _updates.Reader;

    public async ValueTask PublishAsync(int courier, Position position)
    {
        if (Scenario.Is("static-list"))
        {
            TrailLog.Keep(courier, position);
        }
        await _updates.Writer.WriteAsync(position).ConfigureAwait(false);
    }
}

public sealed class PositionArchiver(PositionFeed feed, HttpClient partners) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        await foreach (var position in feed.Updates.ReadAllAsync(stopping).ConfigureAwait(false))
        {
            await partners.GetStringAsync($"/archive/{position.X}", stopping).ConfigureAwait(false);
        }
    }
}

public record Trail(int Courier, List<double[]> Tiles);

// A debugging aid that nobody ever trims.
public static class TrailLog
{
    private static readonly List<Trail> Trails = new();

    public static void Keep(int courier, Position position)
    {
        var trail = new Trail(courier, new List<double[]>());
        for (var i = 0; i < 48; i++)
        {
            var tile = new double[1024];
            Array.Fill(tile, position.X);
            trail.Tiles.Add(tile);
        }
        lock (Trails)
        {
            Trails.Add(trail);
        }
    }
}

public sealed class UnknownDepotException(int code) : Exception($"No depot has the code {code}.");

public sealed class ScanHistory
{
    private const int ScansPerParcel = 250;

    public async IAsyncEnumerable<Scan> StreamAsync(int parcel)
    {
        for (var sequence = 0; sequence < ScansPerParcel; sequence++)
        {
            yield return await DescribeAsync(parcel, sequence).ConfigureAwait(false);
        }
    }

    private static async ValueTask<Scan> DescribeAsync(int parcel, int sequence)
    {
        try
        {
            return new Scan(sequence, await ResolveDepotAsync(parcel + sequence).ConfigureAwait(false));
        }
        catch (UnknownDepotException)
        {
            return new Scan(sequence, "in transit");
        }
    }

    private static async ValueTask<string> ResolveDepotAsync(int code)
    {
        var name = await LookUpDepotAsync(code).ConfigureAwait(false);
        return name.ToUpperInvariant();
    }

    private static async Task<string> LookUpDepotAsync(int code)
    {
        if (Scenario.Is("exception-storm"))
        {
            // The codes changed format, so every look-up misses.
            await Task.Yield();
            throw new UnknownDepotException(code);
        }
        return $"depot {code % 12}";
    }
}

public sealed class RoutePlanner
{
    private static readonly JsonSerializerOptions Plain = new();
    private static readonly JsonSerializerOptions Snapped = new() { Converters = { new RoadSnappingConverter() } };

    public async Task<string> PlanAsync(string zone)
    {
        var stops = Enumerable.Range(0, 60).Select(i => new Position(i * zone.Length, i * 3)).ToArray();
        var options = Scenario.Is("json-converter") ? Snapped : Plain;
        return await Task.Run(() => JsonSerializer.Serialize(stops, options)).ConfigureAwait(false);
    }
}

// Moves each position to the nearest road while writing it, by looking at every road.
public sealed class RoadSnappingConverter : JsonConverter<Position>
{
    private static readonly Lazy<Position[]> Roads =
        new(() => Enumerable.Range(0, 25000).Select(i => new Position(i % 500, i / 125)).ToArray());

    public override Position Read(ref Utf8JsonReader reader, Type type, JsonSerializerOptions options)
    {
        throw new NotSupportedException();
    }

    public override void Write(Utf8JsonWriter writer, Position value, JsonSerializerOptions options)
    {
        var road = NearestRoad(value);
        writer.WriteStartArray();
        writer.WriteNumberValue(road.X);
        writer.WriteNumberValue(road.Y);
        writer.WriteEndArray();
    }

    private static Position NearestRoad(Position from)
    {
        var nearest = from;
        var shortest = double.MaxValue;
        foreach (var road in Roads.Value)
        {
            var distance = double.Hypot(road.X - from.X, road.Y - from.Y);
            if (distance < shortest)
            {
                shortest = distance;
                nearest = road;
            }
        }
        return nearest;
    }
}

// The server does not listen until this has finished.
public sealed class DepotWarmUp(HttpClient partners) : IHostedService
{
    private readonly Dictionary<int, string> _openingHours = new();

    public async Task StartAsync(CancellationToken cancellation)
    {
        var depots = Scenario.Is("slow-warm-up") ? 60 : 1;
        for (var depot = 0; depot < depots; depot++)
        {
            _openingHours[depot] = await partners.GetStringAsync($"/depots/{depot}", cancellation);
        }
    }

    public Task StopAsync(CancellationToken cancellation) => Task.CompletedTask;
}

// Keeps the last few fleet readings. No request waits for it.
public sealed class FleetPoller(HttpClient partners) : BackgroundService
{
    private const int Capacity = 16;
    private readonly Queue<string> _readings = new();

    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        while (!stopping.IsCancellationRequested)
        {
            _readings.Enqueue(await partners.GetStringAsync("/fleet", stopping).ConfigureAwait(false));
            if (_readings.Count > Capacity)
            {
                _readings.Dequeue();
            }
            await Task.Delay(50, stopping).ConfigureAwait(false);
        }
    }
}
