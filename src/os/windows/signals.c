/* The system calls the handler of the console's events on a thread of its own. */
#include "os/signals.h"

#include <stdatomic.h>

#include "os/windows/console.h"
#include "os/windows/win32.h"

static _Atomic(const char *) half_written;
static void (*_Atomic interrupt_handler)(void *context);
static void *_Atomic interrupt_context;
static atomic_bool interrupted;
static atomic_uint exit_status = STATUS_CONTROL_C_EXIT;

/* Other threads are at work, so no exit handler may run. */
static void program_end(UINT status) {
    const char *path = half_written;
    if (path) os_remove_file(path);
    console_restore();
    TerminateProcess(GetCurrentProcess(), status);
}

static BOOL WINAPI on_console_event(DWORD event) {
    void (*handle)(void *context) = interrupt_handler;
    if (event != CTRL_C_EVENT || !handle) return program_end(exit_status), TRUE;
    interrupted = true;
    handle(interrupt_context);
    return TRUE;
}

/* A mapped file cannot be cut short here, but its drive or its share can go. */
static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception) {
    static const char gone[] = "weft: an input was cut or became unreadable while it was being read; try a copy\n";
    if (exception->ExceptionRecord->ExceptionCode != EXCEPTION_IN_PAGE_ERROR) return EXCEPTION_CONTINUE_SEARCH;
    os_file_write((FileHandle)GetStdHandle(STD_ERROR_HANDLE), gone, sizeof gone - 1);
    program_end(3);
    return EXCEPTION_EXECUTE_HANDLER;
}

void os_signals_catch(void) {
    SetConsoleCtrlHandler(on_console_event, TRUE);
    AddVectoredExceptionHandler(FALSE, on_exception);
}

void os_signals_remove_on_exit(const char *path) { half_written = path; }

void os_signals_interrupt(void (*handle)(void *context), void *context) {
    if (handle) interrupt_context = context;
    interrupt_handler = handle;
}

bool os_signals_take_interrupt(void) { return atomic_exchange(&interrupted, false); }

void os_signals_stop_with(int status) { exit_status = (UINT)status; }

/* The shell has had the same event. */
void os_signals_pass_on_ctrl_c(void) {}

/* The status is the one that a POSIX shell gives for SIGPIPE. */
void os_signals_end_if_pipe_closed(void) {
    enum { BY_SIGPIPE = 141 };
    if (GetFileType(GetStdHandle(STD_OUTPUT_HANDLE)) == FILE_TYPE_PIPE && ferror(stdout)) program_end(BY_SIGPIPE);
}
