/** A window of time. Epoch nanoseconds pass 2^53, so times stay bigint and only differences become numbers. */

export interface Viewport {
  readonly startNs: bigint;
  readonly spanNs: bigint;
}

const LEAST_SPAN_NS = 20n;

function within(value: bigint, least: bigint, most: bigint): bigint {
  return value > most ? most : value < least ? least : value;
}

function times(ns: bigint, factor: number): bigint {
  return BigInt(Math.round(Number(ns) * factor));
}

export function timeToCssPx(view: Viewport, widthCssPx: number, timeNs: bigint): number {
  return (Number(timeNs - view.startNs) / Number(view.spanNs)) * widthCssPx;
}

export function cssPxToTime(view: Viewport, widthCssPx: number, xCssPx: number): bigint {
  return view.startNs + times(view.spanNs, xCssPx / widthCssPx);
}

export function clamped(view: Viewport, whole: Viewport): Viewport {
  const spanNs = within(view.spanNs < LEAST_SPAN_NS ? LEAST_SPAN_NS : view.spanNs, 1n, whole.spanNs);
  return { startNs: within(view.startNs, whole.startNs, whole.startNs + whole.spanNs - spanNs), spanNs };
}

/** The time at `anchor`, a share of the width, stays where it is. */
export function zoomed(view: Viewport, factor: number, anchor: number, whole: Viewport): Viewport {
  const { spanNs } = clamped({ ...view, spanNs: times(view.spanNs, factor) + BigInt(Math.sign(factor - 1)) }, whole);
  return clamped({ startNs: view.startNs + times(view.spanNs - spanNs, anchor), spanNs }, whole);
}

export function panned(view: Viewport, share: number, whole: Viewport): Viewport {
  return clamped({ ...view, startNs: view.startNs + times(view.spanNs, share) }, whole);
}

/** With some room on both sides. An instant gets a thousandth of the whole. */
export function around(startNs: bigint, spanNs: bigint, whole: Viewport): Viewport {
  const marginNs = spanNs > 0n ? spanNs / 4n : whole.spanNs / 2000n;
  return clamped({ startNs: startNs - marginNs, spanNs: spanNs + 2n * marginNs }, whole);
}

export function between(aNs: bigint, bNs: bigint): Viewport {
  return aNs < bNs ? { startNs: aNs, spanNs: bNs - aNs } : { startNs: bNs, spanNs: aNs - bNs || 1n };
}

export function viewportKey(view: Viewport): string {
  return `${view.startNs}_${view.startNs + view.spanNs}`;
}

export function viewportOfKey(key: string): Viewport | undefined {
  const match = /^(-?\d+)_(-?\d+)$/.exec(key);
  return match ? between(BigInt(match[1]), BigInt(match[2])) : undefined;
}

export function windowParameters(view: Viewport | undefined): { start?: bigint; end?: bigint } {
  return view ? { start: view.startNs, end: view.startNs + view.spanNs } : {};
}

/** The least of 1, 2, 5, 10 and so on that crosses the span in that many steps. */
export function roundStep(spanNs: bigint, mostSteps: number): bigint {
  for (let power = 1n; ; power *= 10n) {
    const step = [power, 2n * power, 5n * power].find(
      (one) => one * BigInt(Math.max(Math.floor(mostSteps), 1)) >= spanNs,
    );
    if (step) return step;
  }
}

/** Round times from the origin. */
export function ticks(view: Viewport, widthCssPx: number, originNs: bigint): { stepNs: bigint; timesNs: bigint[] } {
  const stepNs = roundStep(view.spanNs, widthCssPx / 100);
  const timesNs = [];
  for (
    let ns = originNs + ((view.startNs - originNs) / stepNs) * stepNs;
    ns <= view.startNs + view.spanNs;
    ns += stepNs
  ) {
    if (ns >= view.startNs) timesNs.push(ns);
  }
  return { stepNs, timesNs };
}

/** Of anything that has a `ts` and a `dur`. */
export function spanOfRow(row: {
  readonly ts?: string | number | null;
  readonly dur?: string | number | null;
}): Viewport {
  return { startNs: BigInt(row.ts ?? 0), spanNs: BigInt(row.dur ?? 0) };
}
