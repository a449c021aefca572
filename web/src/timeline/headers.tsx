/** The names and controls at the left of the rows that are on the screen. */
import type { JSX } from "preact";
import { formatShare } from "../format";
import type { Session } from "../session";
import { listToggled } from "../state";
import type { Row as TableRow } from "../table";
import { type Block, depthsOf, type Row, rowY, type Tracks } from "./layout";

interface Props {
  readonly session: Session;
  readonly all: Tracks;
  readonly row: Row;
  readonly scrollCssPx: number;
  readonly pinnedHeight: number;
  /** The thread's row of `weft runtime`. */
  readonly runtime: TableRow | undefined;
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
    session.adjust({ depths: [...depths].map((entry) => entry.join(":")).join() });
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
        onClick={() => session.go({ pinned: listToggled(state.pinned, block.key) })}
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

export function Header({ session, all, row, scrollCssPx, pinnedHeight, runtime }: Props): JSX.Element {
  const { block, group } = row;
  const y = rowY(row, scrollCssPx);
  const stuck = row.pinned || !block ? 0 : Math.min(Math.max(pinnedHeight - y, 0), row.height - 22);
  const canClose = !block || block.tracks.length > 1 || all.tracks[block.tracks[0]].depth > 1;
  return (
    <div class={`header ${block ? "" : "group"} ${row.pinned ? "pinned" : ""}`} style={{ top: y, height: row.height }}>
      {row.lanes.map(({ track, offset, depth }) => {
        const { name, depth: levels } = all.tracks[track];
        const cut = depth < levels && !row.closed ? ` +${levels - depth} deeper` : "";
        return (
          offset > stuck + 18 && (
            <small key={track} style={{ top: offset }}>
              {(name || "Slices") + cut}
            </small>
          )
        );
      })}
      <div class="title" style={{ top: stuck }}>
        <button
          class="name"
          disabled={!canClose}
          aria-expanded={canClose ? !row.closed : undefined}
          title={block ? `${block.title} ${block.tid} in ${group.title}` : group.title}
          onClick={() => session.adjust({ toggled: listToggled(session.state.toggled, (block ?? group).key) })}
        >
          <span>{(block ?? group).title}</span> <span class="faint">{block?.tid}</span>
        </button>
        {runtime && <Shares runtime={runtime} />}
        {block && <Controls session={session} all={all} row={row} block={block} />}
      </div>
    </div>
  );
}
