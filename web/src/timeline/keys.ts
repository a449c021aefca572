/** The timeline's keyboard. */
import { useEffect, useRef } from "preact/hooks";
import type { Bar, Place } from "../api";
import { NO_SELECTION, selecting, type Session, showBar } from "../session";
import { levelsBetween, rowsBetween } from "./layout";
import type { Scene } from "./scene";
import { itemAt } from "./tile";
import { around, panned, timeToCssPx, viewportKey, zoomed } from "./viewport";

export interface KeyContext {
  readonly session: Session;
  readonly scene: Scene;
  /** The pointer's place as a share of the width, which a zoom keeps still. */
  readonly anchor: { current: number };
}

export function isTyping(event: KeyboardEvent): boolean {
  return event.target instanceof Element && event.target.matches("input:not([type=checkbox]), textarea, select");
}

/** The bar beside the selected one, or the nearest on the next level that has any. With none selected, the first. */
export function neighbour(scene: Scene, key: string): Place | undefined {
  const { selected, tile, view, widthCssPx, scrollCssPx } = scene;
  if (selected && (key === "ArrowLeft" || key === "ArrowRight")) {
    return { ...selected, index: Math.max(selected.index + (key === "ArrowLeft" ? -1 : 1), 0) };
  }
  const levels = rowsBetween(scene.layout, scrollCssPx, -100, scene.heightCssPx + 100).flatMap((row) =>
    levelsBetween(row, scrollCssPx, -100, scene.heightCssPx + 100),
  );
  if (key === "ArrowUp") levels.reverse();
  const own = levels.findIndex(({ track, depth }) => track === selected?.track && depth === selected.depth);
  const x = selected ? Math.max(timeToCssPx(view, widthCssPx, BigInt(selected.ts)), 0) + 1 : 0;
  for (const { track, depth } of levels.slice(own + 1)) {
    const item = tile && itemAt(tile, `${track}.${depth}`, view, widthCssPx, x, widthCssPx);
    if (item) return { track, depth, index: item.index };
  }
  return undefined;
}

function command({ session, scene }: KeyContext, key: string): boolean {
  const { selected, range, view } = scene;
  const spanOf = (bar: Bar): string => viewportKey({ startNs: BigInt(bar.ts), spanNs: BigInt(bar.dur) });
  if (key === "f" && selected) showBar(session, selected);
  else if (key === "f" && range)
    session.go({ window: viewportKey(around(range.startNs, range.spanNs, session.whole)) });
  else if (key === "m")
    session.go({
      ...NO_SELECTION,
      range: selected && selected.dur !== "0" ? spanOf(selected) : viewportKey(view),
      utids: "",
    });
  else if (key === "0") session.go({ window: "" });
  else if (key === "Escape") session.go({ ...NO_SELECTION, find: "", ...(range && { utids: "" }) });
  else if (key === "/") document.querySelector<HTMLElement>("#find")?.focus();
  else return false;
  return true;
}

/** W, A, S and D move for as long as they are held. They go by their places, so they work on any layout. */
export function useKeys(context: KeyContext): void {
  const latest = useRef(context);
  latest.current = context;
  useEffect(() => {
    const held = new Set<string>();
    const control = new AbortController();
    let [frame, lastMs] = [0, 0];
    const move = (seconds: number): void => {
      const { session, scene, anchor } = latest.current;
      const sign = (less: string, more: string): number => Number(held.has(more)) - Number(held.has(less));
      const view = zoomed(scene.view, Math.exp(4 * seconds * sign("KeyW", "KeyS")), anchor.current, session.whole);
      session.gesture({ window: viewportKey(panned(view, seconds * sign("KeyA", "KeyD"), session.whole)) });
    };
    const step = (nowMs: number): void => {
      if (held.size > 0) move(Math.min(Math.max(nowMs - lastMs, 0), 50) / 1000);
      [frame, lastMs] = [held.size > 0 ? requestAnimationFrame(step) : 0, nowMs];
    };
    const press = (event: KeyboardEvent): void => {
      if (isTyping(event) || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]"))
        return;
      if (command(latest.current, event.key.length === 1 ? event.key.toLowerCase() : event.key)) event.preventDefault();
      if (!/^Key[WASD]$/.test(event.code) || held.has(event.code)) return;
      held.add(event.code);
      move(0.04);
      lastMs = performance.now();
      frame ||= requestAnimationFrame(step);
    };
    addEventListener("keydown", press, { signal: control.signal });
    addEventListener("keyup", (event) => held.delete(event.code), { signal: control.signal });
    addEventListener("blur", () => held.clear(), { signal: control.signal });
    return () => {
      control.abort();
      cancelAnimationFrame(frame);
    };
  }, []);
}

export function select(session: Session, place: Place | undefined): void {
  session.go(place ? selecting(place) : NO_SELECTION);
}
