#include "analysis/waits/callees.h"

#include "analysis/profile/sites.h"

// clang-format off
/* Names are without the underscores in front, and without glibc's prefixes. */
static const char *const allocating[] = {
    "malloc*", "calloc", "realloc", "free", "cfree", "int_malloc", "int_free*", "int_realloc", "posix_memalign", "aligned_alloc", "memalign",
    "operator new*", "operator delete*", "je_*", "mi_*", "tcmalloc::*", "tc_*", "RtlAllocateHeap*", "RtlFreeHeap*", "RtlReAllocateHeap*",
    "rust_alloc*", "rust_dealloc", "rust_realloc", "*__rust_alloc*", "*__rust_dealloc*", "*__rust_realloc*", "alloc::alloc::*", "alloc::raw_vec::*",
    "runtime.mallocgc*", "runtime.gc*", "runtime.newobject", "runtime.growslice", "gc_collect*", "(garbage collector)",
    "v8::internal::Heap::*", "v8::internal::HeapAllocator::*", "v8::internal::Runtime_Allocate*", "v8::internal::Scavenger*", "v8::internal::Factory::NewFillerObject",
    "OptoRuntime::new_*", "Runtime1::new_*", "InterpreterRuntime::_new", "InterpreterRuntime::newarray", "InterpreterRuntime::anewarray",
    "MemAllocator::*", "*CollectedHeap::*", "JVM_GC", "WKS::*", "SVR::*", "JIT_New*", NULL};
static const char *const faulting[] = {
    "asm_exc_page_fault", "exc_page_fault", "page_fault", "async_page_fault", "do_page_fault", "do_user_addr_fault", "do_mem_abort", "handle_mm_fault",
    "KiPageFault*", "MmAccessFault", "PageIn", "WrPageIn", NULL};
static const char *const throwing[] = {
    "cxa_throw", "cxa_rethrow", "cxa_allocate_exception", "cxa_begin_catch", "cxa_end_catch", "Unwind_*", "gxx_personality*", "std::__throw_*",
    "std::rethrow_exception", "CxxThrowException", "RaiseException", "RtlRaiseException", "core::panicking::*", "std::panicking::begin_panic*", "std::panic::resume_unwind",
    "java.lang.Throwable.*", "java.lang.Exception.<init>", "*Exception.<init>*", "*Exception.forInputString*", "JVM_FillInStackTrace", "OptoRuntime::handle_exception*",
    "OptoRuntime::rethrow_C", "InterpreterRuntime::exception_handler*", "v8::internal::Runtime_Throw*", "v8::internal::Runtime_ReThrow*",
    "v8::internal::Runtime_Unwind*", "v8::internal::Builtin_ErrorConstructor", "v8::internal::Isolate::Throw*", "v8::internal::ErrorUtils::*",
    "System.Runtime.EH.*", "IL_Throw*", "runtime.gopanic", NULL};
static const char *const compiling[] = {"ThePreStub", "PreStubWorker", "MethodDesc::JitCompileCode*", "CILJit::*", NULL};
static const char *const locking[] = {
    "pthread_mutex_lock", "pthread_mutex_timedlock", "pthread_mutex_clocklock*", "pthread_mutex_unlock*", "pthread_rwlock_*", "pthread_spin_lock",
    "lll_lock_wait*", "flock", "lockf", "semop", "mtx_lock",
    "std::mutex::*", "std::recursive_mutex::*", "std::shared_mutex::*", "*::mutex::Mutex*", "*::rwlock::RwLock*", "*::futex::Mutex::*", "*::futex::RwLock::*",
    "take_gil*", "*lock_acquire*", "*acquire_lock*",
    "System.Threading.Monitor.Enter*", "System.Threading.Monitor.ReliableEnter*", "System.Threading.Lock.*", "System.Threading.ReaderWriterLock*", "JIT_Mon*",
    "RtlEnterCriticalSection", "RtlpWaitOnCriticalSection", "RtlAcquireSRWLock*",
    "WrResource", "WrPushLock", "WrMutex", "WrFastMutex", "WrGuardedMutex", NULL};
static const char *const parking[] = {
    "parking_lot::raw_*", "sync.(*Mutex)*", "sync.(*RWMutex)*",
    "ObjectMonitor::enter*", "ObjectMonitor::EnterI", "ObjectSynchronizer::enter*", "InterpreterRuntime::monitorenter", "SharedRuntime::complete_monitor_locking_C",
    "*.ReentrantLock.lock*", "*.ReentrantLock$Sync.lock*", "*Lock$ReadLock.lock*", "*Lock$WriteLock.lock*", NULL};
static const char *const semaphores[] = {
    "sem_wait*", "new_sem_wait*", "sem_timedwait", "sem_clockwait*", "std::counting_semaphore*", "*.Semaphore.acquire*", "Semaphore.acquire", NULL};
static const char *const waiting[] = {
    "pthread_cond_*", "pthread_join*", "pthread_clockjoin*", "pthread_barrier_wait", "std::condition_variable*", "std::thread::join", "std::__future_base::*",
    "*::condvar::Condvar*", "std::sync::mpsc::*", "std::sync::mpmc::*", "*BlockingQueue.*", "*BlockingDeque.*", "*ConditionObject.await*", "*.CountDownLatch.await*", "*Future.get*",
    "*FutureTask.get*", "*Future.join*", "java.lang.Thread.join*", "java.lang.Object.wait*", "JVM_MonitorWait", "Queue.get", "Queue.put", "Queue.join", "Condition.wait*", "Event.wait",
    "Thread.join", "Future.result", "as_completed", "Barrier.wait", "uv_sem_wait", "runtime.chan*", "runtime.selectgo", NULL};
static const char *const sleeping[] = {
    "sleep", "usleep", "nanosleep*", "clock_nanosleep*", "hrtimer_nanosleep", "std::this_thread::sleep*", "std::thread::sleep*", "java.lang.Thread.sleep*", "JVM_Sleep*",
    "System.Threading.Thread.Sleep*", "Sleep", "SleepEx", "NtDelayExecution", "DelayExecution", "WrDelayExecution", NULL};
static const char *const on_disk[] = {
    "fsync", "fdatasync", "sync", "syncfs", "msync", "sync_file_range", "io_schedule*", "FlushFileBuffers", "NtFlushBuffersFile", "I/O", NULL};
static const char *const transferring[] = {
    "read", "readv", "pread*", "write", "writev", "pwrite*", "read_nocancel", "write_nocancel", "open", "open64*", "openat*", "open_nocancel", "close", "close_nocancel", "lseek*",
    "stat", "stat64", "lstat*", "fstat*", "statx", "xstat*", "access", "unlink*", "rename*", "mkdir*", "rmdir", "getdents*", "ftruncate*", "sendfile*",
    "ReadFile", "WriteFile", "CreateFileW", "NtReadFile", "NtWriteFile", "NtCreateFile",
    "java.io.FileInputStream.*", "java.io.FileOutputStream.*", "java.io.RandomAccessFile.*", "java.io.UnixFileSystem.*", "java.io.WinNTFileSystem.*",
    "sun.nio.ch.FileChannelImpl.*", "sun.nio.fs.UnixNativeDispatcher.*", "sun.nio.fs.WindowsNativeDispatcher.*", NULL};
static const char *const other_system_calls[] = {
    "syscall*", "mmap*", "munmap", "mremap", "mprotect", "madvise", "brk", "sbrk", "sched_yield", "futex*", "lll_lock_wake*", "send", "sendto", "sendmsg", "recv", "recvfrom", "recvmsg",
    "connect", "accept*", "socket", "poll", "ppoll", "select", "epoll_*", "ioctl", "fcntl*", "fork", "Fork", "vfork", "execve", "wait4", "getrandom", "getppid", "getrusage", "kill", NULL};
static const char *const containers[] = {"std::*", "__gnu_cxx::*", "core::*", "alloc::*", "<*", "hashbrown::*", "java.*", "System.*", NULL};
// clang-format on

CallMeaning call_meaning(const char *name) {
    static const char *const prefixes[] = {"GI_", "libc_", "x64_", "arm64_", "sys_", "syscall_entry_"};
    static const struct {
        const char *const *names;
        CallMeaning meaning;
    } lists[] = {{allocating, {CAUSE_ALLOC}},
                 {faulting, {CAUSE_FAULTS}},
                 {throwing, {CAUSE_EXCEPTION, true}},
                 {compiling, {CAUSE_JIT}},
                 {locking, {CAUSE_LOCK}},
                 {parking, {CAUSE_LOCK, .parks_thread = true}},
                 {semaphores, {CAUSE_LOCK, .is_semaphore = true}},
                 {waiting, {CAUSE_WAIT}},
                 {sleeping, {CAUSE_SLEEP, false, true}},
                 {on_disk, {CAUSE_IO, false, true}},
                 {transferring, {CAUSE_IO, true, true}},
                 {other_system_calls, {CAUSE_NONE, false, true}}};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        name += strspn(name, "_");
        if (text_starts_with(name, prefixes[i])) name += strlen(prefixes[i]);
    }
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (name_list_has(lists[i].names, name)) return lists[i].meaning;
    return (CallMeaning){CAUSE_NONE};
}

Callees callees_new(Arena *arena, const Trace *trace) {
    return (Callees){trace, arena, ARENA_ARRAY(arena, StackMeaning, trace->stack.table.count), {arena}};
}

CallMeaning callees_call(Callees *callees, Str name) {
    uint32_t *index = map_at(&callees->calls, 0, name);
    if (*index == NONE) {
        *index = (uint32_t)callees->meanings.count;
        *VEC_ADD(callees->arena, &callees->meanings) = call_meaning(trace_text(callees->trace, name));
    }
    return callees->meanings.at[*index];
}

static const StackMeaning NO_MEANING = {NONE, NONE, CAUSE_NONE, CAUSE_NONE, false, true};

static StackMeaning meaning_under(Callees *callees, StackMeaning caller, uint32_t stack) {
    const Trace *trace = callees->trace;
    StackMeaning meaning = site_is_own(trace, stack) ? NO_MEANING : caller;
    if (site_is_own(trace, stack)) meaning.own = stack;
    if (meaning.own == stack || !site_is_named(trace, stack)) return meaning;
    CallMeaning call = callees_call(callees, trace->stack.function[stack]);
    meaning.in_system_call |= call.is_system_call;
    if (meaning.waiting_cause == CAUSE_NONE && !call.only_running)
        meaning.waiting_cause = call.cause, meaning.on_semaphore = call.is_semaphore,
        meaning.is_parked = call.parks_thread;
    if (meaning.running_cause != CAUSE_NONE) return meaning;
    if (call.cause == CAUSE_NONE && meaning.library_depth < UINT8_MAX &&
        !stack_is_inlined(trace, &trace->stack, stack) &&
        !name_list_has(containers, trace_text(trace, trace->stack.function[stack])))
        meaning.library_depth++;
    if (call.cause == CAUSE_NONE ||
        ((call.cause == CAUSE_ALLOC || call.cause == CAUSE_FAULTS) && meaning_is_deep(meaning)))
        return meaning;
    meaning.running_cause = call.cause == CAUSE_WAIT || call.cause == CAUSE_SLEEP ? CAUSE_CPU : call.cause;
    meaning.callee = stack;
    return meaning;
}

StackMeaning callees_of(Callees *callees, uint32_t stack) {
    const uint32_t *parents = callees->trace->stack.parent_id;
    for (; stack != NONE && !callees->stacks[stack].is_known; stack = parents[stack])
        *VEC_ADD(callees->arena, &callees->path) = stack;
    StackMeaning meaning = stack == NONE ? NO_MEANING : callees->stacks[stack];
    while (callees->path.count > 0) {
        stack = callees->path.at[--callees->path.count];
        meaning = callees->stacks[stack] = meaning_under(callees, meaning, stack);
    }
    return meaning;
}
