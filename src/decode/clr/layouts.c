#include "decode/clr/layouts.h"

// clang-format off
#define CID "u16 ClrInstanceID"
#define METHOD_CODE "id MethodID, id ModuleID, id MethodStartAddress, u32 MethodSize, u32 MethodToken, u32 MethodFlags"
#define METHOD_NAMES "str MethodNamespace, str MethodName, str MethodSignature"
#define METHOD METHOD_CODE, "+" CID, "+u64 ReJITID"
#define NAMED_METHOD METHOD_CODE ", " METHOD_NAMES, "+" CID, "+u64 ReJITID"
#define IL_MAP "id MethodID, u64 ReJITID, u8 MethodExtent, u16 CountOfMapEntries, u32 ILOffsets[CountOfMapEntries], " \
    "u32 NativeOffsets[CountOfMapEntries], " CID, "+u64 ILVersionID"
#define MODULE_FILES "u32 ModuleFlags, u32 Reserved1, str ModuleILPath, str ModuleNativePath"
#define MODULE "id ModuleID, id AssemblyID, " MODULE_FILES, "+" CID, \
    "+guid ManagedPdbSignature, u32 ManagedPdbAge, str ManagedPdbBuildPath, " \
    "guid NativePdbSignature, u32 NativePdbAge, str NativePdbBuildPath", "+str NativeBuildID"
#define DOMAIN_MODULE "id ModuleID, id AssemblyID, id AppDomainID, " MODULE_FILES, "+" CID
#define ASSEMBLY "id AssemblyID, id AppDomainID, u32 AssemblyFlags, str FullyQualifiedAssemblyName", \
    "id AssemblyID, id AppDomainID, id BindingID, u32 AssemblyFlags, str FullyQualifiedAssemblyName, " CID
#define APP_DOMAIN "id AppDomainID, u32 AppDomainFlags, str AppDomainName", "+u32 AppDomainIndex, " CID
#define BINDING CID ", str AssemblyName, str AssemblyPath, str RequestingAssembly, str AssemblyLoadContext, " \
    "str RequestingAssemblyLoadContext"
#define RUNTIME_INFO CID ", u16 Sku, u16 BclMajorVersion, u16 BclMinorVersion, u16 BclBuildNumber, u16 BclQfeNumber, " \
    "u16 VMMajorVersion, u16 VMMinorVersion, u16 VMBuildNumber, u16 VMQfeNumber, u32 StartupFlags, u8 StartupMode, " \
    "str CommandLine, guid ComObjectGuid, str RuntimeDllPath"
#define OBJECT_SAMPLE "ptr Address, ptr TypeID, u32 ObjectCountForTypeSample, u64 TotalSizeForTypeSample, " CID
#define MARK "u32 HeapNum, " CID
#define BULK "u32 Index, u32 Count, " CID ", "
#define COMPILING "str MethodBeingCompiledNamespace, str MethodBeingCompiledName, str MethodBeingCompiledNameSignature, "
#define INLINING COMPILING "str InlinerNamespace, str InlinerName, str InlinerNameSignature, str InlineeNamespace, " \
    "str InlineeName, str InlineeNameSignature, "
#define TAIL_CALL COMPILING "str CallerNamespace, str CallerName, str CallerNameSignature, str CalleeNamespace, " \
    "str CalleeName, str CalleeNameSignature, bool TailPrefix, "
#define INTEROP "u32 ManagedInteropMethodToken, str ManagedInteropMethodNamespace, str ManagedInteropMethodName, " \
    "str ManagedInteropMethodSignature"
#define RESOLVED "str ResultAssemblyName, str ResultAssemblyPath"
#define VERIFYING(what) "u32 VerificationFlags, u32 ErrorCode, str " what, "+" CID
#define MODULE_RANGE CID ", id ModuleID, u32 RangeBegin, u32 RangeSize, u8 RangeType"
#define HANDLER "id EntryEIP, id MethodID, str MethodName, " CID
#define WORKER_COUNTS "u32 ActiveWorkerThreadCount, u32 RetiredWorkerThreadCount, " CID
#define THREAD "id ManagedThreadID, id AppDomainID, u32 Flags, u32 ManagedThreadIndex, u32 OSThreadID, " CID

// NOLINTBEGIN(bugprone-suspicious-missing-comma): the layouts are joined from pieces.
const ClrEventDecl clr_decls[] = {
    /* Garbage collection. */
    {RUNTIME, 1, "GCStart", CLR_GC_START,
     {"u32 Count, u32 Reason",
      "u32 Count, u32 Depth, u32 Reason, u32 Type, " CID,
      "+u64 ClientSequenceNumber"}},
    {RUNTIME, 2, "GCEnd", CLR_GC_END, {"u32 Count, u16 Depth", "u32 Count, u32 Depth, " CID}},
    {RUNTIME, 9, "GCSuspendEEBegin", CLR_SUSPEND_BEGIN, {"u16 Reason", "u32 Reason, u32 Count, " CID}},
    {RUNTIME, 8, "GCSuspendEEEnd", CLR_SUSPEND_END, {"", CID}},
    {RUNTIME, 7, "GCRestartEEBegin", CLR_RESTART_BEGIN, {"", CID}},
    {RUNTIME, 3, "GCRestartEEEnd", CLR_RESTART_END, {"", CID}},
    {RUNTIME, 11, "GCCreateConcurrentThread", CLR_OTHER, {"", CID}},
    {RUNTIME, 12, "GCTerminateConcurrentThread", CLR_OTHER, {"", CID}},
    {RUNTIME, 14, "GCFinalizersBegin", CLR_FINALIZER_WORK, {"", CID}},
    {RUNTIME, 4, "GCHeapStats", CLR_HEAP_STATS,
     {"u64 GenerationSize0, u64 TotalPromotedSize0, u64 GenerationSize1, u64 TotalPromotedSize1, "
      "u64 GenerationSize2, u64 TotalPromotedSize2, u64 GenerationSize3, u64 TotalPromotedSize3, "
      "u64 FinalizationPromotedSize, u64 FinalizationPromotedCount, u32 PinnedObjectCount, u32 SinkBlockCount, "
      "u32 GCHandleCount",
      "+" CID,
      "+u64 GenerationSize4, u64 TotalPromotedSize4"}},
    {RUNTIME, 204, "GCPerHeapHistory", CLR_HEAP_HISTORY,
     {NULL,
      NULL,
      NULL,
      CID ", size FreeListAllocated, size FreeListRejected, size EndOfSegAllocated, size CondemnedAllocated, "
      "size PinnedAllocated, size PinnedAllocatedAdvance, u32 RunningFreeListEfficiency, u32 CondemnReasons0, "
      "u32 CondemnReasons1, u32 CompactMechanisms, u32 ExpandMechanisms, u32 HeapIndex, size ExtraGen0Commit, "
      "u32 Count, {size SizeBefore, size FreeListSpaceBefore, size FreeObjSpaceBefore, size SizeAfter, "
      "size FreeListSpaceAfter, size FreeObjSpaceAfter, size In, size PinnedSurv, size NonePinnedSurv, "
      "size Budget} Values[Count]"}},
    {RUNTIME, 205, "GCGlobalHeapHistory", CLR_GLOBAL_HISTORY,
     {NULL,
      NULL,
      "u64 FinalYoungestDesired, i32 NumHeaps, u32 CondemnedGeneration, u32 Gen0ReductionCount, u32 Reason, "
      "u32 GlobalMechanisms, " CID ", u32 PauseMode, u32 MemoryPressure",
      "+u32 CondemnReasons0, u32 CondemnReasons1",
      "+u32 Count, u32 Times[Count]"}},
    {RUNTIME, 23, "GCGenerationRange", CLR_GENERATION_RANGE,
     {"u8 Generation, ptr RangeStart, u64 RangeUsedLength, u64 RangeReservedLength, " CID}},
    {RUNTIME, 35, "GCTriggered", CLR_GC_TRIGGERED, {"u32 Reason, " CID}},
    {RUNTIME, 202, "GCMarkWithType", CLR_OTHER, {"u32 HeapNum, " CID ", u32 Type, u64 Bytes"}},
    {RUNTIME, 203, "GCJoin", CLR_OTHER, {NULL, NULL, "u32 Heap, u32 JoinTime, u32 JoinType, " CID ", u32 JoinID"}},
    {RUNTIME, 5, "GCCreateSegment", CLR_OTHER, {"id Address, u64 Size, u32 Type", "+" CID}},
    {RUNTIME, 6, "GCFreeSegment", CLR_OTHER, {"id Address", "+" CID}},
    {RUNTIME, 13, "GCFinalizersEnd", CLR_OTHER, {"u32 Count", "+" CID}},
    {RUNTIME, 29, "FinalizeObject", CLR_OTHER, {"ptr TypeID, ptr ObjectID, " CID}},
    {RUNTIME, 33, "PinObjectAtGCTime", CLR_OTHER, {"ptr HandleID, ptr ObjectID, u64 ObjectSize, str TypeName, " CID}},
    {RUNTIME, 30, "SetGCHandle", CLR_OTHER,
     {"ptr HandleID, ptr ObjectID, u32 Kind, u32 Generation, id AppDomainID, " CID}},
    {RUNTIME, 31, "DestroyGCHandle", CLR_OTHER, {"ptr HandleID, " CID}},
    {RUNTIME, 21, "GCBulkSurvivingObjectRanges", CLR_OTHER,
     {"u32 Index, u32 Count, " CID ", {ptr RangeBase, u64 RangeLength} Values[Count]"}},
    {RUNTIME, 22, "GCBulkMovedObjectRanges", CLR_OTHER,
     {"u32 Index, u32 Count, " CID ", {ptr OldRangeBase, ptr NewRangeBase, u64 RangeLength} Values[Count]"}},
    {RUNTIME, 39, "GCDynamicEvent", CLR_OTHER, {"str Name, u32 DataSize, byte Data[DataSize], " CID}},
    {RUNTIME, 200, "IncreaseMemoryPressure", CLR_OTHER, {"u64 BytesAllocated, " CID}},
    {RUNTIME, 201, "DecreaseMemoryPressure", CLR_OTHER, {"u64 BytesFreed, " CID}},
    {RUNTIME, 209, "GCFitBucketInfo", CLR_OTHER,
     {CID ", u16 BucketKind, u64 TotalSize, u16 Count, {u32 Index, u32 Count, size Size} Values[Count]"}},
    {RUNTIME, 25, "GCMarkStackRoots", CLR_OTHER, {MARK}},
    {RUNTIME, 26, "GCMarkFinalizeQueueRoots", CLR_OTHER, {MARK}},
    {RUNTIME, 27, "GCMarkHandles", CLR_OTHER, {MARK}},
    {RUNTIME, 28, "GCMarkOlderGenerationRoots", CLR_OTHER, {MARK}},

    /* Heap dumps. */
    {RUNTIME, 16, "GCBulkRootEdge", CLR_BULK_ROOT,
     {BULK "{ptr RootedNodeAddress, u8 GCRootKind, u32 GCRootFlag, ptr GCRootID} Values[Count]"}},
    {RUNTIME, 17, "GCBulkRootConditionalWeakTableElementEdge", CLR_BULK_DEPENDENT,
     {BULK "{ptr GCKeyNodeID, ptr GCValueNodeID, ptr GCRootID} Values[Count]"}},
    {RUNTIME, 18, "GCBulkNode", CLR_BULK_NODE,
     {BULK "{ptr Address, u64 Size, id TypeID, u64 EdgeCount} Values[Count]"}},
    {RUNTIME, 19, "GCBulkEdge", CLR_BULK_EDGE, {BULK "{ptr Value, u32 ReferencingFieldID} Values[Count]"}},
    {RUNTIME, 36, "GCBulkRootCCW", CLR_OTHER,
     {"u32 Count, " CID ", {id GCRootID, id ObjectID, id TypeID, id IUnknown, u32 RefCount, u32 PeggedRefCount, "
      "u32 Flags} Values[Count]"}},
    {RUNTIME, 37, "GCBulkRCW", CLR_OTHER,
     {"u32 Count, " CID ", {id ObjectID, id TypeID, id IUnknown, id VTable, u32 RefCount, u32 Flags} Values[Count]"}},
    {RUNTIME, 38, "GCBulkRootStaticVar", CLR_BULK_STATIC,
     {"u32 Count, id AppDomainID, " CID ", {id GCRootID, id ObjectID, id TypeID, u32 Flags, str FieldName} "
      "Values[Count]"}},

    /* Allocation. */
    {RUNTIME, 10, "GCAllocationTick", CLR_ALLOCATION_TICK,
     {"u32 AllocationAmount, u32 AllocationKind",
      "+" CID,
      "+u64 AllocationAmount64, ptr TypeID, str TypeName, u32 HeapIndex",
      "+ptr Address",
      "+u64 ObjectSize"}},
    {RUNTIME, 303, "AllocationSampled", CLR_ALLOCATION_SAMPLED,
     {"u32 AllocationKind, " CID ", ptr TypeID, str TypeName, ptr Address, u64 ObjectSize, u64 SampledByteOffset"}},
    {RUNTIME, 20, "GCSampledObjectAllocationHigh", CLR_OBJECT_SAMPLED, {OBJECT_SAMPLE}},
    {RUNTIME, 32, "GCSampledObjectAllocationLow", CLR_OBJECT_SAMPLED, {OBJECT_SAMPLE}},
    {RUNTIME, 15, "BulkType", CLR_BULK_TYPE,
     {"u32 Count, " CID ", {id TypeID, id ModuleID, u32 TypeNameID, u32 Flags, u8 CorElementType, str Name, "
      "u32 TypeParameterCount, id TypeParameters[TypeParameterCount]} Values[Count]"}},

    /* Methods and the JIT. */
    {RUNTIME, 145, "MethodJittingStarted", CLR_JIT_START,
     {"id MethodID, id ModuleID, u32 MethodToken, u32 MethodILSize, " METHOD_NAMES,
      "+" CID}},
    {RUNTIME, 141, "MethodLoad", CLR_METHOD_LOAD, {METHOD}},
    {RUNTIME, 142, "MethodUnload", CLR_OTHER, {METHOD}},
    {RUNTIME, 143, "MethodLoadVerbose", CLR_METHOD_LOAD, {NAMED_METHOD}},
    {RUNTIME, 144, "MethodUnloadVerbose", CLR_METHOD_PAST, {NAMED_METHOD}},
    {RUNTIME, 146, "MethodJitMemoryAllocatedForCode", CLR_OTHER,
     {"id MethodID, id ModuleID, u64 JitHotCodeRequestSize, u64 JitRODataRequestSize, "
      "u64 AllocatedSizeForJitCode, u32 JitAllocFlag, " CID}},
    {RUNTIME, 160, "R2RGetEntryPointStart", CLR_OTHER, {"id MethodID, " CID}},
    {RUNTIME, 159, "R2RGetEntryPoint", CLR_METHOD_ENTRY, {"id MethodID, " METHOD_NAMES ", id EntryPoint, " CID}},
    {RUNTIME, 190, "MethodILToNativeMap", CLR_IL_MAP, {IL_MAP}},
    {RUNTIME, 280, "TieredCompilationSettings", CLR_OTHER, {CID ", u32 Flags"}},
    {RUNTIME, 281, "TieredCompilationPause", CLR_OTHER, {CID}},
    {RUNTIME, 282, "TieredCompilationResume", CLR_OTHER, {CID ", u32 NewMethodCount"}},
    {RUNTIME, 283, "TieredCompilationBackgroundJitStart", CLR_BACKGROUND_JIT, {CID ", u32 PendingMethodCount"}},
    {RUNTIME, 284, "TieredCompilationBackgroundJitStop", CLR_OTHER,
     {CID ", u32 PendingMethodCount, u32 JittedMethodCount"}},
    {RUNTIME, 185, "MethodJitInliningSucceeded", CLR_OTHER, {INLINING CID}},
    {RUNTIME, 186, "MethodJitInliningFailedAnsi", CLR_OTHER, {INLINING "bool FailAlways, sz FailReason, " CID}},
    {RUNTIME, 192, "MethodJitInliningFailed", CLR_OTHER, {INLINING "bool FailAlways, str FailReason, " CID}},
    {RUNTIME, 188, "MethodJitTailCallSucceeded", CLR_OTHER, {TAIL_CALL "u32 TailCallType, " CID}},
    {RUNTIME, 189, "MethodJitTailCallFailedAnsi", CLR_OTHER, {TAIL_CALL "sz FailReason, " CID}},
    {RUNTIME, 191, "MethodJitTailCallFailed", CLR_OTHER, {TAIL_CALL "str FailReason, " CID}},
    {RUNTIME, 72, "MethodDetails", CLR_OTHER,
     {"id MethodID, id TypeID, u32 MethodToken, u32 TypeParameterCount, id LoaderModuleID, "
      "id TypeParameters[TypeParameterCount]"}},
    {RUNTIME, 88, "ILStubGenerated", CLR_OTHER,
     {CID ", id ModuleID, id StubMethodID, u32 StubFlags, " INTEROP ", str NativeMethodSignature, "
      "str StubMethodSignature, str StubMethodILCode"}},
    {RUNTIME, 89, "ILStubCacheHit", CLR_OTHER, {CID ", id ModuleID, id StubMethodID, " INTEROP}},

    /* Loader and runtime. */
    {RUNTIME, 73, "TypeLoadStart", CLR_OTHER, {"u32 TypeLoadStartID, " CID}},
    {RUNTIME, 74, "TypeLoadStop", CLR_OTHER, {"u32 TypeLoadStartID, " CID ", u16 LoadLevel, id TypeID, str TypeName"}},
    {RUNTIME, 158, "ModuleRangeLoad", CLR_OTHER, {MODULE_RANGE}},
    {RUNTIME, 292, "ResolutionAttempted", CLR_OTHER,
     {CID ", str AssemblyName, u16 Stage, str AssemblyLoadContext, u16 Result, " RESOLVED ", str ErrorMessage"}},
    {RUNTIME, 293, "AssemblyLoadContextResolvingHandlerInvoked", CLR_OTHER,
     {CID ", str AssemblyName, str HandlerName, str AssemblyLoadContext, " RESOLVED}},
    {RUNTIME, 294, "AppDomainAssemblyResolveHandlerInvoked", CLR_OTHER,
     {CID ", str AssemblyName, str HandlerName, " RESOLVED}},
    {RUNTIME, 295, "AssemblyLoadFromResolveHandlerInvoked", CLR_OTHER,
     {CID ", str AssemblyName, bool IsTrackedLoad, str RequestingAssemblyPath, str ComputedRequestedAssemblyPath"}},
    {RUNTIME, 296, "KnownPathProbed", CLR_OTHER, {CID ", str FilePath, u16 Source, i32 Result"}},
    {RUNTIME, 181, "StrongNameVerificationStart", CLR_OTHER, {VERIFYING("FullyQualifiedAssemblyName")}},
    {RUNTIME, 182, "StrongNameVerificationStop", CLR_OTHER, {VERIFYING("FullyQualifiedAssemblyName")}},
    {RUNTIME, 183, "AuthenticodeVerificationStart", CLR_OTHER, {VERIFYING("ModulePath")}},
    {RUNTIME, 184, "AuthenticodeVerificationStop", CLR_OTHER, {VERIFYING("ModulePath")}},
    {RUNTIME, 83, "AppDomainMemAllocated", CLR_OTHER, {"id AppDomainID, u64 Allocated, " CID}},
    {RUNTIME, 84, "AppDomainMemSurvived", CLR_OTHER, {"id AppDomainID, u64 Survived, u64 ProcessSurvived, " CID}},
    {RUNTIME, 240, "DebugIPCEventStart", CLR_OTHER, {""}},
    {RUNTIME, 241, "DebugIPCEventEnd", CLR_OTHER, {""}},
    {RUNTIME, 242, "DebugExceptionProcessingStart", CLR_OTHER, {""}},
    {RUNTIME, 243, "DebugExceptionProcessingEnd", CLR_OTHER, {""}},
    {RUNTIME, 152, "ModuleLoad", CLR_MODULE_LOAD, {MODULE}},
    {RUNTIME, 153, "ModuleUnload", CLR_MODULE_PRESENT, {MODULE}},
    {RUNTIME, 151, "DomainModuleLoad", CLR_OTHER, {DOMAIN_MODULE}},
    {RUNTIME, 154, "AssemblyLoad", CLR_OTHER, {ASSEMBLY}},
    {RUNTIME, 155, "AssemblyUnload", CLR_OTHER, {ASSEMBLY}},
    {RUNTIME, 156, "AppDomainLoad", CLR_OTHER, {APP_DOMAIN}},
    {RUNTIME, 157, "AppDomainUnload", CLR_OTHER, {APP_DOMAIN}},
    {RUNTIME, 290, "AssemblyLoadStart", CLR_OTHER, {BINDING}},
    {RUNTIME, 291, "AssemblyLoadStop", CLR_OTHER,
     {BINDING ", bool Success, str ResultAssemblyName, str ResultAssemblyPath, bool Cached"}},
    {RUNTIME, 187, "RuntimeInformationStart", CLR_RUNTIME_INFO, {RUNTIME_INFO}},
    {RUNTIME, 300, "ExecutionCheckpoint", CLR_OTHER, {CID ", str Name, i64 Timestamp"}},
    {RUNTIME, 270, "EventSource", CLR_OTHER, {"i32 EventID, str EventName, str EventSourceName, str Payload"}},
    {RUNTIME, 82, "CLRStackWalk", CLR_OTHER,
     {CID ", u8 Reserved1, u8 Reserved2, u32 FrameCount, ptr Stack[FrameCount]"}},

    /* Exceptions. */
    {RUNTIME, 80, "ExceptionThrown", CLR_THROW,
     {"",
      "str ExceptionType, str ExceptionMessage, ptr ExceptionEIP, u32 ExceptionHRESULT, u16 ExceptionFlags, " CID}},
    {RUNTIME, 250, "ExceptionCatchStart", CLR_CATCH_START, {HANDLER}},
    {RUNTIME, 251, "ExceptionCatchStop", CLR_CATCH_END, {""}},
    {RUNTIME, 252, "ExceptionFinallyStart", CLR_FINALLY_START, {HANDLER}},
    {RUNTIME, 253, "ExceptionFinallyStop", CLR_FINALLY_END, {""}},
    {RUNTIME, 254, "ExceptionFilterStart", CLR_FILTER_START, {HANDLER}},
    {RUNTIME, 255, "ExceptionFilterStop", CLR_FILTER_END, {""}},
    {RUNTIME, 256, "ExceptionThrownStop", CLR_THROW_END, {""}},

    /* Locks, waits and threads. */
    {RUNTIME, 81, "ContentionStart", CLR_CONTENTION_START,
     {"",
      "u8 ContentionFlags, " CID,
      "+ptr LockID, ptr AssociatedObjectID, u64 LockOwnerThreadID"}},
    {RUNTIME, 91, "ContentionStop", CLR_CONTENTION_END, {"u8 ContentionFlags, " CID, "+f64 DurationNs"}},
    {RUNTIME, 90, "ContentionLockCreated", CLR_OTHER, {"ptr LockID, ptr AssociatedObjectID, " CID}},
    {RUNTIME, 301, "WaitHandleWaitStart", CLR_OTHER, {"u8 WaitSource, ptr AssociatedObjectID, " CID}},
    {RUNTIME, 302, "WaitHandleWaitStop", CLR_OTHER, {CID}},
    {RUNTIME, 50, "ThreadPoolWorkerThreadStart", CLR_POOL_WORKER, {WORKER_COUNTS}},
    {RUNTIME, 51, "ThreadPoolWorkerThreadStop", CLR_OTHER, {WORKER_COUNTS}},
    {RUNTIME, 57, "ThreadPoolWorkerThreadWait", CLR_POOL_WORKER, {WORKER_COUNTS}},
    {RUNTIME, 52, "ThreadPoolWorkerThreadRetirementStart", CLR_OTHER, {WORKER_COUNTS}},
    {RUNTIME, 53, "ThreadPoolWorkerThreadRetirementStop", CLR_OTHER, {WORKER_COUNTS}},
    {RUNTIME, 54, "ThreadPoolWorkerThreadAdjustmentSample", CLR_OTHER, {"f64 Throughput, " CID}},
    {RUNTIME, 55, "ThreadPoolWorkerThreadAdjustmentAdjustment", CLR_POOL_ADJUSTMENT,
     {"f64 AverageThroughput, u32 NewWorkerThreadCount, u32 Reason, " CID}},
    {RUNTIME, 56, "ThreadPoolWorkerThreadAdjustmentStats", CLR_OTHER,
     {"f64 Duration, f64 Throughput, f64 ThreadWave, f64 ThroughputWave, f64 ThroughputErrorEstimate, "
      "f64 AverageThroughputErrorEstimate, f64 ThroughputRatio, f64 Confidence, f64 NewControlSetting, "
      "u16 NewThreadWaveMagnitude, " CID}},
    {RUNTIME, 59, "ThreadPoolMinMaxThreads", CLR_OTHER,
     {"u16 MinWorkerThreads, u16 MaxWorkerThreads, u16 MinIOCompletionThreads, u16 MaxIOCompletionThreads, " CID}},
    {RUNTIME, 60, "ThreadPoolWorkingThreadCount", CLR_OTHER, {"u32 Count, " CID}},
    {RUNTIME, 61, "ThreadPoolEnqueue", CLR_OTHER, {"ptr WorkID, " CID}},
    {RUNTIME, 62, "ThreadPoolDequeue", CLR_OTHER, {"ptr WorkID, " CID}},
    {RUNTIME, 63, "ThreadPoolIOEnqueue", CLR_OTHER, {"ptr NativeOverlapped, ptr Overlapped, bool MultiDequeues, " CID}},
    {RUNTIME, 64, "ThreadPoolIODequeue", CLR_OTHER, {"ptr NativeOverlapped, ptr Overlapped, " CID}},
    {RUNTIME, 65, "ThreadPoolIOPack", CLR_OTHER, {"ptr NativeOverlapped, ptr Overlapped, " CID}},
    {RUNTIME, 44, "IOThreadCreate", CLR_OTHER, {"u32 IOThreadCount, u32 RetiredIOThreads", "+" CID}},
    {RUNTIME, 45, "IOThreadTerminate", CLR_OTHER, {"u32 IOThreadCount, u32 RetiredIOThreads", "+" CID}},
    {RUNTIME, 46, "IOThreadRetire", CLR_OTHER, {"u32 IOThreadCount, u32 RetiredIOThreads", "+" CID}},
    {RUNTIME, 47, "IOThreadUnretire", CLR_OTHER, {"u32 IOThreadCount, u32 RetiredIOThreads", "+" CID}},
    {RUNTIME, 70, "ThreadCreating", CLR_OTHER, {"ptr ID, " CID}},
    {RUNTIME, 71, "ThreadRunning", CLR_OTHER, {"ptr ID, " CID}},
    {RUNTIME, 85, "ThreadCreated", CLR_THREAD_CREATED, {THREAD}},
    {RUNTIME, 86, "ThreadTerminated", CLR_OTHER, {"id ManagedThreadID, id AppDomainID, " CID}},
    {RUNTIME, 87, "ThreadDomainEnter", CLR_OTHER, {"id ManagedThreadID, id AppDomainID, " CID}},
    {RUNTIME, 58, "YieldProcessorMeasurement", CLR_OTHER, {CID ", f64 NsPerYield, f64 EstablishedNsPerYield"}},

    /* Rundown: what was loaded when recording began (DCStart) or ended (DCEnd). */
    {RUNDOWN, 141, "MethodDCStart", CLR_OTHER, {METHOD}},
    {RUNDOWN, 142, "MethodDCEnd", CLR_OTHER, {METHOD}},
    {RUNDOWN, 143, "MethodDCStartVerbose", CLR_METHOD_PRESENT, {NAMED_METHOD}},
    {RUNDOWN, 144, "MethodDCEndVerbose", CLR_METHOD_PAST, {NAMED_METHOD}},
    {RUNDOWN, 149, "MethodDCStartILToNativeMap", CLR_IL_MAP, {IL_MAP}},
    {RUNDOWN, 150, "MethodDCEndILToNativeMap", CLR_IL_MAP_AHEAD, {IL_MAP}},
    {RUNDOWN, 151, "DomainModuleDCStart", CLR_OTHER, {DOMAIN_MODULE}},
    {RUNDOWN, 152, "DomainModuleDCEnd", CLR_OTHER, {DOMAIN_MODULE}},
    {RUNDOWN, 153, "ModuleDCStart", CLR_MODULE_PRESENT, {MODULE}},
    {RUNDOWN, 154, "ModuleDCEnd", CLR_MODULE_PRESENT, {MODULE}},
    {RUNDOWN, 155, "AssemblyDCStart", CLR_OTHER, {ASSEMBLY}},
    {RUNDOWN, 156, "AssemblyDCEnd", CLR_OTHER, {ASSEMBLY}},
    {RUNDOWN, 157, "AppDomainDCStart", CLR_OTHER, {APP_DOMAIN}},
    {RUNDOWN, 158, "AppDomainDCEnd", CLR_OTHER, {APP_DOMAIN}},
    {RUNDOWN, 159, "ThreadDC", CLR_THREAD_CREATED, {THREAD}},
    {RUNDOWN, 187, "RuntimeInformationDCStart", CLR_RUNTIME_INFO, {RUNTIME_INFO}},
    {RUNDOWN, 280, "TieredCompilationSettingsDCStart", CLR_OTHER, {CID ", u32 Flags"}},
    {RUNDOWN, 300, "ExecutionCheckpointDCEnd", CLR_OTHER, {CID ", str Name, i64 Timestamp"}},
    {RUNDOWN, 147, "DCStartInit", CLR_OTHER, {"", CID}},
    {RUNDOWN, 145, "DCStartComplete", CLR_OTHER, {"", CID}},
    {RUNDOWN, 148, "DCEndInit", CLR_OTHER, {"", CID}},
    {RUNDOWN, 146, "DCEndComplete", CLR_OTHER, {"", CID}},
    {RUNDOWN, 10, "GCSettingsRundown", CLR_OTHER,
     {"u64 HardLimit, u64 LOHThreshold, u64 PhysicalMemoryConfig, u64 Gen0MinBudgetConfig, "
      "u64 Gen0MaxBudgetConfig, u32 HighMemPercentConfig, u32 BitSettings, " CID}},
    {RUNDOWN, 160, "ModuleRangeDCStart", CLR_OTHER, {MODULE_RANGE}},
    {RUNDOWN, 161, "ModuleRangeDCEnd", CLR_OTHER, {MODULE_RANGE}},

    /* The private provider's view of collections. */
    {PRIVATE, 1, "GCDecision", CLR_OTHER, {"bool DoCompact", "+" CID}},
    {PRIVATE, 2, "GCSettings", CLR_OTHER, {"u64 SegmentSize, u64 LargeObjectSegmentSize, bool ServerGC", "+" CID}},
    {PRIVATE, 6, "GCJoin", CLR_OTHER, {"u32 Heap, u32 JoinTime, u32 JoinType", "+" CID}},
    {PRIVATE, 11, "BGCBegin", CLR_OTHER, {CID}},
    {PRIVATE, 12, "BGC1stNonConEnd", CLR_OTHER, {CID}},
    {PRIVATE, 13, "BGC1stConEnd", CLR_OTHER, {CID}},
    {PRIVATE, 14, "BGC2ndNonConBegin", CLR_OTHER, {CID}},
    {PRIVATE, 15, "BGC2ndNonConEnd", CLR_OTHER, {CID}},
    {PRIVATE, 16, "BGC2ndConBegin", CLR_OTHER, {CID}},
    {PRIVATE, 17, "BGC2ndConEnd", CLR_OTHER, {CID}},
    {PRIVATE, 18, "BGCPlanEnd", CLR_OTHER, {CID}},
    {PRIVATE, 19, "BGCSweepEnd", CLR_OTHER, {CID}},
    {PRIVATE, 20, "BGCDrainMark", CLR_OTHER, {"u64 Objects, " CID}},
    {PRIVATE, 21, "BGCRevisit", CLR_OTHER, {"u64 Pages, u64 Objects, u32 IsLarge, " CID}},
    {PRIVATE, 23, "BGCAllocWaitBegin", CLR_OTHER, {"u32 Reason, " CID}},
    {PRIVATE, 24, "BGCAllocWaitEnd", CLR_OTHER, {"u32 Reason, " CID}},
    {PRIVATE, 25, "GCFullNotify", CLR_OTHER, {"u32 GenNumber, u32 IsAlloc", "+" CID}},
    {PRIVATE, 199, "PinPlugAtGCTime", CLR_OTHER, {"ptr PlugStart, ptr PlugEnd, size GapBeforeSize, " CID}},

    /* EventPipe's own. ProcessInfo describes itself. */
    {SAMPLER, 0, "ThreadSample", CLR_SAMPLE, {"u32 Type"}},
    {EVENT_PIPE, 1, "ProcessInfo", CLR_PROCESS_INFO, {NULL}},
};
// NOLINTEND(bugprone-suspicious-missing-comma)
// clang-format on

const size_t clr_decl_count = COUNT_OF(clr_decls);
