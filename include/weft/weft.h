/* Weft as a library: load performance traces, get the result of any command, read their tables in place, run SQL over
 * them, and export them.
 *
 *     weft_trace *trace = weft_trace_new();
 *     weft_add_path(trace, "app.nettrace");
 *     if (weft_load(trace) != WEFT_OK || weft_query(trace, "select * from finding", print_row, NULL) != WEFT_OK)
 *         fprintf(stderr, "%s\n", weft_message(trace));
 *     weft_trace_free(trace);
 *
 * One thread at a time may use a trace and its columns; separate traces may be used from separate threads. The library
 * prints nothing, installs no signal handler, and gives the same results in any locale. Text is UTF-8, and times are
 * nanoseconds. A callback must return normally, and may call only those functions that take a `const` trace or column.
 * A NULL argument never crashes: unless a declaration gives it a meaning, a call that has a status returns
 * WEFT_ERROR_USAGE, and a NULL column has no rows. Later versions add to this header, and change nothing in it. */
#ifndef WEFT_WEFT_H
#define WEFT_WEFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(WEFT_BUILDING_DLL)
#define WEFT_API __declspec(dllexport)
#elif defined(_WIN32)
#define WEFT_API __declspec(dllimport)
#else
#define WEFT_API __attribute__((visibility("default")))
#endif

/* Of the library that is running, such as "1.2.3". */
WEFT_API const char *weft_version(void);

/* How a call went. Damage that can be read around is no error: it is a row of the table `health`. */
typedef enum {
    WEFT_OK = 0,
    WEFT_ERROR_USAGE = 1,  /* a wrong option, name or statement, or a call out of turn */
    WEFT_ERROR_INPUT = 2,  /* an input cannot be used, or has nothing for the request */
    WEFT_ERROR_OUTPUT = 3, /* a file cannot be written */
    WEFT_ERROR_MEMORY = 4, /* memory ran out */
    WEFT_CANCELLED = 5     /* by the progress callback */
} weft_status;

/* ---- Loading ---- */

/* One or more inputs, loaded as one. After WEFT_ERROR_MEMORY, or any failure while tables were being built, it is
 * spoilt: every later call fails in the same way, so it is enough to check the last one. */
typedef struct weft_trace weft_trace;

/* With no inputs yet. NULL if there is no memory; every function takes that as a spoilt trace. */
WEFT_API weft_trace *weft_trace_new(void);

/* Frees the trace, with its columns and all of its text. Its results stay valid. */
WEFT_API void weft_trace_free(weft_trace *trace);

/* Why the last call failed, in one line; "" if it did not. Valid until the next call. It may quote the input, control
 * characters included. */
WEFT_API const char *weft_message(const weft_trace *trace);

/* Adds a file, a folder or an archive; "-" is standard input. Its format is found from its content. After weft_load()
 * the trace does not depend on what becomes of the file. For that it is copied to $TMPDIR: at once, or on Linux, if it
 * is large and this user's own, only when some program opens it for writing. */
WEFT_API weft_status weft_add_path(weft_trace *trace, const char *path);

/* Before loading: has files mapped where they lie, which saves any copy. They must then stay as
 * they are until the trace is freed: reading one that has been cut short raises SIGBUS. */
WEFT_API void weft_set_in_place(weft_trace *trace, bool in_place);

/* Adds the bytes of a file or an archive, under a name for messages and for the table `source`. They are read in place,
 * and must stay as they are until the trace is freed. */
WEFT_API weft_status weft_add_memory(weft_trace *trace, const char *name, const void *bytes, size_t size);

/* Sets an option before loading, with the name and the value that it has on the command line, such as "time" and
 * "1s..2s". They are: process, thread, time, route, within, jobs, memory, input-format, clock-offset, symbols, own,
 * rules, pair and frame-slice. The first five narrow queries and exports. Columns keep every row, but the summaries
 * `finding`, `slice_summary` and `function_summary` are of that part. */
WEFT_API weft_status weft_set_option(weft_trace *trace, const char *name, const char *value);

/* Told of long work now and then, on any thread but on one at a time. `doing` is a word such as "reading", and `total`
 * is 0 where it is not known. Returns whether to go on; false ends the call with WEFT_CANCELLED. */
typedef bool weft_progress_callback(void *context, const char *doing, uint64_t done, uint64_t total);

/* For all later calls. `callback` may be NULL. */
WEFT_API void weft_set_progress(weft_trace *trace, weft_progress_callback *callback, void *context);

/* Ends the call that is under way with WEFT_CANCELLED. Unlike the progress callback, it does not spoil a trace that is
 * loaded. It may be called from any thread, and from a signal handler. */
WEFT_API void weft_interrupt(weft_trace *trace);

/* Reads the inputs, once for each trace. Most tables are built later, by the first call that needs them. */
WEFT_API weft_status weft_load(weft_trace *trace);

/* ---- Tables and columns ---- */

/* What a value is. */
typedef enum { WEFT_NULL = 0, WEFT_INTEGER = 1, WEFT_REAL = 2, WEFT_TEXT = 3 } weft_type;

/* One cell. The members that its type does not name are zero. */
typedef struct {
    weft_type type;
    int64_t integer;
    double real;
    const char *text; /* with a NUL after it */
    size_t text_size; /* in bytes */
} weft_value;

/* The name of a table, counting from 0; NULL past the last. Every trace has the same tables, as `weft tables` describes
 * them. Those that take an argument, such as `why`, are for SQL only and are not listed. */
WEFT_API const char *weft_table_name(size_t index);

/* The name of one of a table's columns, counting from 0; NULL past the last, or if there is no such table. */
WEFT_API const char *weft_column_name(const char *table, size_t index);

/* A column of a trace. It, its cells and its text are valid until the trace is freed. */
typedef struct weft_column weft_column;

/* Sets `*column`, to NULL on failure. So that no column moves later, the first call builds every table that is read
 * from the inputs. */
WEFT_API weft_status weft_column_open(weft_trace *trace, const char *table, const char *name,
                                      const weft_column **column);

/* The number of rows in its table. */
WEFT_API size_t weft_column_rows(const weft_column *column);

/* One cell of any column, as SQL would give it; WEFT_NULL past the last row. Text is not copied. */
WEFT_API weft_value weft_column_value(const weft_column *column, size_t row);

/* How cells lie in memory, and which stands for NULL. A column may be stored in another way in a later version. */
typedef enum {
    WEFT_CELLS_NONE = 0,    /* they are not stored: a row's own id, or a value of a row in another table */
    WEFT_CELLS_INT64 = 1,   /* int64_t; INT64_MIN */
    WEFT_CELLS_UINT32 = 2,  /* uint32_t; UINT32_MAX */
    WEFT_CELLS_UINT16 = 3,  /* uint16_t; UINT16_MAX */
    WEFT_CELLS_UINT8 = 4,   /* uint8_t; UINT8_MAX */
    WEFT_CELLS_DOUBLE = 5,  /* double; NaN */
    WEFT_CELLS_TEXT_ID = 6, /* uint32_t, equal for equal text anywhere in the trace; 0 */
    WEFT_CELLS_LABEL_ID = 7 /* uint8_t, equal for equal text in the column; UINT8_MAX */
} weft_cells;

/* The column's own array, with no copy made. It is NULL for WEFT_CELLS_NONE, and may be for a table with no rows.
 * `kind` may be NULL. */
WEFT_API const void *weft_column_cells(const weft_column *column, weft_cells *kind);

/* ---- SQL and export ---- */

/* Takes a row of a result, which is valid only during the call. Returns whether it wants the rest of that result. */
typedef bool weft_row_callback(void *context, size_t count, const char *const *names, const weft_value *values);

/* Runs statements in SQLite's dialect, as `weft query` does. Views and tables that they create last as long as the
 * trace. `callback` may be NULL. */
WEFT_API weft_status weft_query(weft_trace *trace, const char *sql, weft_row_callback *callback, void *context);

/* Writes the trace as `weft export` does with none of its own options: call stacks are weighed by samples, or else
 * by slices, and what the format cannot hold is left out. `format` is speedscope, chrome, perfetto, pprof, folded,
 * capture, weft or parquet, or NULL to go by the path's extension. The file appears only when it is whole. */
WEFT_API weft_status weft_export(weft_trace *trace, const char *format, const char *path);

/* ---- Results ---- */

/* What a command or a query gave. It needs nothing of its trace, never changes, and may be read from any thread. Its
 * text and its tables are valid until it is freed. A NULL result has nothing in it. */
typedef struct weft_result weft_result;

typedef struct {
    const char *name;  /* as on the command line, without `--` */
    const char *value; /* NULL for a switch */
} weft_option;

/* The name of a command that weft_run() takes, counting from 0; NULL past the last. */
WEFT_API const char *weft_command_name(size_t index);

/* Runs a command, such as "report", and sets `*result`, to NULL on failure. The result has the tables of the command's
 * JSON; with the option `format` it has the text of that format instead. The options are the command's own and the
 * shared ones, which go before those that the trace was loaded with. `memory` and `input-format` are only for loading.
 *
 * `diff`, `baseline` and `check` take each input as a run, as they do on the command line, and need no weft_load(). For
 * `diff`, the path "vs" may part the sides. `baseline` writes the file that its option `output` names. */
WEFT_API weft_status weft_run(weft_trace *trace, const char *command, const weft_option *options, size_t option_count,
                              weft_result **result);

/* As weft_query(), into a result. Its tables are `rows`, `rows_2` and so on, for the statements that give rows. */
WEFT_API weft_status weft_select(weft_trace *trace, const char *sql, weft_result **result);

WEFT_API void weft_result_free(weft_result *result);

/* The command's first sentence, which gives the answer or says why there is none. NULL if the command has none. */
WEFT_API const char *weft_result_headline(const weft_result *result);

/* NULL unless the option `format` was given. */
WEFT_API const char *weft_result_text(const weft_result *result);

typedef enum {
    WEFT_PASSED = 0,    /* also for any command but `check` */
    WEFT_FAILED = 1,    /* the runs are worse than their baseline */
    WEFT_NOT_JUDGED = 2 /* the headline says why */
} weft_verdict;

WEFT_API weft_verdict weft_result_verdict(const weft_result *result);

/* What the command line would print on standard error, counting from 0; NULL past the last. `*is_note` is false for a
 * warning, such as of a loss or a repair, and true for a mere remark. `is_note` may be NULL. */
WEFT_API const char *weft_result_warning(const weft_result *result, size_t index, bool *is_note);

/* A table of a result. A NULL one has no rows and no columns. */
typedef struct weft_rows weft_rows;

/* Counting from 0; NULL past the last. */
WEFT_API const weft_rows *weft_result_table(const weft_result *result, size_t index);

/* By its name in JSON; NULL if there is none. */
WEFT_API const weft_rows *weft_result_find(const weft_result *result, const char *name);

WEFT_API const char *weft_rows_name(const weft_rows *rows);
WEFT_API size_t weft_rows_count(const weft_rows *rows);

/* How many more rows the option `limit` with the value `all` would give. */
WEFT_API size_t weft_rows_omitted(const weft_rows *rows);

/* The name of a column, counting from 0; NULL past the last. As in JSON, a name that repeats gets a number. */
WEFT_API const char *weft_rows_column(const weft_rows *rows, size_t column);

/* Whether the column has values of several types, of which Arrow gets reals, or else text. */
WEFT_API bool weft_rows_is_mixed(const weft_rows *rows, size_t column);

/* WEFT_NULL past the last row or column. */
WEFT_API weft_value weft_rows_value(const weft_rows *rows, size_t row, size_t column);

/* ---- Arrow ---- */

/* Those of Arrow's C data interface, as weft/arrow.h or any Arrow library declares them. Each call fills in the
 * caller's structs. They stay valid until they are released, also after their result or trace has been freed. */
struct ArrowSchema;
struct ArrowArray;
struct ArrowArrayStream;

typedef enum {
    WEFT_TEXT_PLAIN = 0,     /* large_utf8, which is a copy */
    WEFT_TEXT_DICTIONARY = 1 /* indices into a dictionary, of which only that is a copy */
} weft_text_layout;

/* Gives a table as a struct array. Its numbers are 64 bits wide, and are not copied. */
WEFT_API weft_status weft_rows_to_arrow(const weft_rows *rows, weft_text_layout text, struct ArrowSchema *schema,
                                        struct ArrowArray *array);

/* The same, as a stream of one batch. */
WEFT_API weft_status weft_rows_to_arrow_stream(const weft_rows *rows, weft_text_layout text,
                                               struct ArrowArrayStream *stream);

/* Gives a column of a trace. Where weft_column_cells() has an array, that is not copied, and text is a dictionary. The
 * trace's memory is kept until the array is released, and that of weft_add_memory() must be too. */
WEFT_API weft_status weft_column_to_arrow(const weft_column *column, struct ArrowSchema *schema,
                                          struct ArrowArray *array);

#ifdef __cplusplus
}
#endif

#endif
