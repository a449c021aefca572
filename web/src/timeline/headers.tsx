/** The names and controls at the left of the rows that are on the screen. */
import type { JSX, RefObject } from "preact";
import { useMemo } from "preact/hooks";
import { type Answer, route } from "../api";
import { formatShare } from "../format";
import { useKeptScroll } from "../parts/kept_scroll";
import { latest, useRemote } from "../remote";
import type { Session } from "../session";
import { listToggled } from "../state";
import { type Row as TableRow, rowsOf } from "../table";
import { type Block, closing, depthsOf, PATH_LANE, type Row, rowsSeen, rowY, type Tracks } from "./layout";
import type { Scene } from "./scene";

interface Props {
  readonly session: Session;
  readonly all: Tracks;
  readonly row: Row;
  /** Its top, and the top of what can be seen, in the box that holds it. */
  readonly y: number;
  readonly sightY: number;
  /** The thread's row of `weft runtime`. */
  readonly runtime: TableRow | undefined;
}

/** A row's header is made anew when it is pinned or unpinned, or not at all if that takes it off the screen. */
function focusPin(key: string): void {
  const element =
    document.querySelector<HTMLElement>(`[data-pin="${key}"]`) ?? document.querySelector<HTMLElement>(".screen canvas");
  element?.focus({ preventScroll: true });
}

function Controls({
  session,
  all,
  row,
  block,
}: Pick<Props, "session" | "all" | "row"> & { readonly block: Block }): JSX.Element {
  const { state } = session;
  const name = `${block.title} ${block.tid}`.trim();
  const deepest = Math.max(...block.tracks.map((track) => all.tracks[track].depth));
  const limit = (text: string): void => {
    const depths = depthsOf(state.depths).set(block.key, Number(text) || deepest);
    session.gesture({ depths: [...depths].map((entry) => entry.join(":")).join() });
  };
  return (
    <span class="controls">
      {deepest > 1 && !row.closed && (
        <input
          type="number"
          min={1}
          max={deepest}
          aria-label={`Depth of ${name}`}
          title="Levels to show"
          value={Math.max(...row.lanes.map((lane) => lane.depth))}
          onChange={(event) => limit(event.currentTarget.value)}
        />
      )}
      <button
        aria-label={`${row.pinned ? "Unpin" : "Pin"} ${name}`}
        data-pin={block.key}
        onClick={() => {
          session.go({ pinned: listToggled(state.pinned, block.key) });
          requestAnimationFrame(() => focusPin(block.key));
        }}
      >
        {row.pinned ? "Unpin" : "Pin"}
      </button>
      <button
        aria-label={`Hide ${name}`}
        onClick={() => {
          session.go({ hidden: listToggled(state.hidden, block.key) });
          document.querySelector<HTMLElement>(".screen canvas")?.focus();
        }}
      >
        Hide
      </button>
    </span>
  );
}

function Shares({ runtime }: { readonly runtime: TableRow }): JSX.Element {
  const [gc, jit, other] = [runtime.gc_share, runtime.jit_share, runtime.other_share].map(Number);
  const text = `GC ${formatShare(gc)}, JIT ${formatShare(jit)}, other ${formatShare(other)}`;
  return (
    <span class="shares" role="img" aria-label={text} title={text}>
      <i style={{ flexGrow: 100 * gc }} />
      <i style={{ flexGrow: 100 * jit }} />
      <i style={{ flexGrow: 100 * other }} />
    </span>
  );
}

function Header({ session, all, row, y, sightY, runtime }: Props): JSX.Element {
  const { block, group } = row;
  const stuck = block ? Math.min(Math.max(sightY - y, 0), row.height - 22) : 0;
  const canClose = !block || block.tracks.length > 1 || all.tracks[block.tracks[0]].depth > 1;
  const lanes = row.lanes.map(({ track, offset, depth, levelHeight }) => {
    const { name, depth: levels } = all.tracks[track];
    const cut = depth < levels && !row.closed ? ` +${levels - depth} deeper` : "";
    return { offset, end: offset + depth * levelHeight, title: (block?.utid === -1 ? "" : name || "Slices") + cut };
  });
  if (row.isOnPath) lanes.unshift({ offset: 0, end: PATH_LANE.height, title: "Path" });
  const beside = lanes
    .filter(({ offset, end, title }) => title && offset <= stuck + 18 && end > stuck)
    .map(({ title }) => title)
    .join(", ");
  return (
    <div class={`header ${block ? "" : "group"} ${row.pinned ? "pinned" : ""}`} style={{ top: y, height: row.height }}>
      {lanes.map(
        ({ offset, title }) =>
          offset > stuck + 18 && (
            <small key={offset} style={{ top: offset }}>
              {title}
            </small>
          ),
      )}
      <div class="title" style={{ top: stuck }}>
        <button
          class="name"
          disabled={!canClose}
          aria-expanded={canClose ? !row.closed : undefined}
          title={block ? `${block.title} ${block.tid} in ${group.title}` : group.title}
          onClick={() => session.go(closing(session.state, [(block ?? group).key], !row.closed))}
        >
          <span>{(block ?? group).title}</span> <span class="faint">{block?.tid}</span>
        </button>
        {beside && <small title={beside}>{beside}</small>}
        {runtime && <Shares runtime={runtime} />}
        {block && <Controls session={session} all={all} row={row} block={block} />}
      </div>
    </div>
  );
}

/** The pinned rows' headers are in a box of their own, which scrolls where those rows do not fit. */
export function Headers({
  session,
  scene,
  pins,
}: {
  readonly session: Session;
  readonly scene: Scene;
  readonly pins: RefObject<HTMLDivElement>;
}): JSX.Element {
  const { all, layout, scrollCssPx } = scene;
  const { counts } = session.trace;
  const runtime = latest(
    useRemote<Answer<"threads">>(
      (counts.gc ?? counts.jit)
        ? route("run", { command: "runtime", tables: "threads", plain: 1, limit: 20000 })
        : undefined,
    ),
  );
  const shares = useMemo(
    () => new Map((runtime ? rowsOf(runtime.tables.threads) : []).map((row) => [row.utid, row])),
    [runtime],
  );
  useKeptScroll(pins, session.state.pinnedScroll, (pinnedScroll) => session.adjust({ pinnedScroll }));
  const headers = (fromY: number, toY: number, shift: number): JSX.Element[] =>
    rowsSeen(layout, scrollCssPx, fromY, toY).map((row) => (
      <Header
        key={(row.block ?? row.group).key}
        session={session}
        all={all}
        row={row}
        y={rowY(row, scrollCssPx) + shift}
        sightY={fromY + shift}
        runtime={row.block && shares.get(row.block.utid)}
      />
    ));
  return (
    <>
      <div class="pins" ref={pins} style={{ height: layout.pinnedHeight }}>
        <div style={{ height: layout.pinnedContent }}>{headers(0, layout.pinnedHeight, layout.pinnedScroll)}</div>
      </div>
      <div class="headers" style={{ clipPath: `inset(${layout.pinnedHeight}px 0 0)` }}>
        {headers(layout.pinnedHeight, scene.heightCssPx, 0)}
      </div>
    </>
  );
}
