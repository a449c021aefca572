/** Puts a request's steps and calls on lines. */
import type { Row } from "../table";
import { spanOfRow, type Viewport } from "../timeline/viewport";

export interface WaterfallLine {
  readonly what: string;
  readonly place: string;
  readonly activity: string;
  readonly failed: boolean;
  /** The whole of a call. Only its steps, if it has any, held the request up. */
  readonly call?: Viewport;
  readonly steps: Viewport[];
  durNs: bigint;
}

function lineOfCall(row: Row, whole: Viewport): WaterfallLine {
  const { startNs, spanNs } = spanOfRow(row);
  const call = { startNs, spanNs: row.dur === null ? whole.startNs + whole.spanNs - startNs : spanNs };
  const what = `${row.name}${row.dur === null ? " (not ended)" : row.status === null ? "" : ` (${row.status})`}`;
  return {
    what,
    place: String(row.place ?? ""),
    activity: "awaiting",
    failed: row.failed === 1,
    call,
    steps: [],
    durNs: call.spanNs,
  };
}

/** Each call and each await has a line, in time order. All running shares one, as do the waits of one kind and place. */
export function waterfallLines(steps: readonly Row[], calls: readonly Row[], whole: Viewport): WaterfallLine[] {
  const lines = new Map(calls.map((row) => [`call ${row.id}`, lineOfCall(row, whole)]));
  steps.forEach((row, index) => {
    const activity = String(row.activity);
    const object = /^lock 0x/.test(String(row.object)) ? null : row.object;
    const what = [row.what, row.call, object].filter(Boolean).join(", ");
    const place = activity === "running" ? "" : String(row.place ?? "");
    const key = lines.has(`call ${row.call_id}`)
      ? `call ${row.call_id}`
      : activity === "awaiting"
        ? `await ${index}`
        : `${what} ${place}`;
    const line = lines.get(key) ?? { what, place, activity, failed: false, steps: [], durNs: 0n };
    lines.set(key, line);
    line.steps.push(spanOfRow(row));
    if (!line.call) line.durNs += spanOfRow(row).spanNs;
  });
  const startOf = (line: WaterfallLine): bigint => (line.call ?? line.steps[0]).startNs;
  return [...lines.values()].sort((a, b) => Number(startOf(a) - startOf(b)));
}
