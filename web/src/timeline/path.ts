/** A critical path on the timeline: where its steps lie, and how they are drawn. Places are in CSS pixels of the canvas. */
import { colourOfActivity } from "../colour";
import { fillLabel } from "../parts/canvas";
import type { Table } from "../table";
import { PATH_LANE, type Row, rowY } from "./layout";
import { type Scene, xOf, yInSight } from "./scene";

export interface PathSummary {
  readonly ts: string;
  readonly dur: string;
  /** Its own threads, and after `thread_count` of those the holders of its locks. */
  readonly utids: readonly number[];
  readonly thread_count: number;
  /** The longest of each kind. */
  readonly steps: Table;
}

/** One step, or several short ones for which the longest stands. */
export interface Step {
  readonly ts: string;
  readonly dur: string;
  readonly step_ts: string;
  readonly several: boolean;
  /** 0 for the path itself, and more for a wait for the thread that the path is on meanwhile. */
  readonly depth: number;
  /** Each is -1 for none. */
  readonly utid: number;
  readonly blocker: number;
  readonly activity: string;
  readonly what: string;
  readonly object: string;
}

export function stepKey(step: Step): string {
  return `${step.depth}_${step.step_ts}`;
}

export function stepOfKey(key: string): { depth: string; ts: string } | undefined {
  const match = /^(\d+)_(-?\d+)$/.exec(key);
  return match ? { depth: match[1], ts: match[2] } : undefined;
}

function edgesOf(scene: Scene, step: Step): [number, number] {
  const left = xOf(scene, step.ts);
  return [left, Math.max(xOf(scene, BigInt(step.ts) + BigInt(step.dur)), left + 1)];
}

export function laneTop(scene: Pick<Scene, "scrollCssPx">, row: Row): number {
  return rowY(row, scene.scrollCssPx) + PATH_LANE.offset;
}

export function stepAt(scene: Scene, row: Row, x: number, y: number): Step | undefined {
  if (!row.isOnPath || y < laneTop(scene, row) || y >= laneTop(scene, row) + PATH_LANE.height) return undefined;
  const distance = (step: Step): number => Math.max(edgesOf(scene, step)[0] - x, x - edgesOf(scene, step)[1], 0);
  return scene.steps
    .filter((step) => step.utid === row.block?.utid && distance(step) <= 3)
    .sort((a, b) => distance(a) - distance(b) || a.depth - b.depth)
    .at(0);
}

export function stepLabel(scene: Scene, step: Step): string {
  const other = scene.all.threads[step.blocker] as Scene["all"]["threads"][number] | undefined;
  const name = other && `${other.name || "thread"} ${other.tid}`.trim();
  if (!name) return step.object ? `${step.what}: ${step.object}` : step.what;
  if (step.depth > 0 || step.what === "waits") return `waits for ${name}`;
  return `${step.what}, ${step.activity === "ready" ? "behind" : step.what.endsWith("lock") ? "held by" : "ended by"} ${name}`;
}

/** The steps of one thread, in its lane. The path itself is underlined, and a wait for it is only outlined. */
export function paintSteps(context: CanvasRenderingContext2D, scene: Scene, row: Row): void {
  const [top, height] = [laneTop(scene, row), PATH_LANE.height - 1];
  for (const step of scene.steps.filter(({ utid }) => utid === row.block?.utid).reverse()) {
    const [left, right] = edgesOf(scene, step);
    if (step.depth > 0) {
      context.strokeStyle = scene.palette.faint;
      context.strokeRect(left + 0.5, top + 0.5, right - left - 1, height - 1);
    } else {
      context.fillStyle = colourOfActivity(step.activity, scene.dark);
      context.fillRect(left, top, right - left, height);
      context.fillStyle = scene.palette.bad;
      context.fillRect(left, top + height - 2, right - left, 2);
    }
    context.fillStyle = context.strokeStyle = scene.palette.ink;
    if (right - left > 26 && !step.several)
      fillLabel(
        context,
        stepLabel(scene, step),
        Math.max(left, 0),
        Math.min(right, scene.widthCssPx),
        top + height / 2,
      );
    if (stepKey(step) !== scene.step) continue;
    context.lineWidth = 2;
    context.strokeRect(left, top, right - left, height);
    context.lineWidth = 1;
  }
}

/** A line wherever the path goes over to another thread. Many such lines are faint, so that they hide little. */
export function paintHandovers(context: CanvasRenderingContext2D, scene: Scene): void {
  const own = scene.steps.filter(({ depth, utid }) => depth === 0 && scene.layout.rowOfThread.has(utid));
  const y = ({ utid }: Step): number => {
    const row = scene.layout.rowOfThread.get(utid);
    return row ? yInSight(scene, row, laneTop(scene, row) + PATH_LANE.height - 2) : 0;
  };
  let count = 0;
  context.beginPath();
  own.forEach((step, i) => {
    if (i === 0 || own[i - 1].utid === step.utid) return;
    context.moveTo(edgesOf(scene, own[i - 1])[1], y(own[i - 1]));
    context.lineTo(edgesOf(scene, step)[0], y(step));
    count++;
  });
  context.strokeStyle = count > 40 ? `${scene.palette.bad}50` : scene.palette.bad;
  context.lineWidth = count > 40 ? 1 : 1.6;
  context.stroke();
  context.lineWidth = 1;
}
