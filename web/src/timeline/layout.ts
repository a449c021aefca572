/** Which tracks are shown, and where. A `top` is in CSS pixels from the top of all rows, before scrolling. */
import { listOf, type State } from "../state";

/** In the order in which they are shown, with the height of one level. */
const HEIGHTS = {
  frames: 18,
  core: 20,
  gc: 18,
  phases: 14,
  counter: 40,
  states: 10,
  slices: 18,
  markers: 14,
  jit: 16,
  exceptions: 16,
  locks: 16,
  io: 14,
  tasks: 18,
  samples: 16,
};
const KINDS = Object.keys(HEIGHTS);
const [GROUP_CSS_PX, LEAST_CSS_PX, PAD_CSS_PX] = [26, 22, 3];
export const USUAL_DEPTH = 32;

export interface Track {
  readonly kind: keyof typeof HEIGHTS;
  readonly name: string;
  /** -1 for none. */
  readonly upid: number;
  readonly utid: number;
  readonly depth: number;
  readonly bars: number;
  /** Nanoseconds on a core, for a track of states. */
  readonly running: number;
  readonly least: number;
  readonly most: number;
}

export interface Tracks {
  readonly tracks: readonly Track[];
  readonly processes: Readonly<Record<number, string>>;
  readonly threads: Readonly<Record<number, { readonly name: string; readonly tid: string; readonly main: boolean }>>;
  readonly activity: readonly number[];
  readonly losses: readonly { readonly ts: string; readonly dur: string }[];
}

/** A thread with all its tracks, or one track of no thread. */
export interface Block {
  readonly key: string;
  readonly title: string;
  readonly tid: string;
  readonly utid: number;
  readonly tracks: number[];
  work: number;
  startsClosed: boolean;
}

/** A process, or the machine. */
export interface Group {
  readonly key: string;
  readonly title: string;
  readonly blocks: Block[];
  work: number;
  startsClosed: boolean;
}

export interface Lane {
  readonly track: number;
  /** From the top of its row. */
  readonly offset: number;
  readonly levelHeight: number;
  readonly depth: number;
}

export interface Row {
  readonly group: Group;
  /** None for the group's own heading. */
  readonly block?: Block;
  readonly top: number;
  readonly height: number;
  readonly closed: boolean;
  readonly pinned: boolean;
  readonly lanes: readonly Lane[];
}

export interface Layout {
  readonly rows: readonly Row[];
  readonly pinnedHeight: number;
  readonly height: number;
  readonly rowOfTrack: ReadonlyMap<number, Row>;
}

function blockOf(all: Tracks, index: number): Block {
  const { utid, name } = all.tracks[index];
  const thread = utid < 0 ? undefined : all.threads[utid];
  const title = thread ? thread.name || "Thread" : name || "Slices";
  return {
    key: thread ? `t${utid}` : `k${index}`,
    title,
    tid: thread?.tid ?? "",
    utid,
    tracks: [],
    work: 0,
    startsClosed: false,
  };
}

/** The busiest process comes first, by time on a core or else by bars. Threads that did little come last in theirs, and start closed. */
export function groupsOf(all: Tracks): Group[] {
  const groups = new Map<number, Group>();
  const blocks = new Map<string, Block>();
  const knowsRunning = all.tracks.some((track) => track.kind === "core");
  const rank = (index: number): number => KINDS.indexOf(all.tracks[index].kind);
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const order = all.tracks
    .map((_, index) => index)
    .sort(
      (a, b) =>
        rank(a) - rank(b) ||
        (all.tracks[a].utid < 0 && all.tracks[b].utid < 0
          ? byName(all.tracks[a].name, all.tracks[b].name)
          : all.tracks[a].utid - all.tracks[b].utid),
    );
  for (const index of order) {
    const { upid, bars, running } = all.tracks[index];
    const work = knowsRunning ? running : bars;
    const group = groups.get(upid) ?? {
      key: `p${upid}`,
      title: upid < 0 ? "Machine" : all.processes[upid],
      blocks: [],
      work: 0,
      startsClosed: false,
    };
    const fresh = blockOf(all, index);
    const block = blocks.get(fresh.key) ?? fresh;
    if (block === fresh) group.blocks.push(block);
    groups.set(upid, group);
    blocks.set(block.key, block);
    block.tracks.push(index);
    block.work += work;
    group.work += upid < 0 ? Infinity : work;
  }
  let opened = 0;
  return [...groups.values()]
    .sort((a, b) => b.work - a.work)
    .map((group, index) => {
      const most = group.blocks.reduce((work, block) => Math.max(work, block.utid < 0 ? 0 : block.work), 0);
      const kindOf = (block: Block): string => all.tracks[block.tracks[0]].kind;
      const counters = group.blocks.filter((block) => kindOf(block) === "counter").length;
      const standing = (block: Block): number =>
        block.utid < 0
          ? kindOf(block) === "slices" || (kindOf(block) === "counter" && counters > 3)
            ? 3
            : 0
          : all.threads[block.utid].main
            ? 1
            : block.work * 50 >= most
              ? 2
              : 4;
      group.blocks.sort(
        (a, b) => standing(a) - standing(b) || (knowsRunning && a.utid >= 0 ? b.work - a.work : 0) || a.utid - b.utid,
      );
      for (const block of group.blocks) block.startsClosed = standing(block) > 2 && group.blocks.length > 8;
      opened += group.blocks.length;
      return { ...group, startsClosed: index > 1 && opened > 60 };
    });
}

export function depthsOf(text: string): Map<string, number> {
  return new Map(
    listOf(text).map((item) => [item.split(":")[0], Math.max(Math.floor(Number(item.split(":")[1])) || 1, 1)]),
  );
}

/** A closed thread keeps its states, and the top level of its next track. */
function lanesOf(all: Tracks, block: Block, closed: boolean, mostDepth: number): { lanes: Lane[]; height: number } {
  const count = closed ? (all.tracks[block.tracks[0]].kind === "states" ? 2 : 1) : Infinity;
  let offset = PAD_CSS_PX;
  const lanes = block.tracks.slice(0, count).map((track) => {
    const lane = {
      track,
      offset,
      levelHeight: HEIGHTS[all.tracks[track].kind],
      depth: Math.min(all.tracks[track].depth, closed ? 1 : mostDepth),
    };
    offset += lane.levelHeight * lane.depth + 2;
    return lane;
  });
  return { lanes, height: Math.max(offset + PAD_CSS_PX - 2, LEAST_CSS_PX) };
}

export function layoutOf(
  all: Tracks,
  groups: readonly Group[],
  state: Pick<State, "hidden" | "pinned" | "toggled" | "depths" | "filter">,
): Layout {
  const [hidden, pinned, toggled] = [state.hidden, state.pinned, state.toggled].map((text) => new Set(listOf(text)));
  const [depths, filter] = [depthsOf(state.depths), state.filter.trim().toLowerCase()];
  const rows: Row[] = [];
  const rowOfTrack = new Map<number, Row>();
  let top = 0;
  const add = (group: Group, block: Block): void => {
    const closed = block.startsClosed !== toggled.has(block.key);
    const row = {
      group,
      block,
      top,
      closed,
      pinned: pinned.has(block.key),
      ...lanesOf(all, block, closed, depths.get(block.key) ?? USUAL_DEPTH),
    };
    rows.push(row);
    for (const track of block.tracks) rowOfTrack.set(track, row);
    top += row.height;
  };
  for (const group of groups) {
    for (const block of group.blocks) if (pinned.has(block.key) && !hidden.has(block.key)) add(group, block);
  }
  const pinnedHeight = top;
  for (const group of groups) {
    const blocks = group.blocks.filter(
      (block) =>
        !pinned.has(block.key) &&
        !hidden.has(block.key) &&
        `${group.title} ${block.title} ${block.tid}`.toLowerCase().includes(filter),
    );
    if (blocks.length === 0) continue;
    const closed = (group.startsClosed && filter === "") !== toggled.has(group.key);
    rows.push({ group, top, height: GROUP_CSS_PX, closed, pinned: false, lanes: [] });
    top += GROUP_CSS_PX;
    for (const block of closed ? [] : blocks) add(group, block);
  }
  return { rows, pinnedHeight, height: top, rowOfTrack };
}

/** Its top on the screen. */
export function rowY(row: Row, scrollCssPx: number): number {
  return row.top - (row.pinned ? 0 : scrollCssPx);
}

/** Pinned ones come last, since they lie over the others. */
export function rowsBetween(layout: Layout, scrollCssPx: number, fromY: number, toY: number): Row[] {
  const rows = layout.rows.filter((row) => rowY(row, scrollCssPx) < toY && rowY(row, scrollCssPx) + row.height > fromY);
  return rows.sort((a, b) => Number(a.pinned) - Number(b.pinned));
}

export interface LevelBox {
  readonly track: number;
  readonly depth: number;
  /** On the screen. */
  readonly y: number;
  readonly height: number;
}

export function levelsBetween(row: Row, scrollCssPx: number, fromY: number, toY: number): LevelBox[] {
  return row.lanes.flatMap(({ track, offset, levelHeight, depth }) => {
    const top = rowY(row, scrollCssPx) + offset;
    const first = Math.max(Math.floor((fromY - top) / levelHeight), 0);
    const end = Math.min(Math.ceil((toY - top) / levelHeight), depth);
    return Array.from({ length: Math.max(end - first, 0) }, (_, i) => ({
      track,
      depth: first + i,
      y: top + (first + i) * levelHeight,
      height: levelHeight,
    }));
  });
}

/** Undefined if it is hidden, or closed away. */
export function levelBox(layout: Layout, scrollCssPx: number, track: number, depth: number): LevelBox | undefined {
  const row = layout.rowOfTrack.get(track);
  const lane = row?.lanes.find((one) => one.track === track);
  return row && lane && depth < lane.depth
    ? { track, depth, y: rowY(row, scrollCssPx) + lane.offset + depth * lane.levelHeight, height: lane.levelHeight }
    : undefined;
}

/** The change of state that brings a level into the layout. */
export function uncovering(groups: readonly Group[], state: State, track: number, depth: number): Partial<State> {
  const group = groups.find((one) => one.blocks.some((block) => block.tracks.includes(track)));
  const block = group?.blocks.find((one) => one.tracks.includes(track));
  if (!group || !block) return {};
  const toggled = listOf(state.toggled).filter((key) => key !== group.key && key !== block.key);
  const depths = depthsOf(state.depths);
  if ((depths.get(block.key) ?? USUAL_DEPTH) <= depth) depths.set(block.key, depth + 1);
  return {
    filter: "",
    hidden: listOf(state.hidden)
      .filter((key) => key !== block.key)
      .join(),
    toggled: [...toggled, ...[group, block].filter((one) => one.startsClosed).map((one) => one.key)].join(),
    depths: [...depths].map((entry) => entry.join(":")).join(),
  };
}
