/** Some levels over a window of time, at about one item a pixel, in the server's own bytes. */
import { timeToCssPx, type Viewport } from "./viewport";

export const WORDS_PER_ITEM = 5;
export const [LEFT, RIGHT, VALUE, INDEX, NAME] = [0, 1, 2, 3, 4];
export const [IS_SEVERAL, IS_REPAIRED, IS_CRITICAL, BUSY_SHIFT, FLAG_BITS] = [1, 2, 4, 3, 6];

export interface TileRequest {
  readonly view: Viewport;
  readonly widthPx: number;
  /** Each as TRACK.DEPTH. */
  readonly levels: readonly string[];
}

export interface Tile extends TileRequest {
  /** The first word of each level, and the word after its last. */
  readonly ranges: ReadonlyMap<string, readonly [number, number]>;
  readonly floats: Float32Array;
  readonly words: Uint32Array;
  readonly names: readonly string[];
}

export interface Item {
  readonly index: number;
  readonly name: string;
  readonly value: number;
  readonly flags: number;
  readonly leftCssPx: number;
  readonly rightCssPx: number;
}

export function tileOf(request: TileRequest, bytes: ArrayBuffer): Tile {
  const words = new Uint32Array(bytes, 0, bytes.byteLength >> 2);
  let end = 0;
  const ranges = new Map(
    request.levels.map((level) => [level, [end + 1, (end += 1 + words[end] * WORDS_PER_ITEM)] as const]),
  );
  const names = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4 * end))) as string[];
  return { ...request, ranges, words, floats: new Float32Array(bytes, 0, end), names };
}

/** From the tile's pixels to those of a view that may have moved since. */
export function tileTransform(tile: Tile, view: Viewport, widthCssPx: number): { shift: number; scale: number } {
  return {
    shift: timeToCssPx(view, widthCssPx, tile.view.startNs),
    scale: (Number(tile.view.spanNs) / tile.widthPx / Number(view.spanNs)) * widthCssPx,
  };
}

/** The nearest within `reachCssPx`; of two that hold the place, the narrower. */
export function itemAt(
  tile: Tile,
  level: string,
  view: Viewport,
  widthCssPx: number,
  xCssPx: number,
  reachCssPx = 3,
): Item | undefined {
  const { shift, scale } = tileTransform(tile, view, widthCssPx);
  const [first, end] = tile.ranges.get(level) ?? [0, 0];
  let best: Item | undefined;
  let bestDistance = reachCssPx;
  for (let at = first; at < end; at += WORDS_PER_ITEM) {
    const [leftCssPx, rightCssPx] = [shift + scale * tile.floats[at + LEFT], shift + scale * tile.floats[at + RIGHT]];
    const distance = Math.max(leftCssPx - xCssPx, xCssPx - Math.max(rightCssPx, leftCssPx + 1), 0);
    if (
      distance > bestDistance ||
      (best && distance === bestDistance && rightCssPx - leftCssPx >= best.rightCssPx - best.leftCssPx)
    )
      continue;
    const word = tile.words[at + NAME];
    best = {
      index: tile.words[at + INDEX],
      name: tile.names[word >>> FLAG_BITS],
      value: tile.floats[at + VALUE],
      flags: word & 7,
      leftCssPx,
      rightCssPx,
    };
    bestDistance = distance;
  }
  return best;
}
