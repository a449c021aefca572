/** Draws the tracks, and what lies over them. All places are in CSS pixels of the canvas. */
import type { Arrow, Bar } from "../api";
import { colourOfName, tint } from "../colour";
import { formatAmount, shortName } from "../format";
import { fillLabel } from "../parts/canvas";
import { levelBox, type LevelBox, levelsBetween, type Row, rowsSeen, rowY, type Track } from "./layout";
import { paintHandovers, paintSteps } from "./path";
import { type Scene, xOf, yInSight } from "./scene";
import {
  BUSY_SHIFT,
  FLAG_BITS,
  IS_CRITICAL,
  IS_REPAIRED,
  IS_SEVERAL,
  LEFT,
  NAME,
  RIGHT,
  type Tile,
  tileTransform,
  VALUE,
  WORDS_PER_ITEM,
} from "./tile";
import { ticks, type Viewport } from "./viewport";

type Context = CanvasRenderingContext2D;

const STATE_COLOURS: Readonly<Partial<Record<string, string>>> = {
  Running: "#3fa45b",
  Ready: "#e0b030",
  Standby: "#e0b030",
  Blocked: "#e5703a",
  Stopped: "#9a6fe0",
};
const KIND_HUES: Readonly<Partial<Record<Track["kind"], number>>> = {
  gc: 60,
  jit: 305,
  exceptions: 20,
  locks: 350,
  frames: 260,
  io: 200,
};

function colourOf(scene: Scene, kind: Track["kind"], name: string): string {
  if (scene.find && !name.toLowerCase().includes(scene.find)) return scene.palette.band;
  if (kind === "states") return STATE_COLOURS[name] ?? scene.palette.line;
  if (kind === "phases") return tint(name === "Collect" ? 60 : 100, scene.dark, 0.9);
  const hue = KIND_HUES[kind];
  return hue === undefined ? colourOfName(name, scene.dark) : tint(hue, scene.dark, 0.85);
}

function paintHatch(context: Context, left: number, right: number, box: LevelBox): void {
  context.beginPath();
  for (let x = Math.max(right - 28, left); x + 4 <= right; x += 4) {
    context.moveTo(x, box.y + box.height - 1);
    context.lineTo(x + 4, box.y);
  }
  context.stroke();
}

function paintInstant(context: Context, x: number, box: LevelBox): void {
  const y = box.y + box.height / 2;
  context.beginPath();
  context.moveTo(x, y - 5);
  context.lineTo(x + 3, y);
  context.lineTo(x, y + 5);
  context.lineTo(x - 3, y);
  context.fill();
}

/** A change of colour costs more than a rectangle, so the thin ones of a row are drawn together, a colour at a time. */
interface Brush {
  readonly colour: string;
  /** Left, top, width and height of each. */
  readonly thin: number[];
}

interface Brushes {
  readonly byColour: Map<string, Brush>;
  /** By the kind of track, and then by the tile's names. */
  readonly byName: Partial<Record<string, Brush[]>>;
  /** Stretches of small bars of one name, which share a label. */
  readonly runs: { name: string; left: number; right: number; y: number; isFaded: boolean }[];
}

function brushOf(brushes: Brushes, colour: string): Brush {
  const brush = brushes.byColour.get(colour) ?? { colour, thin: [] };
  brushes.byColour.set(colour, brush);
  return brush;
}

function paintThin(context: Context, { palette }: Scene, brushes: Brushes): void {
  for (const { colour, thin } of brushes.byColour.values()) {
    if (thin.length > 0) context.fillStyle = colour;
    for (let i = 0; i < thin.length; i += 4) context.fillRect(thin[i], thin[i + 1], thin[i + 2], thin[i + 3]);
    thin.length = 0;
  }
  for (const { name, left, right, y, isFaded } of brushes.runs.splice(0)) {
    context.fillStyle = isFaded ? palette.faint : palette.ink;
    fillLabel(context, shortName(name), Math.max(left, 0), right, y);
  }
}

function paintBars(context: Context, scene: Scene, tile: Tile, box: LevelBox, brushes: Brushes): void {
  const { kind } = scene.all.tracks[box.track];
  const { shift, scale } = tileTransform(tile, scene.view, scene.widthCssPx);
  const [first, end] = tile.ranges.get(`${box.track}.${box.depth}`) ?? [0, 0];
  const { floats, words } = tile;
  const known = (brushes.byName[kind] ??= new Array<Brush>(tile.names.length));
  let [runName, runLeft, runRight] = [-1, 0, 0];
  const endRun = (): void => {
    if (runRight - runLeft < 60 || box.height <= 12 || kind === "core") return;
    const isFaded = known[runName].colour === scene.palette.band;
    brushes.runs.push({
      name: tile.names[runName],
      left: runLeft,
      right: runRight,
      y: box.y + box.height / 2,
      isFaded,
    });
  };
  context.strokeStyle = scene.palette.bad;
  for (let at = first; at < end; at += WORDS_PER_ITEM) {
    const word = words[at + NAME];
    const left = Math.max(shift + scale * floats[at + LEFT], -2);
    const right = Math.min(shift + scale * floats[at + RIGHT], scene.widthCssPx + 2);
    const [width, name] = [right - left, word >>> FLAG_BITS];
    if (width < 0) continue;
    const { colour, thin } = (known[name] ??= brushOf(brushes, colourOf(scene, kind, tile.names[name])));
    if (floats[at + VALUE] === 0 && !(word & IS_SEVERAL) && kind !== "samples") {
      context.fillStyle = colour;
      paintInstant(context, left, box);
    } else if (width < 3 || word & IS_SEVERAL) {
      // A mostly idle core or thread would otherwise look busy from afar.
      const isGauge = word & IS_SEVERAL && (kind === "core" || (kind === "states" && tile.names[name] !== "Asleep"));
      const height = isGauge ? Math.ceil(((box.height - 1) * (((word >>> BUSY_SHIFT) & 7) + 1)) / 8) : box.height - 1;
      thin.push(
        Math.floor(left),
        box.y + box.height - 1 - height,
        Math.max(Math.ceil(right) - Math.floor(left), 1),
        height,
      );
    } else {
      context.fillStyle = colour;
      context.fillRect(left, box.y, width - 0.5, box.height - 1);
    }
    if (name !== runName || left - runRight > 4 || width > 26) {
      endRun();
      [runName, runLeft] = [name, width > 26 ? right : left];
    }
    runRight = right;
    if (word & IS_REPAIRED) paintHatch(context, Math.min(left, right - 4), right, box);
    if (word & IS_CRITICAL && width >= 3) {
      context.fillStyle = scene.palette.bad;
      context.fillRect(left, box.y + box.height - 3, width - 0.5, 2);
    }
    if (width > 26 && box.height > 12 && !(word & IS_SEVERAL)) {
      context.fillStyle = colour === scene.palette.band ? scene.palette.faint : scene.palette.ink;
      fillLabel(context, shortName(tile.names[name]), Math.max(left, 0), right, box.y + box.height / 2);
    }
  }
  endRun();
}

function paintCounter(context: Context, scene: Scene, tile: Tile, box: LevelBox): void {
  const { least, most } = scene.all.tracks[box.track];
  const { shift, scale } = tileTransform(tile, scene.view, scene.widthCssPx);
  const [first, end] = tile.ranges.get(`${box.track}.0`) ?? [0, 0];
  const y = (value: number): number =>
    box.y + box.height - 1 - ((value - least) / (most - least || 1)) * (box.height - 3);
  if (first === end) return;
  const line = new Path2D();
  for (let at = first; at < end; at += WORDS_PER_ITEM) {
    line.lineTo(shift + scale * tile.floats[at + LEFT], y(tile.floats[at + VALUE]));
    line.lineTo(shift + scale * tile.floats[at + RIGHT], y(tile.floats[at + VALUE]));
  }
  const area = new Path2D(line);
  area.lineTo(shift + scale * tile.floats[end - WORDS_PER_ITEM + RIGHT], y(0));
  area.lineTo(shift + scale * tile.floats[first + LEFT], y(0));
  context.fillStyle = scene.palette.wash;
  context.fill(area);
  context.strokeStyle = scene.palette.accent;
  context.stroke(line);
  const label = least < 0 ? `${formatAmount(least, "")} to ${formatAmount(most, "")}` : formatAmount(most, "");
  context.fillStyle = `${scene.palette.page}d0`;
  context.fillRect(0, box.y, context.measureText(label).width + 8, 13);
  context.fillStyle = scene.palette.faint;
  context.fillText(label, 4, box.y + 7);
}

function paintRow(context: Context, scene: Scene, row: Row, brushes: Brushes): void {
  const { palette, widthCssPx, tile } = scene;
  const y = rowY(row, scene.scrollCssPx);
  context.fillStyle = row.block ? palette.page : palette.band;
  if (row.pinned || !row.block) context.fillRect(0, y, widthCssPx, row.height);
  context.fillStyle = palette.line;
  context.fillRect(0, y + row.height - 1, widthCssPx, 1);
  if (row.isOnPath) paintSteps(context, scene, row);
  if (!tile) return;
  for (const box of levelsBetween(row, scene.scrollCssPx, 0, scene.heightCssPx)) {
    const { kind } = scene.all.tracks[box.track];
    if (kind === "counter") paintCounter(context, scene, tile, box);
    else paintBars(context, scene, tile, box, brushes);
  }
  paintThin(context, scene, brushes);
}

/** In its own process, an engine frame gets a line and a graphic one a dashed line, where they are far enough apart to tell. */
function paintFrameEdges(context: Context, scene: Scene, tile: Tile, rows: readonly Row[]): boolean {
  const { shift, scale } = tileTransform(tile, scene.view, scene.widthCssPx);
  let any = false;
  context.strokeStyle = `${scene.palette.faint}90`;
  for (const [level, [first, end]] of tile.ranges) {
    const track = scene.all.tracks[parseInt(level)];
    if (track.kind !== "frames" || (end - first) / WORDS_PER_ITEM > tile.widthPx / 40) continue;
    const own = rows.filter((row) => row.group.key === `p${track.upid}`);
    if (own.length === 0) continue;
    const [top, bottom] = [
      rowY(own[0], scene.scrollCssPx),
      rowY(own[own.length - 1], scene.scrollCssPx) + own[own.length - 1].height,
    ];
    context.setLineDash(track.name === "Frames" ? [] : [3, 4]);
    context.beginPath();
    for (let at = first; at < end; at += WORDS_PER_ITEM) {
      const x = Math.round(shift + scale * tile.floats[at + LEFT]) + 0.5;
      context.moveTo(x, top);
      context.lineTo(x, bottom);
      any = true;
    }
    context.stroke();
  }
  context.setLineDash([]);
  return any;
}

function paintArrow(context: Context, scene: Scene, arrow: Arrow): void {
  const [y0, y1] = [arrow.from, arrow.to].map(({ track, depth }) => {
    const [row, box] = [scene.layout.rowOfTrack.get(track), levelBox(scene.layout, scene.scrollCssPx, track, depth)];
    return row && box && yInSight(scene, row, box.y + box.height / 2);
  });
  if (y0 === undefined || y1 === undefined) return;
  const [x0, x1] = [xOf(scene, arrow.from_ts), xOf(scene, arrow.to_ts)];
  if (x1 < 0 || x0 > scene.widthCssPx) return;
  const bend = Math.min(Math.max(Math.abs(x1 - x0) / 2, 14), 80);
  const isOwn = [arrow.from, arrow.to].some(
    (bar) =>
      bar.track === scene.selected?.track && bar.depth === scene.selected.depth && bar.index === scene.selected.index,
  );
  context.strokeStyle = context.fillStyle = arrow.critical
    ? scene.palette.bad
    : isOwn
      ? scene.palette.ink
      : `${scene.palette.faint}70`;
  context.lineWidth = arrow.critical || isOwn ? 1.6 : 1;
  context.beginPath();
  context.moveTo(x0, y0);
  context.bezierCurveTo(x0 + bend, y0, x1 - bend - 4, y1, x1 - 4, y1);
  context.stroke();
  context.fill(new Path2D(`M${x1} ${y1}l-6 -3.500v7z`));
  context.lineWidth = 1;
}

function paintRange(context: Context, scene: Scene, range: Viewport, rows: readonly Row[]): void {
  const [left, right] = [xOf(scene, range.startNs), xOf(scene, range.startNs + range.spanNs)];
  context.fillStyle = scene.palette.wash;
  if (scene.rangeUtids.size === 0) context.fillRect(left, 0, right - left, scene.heightCssPx);
  for (const row of rows) {
    if (row.block && scene.rangeUtids.has(row.block.utid))
      context.fillRect(left, rowY(row, scene.scrollCssPx), right - left, row.height);
  }
  context.fillStyle = scene.palette.accent;
  for (const x of [left, right]) context.fillRect(Math.round(x), 0, 1, scene.heightCssPx);
}

function paintSelected(context: Context, scene: Scene, bar: Bar): void {
  const box = levelBox(scene.layout, scene.scrollCssPx, bar.track, bar.depth);
  if (!box) return;
  const [left, right] = [xOf(scene, bar.ts), xOf(scene, BigInt(bar.ts) + BigInt(bar.dur))];
  const spare = right - left < 4 ? 4 : 0;
  context.strokeStyle = scene.palette.ink;
  context.lineWidth = 2;
  context.strokeRect(left - spare, box.y, right - left + 2 * spare, box.height - 1);
  context.lineWidth = 1;
}

/** The pinned rows, or the others. Neither reaches into the other's part of the screen. */
function paintRows(context: Context, scene: Scene, arePinned: boolean, brushes: Brushes): void {
  const { pinnedHeight } = scene.layout;
  const [top, bottom] = arePinned ? [0, pinnedHeight] : [pinnedHeight, scene.heightCssPx];
  const rows = rowsSeen(scene.layout, scene.scrollCssPx, top, bottom);
  context.save();
  if (pinnedHeight > 0) context.clip(new Path2D(`M0 ${top}H${scene.widthCssPx}V${bottom}H0z`));
  if (!arePinned && (!scene.tile || !paintFrameEdges(context, scene, scene.tile, rows))) {
    context.fillStyle = scene.palette.band;
    for (const ns of ticks(scene.view, scene.widthCssPx, scene.originNs).timesNs)
      context.fillRect(Math.round(xOf(scene, ns)), 0, 1, scene.heightCssPx);
  }
  for (const row of rows) paintRow(context, scene, row, brushes);
  if (scene.range) paintRange(context, scene, scene.range, rows);
  if (scene.selected && scene.layout.rowOfTrack.get(scene.selected.track)?.pinned === arePinned)
    paintSelected(context, scene, scene.selected);
  context.fillStyle = scene.palette.faint;
  if (arePinned) context.fillRect(0, bottom - 1, scene.widthCssPx, 1);
  context.restore();
}

export function paintScene(context: Context, scene: Scene): void {
  const brushes: Brushes = { byColour: new Map(), byName: {}, runs: [] };
  paintRows(context, scene, false, brushes);
  if (scene.layout.pinnedHeight > 0) paintRows(context, scene, true, brushes);
  context.beginPath();
  for (const { ts, dur } of scene.all.losses)
    context.rect(
      xOf(scene, ts),
      0,
      Math.max(xOf(scene, BigInt(ts) + BigInt(dur)) - xOf(scene, ts), 1),
      scene.heightCssPx,
    );
  context.fillStyle = scene.palette.badWash;
  context.fill();
  for (const arrow of scene.arrows) paintArrow(context, scene, arrow);
  paintHandovers(context, scene);
}
