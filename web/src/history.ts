/** Keeps the state in the address, and its steps in the browser's history. */
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { messageOf } from "./api";
import { hashOfState, type State, stateOfHash } from "./state";

export interface Navigator {
  /** A step that Back undoes. */
  readonly go: (change: Partial<State>) => void;
  /** Part of a zoom, a drag or some typing. Such changes of the same keys are one step, until they pause. */
  readonly gesture: (change: Partial<State>) => void;
  /** A change that is no step, such as a scroll. */
  readonly adjust: (change: Partial<State>) => void;
  readonly complain: (error: unknown) => void;
}

/** Browsers limit how often the URL may change. */
const URL_PERIOD_MS = 200;
const PAUSE_MS = 1000;

export function useNavigation(): { state: State; navigator: Navigator; complaint: string } {
  const [state, setState] = useState(() => stateOfHash(location.hash));
  const [complaint, setComplaint] = useState("");
  const current = useRef({ state, timer: 0, storedMs: -Infinity, gesture: "", gestureMs: 0 }).current;
  useEffect(() => {
    const restore = (): void => {
      clearTimeout(current.timer);
      const restored = stateOfHash(location.hash);
      current.gesture = "";
      setState((current.state = { ...restored, theme: current.state.theme || restored.theme }));
    };
    addEventListener("popstate", restore);
    return () => removeEventListener("popstate", restore);
  }, []);
  const navigator = useMemo<Navigator>(() => {
    const isStored = (): boolean => hashOfState(current.state) === (location.hash || "#");
    const store = (): void => {
      clearTimeout(current.timer);
      if (isStored()) return;
      current.storedMs = performance.now();
      history.replaceState(null, "", hashOfState(current.state));
    };
    const apply = (change: Partial<State>): void => setState((current.state = { ...current.state, ...change }));
    const go = (change: Partial<State>): void => {
      store();
      const isNewPage = (["view", "finding"] as const).some(
        (key) => (change[key] ?? current.state[key]) !== current.state[key],
      );
      apply(isNewPage ? { top: "", ...change } : change);
      current.gesture = "";
      setComplaint("");
      if (!isStored()) history.pushState(null, "", hashOfState(current.state));
    };
    const adjust = (change: Partial<State>): void => {
      apply(change);
      clearTimeout(current.timer);
      const waitMs = current.storedMs + URL_PERIOD_MS - performance.now();
      if (waitMs > 0) current.timer = setTimeout(store, waitMs);
      else store();
    };
    const gesture = (change: Partial<State>): void => {
      const keys = Object.keys(change) as (keyof State)[];
      if (keys.every((key) => change[key] === current.state[key])) return;
      (keys.join() === current.gesture && performance.now() - current.gestureMs < PAUSE_MS ? adjust : go)(change);
      [current.gesture, current.gestureMs] = [keys.join(), performance.now()];
    };
    return { go, gesture, adjust, complain: (error) => setComplaint(messageOf(error)) };
  }, []);
  return { state, navigator, complaint };
}
