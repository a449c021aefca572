/** The timeline: a canvas of tracks under real headers, in a box that scrolls. */
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Arrow, askJson, type BarDetails, placeKey, placeOfKey, route } from "../api";
import { paletteOf } from "../colour";
import { Canvas, useSize } from "../parts/canvas";
import { useKeptScroll } from "../parts/kept_scroll";
import { Await, Tip, type TipText } from "../parts/notice";
import { latest, useRemote } from "../remote";
import { NO_SELECTION, selecting, type Session } from "../session";
import { listOf } from "../state";
import { rowAt } from "../table";
import { BarPanel, RangePanel } from "./details";
import { useDoubleClick } from "./double_click";
import { type Drag, followDrag } from "./drag";
import { Headers } from "./headers";
import { neighbour, useKeys } from "./keys";
import {
  groupsOf,
  layoutOf,
  levelBox,
  levelsBetween,
  PATH_LANE,
  rowsBetween,
  scrollingTo,
  skippedTracks,
  type Tracks,
  uncovering,
} from "./layout";
import { paintScene } from "./paint";
import { Panel } from "./panel";
import { laneTop, type PathSummary, type Step, stepOfKey } from "./path";
import { PathPanel, type StepDetails, StepPanel } from "./path_panel";
import { draftOf, fitHit, hitAt, selectHit, tipOf, windowAfterWheel } from "./pointer";
import type { Scene } from "./scene";
import { FrameChart, Minimap, Ruler } from "./strips";
import type { TileRequest } from "./tile";
import { Toolbar } from "./toolbar";
import { useTile } from "./use_tile";
import { clamped, panned, type Viewport, viewportKey, viewportOfKey, windowParameters } from "./viewport";

const HEADER_CSS_PX = 250;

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

/** An arrow key selects the next bar that way, and pans to it if it is out of sight. */
function selectNeighbour(session: Session, scene: Scene, event: KeyboardEvent): void {
  if (!event.key.startsWith("Arrow") || event.altKey) return;
  event.preventDefault();
  const { view } = scene;
  const next = neighbour(scene, event.key);
  if (!next) return;
  askJson<BarDetails>(route("bar", { place: placeKey(next) })).then(
    ({ place: bar }) => {
      const isSeen = BigInt(bar.ts) < view.startNs + view.spanNs && BigInt(bar.ts) + BigInt(bar.dur) > view.startNs;
      session.gesture({
        ...selecting(bar),
        window: viewportKey(isSeen ? view : panned({ ...view, startNs: BigInt(bar.ts) }, -0.5, session.whole)),
      });
    },
    () => undefined /* It is past the level's last bar. */,
  );
}

function Loaded({ session, all }: { readonly session: Session; readonly all: Tracks }): JSX.Element {
  const { state, whole, trace } = session;
  const [scroller, pins] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const anchor = useRef(0.5);
  const box = useSize(scroller);
  const size = { widthCssPx: Math.max(box.widthCssPx - HEADER_CSS_PX, 0), heightCssPx: box.heightCssPx };
  const [draft, setDraft] = useState<{ range: Viewport; utids: string }>();
  const [tip, setTip] = useState<TipText>();
  const [panelCssPx, setPanel] = useState(Math.round(innerHeight * 0.3));
  const view = clamped(viewportOfKey(state.window) ?? whole, whole);
  const range = viewportOfKey(state.range);

  const path = useRemote<PathSummary>(state.path ? route("path", { path: state.path }) : undefined);
  const summary = path.state === "ready" ? path.value : undefined;
  const width = Math.min(Math.max(size.widthCssPx, 1), 8192);
  const steps = latest(
    useRemote<Step[]>(summary && route("steps", { path: state.path, ...windowParameters(view), width }), 30),
  );
  const stepPlace = state.path ? stepOfKey(state.step) : undefined;
  const step = useRemote<StepDetails>(stepPlace && route("step", { path: state.path, ...stepPlace }));

  const groups = useMemo(() => groupsOf(all), [all]);
  const frameTracks = useMemo(
    () => all.tracks.flatMap((track, index) => (track.kind === "frames" ? [index] : [])).slice(0, 8),
    [all],
  );
  const pathUtids = useMemo(() => summary && new Set(summary.utids), [summary]);
  const wanted = { ...state, pathUtids, mostPinnedCssPx: state.pinned ? Math.floor(size.heightCssPx / 2) : 0 };
  const listed = [groups, pathUtids, state.hidden, state.pinned, state.filter, state.others];
  const layout = useMemo(
    () => layoutOf(all, groups, wanted),
    [...listed, state.opened, state.closed, state.depths, state.pinnedScroll, wanted.mostPinnedCssPx],
  );
  const skipped = useMemo(() => skippedTracks(all, groups, wanted), listed);
  const scrollCssPx = Math.max(Math.min(Number(state.scroll) || 0, layout.height - size.heightCssPx), 0);
  useKeptScroll(scroller, state.scroll, (scroll) => session.adjust({ scroll }));

  const place = placeOfKey(state.place);
  const details = useRemote<BarDetails>(place && route("bar", { place: state.place }));
  const chosen = details.state === "ready" ? details.value : undefined;
  const hasArrows = Boolean(trace.counts.flow ?? trace.counts.task_edge ?? trace.counts.thread_state);
  const arrows = latest(
    useRemote<{ arrows: Arrow[]; omitted: boolean }>(
      hasArrows && !state.arrows && !state.path ? route("arrows", windowParameters(view)) : undefined,
      120,
    ),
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
    steps: steps ?? [],
    step: state.step,
    range: draft?.range ?? range,
    rangeUtids: new Set(listOf(draft?.utids ?? state.utids).map(Number)),
  };
  const request = tileRequest(setting, frameTracks);
  const scene: Scene = { ...setting, tile: useTile(request, session.complain) };
  useKeys({ session, scene, anchor });
  useEffect(() => setTip(undefined), [state.window, state.scroll]);

  const level = place && levelBox(layout, scrollCssPx, place.track, place.depth);
  const isReady =
    size.heightCssPx > 0 && !(state.path && path.state === "loading") && !(stepPlace && step.state === "loading");
  useLayoutEffect(() => {
    if (!state.reveal || !isReady) return;
    const uncovered =
      place && !level && state.reveal === "1" && uncovering(all, groups, wanted, place.track, place.depth);
    if (uncovered) return session.adjust({ ...uncovered, reveal: "2" });
    const utid = step.state === "ready" ? Number(rowAt(step.value.steps, 0).utid ?? -1) : -1;
    const row = place ? layout.rowOfTrack.get(place.track) : layout.rowOfThread.get(utid);
    const lane = level ?? (row && { y: laneTop(scene, row), height: PATH_LANE.height });
    session.adjust({
      reveal: "",
      ...(row && lane && scrollingTo(layout, scrollCssPx, scroller.current?.clientHeight ?? 0, row, lane)),
    });
  }, [state.reveal, isReady]);

  const doubleClick = useDoubleClick();
  const show = (next: Viewport): void => session.gesture({ window: viewportKey(next) });
  const onWheel = (event: WheelEvent): void => {
    const { left, top } = scroller.current?.getBoundingClientRect() ?? { left: 0, top: 0 };
    const next = windowAfterWheel(scene, whole, event, event.clientX - left - HEADER_CSS_PX);
    const isOverPins =
      event.clientY >= top && event.clientY < top + layout.pinnedHeight && event.target instanceof HTMLCanvasElement;
    if (next) show(next);
    else if (isOverPins && layout.pinnedContent > layout.pinnedHeight) pins.current?.scrollBy(0, event.deltaY);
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
      session.go({
        ...NO_SELECTION,
        range: viewportKey(draftOf(scene, drag).range),
        utids: draftOf(scene, drag).utids,
      });
    };
    const click = (drag: Drag): void => {
      const hit = hitAt(scene, drag.x, drag.y);
      selectHit(session, hit);
      if (hit.bar ?? hit.step) doubleClick(event, () => fitHit(session, hit));
    };
    const measuring = { move: (drag: Drag) => setDraft(draftOf(scene, drag)), end, click };
    followDrag(event, event.shiftKey || event.button === 1 ? { move: pan } : measuring);
  };

  const panel = useMemo(() => {
    if (place)
      return <Await remote={details}>{(value) => <BarPanel session={session} all={all} details={value} />}</Await>;
    if (stepPlace) return <Await remote={step}>{(value) => <StepPanel session={session} details={value} />}</Await>;
    if (range) return <RangePanel key={state.range} session={session} range={range} />;
    return state.path && <Await remote={path}>{(value) => <PathPanel session={session} summary={value} />}</Await>;
  }, [
    state.place,
    details.state,
    state.step,
    step.state,
    state.path,
    path.state,
    state.range,
    state.utids,
    session.dark,
  ]);
  const strip = { session, all, view, widthCssPx: size.widthCssPx };
  return (
    <div
      class="timeline"
      style={{ "--header": `${HEADER_CSS_PX}px` }}
      aria-busy={(!scene.tile && request.levels.length > 0) || (summary !== undefined && !steps)}
    >
      <Toolbar
        session={session}
        view={view}
        skipped={skipped}
        hasArrows={hasArrows}
        omitsArrows={arrows?.omitted ?? false}
      />
      <div class="zoomable" onWheel={onWheel}>
        <Minimap {...strip} />
        {frameTracks.length > 0 && <FrameChart {...strip} track={frameTracks[0]} />}
        <Ruler {...strip} range={scene.range} onDraft={(next) => setDraft(next && { range: next, utids: "" })} />
        <div class="scroller" ref={scroller}>
          <div style={{ height: Math.max(layout.height, size.heightCssPx) }}>
            <div class="screen" style={{ height: size.heightCssPx }}>
              <Canvas
                size={size}
                paint={(context) => paintScene(context, scene)}
                tabIndex={0}
                role="application"
                aria-label="Tracks"
                onPointerDown={onPointerDown}
                onKeyDown={(event) => selectNeighbour(session, scene, event)}
                onPointerMove={(event) => {
                  anchor.current = event.offsetX / size.widthCssPx;
                  if (event.buttons === 0) setTip(tipOf(scene, event));
                }}
                onPointerLeave={() => setTip(undefined)}
              />
              <Headers session={session} scene={scene} pins={pins} />
              {layout.height === layout.pinnedHeight && state.filter && (
                <p class="nothing faint" style={{ top: layout.height }}>
                  No thread matches.
                </p>
              )}
            </div>
          </div>
        </div>
      </div>
      {panel && (
        <Panel
          heightCssPx={panelCssPx}
          onResize={setPanel}
          onClose={() => session.go((place ?? stepPlace ?? range) ? NO_SELECTION : { path: "" })}
        >
          {panel}
        </Panel>
      )}
      <Tip tip={tip} />
    </div>
  );
}

export function Timeline({ session }: { readonly session: Session }): JSX.Element {
  return <Await remote={useRemote<Tracks>(route("tracks"))}>{(all) => <Loaded session={session} all={all} />}</Await>;
}
