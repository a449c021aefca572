/** What the pointer and the wheel do on the tracks. Places are in CSS pixels of the canvas. */
import { askJson, type BarDetails, type Place, placeKey, route } from "../api";
import { formatAmount, formatDur } from "../format";
import { tipAt, type TipText } from "../parts/notice";
import { NO_SELECTION, type Session, showBar } from "../session";
import type { Drag } from "./drag";
import { select } from "./keys";
import { levelsBetween, rowsSeen } from "./layout";
import { type Step, stepAt, stepKey, stepLabel } from "./path";
import type { Scene } from "./scene";
import { IS_CRITICAL, IS_REPAIRED, IS_SEVERAL, type Item, itemAt } from "./tile";
import { around, between, cssPxToTime, panned, spanOfRow, type Viewport, viewportKey, zoomed } from "./viewport";

export interface Hit {
  readonly bar?: Item & Place;
  readonly step?: Step;
}

export function hitAt(scene: Scene, x: number, y: number): Hit {
  const row = rowsSeen(scene.layout, scene.scrollCssPx, y, y + 0.01).at(-1);
  const box = row && levelsBetween(row, scene.scrollCssPx, y, y + 0.01).at(0);
  const item = box && scene.tile && itemAt(scene.tile, `${box.track}.${box.depth}`, scene.view, scene.widthCssPx, x);
  return { bar: item && { ...item, track: box.track, depth: box.depth }, step: row && stepAt(scene, row, x, y) };
}

export function selectHit(session: Session, { bar, step }: Hit): void {
  if (step) session.go({ ...NO_SELECTION, step: stepKey(step), reveal: "1" });
  else select(session, bar);
}

export function fitHit(session: Session, { bar, step }: Hit): void {
  if (step) session.go({ window: viewportKey(around(spanOfRow(step).startNs, spanOfRow(step).spanNs, session.whole)) });
  else if (bar)
    askJson<BarDetails>(route("bar", { place: placeKey(bar) })).then(
      ({ place }) => showBar(session, place),
      session.complain,
    );
}

export function tipOf(scene: Scene, event: MouseEvent): TipText | undefined {
  const { bar: hit, step } = hitAt(scene, event.offsetX, event.offsetY);
  if (step)
    return tipAt(
      event,
      stepLabel(scene, step),
      step.several ? "and other steps here; zoom in" : formatDur(BigInt(step.dur)),
    );
  const ns = cssPxToTime(scene.view, scene.widthCssPx, event.offsetX);
  const isLost = scene.all.losses.some(({ ts, dur }) => ns >= BigInt(ts) && ns <= BigInt(ts) + BigInt(dur));
  if (!hit) return isLost ? tipAt(event, "Events were lost here", "") : undefined;
  const track = scene.all.tracks[hit.track];
  if (track.kind === "counter")
    return tipAt(event, track.name, `${hit.flags & IS_SEVERAL ? "up to " : ""}${formatAmount(hit.value, "")}`);
  const notes = [
    hit.flags & IS_SEVERAL ? "and others here; zoom in" : hit.value > 0 ? formatDur(hit.value) : "an instant",
    hit.flags & IS_REPAIRED && "repaired",
    hit.flags & IS_CRITICAL && "on a frame's critical path",
    isLost && "events were lost here",
    track.utid >= 0 && track.kind !== "slices" && `in ${track.name}`,
  ];
  return tipAt(event, hit.name || "No name", notes.filter(Boolean).join(", "));
}

/** Under the pointer, on the threads that it crossed; on all of them if it crossed none. */
export function draftOf(scene: Scene, drag: Drag): { range: Viewport; utids: string } {
  const [from, to] = [drag.fromX, drag.x].map((x) =>
    cssPxToTime(scene.view, scene.widthCssPx, Math.min(Math.max(x, 0), scene.widthCssPx)),
  );
  const rows = rowsSeen(
    scene.layout,
    scene.scrollCssPx,
    Math.min(drag.fromY, drag.y),
    Math.max(drag.fromY, drag.y) + 0.01,
  );
  return {
    range: between(from, to),
    utids: rows.flatMap(({ block }) => (block && block.utid >= 0 ? [block.utid] : [])).join(),
  };
}

/** The window after a turn of the wheel at `x`; undefined for a turn that only scrolls. */
export function windowAfterWheel(scene: Scene, whole: Viewport, event: WheelEvent, x: number): Viewport | undefined {
  const { view, widthCssPx } = scene;
  const perPixel = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
  if (event.ctrlKey || event.metaKey)
    return zoomed(
      view,
      Math.exp(Math.min(Math.max((event.deltaY * perPixel) / 150, -0.5), 0.5)),
      Math.min(Math.max(x / widthCssPx, 0), 1),
      whole,
    );
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
    return panned(view, ((event.deltaX || event.deltaY) * perPixel) / widthCssPx, whole);
  return undefined;
}
