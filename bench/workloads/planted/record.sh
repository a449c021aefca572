#!/bin/sh
# Records Planted.cs with EventPipe and perf at once, into DIR/run.nettrace and DIR/perf.data.
#
#   record.sh FAULT DIR
#
# FAULT  none
#        allocation, module, slower      for `weft check` and `weft diff`: Audit allocates, BigInteger is loaded,
#                                        Price takes three times as long
#        gc, lock, sleep, neighbour      for `weft why`: request 40 stalls
#
# Needs perf, and a .NET 10 SDK with `dotnet` on PATH. WORK names a folder that keeps the program between runs.
set -eu
[ $# -eq 2 ] || { sed -n '2,11s/^# \{0,1\}//p' "$0" >&2; exit 2; }
fault=$1 out=$(realpath -m "$2") here=$(dirname "$(realpath "$0")")
if [ -z "${WORK:-}" ]; then WORK=$(mktemp -d); trap 'rm -rf "$WORK"' EXIT; fi
[ -f "$WORK/planted.dll" ] || "$here/../dotnet/compile.sh" "$here/Planted.cs" "$WORK/planted.dll"

# A neighbour is in the way only if there is no other core to go to.
cores=0-$(($(nproc) - 1))
[ "$fault" != neighbour ] || cores=0
mkdir -p "$out"
perf record -q -k monotonic -e cpu-clock -F 1000 -g --switch-events --sample-cpu -o "$out/perf.data" -- \
    taskset -c "$cores" env DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 DOTNET_gcConcurrent=0 DOTNET_GCgen0size=400000 \
    DOTNET_PerfMapEnabled=1 DOTNET_EnableWriteXorExecute=0 \
    DOTNET_EnableEventPipe=1 DOTNET_EventPipeOutputPath="$out/run.nettrace" \
    DOTNET_EventPipeConfig=Microsoft-Windows-DotNETRuntime:0x4000C019:5,Microsoft-DotNETCore-SampleProfiler:0:5,Planted:0:5 \
    dotnet "$WORK/planted.dll" "$fault"
