/** What stands above the tracks: the minimap, the chart of frame times, and the ruler. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { askJson, type BarDetails, placeKey, route } from "../api";
import { paletteOf } from "../colour";
import { formatDur, formatTime } from "../format";
import { Canvas } from "../parts/canvas";
import { Tip, tipAt, type TipText } from "../parts/notice";
import { NO_SELECTION, type Session, showBar } from "../session";
import { type Drag, followDrag } from "./drag";
import type { Tracks } from "./layout";
import { INDEX, type Item, itemAt, LEFT, RIGHT, VALUE, WORDS_PER_ITEM } from "./tile";
import { useTile } from "./use_tile";
import { between, clamped, cssPxToTime, panned, ticks, timeToCssPx, type Viewport, viewportKey } from "./viewport";

interface Props {
  readonly session: Session;
  readonly all: Tracks;
  readonly view: Viewport;
  readonly widthCssPx: number;
}

/** Fades what is outside the window. */
function paintWindow(
  context: CanvasRenderingContext2D,
  { session, view, widthCssPx }: Props,
  heightCssPx: number,
): void {
  const [left, right] = [view.startNs, view.startNs + view.spanNs].map((ns) =>
    timeToCssPx(session.whole, widthCssPx, ns),
  );
  if (view.spanNs === session.whole.spanNs) return;
  context.fillStyle = paletteOf(session.dark).veil;
  context.fillRect(0, 0, left, heightCssPx);
  context.fillRect(right, 0, widthCssPx - right, heightCssPx);
  context.strokeStyle = paletteOf(session.dark).accent;
  context.strokeRect(Math.floor(left) + 0.5, 0.5, Math.max(Math.floor(right - left), 1), heightCssPx - 1);
}

export function Minimap(props: Props): JSX.Element {
  const HEIGHT = 30;
  const { session, all, view, widthCssPx } = props;
  const { whole } = session;
  const timeAt = (x: number): bigint => cssPxToTime(whole, widthCssPx, x);
  const paint = (context: CanvasRenderingContext2D): void => {
    const [peak, step] = [Math.max(...all.activity, 1), widthCssPx / all.activity.length];
    context.beginPath();
    all.activity.forEach((count, i) => context.rect(i * step, HEIGHT, step, -(HEIGHT - 3) * Math.sqrt(count / peak)));
    context.fillStyle = paletteOf(session.dark).area;
    context.fill();
    context.fillStyle = paletteOf(session.dark).bad;
    for (const { ts, dur } of all.losses)
      context.fillRect(
        timeToCssPx(whole, widthCssPx, BigInt(ts)),
        0,
        Math.max((Number(dur) / Number(whole.spanNs)) * widthCssPx, 1),
        3,
      );
    paintWindow(context, props, HEIGHT);
  };
  const move = (drag: Drag): void => {
    const holds =
      view.spanNs < whole.spanNs &&
      timeAt(drag.fromX) >= view.startNs &&
      timeAt(drag.fromX) <= view.startNs + view.spanNs;
    const moved = holds
      ? { ...view, startNs: view.startNs + timeAt(drag.x) - timeAt(drag.fromX) }
      : between(timeAt(drag.fromX), timeAt(drag.x));
    session.gesture({ window: viewportKey(clamped(moved, whole)) });
  };
  const click = (drag: Drag): void =>
    session.go({ window: viewportKey(panned({ ...view, startNs: timeAt(drag.x) }, -0.5, whole)) });
  return (
    <div class="strip">
      <span>Activity</span>
      <Canvas
        role="img"
        aria-label="Minimap"
        size={{ widthCssPx, heightCssPx: HEIGHT }}
        paint={paint}
        onPointerDown={(event) => followDrag(event, { move, click })}
      />
    </div>
  );
}

/** Where frames share a pixel, the longest stands for them. One over twice the median is red. */
export function FrameChart(props: Props & { readonly track: number }): JSX.Element {
  const HEIGHT = 44;
  const { session, widthCssPx, track } = props;
  const [tip, setTip] = useState<TipText>();
  const level = `${track}.0`;
  const tile = useTile({ view: session.whole, widthPx: widthCssPx, levels: [level] }, session.complain);
  const [first, end] = tile?.ranges.get(level) ?? [0, 0];
  const starts = Array.from({ length: (end - first) / WORDS_PER_ITEM }, (_, i) => first + i * WORDS_PER_ITEM);
  const durs = starts.map((at) => tile?.floats[at + VALUE] ?? 0).sort((a, b) => a - b);
  const [median, peak] = [durs[durs.length >> 1], durs.at(-1) ?? 0];
  const paint = (context: CanvasRenderingContext2D): void => {
    const palette = paletteOf(session.dark);
    for (const at of starts) {
      if (!tile) break;
      const [left, right] = [LEFT, RIGHT].map((edge) => (tile.floats[at + edge] * widthCssPx) / tile.widthPx);
      context.fillStyle = tile.floats[at + VALUE] > 2 * median ? palette.bad : palette.area;
      context.fillRect(
        left,
        HEIGHT,
        Math.max(right - left - (right - left > 4 ? 1 : 0), 2),
        (-(HEIGHT - 3) * tile.floats[at + VALUE]) / peak,
      );
    }
    paintWindow(context, props, HEIGHT);
  };
  const under = (event: MouseEvent): Item | undefined =>
    tile && itemAt(tile, level, session.whole, widthCssPx, event.offsetX);
  const jump = (index: number | undefined): void => {
    if (index === undefined) return;
    askJson<BarDetails>(route("bar", { place: placeKey({ track, depth: 0, index }) })).then(
      (bar) => showBar(session, bar.place),
      session.complain,
    );
  };
  const worst = (): number | undefined => {
    const at = starts.find((one) => tile?.floats[one + VALUE] === peak);
    return at === undefined ? undefined : tile?.words[at + INDEX];
  };
  return (
    <div class="strip">
      <span>
        Frame times{" "}
        <button class="link" onClick={() => jump(worst())}>
          worst {formatDur(peak)}
        </button>
      </span>
      <Canvas
        role="img"
        aria-label="Frame times"
        size={{ widthCssPx, heightCssPx: HEIGHT }}
        paint={paint}
        onClick={(event) => jump(under(event)?.index)}
        onMouseMove={(event) => {
          const item = under(event);
          setTip(item && tipAt(event, item.name, formatDur(item.value)));
        }}
        onMouseLeave={() => setTip(undefined)}
      />
      <Tip tip={tip} />
    </div>
  );
}

export function Ruler({
  session,
  view,
  widthCssPx,
  range,
  onDraft,
}: Props & {
  readonly range: Viewport | undefined;
  readonly onDraft: (range: Viewport | undefined) => void;
}): JSX.Element {
  const HEIGHT = 22;
  const x = (ns: bigint): number => timeToCssPx(view, widthCssPx, ns);
  const paint = (context: CanvasRenderingContext2D): void => {
    const palette = paletteOf(session.dark);
    const { stepNs, timesNs } = ticks(view, widthCssPx, session.originNs);
    context.fillStyle = palette.faint;
    for (const ns of timesNs) {
      context.fillRect(Math.round(x(ns)), HEIGHT - 6, 1, 6);
      context.fillText(formatTime(ns - session.originNs, stepNs), Math.round(x(ns)) + 4, HEIGHT / 2);
    }
    if (!range || x(range.startNs) > widthCssPx || x(range.startNs + range.spanNs) < 0) return;
    const [left, right] = [Math.max(x(range.startNs), 0), Math.min(x(range.startNs + range.spanNs), widthCssPx)];
    const [label, width] = [formatDur(range.spanNs), Math.max(right - left + 1, 56)];
    context.fillStyle = palette.accent;
    context.fillRect((left + right + 1 - width) / 2, 2, width, HEIGHT - 2);
    context.fillStyle = palette.page;
    context.fillText(label, (left + right - context.measureText(label).width) / 2, HEIGHT / 2 + 1);
  };
  const rangeOf = (drag: Drag): Viewport =>
    between(
      ...([drag.fromX, drag.x].map((at) => cssPxToTime(view, widthCssPx, Math.min(Math.max(at, 0), widthCssPx))) as [
        bigint,
        bigint,
      ]),
    );
  const end = (drag: Drag): void => {
    onDraft(undefined);
    session.go({ ...NO_SELECTION, range: viewportKey(rangeOf(drag)), utids: "" });
  };
  return (
    <div class="strip">
      <span role="status">
        {formatDur(view.spanNs)} from {formatTime(view.startNs - session.originNs, view.spanNs / 100n)}
      </span>
      <Canvas
        role="img"
        aria-label="Ruler"
        size={{ widthCssPx, heightCssPx: HEIGHT }}
        paint={paint}
        onPointerDown={(event) => followDrag(event, { move: (drag) => onDraft(rangeOf(drag)), end })}
      />
    </div>
  );
}
