/** Which tracks are shown, and where. A `top` is in CSS pixels from the top of all rows, before scrolling. */
import { listOf, listWith, type State } from "../state";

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

/** The lane for a critical path, above the other lanes of a thread on it. */
export const PATH_LANE = { offset: PAD_CSS_PX, height: 18 };

/** The threads of a path start open only if they are no higher than this together. */
const MOST_PATH_CSS_PX = 480;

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
  readonly isOnPath: boolean;
  readonly lanes: readonly Lane[];
}

export interface Layout {
  readonly rows: readonly Row[];
  /** What the pinned rows take of the screen, all that they have, and how far that is scrolled. */
  readonly pinnedHeight: number;
  readonly pinnedContent: number;
  readonly pinnedScroll: number;
  readonly height: number;
  readonly rowOfTrack: ReadonlyMap<number, Row>;
  readonly rowOfThread: ReadonlyMap<number, Row>;
}

/** What decides the layout. */
export interface Arrangement extends Pick<
  State,
  "hidden" | "pinned" | "opened" | "closed" | "depths" | "filter" | "others" | "pinnedScroll"
> {
  /** The threads of the critical path that is drawn, if one is. */
  readonly pathUtids?: ReadonlySet<number>;
  readonly mostPinnedCssPx?: number;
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
function lanesOf(
  all: Tracks,
  block: Block,
  closed: boolean,
  mostDepth: number,
  isOnPath: boolean,
): { lanes: Lane[]; height: number } {
  const count = closed ? (all.tracks[block.tracks[0]].kind === "states" ? 2 : 1) : Infinity;
  let offset = PAD_CSS_PX + (isOnPath ? PATH_LANE.height + 2 : 0);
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

function passesFilter(group: Group, block: Block, filter: string): boolean {
  return `${group.title} ${block.title} ${block.tid}`.toLowerCase().includes(filter.trim().toLowerCase());
}

/** Frames and collections stay beside a path, since they say what it is about. */
function goesWithPath(all: Tracks, block: Block, { pathUtids, others }: Arrangement): boolean {
  return (
    !pathUtids || others !== "" || pathUtids.has(block.utid) || /^(frames|gc)$/.test(all.tracks[block.tracks[0]].kind)
  );
}

/** Returns whether a block has a row, or would have if its process were open. */
function listing(all: Tracks, wanted: Arrangement): (group: Group, block: Block) => boolean {
  const [hidden, pinned] = [wanted.hidden, wanted.pinned].map((text) => new Set(listOf(text)));
  return (group, block) =>
    !hidden.has(block.key) &&
    (pinned.has(block.key) || (passesFilter(group, block, wanted.filter) && goesWithPath(all, block, wanted)));
}

/** For the route `search`: a hexadecimal digit for each four tracks, with a bit for each that is not listed. */
export function skippedTracks(all: Tracks, groups: readonly Group[], wanted: Arrangement): string {
  const isListed = listing(all, wanted);
  const digits = new Array<number>(Math.ceil(all.tracks.length / 4)).fill(0);
  for (const group of groups) {
    for (const block of group.blocks) {
      for (const track of isListed(group, block) ? [] : block.tracks) digits[track >> 2] |= 1 << (track & 3);
    }
  }
  return digits
    .slice(0, digits.findLastIndex(Boolean) + 1)
    .map((digit) => digit.toString(16))
    .join("");
}

export function layoutOf(all: Tracks, groups: readonly Group[], wanted: Arrangement): Layout {
  const [pinned, opened, shut] = [wanted.pinned, wanted.opened, wanted.closed].map((text) => new Set(listOf(text)));
  const [depths, isListed] = [depthsOf(wanted.depths), listing(all, wanted)];
  const isClosed = (key: string, startsClosed: boolean): boolean => shut.has(key) || (startsClosed && !opened.has(key));
  const isOnPath = (block: Block): boolean => wanted.pathUtids?.has(block.utid) ?? false;
  const pathHeight = groups
    .flatMap(({ blocks }) => blocks.filter(isOnPath))
    .reduce((sum, block) => sum + lanesOf(all, block, false, USUAL_DEPTH, true).height, 0);
  const rowOf = (group: Group, block: Block): Row => {
    const closed = isClosed(block.key, isOnPath(block) ? pathHeight > MOST_PATH_CSS_PX : block.startsClosed);
    const lanes = lanesOf(all, block, closed, depths.get(block.key) ?? USUAL_DEPTH, isOnPath(block));
    return { group, block, top: 0, closed, pinned: pinned.has(block.key), isOnPath: isOnPath(block), ...lanes };
  };
  const blocksOf = (group: Group, arePinned: boolean): Block[] =>
    group.blocks.filter((block) => pinned.has(block.key) === arePinned && isListed(group, block));

  const pins = groups.flatMap((group) => blocksOf(group, true).map((block) => rowOf(group, block)));
  const pinnedContent = pins.reduce((sum, row) => sum + row.height, 0);
  const pinnedHeight = Math.min(pinnedContent, wanted.mostPinnedCssPx ?? Infinity);
  const pinnedScroll = Math.min(Math.max(Number(wanted.pinnedScroll) || 0, 0), pinnedContent - pinnedHeight);
  const rows: Row[] = [];
  let top = -pinnedScroll;
  const add = (row: Row): void => {
    rows.push({ ...row, top });
    top += row.height;
  };
  pins.forEach(add);
  top = pinnedHeight;
  for (const group of groups) {
    const blocks = blocksOf(group, false);
    if (blocks.length === 0) continue;
    const closed = isClosed(group.key, group.startsClosed && wanted.filter.trim() === "" && !blocks.some(isOnPath));
    add({ group, top, height: GROUP_CSS_PX, closed, pinned: false, isOnPath: false, lanes: [] });
    for (const block of closed ? [] : blocks) add(rowOf(group, block));
  }
  const rowOfTrack = new Map(rows.flatMap((row) => row.block?.tracks.map((track) => [track, row] as const) ?? []));
  const rowOfThread = new Map(
    rows.flatMap((row) => (row.block && row.block.utid >= 0 ? [[row.block.utid, row] as const] : [])),
  );
  return { rows, pinnedHeight, pinnedContent, pinnedScroll, height: top, rowOfTrack, rowOfThread };
}

/** The change of state that opens or closes rows. */
export function closing(
  state: Pick<State, "opened" | "closed">,
  keys: readonly string[],
  closes: boolean,
): Pick<State, "opened" | "closed"> {
  return {
    opened: keys.reduce((list, key) => listWith(list, key, !closes), state.opened),
    closed: keys.reduce((list, key) => listWith(list, key, closes), state.closed),
  };
}

/** Its top on the screen. */
export function rowY(row: Row, scrollCssPx: number): number {
  return row.top - (row.pinned ? 0 : scrollCssPx);
}

/** That includes rows that lie under the pinned ones, and pinned ones that are scrolled away. */
export function rowsBetween(layout: Layout, scrollCssPx: number, fromY: number, toY: number): Row[] {
  return layout.rows.filter((row) => rowY(row, scrollCssPx) < toY && rowY(row, scrollCssPx) + row.height > fromY);
}

/** Only those that can be seen there. */
export function rowsSeen(layout: Layout, scrollCssPx: number, fromY: number, toY: number): Row[] {
  const edge = layout.pinnedHeight;
  return [
    ...(fromY < edge ? rowsBetween(layout, scrollCssPx, fromY, Math.min(toY, edge)).filter((row) => row.pinned) : []),
    ...(toY > edge ? rowsBetween(layout, scrollCssPx, Math.max(fromY, edge), toY).filter((row) => !row.pinned) : []),
  ];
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

/** The change of state that brings a level into the layout. It undoes only what keeps that out. */
export function uncovering(
  all: Tracks,
  groups: readonly Group[],
  wanted: Arrangement,
  track: number,
  depth: number,
): Partial<State> {
  const group = groups.find((one) => one.blocks.some((block) => block.tracks.includes(track)));
  const block = group?.blocks.find((one) => one.tracks.includes(track));
  if (!group || !block) return {};
  const depths = depthsOf(wanted.depths);
  if ((depths.get(block.key) ?? USUAL_DEPTH) <= depth) depths.set(block.key, depth + 1);
  const isPinned = listOf(wanted.pinned).includes(block.key);
  return {
    filter: isPinned || passesFilter(group, block, wanted.filter) ? wanted.filter : "",
    others: isPinned || goesWithPath(all, block, wanted) ? wanted.others : "1",
    hidden: listWith(wanted.hidden, block.key, false),
    ...closing(wanted, [group.key, block.key], false),
    depths: [...depths].map((entry) => entry.join(":")).join(),
  };
}

/** The change of state that brings a lane of a row to the middle of its part of the screen, unless it is in sight. */
export function scrollingTo(
  layout: Layout,
  scrollCssPx: number,
  screenCssPx: number,
  row: Row,
  lane: Pick<LevelBox, "y" | "height">,
): Partial<State> {
  const edge = Math.min(layout.pinnedHeight, Math.floor(screenCssPx / 2));
  const [top, bottom] = row.pinned ? [0, edge] : [layout.pinnedHeight, screenCssPx];
  if (lane.y >= top && lane.y + lane.height <= bottom) return {};
  const [from, most] = row.pinned
    ? [layout.pinnedScroll, layout.pinnedContent - edge]
    : [scrollCssPx, layout.height - screenCssPx];
  const to = String(Math.max(Math.min(Math.round(from + lane.y - (top + bottom) / 2), most), 0) || "");
  return row.pinned ? { pinnedScroll: to } : { scroll: to };
}
