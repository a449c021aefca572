import type { RefObject } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** Keeps how far a box is scrolled in the state, and scrolls it when the state changes otherwise. What the box holds
 * may still be loading, so that goes on until nothing is, or the user scrolls. */
export function useKeptScroll(element: RefObject<HTMLElement>, kept: string, keep: (cssPx: string) => void): void {
  const own = useRef({ kept: "", frame: 0, keep }).current;
  own.keep = keep;
  const stop = (): void => {
    cancelAnimationFrame(own.frame);
    own.frame = 0;
  };
  useLayoutEffect(() => {
    const box = element.current;
    const control = new AbortController();
    const tell = (): void => {
      const cssPx = String(Math.round(box?.scrollTop ?? 0) || "");
      if (own.frame === 0 && cssPx !== own.kept) own.keep((own.kept = cssPx));
    };
    box?.addEventListener("scroll", tell, { signal: control.signal });
    for (const name of ["wheel", "pointerdown", "keydown"])
      box?.addEventListener(name, stop, { signal: control.signal, passive: true });
    return () => {
      control.abort();
      stop();
    };
  }, []);
  useLayoutEffect(() => {
    const box = element.current;
    if (!box || kept === own.kept) return;
    own.kept = kept;
    const restore = (calmFrames: number): void => {
      stop();
      box.scrollTop = Number(kept);
      const next = document.querySelector("[aria-busy=true]") ? 0 : calmFrames + 1;
      if (Math.abs(box.scrollTop - Number(kept)) >= 1 && next < 3)
        own.frame = requestAnimationFrame(() => restore(next));
    };
    restore(0);
  }, [kept]);
}
