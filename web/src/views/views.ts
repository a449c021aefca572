/** Which views a trace has data for. */
import type { TraceInfo } from "../api";
import { weightsOf } from "./weights";

export const VIEW_TITLES = {
  overview: "Overview",
  timeline: "Timeline",
  profile: "Profile",
  compare: "Compare",
  dotnet: ".NET",
  cores: "Cores",
  sql: "SQL",
};

export type View = keyof typeof VIEW_TITLES;

export function viewsOf(trace: TraceInfo): View[] {
  const { counts } = trace;
  const has: Record<View, unknown> = {
    overview: true,
    timeline: trace.tracks,
    profile: weightsOf(trace).length,
    compare: trace.against,
    dotnet: counts.gc ?? counts.jit ?? counts.exception ?? counts.allocation ?? counts.contention,
    cores: counts.sched ?? counts.hw_counter,
    sql: true,
  };
  return (Object.keys(VIEW_TITLES) as View[]).filter((view) => has[view]);
}

/** Where to see what a command of the terminal shows. */
export function viewOfCommand(trace: TraceInfo, command: string): View {
  const best = /^(top|tree|slices)$/.test(command)
    ? "profile"
    : /^(gc|allocs|jit|exceptions|locks)$/.test(command)
      ? "dotnet"
      : /^(cores|threads)$/.test(command)
        ? "cores"
        : "timeline";
  return viewsOf(trace).includes(best) ? best : "sql";
}
