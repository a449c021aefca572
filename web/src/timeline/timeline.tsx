/** The timeline: a canvas of tracks under real headers, in a box that scrolls. */
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Answer, type Arrow, askJson, type BarDetails, placeKey, placeOfKey, route } from "../api";
import { paletteOf } from "../colour";
import { formatAmount, formatDur } from "../format";
import { Canvas, useSize } from "../parts/canvas";
import { Await, Tip, tipAt, type TipText } from "../parts/notice";
import { latest, useRemote } from "../remote";
import { type Session, showBar } from "../session";
import { listOf } from "../state";
import { rowsOf } from "../table";
import { BarPanel, RangePanel } from "./details";
import { type Drag, followDrag } from "./drag";
import { Header } from "./headers";
import { neighbour, select, useKeys } from "./keys";
import { groupsOf, layoutOf, levelBox, levelsBetween, rowsBetween, type Tracks, uncovering } from "./layout";
import { paintScene, type Scene } from "./paint";
import { FrameChart, Minimap, Ruler } from "./strips";
import { IS_CRITICAL, IS_REPAIRED, IS_SEVERAL, type Item, itemAt, type TileRequest } from "./tile";
import { Toolbar } from "./toolbar";
import { useTile } from "./use_tile";
import {
  between,
  clamped,
  cssPxToTime,
  panned,
  type Viewport,
  viewportKey,
  viewportOfKey,
  windowParameters,
  zoomed,
} from "./viewport";

const HEADER_CSS_PX = 230;

/** A little more than the screen, so that a pan or a scroll shows no gap. Frames are always there for their edges. */
function tileRequest(scene: Omit<Scene, "tile">, frameTracks: readonly number[]): TileRequest {
  const { layout, scrollCssPx, view } = scene;
  const [fromY, toY] = [-120, scene.heightCssPx + 120];
  const shown = rowsBetween(layout, scrollCssPx, fromY, toY).flatMap((row) =>
    levelsBetween(row, scrollCssPx, fromY, toY),
  );
  const levels = new Set([
    ...frameTracks.map((track) => `${track}.0`),
    ...shown.map(({ track, depth }) => `${track}.${depth}`),
  ]);
  const marginNs = view.spanNs / 16n;
  return {
    view: { startNs: view.startNs - marginNs, spanNs: view.spanNs + 2n * marginNs },
    widthPx: Math.min(Math.round(scene.widthCssPx * 1.125), 8192),
    levels: [...levels],
  };
}

function hitAt(scene: Scene, x: number, y: number): (Item & { track: number; depth: number }) | undefined {
  const row = rowsBetween(scene.layout, scene.scrollCssPx, y, y + 0.01).at(-1);
  const box = row && levelsBetween(row, scene.scrollCssPx, y, y + 0.01).at(0);
  const item = box && scene.tile && itemAt(scene.tile, `${box.track}.${box.depth}`, scene.view, scene.widthCssPx, x);
  return item && { ...item, track: box.track, depth: box.depth };
}

function tipOf(scene: Scene, event: MouseEvent): TipText | undefined {
  const hit = hitAt(scene, event.offsetX, event.offsetY);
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
function draftOf(scene: Scene, drag: Drag): { range: Viewport; utids: string } {
  const [from, to] = [drag.fromX, drag.x].map((x) =>
    cssPxToTime(scene.view, scene.widthCssPx, Math.min(Math.max(x, 0), scene.widthCssPx)),
  );
  const [top, bottom] = [Math.min(drag.fromY, drag.y), Math.max(drag.fromY, drag.y) + 0.01];
  const rows = rowsBetween(scene.layout, scene.scrollCssPx, top, bottom).filter(
    (row) => row.pinned || bottom > scene.layout.pinnedHeight,
  );
  return {
    range: between(from, to),
    utids: rows.flatMap(({ block }) => (block && block.utid >= 0 ? [block.utid] : [])).join(),
  };
}

function Loaded({ session, all }: { readonly session: Session; readonly all: Tracks }): JSX.Element {
  const { state, whole, trace } = session;
  const scroller = useRef<HTMLDivElement>(null);
  const anchor = useRef(0.5);
  const box = useSize(scroller);
  const [scrollCssPx, setScroll] = useState(0);
  const [draft, setDraft] = useState<{ range: Viewport; utids: string }>();
  const [tip, setTip] = useState<TipText>();
  const [panelCssPx, setPanel] = useState(Math.round(innerHeight * 0.3));
  const groups = useMemo(() => groupsOf(all), [all]);
  const frameTracks = useMemo(
    () => all.tracks.flatMap((track, index) => (track.kind === "frames" ? [index] : [])).slice(0, 8),
    [all],
  );
  const layout = useMemo(
    () => layoutOf(all, groups, state),
    [groups, state.hidden, state.pinned, state.toggled, state.depths, state.filter],
  );
  const view = clamped(viewportOfKey(state.window) ?? whole, whole);
  const range = viewportOfKey(state.range);
  const size = { widthCssPx: Math.max(box.widthCssPx - HEADER_CSS_PX, 0), heightCssPx: box.heightCssPx };

  const place = placeOfKey(state.place);
  const details = useRemote<BarDetails>(place && route("bar", { place: state.place }));
  const chosen = details.state === "ready" ? details.value : undefined;
  const hasArrows = Boolean(trace.counts.flow ?? trace.counts.task_edge ?? trace.counts.thread_state);
  const arrows = latest(
    useRemote<{ arrows: Arrow[]; omitted: boolean }>(
      hasArrows && !state.arrows ? route("arrows", windowParameters(view)) : undefined,
      120,
    ),
  );
  const runtime = latest(
    useRemote<Answer<"threads">>(
      (trace.counts.gc ?? trace.counts.jit)
        ? route("run", { command: "runtime", tables: "threads", plain: 1, limit: 20000 })
        : undefined,
    ),
  );
  const shares = useMemo(
    () => new Map((runtime ? rowsOf(runtime.tables.threads) : []).map((row) => [row.utid, row])),
    [runtime],
  );

  const setting = {
    ...size,
    all,
    layout,
    scrollCssPx,
    view,
    originNs: session.originNs,
    palette: paletteOf(session.dark),
    dark: session.dark,
    find: state.find.toLowerCase(),
    selected: chosen?.place,
    arrows: [...(arrows?.arrows ?? []), ...(chosen?.arrows ?? [])],
    range: draft?.range ?? range,
    rangeUtids: new Set(listOf(draft?.utids ?? state.utids).map(Number)),
  };
  const scene: Scene = { ...setting, tile: useTile(tileRequest(setting, frameTracks), session.complain) };
  useKeys({ session, scene, anchor });
  useEffect(() => setTip(undefined), [state.window]);

  useEffect(() => {
    if (place && !levelBox(layout, 0, place.track, place.depth))
      session.adjust(uncovering(groups, state, place.track, place.depth));
  }, [state.place]);
  const level = place && levelBox(layout, scrollCssPx, place.track, place.depth);
  useLayoutEffect(() => {
    if (!level || size.heightCssPx === 0 || layout.rowOfTrack.get(level.track)?.pinned) return;
    if (level.y < layout.pinnedHeight || level.y + level.height > size.heightCssPx)
      scroller.current?.scrollBy(0, level.y - (layout.pinnedHeight + size.heightCssPx) / 2);
  }, [state.place, Boolean(level), size.heightCssPx]);

  const show = (next: Viewport): void => session.adjust({ window: viewportKey(next) });
  const onWheel = (event: WheelEvent): void => {
    const perPixel = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 20;
    if (event.ctrlKey || event.metaKey)
      show(
        zoomed(
          view,
          Math.exp(Math.min(Math.max((event.deltaY * perPixel) / 150, -0.5), 0.5)),
          event.offsetX / size.widthCssPx,
          whole,
        ),
      );
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      show(panned(view, ((event.deltaX || event.deltaY) * perPixel) / size.widthCssPx, whole));
    else return;
    event.preventDefault();
  };
  const onPointerDown = (event: PointerEvent): void => {
    if (event.button === 2) return;
    setTip(undefined);
    const pan = (drag: Drag): void => {
      show(panned(view, (drag.fromX - drag.x) / size.widthCssPx, whole));
      scroller.current?.scrollTo(0, scrollCssPx + drag.fromY - drag.y);
    };
    const end = (drag: Drag): void => {
      setDraft(undefined);
      session.go({ range: viewportKey(draftOf(scene, drag).range), utids: draftOf(scene, drag).utids, place: "" });
    };
    const measuring = {
      move: (drag: Drag) => setDraft(draftOf(scene, drag)),
      end,
      click: (drag: Drag) => select(session, hitAt(scene, drag.x, drag.y)),
    };
    followDrag(event, event.shiftKey || event.button === 1 ? { move: pan } : measuring);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const next = neighbour(scene, event.key);
    if (!next) return;
    askJson<BarDetails>(route("bar", { place: placeKey(next) })).then(
      ({ place: bar }) => {
        const isSeen = BigInt(bar.ts) < view.startNs + view.spanNs && BigInt(bar.ts) + BigInt(bar.dur) > view.startNs;
        session.adjust({
          place: placeKey(bar),
          range: "",
          window: viewportKey(isSeen ? view : panned({ ...view, startNs: BigInt(bar.ts) }, -0.5, whole)),
        });
      },
      () => undefined /* It is past the level's last bar. */,
    );
  };

  const panel = useMemo(
    () =>
      place ? (
        <Await remote={details}>{(value) => <BarPanel session={session} all={all} details={value} />}</Await>
      ) : (
        range && <RangePanel key={state.range} session={session} range={range} />
      ),
    [state.place, details.state, state.range, state.utids, session.dark],
  );
  const strip = { session, all, view, widthCssPx: size.widthCssPx };
  return (
    <div
      class="timeline"
      style={{ "--header": `${HEADER_CSS_PX}px` }}
      aria-busy={!scene.tile && layout.rows.length > 0}
    >
      <Toolbar session={session} view={view} hasArrows={hasArrows} omitsArrows={arrows?.omitted ?? false} />
      <Minimap {...strip} />
      {frameTracks.length > 0 && <FrameChart {...strip} track={frameTracks[0]} />}
      <Ruler {...strip} range={scene.range} onDraft={(next) => setDraft(next && { range: next, utids: "" })} />
      <div
        class="scroller"
        ref={scroller}
        onScroll={(event) => {
          setScroll(Math.round(event.currentTarget.scrollTop));
          setTip(undefined);
        }}
      >
        <div style={{ height: Math.max(layout.height, size.heightCssPx) }}>
          <div class="screen" style={{ height: size.heightCssPx }}>
            <Canvas
              size={size}
              paint={(context) => paintScene(context, scene)}
              tabIndex={0}
              role="application"
              aria-label="Tracks"
              onWheel={onWheel}
              onPointerDown={onPointerDown}
              onKeyDown={onKeyDown}
              onDblClick={() => chosen && showBar(session, chosen.place)}
              onPointerMove={(event) => {
                anchor.current = event.offsetX / size.widthCssPx;
                if (event.buttons === 0) setTip(tipOf(scene, event));
              }}
              onPointerLeave={() => setTip(undefined)}
            />
            {rowsBetween(layout, scrollCssPx, 0, size.heightCssPx).map((row) => (
              <Header
                key={(row.block ?? row.group).key}
                session={session}
                all={all}
                row={row}
                scrollCssPx={scrollCssPx}
                pinnedHeight={layout.pinnedHeight}
                runtime={row.block && shares.get(row.block.utid)}
              />
            ))}
            {layout.height === layout.pinnedHeight && state.filter && (
              <p class="nothing faint" style={{ top: layout.height }}>
                No thread matches.
              </p>
            )}
          </div>
        </div>
      </div>
      {panel && (
        <aside class="panel" aria-label="Selection" style={{ height: panelCssPx }}>
          <div
            class="handle"
            role="separator"
            tabIndex={0}
            aria-label="Height of the panel"
            aria-valuenow={panelCssPx}
            onPointerDown={(event) =>
              followDrag(event, { move: (drag) => setPanel(Math.max(panelCssPx + drag.fromY - drag.y, 60)) })
            }
            onKeyDown={(event) =>
              setPanel(
                Math.max(panelCssPx + 40 * (Number(event.key === "ArrowUp") - Number(event.key === "ArrowDown")), 60),
              )
            }
          />
          <button class="close" aria-label="Close the selection" onClick={() => select(session, undefined)}>
            ×
          </button>
          <div class="inside">{panel}</div>
        </aside>
      )}
      <Tip tip={tip} />
    </div>
  );
}

export function Timeline({ session }: { readonly session: Session }): JSX.Element {
  return <Await remote={useRemote<Tracks>(route("tracks"))}>{(all) => <Loaded session={session} all={all} />}</Await>;
}
