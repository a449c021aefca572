/** Which views a trace has data for. */
import type { TraceInfo } from "../api";
import { weightsOf } from "./weights";

const VIEW_TITLES = {
  overview: "Overview",
  timeline: "Timeline",
  profile: "Profile",
  requests: "Requests",
  heap: "Heap",
  compare: "Compare",
  dotnet: ".NET",
  cores: "Cores",
  sql: "SQL",
};

export type View = keyof typeof VIEW_TITLES;

export function viewTitle(trace: TraceInfo, view: View): string {
  return view === "dotnet" && trace.java ? "Java" : VIEW_TITLES[view];
}

export function viewsOf(trace: TraceInfo): View[] {
  const { counts } = trace;
  const has: Record<View, unknown> = {
    overview: true,
    timeline: trace.tracks,
    profile: weightsOf(trace).length,
    requests: counts.request,
    heap: counts.heap_snapshot,
    compare: trace.against,
    dotnet: counts.gc ?? counts.jit ?? counts.exception ?? counts.allocation ?? counts.contention,
    cores: counts.sched ?? counts.hw_counter,
    sql: true,
  };
  return (Object.keys(VIEW_TITLES) as View[]).filter((view) => has[view]);
}

/** Where to see what a command of the terminal shows. */
export function viewOfCommand(trace: TraceInfo, command: string): View {
  const commands: Partial<Record<View, RegExp>> = {
    profile: /^(top|tree|slices)$/,
    dotnet: /^(gc|allocs|jit|exceptions|locks)$/,
    cores: /^(cores|threads)$/,
    requests: /^requests$/,
    heap: /^heap$/,
  };
  const best = (Object.keys(commands) as View[]).find((view) => commands[view]?.test(command)) ?? "timeline";
  if (command === "locks" && !trace.counts.contention) return viewOfCommand(trace, "top");
  return viewsOf(trace).includes(best) ? best : "sql";
}
