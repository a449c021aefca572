#include "analysis/waits/java_calls.h"

#include "analysis/profile/sites.h"

// clang-format off
static const char *const reading[] = {"java.io.FileInputStream.read*", NULL};
static const char *const syncing[] = {"sun.nio.ch.FileChannelImpl.force*", "java.io.FileDescriptor.sync*", "java.nio.MappedMemoryUtils.force*", NULL};
static const char *const futures[] = {
    "java.util.concurrent.FutureTask.get*", "java.util.concurrent.CompletableFuture.get*", "java.util.concurrent.CompletableFuture.join*", NULL};
static const char *const sockets[] = {
    "java.net.Socket*", "java.net.PlainSocketImpl.*", "java.net.InetAddress.*", "sun.nio.ch.NioSocketImpl.*", "sun.nio.ch.SocketChannelImpl.*",
    "sun.nio.ch.SocketDispatcher.*", NULL};
static const char *const http[] = {"jdk.internal.net.http.HttpClientImpl.send*", NULL};
static const char *const children[] = {"java.lang.ProcessImpl.waitFor*", NULL};
static const char *const events[] = {
    "java.net.ServerSocket.*", "sun.nio.ch.ServerSocket*", "sun.nio.ch.Net.accept*", "sun.nio.ch.SelectorImpl.*", "sun.nio.ch.EPoll*", "sun.nio.ch.KQueue*",
    "sun.nio.ch.WEPoll*", "sun.nio.ch.Iocp*", "sun.nio.ch.DatagramChannelImpl.receive*", "java.net.DatagramSocket.receive*", "*WatchService*", "*.epollWait*",
    "*.keventWait*", "*.ioUringEnter*", "java.lang.ProcessHandleImpl.waitForProcessExit*", "java.lang.ref.Reference.waitFor*", "java.io.Console.read*",
    "*Toolkit.waitForEvents*", "*Toolkit.eventLoop*", NULL};
// clang-format on

enum { MOST_FRAMES = 64 };

JavaCall java_call_of(const Trace *trace, uint32_t stack) {
    static const char *const *const lists[] = {NULL, reading, syncing, futures, sockets, http, children, events};
    JavaCall call = JAVA_CALL_OTHER;
    for (int i = 0; stack != NONE && i < MOST_FRAMES && !site_is_own(trace, stack); i++) {
        for (JavaCall later = call + 1; later < COUNT_OF(lists); later++)
            if (name_list_has(lists[later], trace_text(trace, trace->stack.function[stack]))) call = later;
        stack = trace->stack.parent_id[stack];
    }
    return call;
}

/* The program's own events go through the same packages, but under its own code. */
bool java_stack_is_recorders(const Trace *trace, uint32_t stack) {
    static const char *const recorders[] = {"jdk.jfr.internal.*", "Jfr*", "JFR*", "jfr_*", NULL};
    bool is_recorders = false;
    for (; stack != NONE; stack = trace->stack.parent_id[stack]) {
        if (site_is_own(trace, stack)) return false;
        is_recorders = is_recorders || name_list_has(recorders, trace_text(trace, trace->stack.function[stack]));
    }
    return is_recorders;
}
