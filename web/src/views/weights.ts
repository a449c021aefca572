/** What the call stacks of a trace can be weighed by. */
import type { Parameters, TraceInfo } from "../api";
import { NO_MODULE, type State } from "../state";
import type { Row } from "../table";
import { viewportOfKey, windowParameters } from "../timeline/viewport";

/** Each one's value and text, best first. Elapsed time is mostly of threads that wait, so managed code comes before it. */
export function weightsOf(trace: TraceInfo, withWaiting = false): (readonly [string, string])[] {
  const { counts } = trace;
  const all = [
    [trace.managed && !withWaiting, "managed", "Managed time"],
    [counts.sample, "samples", trace.managed ? "Elapsed time" : "Samples"],
    [trace.slices, "slices", "Slices"],
    [counts.stack && (counts.wait ?? counts.thread_state), "wall", "Wall time"],
    [counts.allocation, "bytes", "Allocated bytes"],
    [counts.exception, "throws", "Throws"],
    [counts.contention, "locks", "Lock time"],
  ] as const;
  return all.flatMap(([has, value, text]) => (has ? [[value, text] as const] : []));
}

export function weightParameters(weight: string): { weight: string; kind?: string } {
  return weight === "managed" ? { weight: "samples", kind: "managed" } : { weight };
}

/** The state's weight if the trace has that, and else its best. */
export function weightOf(trace: TraceInfo, state: State): string {
  const weights = weightsOf(trace);
  return (weights.find(([value]) => value === state.weight) ?? weights.at(0))?.[0] ?? "samples";
}

/** What `top`, `tree` and `source` take for the profile that the state describes. */
export function profileParameters(trace: TraceInfo, state: State): Parameters {
  const weight = weightOf(trace, state);
  return {
    ...weightParameters(weight),
    ...windowParameters(viewportOfKey(state.range)),
    utids: state.utids,
    upid: state.upid,
    route: state.route,
    event: weight === "samples" ? state.event : "",
    type: weight === "bytes" || weight === "throws" ? state.type : "",
    own: state.own,
    "no-inline": state.folded,
  };
}

export function functionParameters(state: State): Parameters {
  return { function: state.function, module: state.module === NO_MODULE ? null : state.module };
}

/** The change that chooses the function of a row, or none. */
export function choosing(row?: Row): Pick<State, "function" | "module" | "line"> {
  if (!row?.function) return { function: "", module: "", line: "" };
  return {
    function: String(row.function),
    module: String(row.module ?? "") || NO_MODULE,
    line: String(row.line ?? ""),
  };
}
