/* Field names are those of Windows' own classes, and events are called as PerfView calls them. */
#include "import/etl/kernel_layouts.h"

// clang-format off
#define PROCESS_IDS "ptr UniqueProcessKey, u32 ProcessId, u32 ParentId, i32 SessionId, i32 ExitStatus, "
#define PROCESS_NAMES "user UserSID, sz ImageFileName, str CommandLine"
#define PROCESS {PROCESS_IDS "user UserSID, sz ImageFileName", NULL, "+str CommandLine", \
    PROCESS_IDS "ptr DirectoryTableBase, " PROCESS_NAMES, \
    PROCESS_IDS "ptr DirectoryTableBase, u32 Flags, " PROCESS_NAMES ", str PackageFullName, str ApplicationId", \
    "+filetime ExitTime"}
#define PROCESS_COUNTERS {"u32 ProcessId, u32 PageFaultCount, u32 HandleCount, u32 Reserved, size PeakVirtualSize, " \
    "size PeakWorkingSetSize, size PeakPagefileUsage, size QuotaPeakPagedPoolUsage, size QuotaPeakNonPagedPoolUsage, " \
    "size VirtualSize, size WorkingSetSize, size PagefileUsage, size QuotaPagedPoolUsage, " \
    "size QuotaNonPagedPoolUsage, size PrivatePageCount"}
#define THREAD_STACKS "u32 ProcessId, u32 TThreadId, ptr StackBase, ptr StackLimit, ptr UserStackBase, ptr UserStackLimit, "
#define THREAD {NULL, THREAD_STACKS "ptr StartAddr, ptr Win32StartAddr, i8 WaitMode", \
    THREAD_STACKS "ptr Affinity, ptr Win32StartAddr, ptr TebBase, u32 SubProcessTag", \
    "+u8 BasePriority, u8 PagePriority, u8 IoPriority, u8 ThreadFlags, str ThreadName"}
#define IMAGE {"ptr ImageBase, u32 ImageSize, str FileName", "ptr ImageBase, size ImageSize, u32 ProcessId, str FileName", \
    "ptr ImageBase, size ImageSize, u32 ProcessId, hex ImageChecksum, u32 TimeDateStamp, u8 SignatureLevel, " \
    "u8 SignatureType, u16 Reserved0, ptr DefaultBase, byte Reserved1[16], str FileName"}
#define MASKS {"hex GroupMask[8], u32 KernelEventVersion"}
#define DPC {"u64 InitialTime, ptr Routine"}
#define ISR "u64 InitialTime, ptr Routine, u8 ReturnValue, u8 Vector, u16 Reserved"
#define PERIOD {"u32 Source, u32 NewInterval, u32 OldInterval", NULL, NULL, "+str SourceName"}
#define STACK_OWNER "u64 EventTimeStamp, u32 StackProcess, u32 StackThread, "
#define FAULT {"ptr VirtualAddress, ptr ProgramCounter"}
#define REGION {"ptr BaseAddress, size RegionSize, u32 ProcessId, hex Flags"}
#define ISSUED(layout) {NULL, NULL, layout, "+u32 IssuingThreadId"}
#define DISK_END ISSUED("u32 DiskNumber, hex IrpFlags, u32 TransferSize, u32 Reserved, u64 ByteOffset, ptr FileKey, " \
    "ptr Irp, u64 HighResResponseTime")
#define FILE_NAME {"ptr FileKey, str FileName"}
/* Version 2 has the thread right after the IRP, and version 3 after the file. */
#define FILE_OP(before, file, after) {NULL, NULL, before "ptr Irp, size IssuingThreadId, " file after, \
    before "ptr Irp, " file ", u32 IssuingThreadId" after}
#define FILE_IDS "ptr FileObject, ptr FileKey"
#define FILE_SIMPLE FILE_OP("", FILE_IDS, "")
#define FILE_TRANSFER FILE_OP("u64 Offset, ", FILE_IDS, ", u32 IoSize, hex IoFlags")
#define FILE_INFO(more) FILE_OP("", FILE_IDS ", ptr ExtraInfo", ", u32 InfoClass" more)
#define FILE_FOLDER FILE_OP("", FILE_IDS, ", u32 Length, u32 InfoClass, u32 FileIndex, str Pattern")
#define NET(ip, more) {NULL, NULL, "u32 PID, u32 size, " ip " daddr, " ip " saddr, port dport, port sport, " more \
    "u32 seqnum, ptr connid"}
#define NET_SEND(ip) NET(ip, "u32 startime, u32 endtime, ")
#define NET_OPEN(ip) NET(ip, "u16 mss, u16 sackopt, u16 tsopt, u16 wsopt, u32 rcvwin, i16 rcvwinscale, i16 sndwinscale, ")

// NOLINTBEGIN(bugprone-suspicious-missing-comma): the layouts are joined from pieces.
const KernelDecl kernel_decls[] = {
    {HOOK(0, 0), "EventTrace/Header", KERNEL_OTHER, NULL,
     {"u32 BufferSize, hex Version, u32 ProviderVersion, u32 NumberOfProcessors, filetime EndTime, u32 TimerResolution, "
      "u32 MaxFileSize, hex LogFileMode, u32 BuffersWritten, u32 StartBuffers, u32 PointerSize, u32 EventsLost, "
      "u32 CPUSpeed, ptr LoggerName, ptr LogFileName, byte TimeZoneInformation[176], filetime BootTime, u64 PerfFreq, "
      "filetime StartTime, u32 ClockType, u32 BuffersLost, str SessionNameString, str LogFileNameString"}},
    {HOOK(0, 5), "EventTrace/Extension", KERNEL_OTHER, NULL, MASKS},
    {HOOK(0, 32), "EventTrace/EndExtension", KERNEL_OTHER, NULL, MASKS},
    {HOOK(0, 8), "EventTrace/RundownComplete", KERNEL_OTHER, NULL, {""}},

    {HOOK(1, 10), "DiskIO/Read", KERNEL_DISK_END, "disk_read", DISK_END},
    {HOOK(1, 11), "DiskIO/Write", KERNEL_DISK_END, "disk_write", DISK_END},
    {HOOK(1, 14), "DiskIO/FlushBuffers", KERNEL_DISK_END, "disk_flush",
     ISSUED("u32 DiskNumber, hex IrpFlags, u64 HighResResponseTime, ptr Irp")},
    {HOOK(1, 12), "DiskIO/ReadInit", KERNEL_DISK_START, NULL, ISSUED("ptr Irp")},
    {HOOK(1, 13), "DiskIO/WriteInit", KERNEL_DISK_START, NULL, ISSUED("ptr Irp")},
    {HOOK(1, 15), "DiskIO/FlushInit", KERNEL_DISK_START, NULL, ISSUED("ptr Irp")},

    {HOOK(2, 10), "Memory/TransitionFault", KERNEL_FAULT, "soft", FAULT},
    {HOOK(2, 11), "Memory/DemandZeroFault", KERNEL_FAULT, "demand_zero", FAULT},
    {HOOK(2, 12), "Memory/CopyOnWrite", KERNEL_FAULT, "copy_on_write", FAULT},
    {HOOK(2, 13), "Memory/GuardPageFault", KERNEL_FAULT, "guard_page", FAULT},
    {HOOK(2, 14), "Memory/HardPageFault", KERNEL_FAULT, "hard", FAULT},
    {HOOK(2, 15), "Memory/AccessViolation", KERNEL_FAULT, "access_violation", FAULT},
    {HOOK(2, 32), "Memory/HardFault", KERNEL_HARD_FAULT, "hard",
     {"u64 InitialTime, u64 ReadOffset, ptr VirtualAddress, ptr FileKey, u32 ThreadId, u32 ByteCount"}},
    {HOOK(2, 98), "VirtualMem/Alloc", KERNEL_OTHER, NULL, REGION},
    {HOOK(2, 99), "VirtualMem/Free", KERNEL_OTHER, NULL, REGION},

    {HOOK(3, 1), "Process/Start", KERNEL_PROCESS, NULL, PROCESS},
    {HOOK(3, 2), "Process/Stop", KERNEL_PROCESS, NULL, PROCESS},
    {HOOK(3, 3), "Process/DCStart", KERNEL_PROCESS, NULL, PROCESS},
    {HOOK(3, 4), "Process/DCStop", KERNEL_PROCESS, NULL, PROCESS},
    {HOOK(3, 39), "Process/Defunct", KERNEL_OTHER, NULL, PROCESS},
    {HOOK(3, 11), "Process/Terminate", KERNEL_OTHER, NULL, {"u32 ProcessId"}},
    {HOOK(3, 32), "Process/PerfCtr", KERNEL_OTHER, NULL, PROCESS_COUNTERS},
    {HOOK(3, 33), "Process/PerfCtrRundown", KERNEL_OTHER, NULL, PROCESS_COUNTERS},
    {HOOK(3, 10), "Image/Load", KERNEL_IMAGE, NULL, IMAGE},

    {HOOK(4, 0), "FileIO/Name", KERNEL_FILE_NAME, NULL, FILE_NAME},
    {HOOK(4, 32), "FileIO/FileCreate", KERNEL_FILE_NAME, NULL, FILE_NAME},
    {HOOK(4, 35), "FileIO/FileDelete", KERNEL_FILE_NAME, NULL, FILE_NAME},
    {HOOK(4, 36), "FileIO/FileRundown", KERNEL_FILE_NAME, NULL, FILE_NAME},
    {HOOK(4, 64), "FileIO/Create", KERNEL_FILE_START, "file_create",
     FILE_OP("", "ptr FileObject", ", hex CreateOptions, hex FileAttributes, hex ShareAccess, str OpenPath")},
    {HOOK(4, 65), "FileIO/Cleanup", KERNEL_FILE_START, "file_cleanup", FILE_SIMPLE},
    {HOOK(4, 66), "FileIO/Close", KERNEL_FILE_START, "file_close", FILE_SIMPLE},
    {HOOK(4, 73), "FileIO/Flush", KERNEL_FILE_START, "file_flush", FILE_SIMPLE},
    {HOOK(4, 67), "FileIO/Read", KERNEL_FILE_START, "file_read", FILE_TRANSFER},
    {HOOK(4, 68), "FileIO/Write", KERNEL_FILE_START, "file_write", FILE_TRANSFER},
    {HOOK(4, 69), "FileIO/SetInfo", KERNEL_FILE_START, "file_set_info", FILE_INFO("")},
    {HOOK(4, 70), "FileIO/Delete", KERNEL_FILE_START, "file_delete", FILE_INFO("")},
    {HOOK(4, 71), "FileIO/Rename", KERNEL_FILE_START, "file_rename", FILE_INFO("")},
    {HOOK(4, 74), "FileIO/QueryInfo", KERNEL_FILE_START, "file_query", FILE_INFO("")},
    {HOOK(4, 75), "FileIO/FSControl", KERNEL_FILE_START, "file_control", FILE_INFO("")},
    {HOOK(4, 79), "FileIO/DeletePath", KERNEL_OTHER, NULL, FILE_INFO(", str FilePath")},
    {HOOK(4, 80), "FileIO/RenamePath", KERNEL_OTHER, NULL, FILE_INFO(", str FilePath")},
    {HOOK(4, 72), "FileIO/DirEnum", KERNEL_FILE_START, "file_list", FILE_FOLDER},
    {HOOK(4, 77), "FileIO/DirNotify", KERNEL_OTHER, NULL, FILE_FOLDER},
    {HOOK(4, 76), "FileIO/OperationEnd", KERNEL_FILE_END, NULL, {"ptr Irp, size Information, hex NtStatus"}},

    {HOOK(5, 1), "Thread/Start", KERNEL_THREAD, NULL, THREAD},
    {HOOK(5, 2), "Thread/Stop", KERNEL_THREAD, NULL, THREAD},
    {HOOK(5, 3), "Thread/DCStart", KERNEL_THREAD, NULL, THREAD},
    {HOOK(5, 4), "Thread/DCStop", KERNEL_THREAD, NULL, THREAD},
    {HOOK(5, 72), "Thread/SetName", KERNEL_THREAD_NAME, NULL, {"u32 ProcessId, u32 TThreadId, str ThreadName"}},
    {HOOK(5, 36), "Thread/CSwitch", KERNEL_SWITCH, NULL,
     {"u32 NewThreadId, u32 OldThreadId, i8 NewThreadPriority, i8 OldThreadPriority, u8 PreviousCState, u8 SpareByte, "
      "u8 OldThreadWaitReason, u8 OldThreadWaitMode, u8 OldThreadState, u8 OldThreadWaitIdealProcessor, "
      "u32 NewThreadWaitTime, i32 OldThreadRemainingQuantum"}},
    {HOOK(5, 37), "Thread/CompactCSwitch", KERNEL_COMPACT_SWITCHES, NULL,
     {"u64 FirstTimeStamp, u32 ThreadIds[16], i8 BasePriorities[16], byte Packets[]"}},
    {HOOK(5, 50), "Dispatcher/ReadyThread", KERNEL_READY, NULL,
     {"u32 AwakenedThreadId, u8 AdjustReason, i8 AdjustIncrement, u8 Flags, u8 Reserved"}},

    {HOOK(6, 10), "TcpIp/Send", KERNEL_OTHER, NULL, NET_SEND("ipv4")},
    {HOOK(6, 11), "TcpIp/Recv", KERNEL_OTHER, NULL, NET("ipv4", "")},
    {HOOK(6, 12), "TcpIp/Connect", KERNEL_OTHER, NULL, NET_OPEN("ipv4")},
    {HOOK(6, 13), "TcpIp/Disconnect", KERNEL_OTHER, NULL, NET("ipv4", "")},
    {HOOK(6, 14), "TcpIp/Retransmit", KERNEL_OTHER, NULL, NET("ipv4", "")},
    {HOOK(6, 15), "TcpIp/Accept", KERNEL_OTHER, NULL, NET_OPEN("ipv4")},
    {HOOK(6, 18), "TcpIp/TCPCopy", KERNEL_OTHER, NULL, NET("ipv4", "")},
    {HOOK(6, 26), "TcpIp/SendIPV6", KERNEL_OTHER, NULL, NET_SEND("ipv6")},
    {HOOK(6, 27), "TcpIp/RecvIPV6", KERNEL_OTHER, NULL, NET("ipv6", "")},
    {HOOK(6, 28), "TcpIp/ConnectIPV6", KERNEL_OTHER, NULL, NET_OPEN("ipv6")},
    {HOOK(6, 29), "TcpIp/DisconnectIPV6", KERNEL_OTHER, NULL, NET("ipv6", "")},
    {HOOK(6, 30), "TcpIp/RetransmitIPV6", KERNEL_OTHER, NULL, NET("ipv6", "")},
    {HOOK(6, 31), "TcpIp/AcceptIPV6", KERNEL_OTHER, NULL, NET_OPEN("ipv6")},
    {HOOK(6, 34), "TcpIp/TCPCopyIPV6", KERNEL_OTHER, NULL, NET("ipv6", "")},
    {HOOK(8, 10), "UdpIp/Send", KERNEL_OTHER, NULL, NET("ipv4", "")},
    {HOOK(8, 11), "UdpIp/Recv", KERNEL_OTHER, NULL, NET("ipv4", "")},
    {HOOK(8, 26), "UdpIp/SendIPV6", KERNEL_OTHER, NULL, NET("ipv6", "")},
    {HOOK(8, 27), "UdpIp/RecvIPV6", KERNEL_OTHER, NULL, NET("ipv6", "")},

    {HOOK(11, 10), "SystemConfig/CPU", KERNEL_OTHER, NULL,
     {"u32 MHz, u32 NumberOfProcessors, u32 MemSize, u32 PageSize, u32 AllocationGranularity, wchar ComputerName[256]"}},
    {HOOK(11, 15), "SystemConfig/Services", KERNEL_OTHER, NULL,
     {NULL, NULL, "u32 ProcessId, u32 ServiceState, u32 SubProcessTag, str ServiceName, str DisplayName, str ProcessName"}},

    {HOOK(15, 46), "PerfInfo/Sample", KERNEL_SAMPLE, NULL,
     {"ptr InstructionPointer, u32 ThreadId, u16 Count, u8 Flags, u8 Rank"}},
    {HOOK(15, 47), "PerfInfo/PMCSample", KERNEL_COUNTER_SAMPLE, NULL,
     {"ptr InstructionPointer, u32 ThreadId, u16 Source, u16 Reserved"}},
    {HOOK(15, 48), "PerfInfo/PMCConfig", KERNEL_COUNTER_NAMES, NULL, {"u32 Count, str Names[Count]"}},
    {HOOK(15, 49), "PerfInfo/PMCCorrupted", KERNEL_OTHER, NULL,
     {"u32 Processor, u32 Count, {u32 Source, u64 LastGoodTime} Counters[Count]"}},
    {HOOK(15, 50), "PerfInfo/ISRMSI", KERNEL_INTERRUPT, "interrupt", {ISR ", u32 Message"}},
    {HOOK(15, 67), "PerfInfo/ISR", KERNEL_INTERRUPT, "interrupt", {ISR}},
    {HOOK(15, 66), "PerfInfo/ThreadedDPC", KERNEL_DPC, "dpc", DPC},
    {HOOK(15, 68), "PerfInfo/DPC", KERNEL_DPC, "dpc", DPC},
    {HOOK(15, 69), "PerfInfo/TimerDPC", KERNEL_DPC, "dpc", DPC},
    {HOOK(15, 51), "PerfInfo/SysClEnter", KERNEL_OTHER, NULL, {"ptr SysCallAddress"}},
    {HOOK(15, 52), "PerfInfo/SysClExit", KERNEL_OTHER, NULL, {"hex SysCallNtStatus"}},
    {HOOK(15, 72), "PerfInfo/SetInterval", KERNEL_SAMPLE_PERIOD, NULL, PERIOD},
    {HOOK(15, 73), "PerfInfo/CollectionStart", KERNEL_SAMPLE_PERIOD, NULL, PERIOD},
    {HOOK(15, 74), "PerfInfo/CollectionEnd", KERNEL_SAMPLE_PERIOD, NULL, PERIOD},

    {HOOK(20, 10), "Image/Load", KERNEL_IMAGE, NULL, IMAGE},
    {HOOK(20, 2), "Image/Unload", KERNEL_IMAGE, NULL, IMAGE},
    {HOOK(20, 3), "Image/DCStart", KERNEL_IMAGE, NULL, IMAGE},
    {HOOK(20, 4), "Image/DCStop", KERNEL_IMAGE, NULL, IMAGE},
    {HOOK(20, 33), "Image/KernelBase", KERNEL_OTHER, NULL, {"ptr ImageBase"}},

    {HOOK(24, 32), "StackWalk/Stack", KERNEL_STACK, NULL, {STACK_OWNER "ptr Stack[]"}},
    {HOOK(24, 37), "StackWalk/StackKeyKernel", KERNEL_STACK, NULL, {STACK_OWNER "ptr StackKey"}},
    {HOOK(24, 38), "StackWalk/StackKeyUser", KERNEL_STACK, NULL, {STACK_OWNER "ptr StackKey"}},
    {HOOK(24, 35), "StackWalk/KeyDelete", KERNEL_STACK, NULL, {"ptr StackKey, ptr Stack[]"}},
    {HOOK(24, 36), "StackWalk/KeyRundown", KERNEL_STACK, NULL, {"ptr StackKey, ptr Stack[]"}},
};

#define IMAGE_ID "b3e675d7-2554-4f18-830b-2762732560de", "KernelTraceControl"
#define HARVESTER "fe2625c1-c10d-452c-b813-a8703ea9d2ba", "Harvester"
#define PDB "ptr ImageBase, u32 ProcessId, guid GuidSig, u32 Age, sz PdbFileName"

const BuiltinDecl builtin_decls[] = {
    {IMAGE_ID, 0, "ImageID", "ptr ImageBase, size ImageSize, u32 ProcessId, u32 TimeDateStamp, str OriginalFileName"},
    {IMAGE_ID, 36, "ImageID/DbgID_RSDS", PDB},
    {IMAGE_ID, 37, "ImageID/DbgID_ILRSDS", PDB},
    {IMAGE_ID, 64, "ImageID/FileVersion", "u32 ImageSize, u32 TimeDateStamp, str Names[]"},
    {"9b79ee91-b5fd-41c0-a243-4248e266e9d0", "KernelTraceControl", 35, "VolumeMapping", "str NtPath, str DosPath"},
    {"bbccf6c1-6cd1-48c4-80ff-839482e37671", "KernelTraceControl", 32, "MetaData/EventInfo",
     "guid ProviderGuid, guid EventGuid, u16 Id, u8 Version"},
    {"bbccf6c1-6cd1-48c4-80ff-839482e37671", "KernelTraceControl", 33, "MetaData/EventMapInfo", "guid ProviderGuid"},
    {HARVESTER, 1, "BenchmarkBegin", ""},
    {HARVESTER, 2, "BenchmarkEnd", ""},
    {HARVESTER, 3, "LockSuccess", "id Lock, u64 Flag"},
    {HARVESTER, 4, "LockFailure", "id Lock, u64 Flag"},
};
// NOLINTEND(bugprone-suspicious-missing-comma)
// clang-format on

const size_t kernel_decl_count = COUNT_OF(kernel_decls), builtin_decl_count = COUNT_OF(builtin_decls);
