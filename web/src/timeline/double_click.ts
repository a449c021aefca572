/** The first click on a bar may open the panel under the pointer, or scroll the bar away. So the second is told by its
 * time and place alone, and whatever lies there does not get it. */
import { useEffect, useRef } from "preact/hooks";

const [MOST_MS, MOST_CSS_PX] = [500, 4];

/** Returns a function that takes the press of a first click, and what to do if a second follows. */
export function useDoubleClick(): (first: PointerEvent, act: () => void) => void {
  const last = useRef<{ first?: PointerEvent; act?: () => void; isTaken: boolean }>({ isTaken: false }).current;
  useEffect(() => {
    const control = new AbortController();
    const options = { capture: true, signal: control.signal };
    const swallow = (event: Event): void => {
      if (!last.isTaken) return;
      event.stopPropagation();
      event.preventDefault();
    };
    const press = (event: PointerEvent): void => {
      const { first, act } = last;
      last.first = undefined;
      last.isTaken =
        first !== undefined &&
        event.timeStamp - first.timeStamp < MOST_MS &&
        Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) <= MOST_CSS_PX;
      swallow(event);
      if (last.isTaken) act?.();
    };
    addEventListener("pointerdown", press, options);
    addEventListener(
      "click",
      (event) => {
        swallow(event);
        last.isTaken = false;
      },
      options,
    );
    return () => control.abort();
  }, []);
  return (first, act) => Object.assign(last, { first, act });
}
