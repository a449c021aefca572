// A lending library on MVC controllers. The environment variable CASE selects at most one fault.
using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net.Http;
using System.Text.RegularExpressions;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Mvc;
using Microsoft.AspNetCore.Mvc.Filters;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;

namespace Library;

public record Book(int Id, string Title, string Author);

public record Loan(int MemberId, int BookId, int Days);

public record LoanRequest(int BookId);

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
        var backend = await FindBackendAsync(Path.Combine(folder, "downstream"));

        var builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddControllers();
        builder.Services.AddSingleton(new HttpClient(new HttpClientHandler { UseProxy = false })
        {
            BaseAddress = backend,
        });
        builder.Services.AddSingleton<ICatalogue, Catalogue>();
        builder.Services.AddSingleton<ISearchService, SearchService>();
        builder.Services.AddSingleton<ISpellingIndex, SpellingIndex>();
        builder.Services.AddSingleton<ISlugParser, SlugParser>();
        builder.Services.AddSingleton<ICoverStore, CoverStore>();
        builder.Services.AddSingleton<IMemberDirectory, MemberDirectory>();
        builder.Services.AddSingleton<ILoanRepository, LoanRepository>();
        builder.Services.AddScoped<IShelfView, ShelfView>();
        builder.Services.AddScoped<MembershipFilter>();
        if (Scenario.Is("healthy-busy"))
        {
            builder.Services.AddHostedService<OverdueScanner>();
        }

        var app = builder.Build();
        app.UseMiddleware<UsageMiddleware>();
        app.MapControllers();

        // Build the search singletons before the first reader arrives.
        app.Services.GetRequiredService<ISearchService>();
        await app.StartAsync();

        var draft = Path.Combine(folder, "port.new");
        File.WriteAllText(draft, $"{new Uri(app.Urls.Single()).Port}");
        File.Move(draft, Path.Combine(folder, "port"), overwrite: true);
        await app.WaitForShutdownAsync();
    }

    private static async Task<Uri> FindBackendAsync(string path)
    {
        for (var tries = 0; tries < 1000 && !File.Exists(path); tries++)
        {
            await Task.Delay(10);
        }
        return new Uri($"http://127.0.0.1:{File.ReadAllText(path)}");
    }
}

// Counts requests by path.
public sealed class UsageMiddleware(RequestDelegate next)
{
    private readonly ReaderWriterLockSlim _guard = new();
    private readonly Dictionary<string, int> _hits = new();

    public async Task InvokeAsync(HttpContext context)
    {
        CountHit(context.Request.Path);
        await next(context);
    }

    private void CountHit(string path)
    {
        _guard.EnterWriteLock();
        try
        {
            _hits[path] = _hits.GetValueOrDefault(path) + 1;
            if (Scenario.Is("usage-lock"))
            {
                PublishCounters();
            }
        }
        finally
        {
            _guard.ExitWriteLock();
        }
    }

    private static void PublishCounters()
    {
        // Stands in for a synchronous metrics client.
        Thread.Sleep(5);
    }
}

// Turns away members whose card has lapsed.
public sealed class MembershipFilter(IMemberDirectory members) : IActionFilter
{
    public void OnActionExecuting(ActionExecutingContext context)
    {
        var memberId = (int)context.ActionArguments["memberId"];
        var active = members.IsActiveCached(memberId);
        if (Scenario.Is("blocking-filter"))
        {
            active = members.IsActiveAsync(memberId).GetAwaiter().GetResult();
        }
        if (!active)
        {
            context.Result = new StatusCodeResult(StatusCodes.Status403Forbidden);
        }
    }

    public void OnActionExecuted(ActionExecutedContext context)
    {
    }
}

[ApiController]
[Route("api/books")]
public sealed class BooksController(ICatalogue catalogue) : ControllerBase
{
    [HttpGet("{id:int}")]
    public Book ById(int id, [FromServices] IShelfView shelf) => shelf.Show(id);

    [HttpGet("by-title/{slug}")]
    public Book ByTitle(string slug, [FromServices] ISlugParser parser)
    {
        var title = parser.ToTitle(slug);
        return catalogue.Get(title.Length) with { Title = title };
    }

    [HttpGet("{id:int}/cover")]
    public IActionResult Cover(int id, [FromServices] ICoverStore covers)
    {
        return File(covers.Thumbnail(id), "application/octet-stream");
    }
}

[ApiController]
[Route("api/search")]
public sealed class SearchController(ISearchService search) : ControllerBase
{
    [HttpGet]
    public List<Book> Find([FromQuery] string q) => search.Find(q);
}

[ApiController]
[Route("api/members/{memberId:int}/loans")]
[ServiceFilter(typeof(MembershipFilter))]
public sealed class LoansController(ILoanRepository loans) : ControllerBase
{
    [HttpGet]
    public async Task<IActionResult> List(int memberId)
    {
        return Ok(await loans.ListAsync(memberId));
    }

    [HttpPost]
    public async Task<IActionResult> Borrow(int memberId, LoanRequest request)
    {
        var loan = await loans.AddAsync(memberId, request.BookId);
        return StatusCode(StatusCodes.Status201Created, loan);
    }
}

[ApiController]
[Route("admin")]
public sealed class AdminController(IHostApplicationLifetime lifetime) : ControllerBase
{
    [HttpPost("stop")]
    public void Stop() => lifetime.StopApplication();
}

public interface ICatalogue
{
    event Action<int> BookChanged;

    IReadOnlyList<Book> Books { get; }

    Book Get(int id);

    void MarkChanged(int id);
}

public sealed class Catalogue : ICatalogue
{
    private static readonly string[] Themes = ["river", "winter", "garden", "silver", "harbour", "night"];

    public event Action<int> BookChanged;

    public IReadOnlyList<Book> Books { get; } = Enumerable.Range(0, 3000).Select(Invent).ToArray();

    public Book Get(int id) => Books[id % Books.Count];

    public void MarkChanged(int id) => BookChanged?.Invoke(id);

    private static Book Invent(int id)
    {
        return new Book(id, $"the {Themes[id % 6]} of {Themes[id / 6 % 6]} volume {id}", $"Author {id % 211}");
    }
}

public interface IShelfView
{
    Book Show(int id);
}

// One per request. Holds the books that stand next to the one asked for.
public sealed class ShelfView : IShelfView
{
    private readonly ICatalogue _catalogue;
    private readonly List<string> _blurbs = new();

    public ShelfView(ICatalogue catalogue)
    {
        _catalogue = catalogue;
        if (Scenario.Is("event-leak"))
        {
            // The singleton now keeps this view alive for good.
            catalogue.BookChanged += OnBookChanged;
        }
    }

    public Book Show(int id)
    {
        var neighbours = Scenario.Is("event-leak") ? 120 : 2;
        for (var offset = 0; offset < neighbours; offset++)
        {
            _blurbs.Add(_catalogue.Get(id + offset).Title.PadRight(1500));
        }
        return _catalogue.Get(id);
    }

    private void OnBookChanged(int id) => _blurbs.Clear();
}

public interface ISlugParser
{
    string ToTitle(string slug);
}

public sealed class SlugParser : ISlugParser
{
    private const string Pattern =
        @"^(?:(?:the|an?|les?|la|der|die|das)-)?(?<title>[a-z]+(?:-[a-z]+)*?)" +
        @"(?:-(?:vol|volume|part|book)-(?<part>\d+|[ivxlc]+))?(?:-(?<year>1[5-9]\d\d|20\d\d))?" +
        @"(?:-(?<edition>\d+)(?:st|nd|rd|th)-ed(?:ition)?)?(?:-(?:hardback|paperback|audio|large-print))?$";

    private static readonly Regex Shared = new(Pattern, RegexOptions.IgnoreCase);

    public string ToTitle(string slug)
    {
        var regex = Shared;
        if (Scenario.Is("regex-per-request"))
        {
            regex = new Regex(Pattern, RegexOptions.IgnoreCase | RegexOptions.Compiled);
        }
        var match = regex.Match(slug);
        return match.Groups["title"].Value.Replace('-', ' ');
    }
}

public interface ICoverStore
{
    byte[] Thumbnail(int id);
}

public sealed class CoverStore : ICoverStore
{
    private const int Side = 2400;
    private static readonly byte[] Preview = new byte[1024];

    public byte[] Thumbnail(int id)
    {
        if (!Scenario.Is("cover-bitmaps"))
        {
            return Preview;
        }
        var bitmap = DecodeFullSize(id);
        var thumbnail = new byte[Preview.Length];
        for (var i = 0; i < thumbnail.Length; i++)
        {
            thumbnail[i] = (byte)bitmap[i * (bitmap.Length / thumbnail.Length)];
        }
        return thumbnail;
    }

    // Takes a fresh 23 MB buffer for every cover.
    private static int[] DecodeFullSize(int id)
    {
        var pixels = new int[Side * Side];
        pixels.AsSpan().Fill(id);
        return pixels;
    }
}

public interface ISpellingIndex
{
    int CountNear(int bookId);
}

// Knows how many titles are a typing slip away from each title.
public sealed class SpellingIndex : ISpellingIndex
{
    private readonly int[] _near;

    public SpellingIndex(ICatalogue catalogue)
    {
        var books = catalogue.Books;
        var window = Scenario.Is("slow-singleton") ? 220 : 0;
        _near = new int[books.Count];
        foreach (var book in books)
        {
            for (var step = 1; step <= window; step++)
            {
                var distance = EditDistance(book.Title, catalogue.Get(book.Id + step).Title);
                _near[book.Id] += distance <= 2 ? 1 : 0;
            }
        }
    }

    public int CountNear(int bookId) => _near[bookId];

    private static int EditDistance(string left, string right)
    {
        Span<int> row = stackalloc int[right.Length + 1];
        for (var j = 0; j < row.Length; j++)
        {
            row[j] = j;
        }
        foreach (var letter in left)
        {
            var diagonal = row[0]++;
            for (var j = 1; j < row.Length; j++)
            {
                var swap = diagonal + (letter == right[j - 1] ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.Min(swap, Math.Min(row[j], row[j - 1]) + 1);
            }
        }
        return row[right.Length];
    }
}

public interface ISearchService
{
    List<Book> Find(string word);
}

public sealed class SearchService(ICatalogue catalogue, ISpellingIndex spelling) : ISearchService
{
    private const int CacheLimit = 4;
    private readonly ConcurrentDictionary<string, List<Book>> _recent = new();

    public List<Book> Find(string word)
    {
        if (!Scenario.Is("healthy-busy"))
        {
            return Query(word);
        }
        if (_recent.Count > CacheLimit)
        {
            _recent.Clear();
        }
        return _recent.GetOrAdd(word, Query);
    }

    private List<Book> Query(string word)
    {
        var matches = catalogue.Books.Where(book => book.Title.Contains(word));
        if (Scenario.Is("linq-ranking"))
        {
            return matches.OrderByDescending(AuthorPopularity).Take(10).ToList();
        }
        return matches.Take(10).OrderBy(book => spelling.CountNear(book.Id)).ToList();
    }

    // Walks the whole catalogue for each match.
    private int AuthorPopularity(Book match)
    {
        return catalogue.Books.Count(other => other.Author == match.Author);
    }
}

public interface IMemberDirectory
{
    bool IsActiveCached(int memberId);

    Task<bool> IsActiveAsync(int memberId);
}

public sealed class MemberDirectory : IMemberDirectory
{
    public bool IsActiveCached(int memberId) => memberId > 0;

    public async Task<bool> IsActiveAsync(int memberId)
    {
        // Stands in for the identity provider.
        await Task.Delay(80);
        return memberId > 0;
    }
}

public interface ILoanRepository
{
    Task<List<Loan>> ListAsync(int memberId);

    Task<Loan> AddAsync(int memberId, int bookId);
}

public sealed class LoanRepository(HttpClient database) : ILoanRepository
{
    private const int LoansPerMember = 40;
    private readonly SemaphoreSlim _connections = new(Scenario.Is("small-pool") ? 1 : 64);

    public async Task<List<Loan>> ListAsync(int memberId)
    {
        var days = int.Parse(await database.GetStringAsync($"/loans?member={memberId}"));
        var loans = new List<Loan>();
        for (var bookId = 1; bookId <= LoansPerMember; bookId++)
        {
            if (Scenario.Is("n-plus-one"))
            {
                days = await LoadDaysLeftAsync(bookId);
            }
            loans.Add(new Loan(memberId, bookId, days));
        }
        return loans;
    }

    public async Task<Loan> AddAsync(int memberId, int bookId)
    {
        await _connections.WaitAsync();
        try
        {
            using var reply = await database.PostAsync($"/ledger/{memberId}", new StringContent($"{bookId}"));
            reply.EnsureSuccessStatusCode();
            return new Loan(memberId, bookId, 21);
        }
        finally
        {
            _connections.Release();
        }
    }

    private async Task<int> LoadDaysLeftAsync(int bookId)
    {
        return int.Parse(await database.GetStringAsync($"/due-dates/{bookId}"));
    }
}

// Light periodic work that no request waits for.
public sealed class OverdueScanner(ICatalogue catalogue, ILoanRepository loans) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        using var timer = new PeriodicTimer(TimeSpan.FromMilliseconds(100));
        for (var memberId = 1; await timer.WaitForNextTickAsync(stopping); memberId++)
        {
            var open = await loans.ListAsync(memberId);
            catalogue.MarkChanged(open.MinBy(loan => loan.Days).BookId);
        }
    }
}
