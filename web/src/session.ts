/** What every view is given: the trace, the state, and the ways to change it. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { askJson, type Bar, messageOf, placeKey, route, type TraceInfo } from "./api";
import { hashOfState, type State, stateOfHash } from "./state";
import { around, type Viewport, viewportKey } from "./timeline/viewport";

export interface Navigator {
  /** A step that Back undoes. */
  readonly go: (change: Partial<State>) => void;
  /** A small change, such as a pan, that replaces the current step. */
  readonly adjust: (change: Partial<State>) => void;
  readonly complain: (error: unknown) => void;
}

export interface Session extends Navigator {
  readonly trace: TraceInfo;
  readonly whole: Viewport;
  readonly originNs: bigint;
  readonly state: State;
  readonly dark: boolean;
}

/** Browsers limit how often the URL may change. */
const URL_DELAY_MS = 200;

export function useNavigation(): { state: State; navigator: Navigator; complaint: string } {
  const [state, setState] = useState(() => stateOfHash(location.hash));
  const [complaint, setComplaint] = useState("");
  const current = useRef({ state, timer: 0 }).current;
  useEffect(() => {
    const restore = (): void => {
      clearTimeout(current.timer);
      const restored = stateOfHash(location.hash);
      setState((current.state = { ...restored, theme: current.state.theme || restored.theme }));
    };
    addEventListener("popstate", restore);
    return () => removeEventListener("popstate", restore);
  }, []);
  const navigator = useMemo<Navigator>(() => {
    const store = (): void => history.replaceState(null, "", hashOfState(current.state));
    const apply = (change: Partial<State>): void => {
      clearTimeout(current.timer);
      setState((current.state = { ...current.state, ...change }));
    };
    return {
      go(change) {
        store();
        apply(change);
        setComplaint("");
        if (hashOfState(current.state) !== (location.hash || "#"))
          history.pushState(null, "", hashOfState(current.state));
      },
      adjust(change) {
        apply(change);
        current.timer = setTimeout(store, URL_DELAY_MS);
      },
      complain: (error) => setComplaint(messageOf(error)),
    };
  }, []);
  return { state, navigator, complaint };
}

export function showBar(session: Session, bar: Bar): void {
  const window = viewportKey(around(BigInt(bar.ts), BigInt(bar.dur), session.whole));
  session.go({ view: "timeline", window, place: placeKey(bar), range: "" });
}

export function showRange(session: Session, startNs: bigint, spanNs: bigint): void {
  const window = viewportKey(around(startNs, spanNs, session.whole));
  session.go({
    view: "timeline",
    window,
    place: "",
    range: spanNs > 0n ? viewportKey({ startNs, spanNs }) : "",
    utids: "",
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
    else showRange(session, ts, dur);
  }, session.complain);
}
