/** All that the timeline's canvas shows. */
import type { Arrow, Bar } from "../api";
import type { Palette } from "../colour";
import type { Size } from "../parts/canvas";
import type { Layout, Row, Tracks } from "./layout";
import type { Step } from "./path";
import type { Tile } from "./tile";
import { timeToCssPx, type Viewport } from "./viewport";

export interface Scene extends Size {
  readonly all: Tracks;
  readonly layout: Layout;
  readonly scrollCssPx: number;
  readonly view: Viewport;
  readonly originNs: bigint;
  readonly tile: Tile | undefined;
  readonly palette: Palette;
  readonly dark: boolean;
  /** In lower case. Bars whose names lack it fade. */
  readonly find: string;
  readonly selected: Bar | undefined;
  readonly arrows: readonly Arrow[];
  /** Of the critical path, and the key of the one that is selected. */
  readonly steps: readonly Step[];
  readonly step: string;
  readonly range: Viewport | undefined;
  /** Empty for all. */
  readonly rangeUtids: ReadonlySet<number>;
}

export function xOf(scene: Scene, ns: bigint | string): number {
  return Math.min(Math.max(timeToCssPx(scene.view, scene.widthCssPx, BigInt(ns)), -1e5), 1e5);
}

/** A place in a row, moved to the edge of the pinned rows if it lies on the wrong side of that. */
export function yInSight({ layout }: Scene, row: Row, y: number): number {
  if (layout.pinnedHeight === 0) return y;
  return row.pinned ? Math.min(y, layout.pinnedHeight) : Math.max(y, layout.pinnedHeight);
}
