/** What the call stacks of a trace can be weighed by. */
import type { TraceInfo } from "../api";

/** Each one's value and text, best first. Elapsed time is mostly of threads that wait, so managed code comes before it. */
export function weightsOf(trace: TraceInfo, withWaiting = false): (readonly [string, string])[] {
  const { counts } = trace;
  const all = [
    [trace.managed && !withWaiting, "managed", "Managed time"],
    [counts.sample, "samples", trace.managed ? "Elapsed time" : "Samples"],
    [trace.slices, "slices", "Slices"],
    [counts.allocation, "bytes", "Allocated bytes"],
    [counts.exception, "throws", "Throws"],
    [counts.contention, "locks", "Lock time"],
    [counts.sample && counts.wait, "wall", "Running and waiting"],
  ] as const;
  return all.flatMap(([has, value, text]) => (has ? [[value, text] as const] : []));
}

export function weightParameters(weight: string): { weight: string; kind?: string } {
  return weight === "managed" ? { weight: "samples", kind: "managed" } : { weight };
}
