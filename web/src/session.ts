/** What every view is given: the trace, the state, and the ways to change it. */
import { askJson, type Bar, type Place, placeKey, route, type TraceInfo } from "./api";
import type { Navigator } from "./history";
import type { State } from "./state";
import { around, type Viewport, viewportKey } from "./timeline/viewport";

export interface Session extends Navigator {
  readonly trace: TraceInfo;
  readonly whole: Viewport;
  readonly originNs: bigint;
  readonly state: State;
  readonly dark: boolean;
}

export const NO_SELECTION = { place: "", range: "", step: "" };

/** The change that selects a bar, and brings its row into view. */
export function selecting(place: Place): Partial<State> {
  return { ...NO_SELECTION, place: placeKey(place), reveal: "1" };
}

export function showBar(session: Session, bar: Bar): void {
  const window = viewportKey(around(BigInt(bar.ts), BigInt(bar.dur), session.whole));
  session.go({ view: "timeline", window, ...selecting(bar) });
}

export function showRange(session: Session, startNs: bigint, spanNs: bigint, utid?: number): void {
  const window = viewportKey(around(startNs, spanNs, session.whole));
  session.go({
    view: "timeline",
    window,
    ...NO_SELECTION,
    range: spanNs > 0n ? viewportKey({ startNs, spanNs }) : "",
    utids: spanNs > 0n ? String(utid ?? "") : "",
  });
}

/** Selects a collection's longest pause. */
export function showCollection(session: Session, id: bigint, ts: bigint, dur: bigint): void {
  askJson<Bar | null>(route("locate", { ts, dur, gc_id: id })).then(
    (bar) => (bar ? showBar(session, bar) : showRange(session, ts, dur)),
    session.complain,
  );
}

/** Selects the bar that starts then, or else the range. */
export function showTime(session: Session, ts: bigint, dur: bigint, utid?: number): void {
  askJson<Bar | null>(route("locate", { ts, dur, utid })).then((bar) => {
    if (bar && (dur === 0n || BigInt(bar.dur) === dur)) showBar(session, bar);
    else showRange(session, ts, dur, utid);
  }, session.complain);
}

/** Draws a critical path, and shows the span; with none, the whole trace. `step` is as the state has it. */
export function showPath(session: Session, path: string, span?: Viewport, step = ""): void {
  const window = span ? viewportKey(around(span.startNs, span.spanNs, session.whole)) : "";
  session.go({
    view: "timeline",
    window,
    ...NO_SELECTION,
    path,
    step,
    reveal: step && "1",
    scroll: "",
    filter: "",
    utids: "",
  });
}
