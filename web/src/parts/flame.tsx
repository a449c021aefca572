/** A flame graph that hangs from its roots. A click or Enter widens a node to the whole. */
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { colourOfChange, colourOfName, paletteOf } from "../colour";
import { formatAmount, formatShare, nameHolds, shortName } from "../format";
import { type Row, rowAt, type Table, unitOf } from "../table";
import { Canvas, fillLabel, useSize } from "./canvas";
import { flameLayout, flameMatches, flameNeighbour, flameNodeAt } from "./flame_layout";
import { Tip, tipAt, type TipText } from "./notice";

const ROW_CSS_PX = 19;

/** What a request for the table of a flame graph adds. */
export const FLAME_LIMITS = { min: 0.02, depth: 300, limit: 100000, plain: 1 };

interface Props {
  /** A tree of `weft tree`, or of `weft diff`, whose nodes are as wide as both sides together. */
  readonly table: Table;
  readonly dark: boolean;
  /** -1 for none. */
  readonly widened: number;
  readonly onWiden: (index: number, row?: Row) => void;
  /** Calls whose names lack it fade. */
  readonly search?: string;
}

export function Flame({ table, dark, widened, onWiden, search = "" }: Props): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const { widthCssPx } = useSize(holder);
  const [tip, setTip] = useState<TipText>();
  const [marked, setMarked] = useState(-1);
  const isDiff = table.columns.some(({ name }) => name === "before");
  const unit = unitOf(table, isDiff ? "before" : "total");
  const nodes = useMemo(() => {
    const [name, depth, first, second] = ["function", "depth", isDiff ? "before" : "total", "after"].map((wanted) =>
      table.columns.findIndex((column) => column.name === wanted),
    );
    return flameLayout(
      table.rows.map((row) => ({
        name: String(row[name] ?? ""),
        depth: Number(row[depth]),
        weight: Number(row[first]) + Number(row[second] ?? 0),
      })),
    );
  }, [table]);
  const whole = nodes.reduce((sum, node) => sum + (node.depth ? 0 : node.weight), 0);
  const shown = (widened >= 0 ? nodes.at(widened) : undefined) ?? { left: 0, weight: whole };
  const x = (weight: number): number =>
    Math.min(Math.max(((weight - shown.left) / shown.weight) * widthCssPx, 0), widthCssPx);
  const deepest = nodes.reduce(
    (most, node) => (x(node.left + node.weight) - x(node.left) >= 3 ? Math.max(most, node.depth) : most),
    0,
  );

  const found = useMemo(
    () => (search ? flameMatches(nodes, (name) => nameHolds(name, search.toLowerCase())) : undefined),
    [nodes, search],
  );
  useLayoutEffect(() => {
    const first = nodes.find((_, index) => found?.matches[index]);
    if (first && holder.current)
      holder.current.scrollTop = (first.depth + 2) * ROW_CSS_PX - holder.current.clientHeight / 2;
  }, [found, widthCssPx]);
  const inlinedColumn = table.columns.findIndex(({ name }) => name === "inlined");
  const mark = (index: number): string => (table.rows[index][inlinedColumn] ? " (inlined)" : "");
  const describe = (index: number): string => {
    const row = rowAt(table, index);
    const amount = (name: string): string => formatAmount(Number(row[name]), unit);
    if (isDiff) return `${amount("before")} before, ${amount("after")} after`;
    return `${amount("total")} (${formatShare(Number(row.total_share))})${row.self === null ? "" : `, self ${amount("self")}`}`;
  };
  const colour = (index: number): string => {
    if (found && !found.matches[index]) return paletteOf(dark).band;
    if (!isDiff) return colourOfName(nodes[index].name, dark, mark(index) ? 0.25 : undefined);
    const row = rowAt(table, index);
    return colourOfChange(Number(row.change) / Math.max(Number(row.before), Number(row.after)), dark);
  };
  const paint = (context: CanvasRenderingContext2D): void => {
    const { ink } = paletteOf(dark);
    nodes.forEach((node, index) => {
      const [left, right, top] = [x(node.left), x(node.left + node.weight), node.depth * ROW_CSS_PX];
      if (right - left < 0.3) return;
      context.fillStyle = colour(index);
      context.fillRect(left, top, right - left - (right - left > 3 ? 1 : 0), ROW_CSS_PX - 1);
      context.fillStyle = context.strokeStyle = ink;
      if (right - left > 24) fillLabel(context, shortName(node.name) + mark(index), left, right, top + ROW_CSS_PX / 2);
      if (index === marked) context.strokeRect(left + 0.5, top + 0.5, right - left - 1, ROW_CSS_PX - 2);
    });
  };
  const under = (event: MouseEvent): number =>
    flameNodeAt(
      nodes,
      Math.floor(event.offsetY / ROW_CSS_PX),
      shown.left + (event.offsetX / widthCssPx) * shown.weight,
    );
  const widen = (index: number): void =>
    index < 0 || index === widened ? onWiden(-1) : onWiden(index, rowAt(table, index));
  const current = marked >= 0 ? nodes.at(marked) : undefined;
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key.startsWith("Arrow") && nodes.length > 0)
      setMarked(flameNeighbour(nodes, current ? marked : -1, event.key));
    else if (event.key === "Enter" || event.key === "Escape") widen(event.key === "Enter" && current ? marked : -1);
    else return;
    event.preventDefault();
    event.stopPropagation();
  };
  return (
    <div class="flame" ref={holder}>
      {found && (
        <p class="faint" role="status">
          {found.weight > 0
            ? `Calls that match have ${formatShare(found.weight / whole)} of this graph.`
            : "No call of this graph matches."}
        </p>
      )}
      <Canvas
        size={{ widthCssPx, heightCssPx: (deepest + 1) * ROW_CSS_PX }}
        paint={paint}
        tabIndex={0}
        role="application"
        aria-label="Flame graph"
        onKeyDown={onKeyDown}
        onClick={(event) => widen(under(event))}
        onMouseMove={(event) =>
          setTip(
            under(event) < 0
              ? undefined
              : tipAt(event, nodes[under(event)].name + mark(under(event)), describe(under(event))),
          )
        }
        onMouseLeave={() => setTip(undefined)}
      />
      <p class="faint" role="status">
        {current && `${current.name}${mark(marked)}: ${describe(marked)} `}
        {widened >= 0 && (
          <button class="link" onClick={() => widen(-1)}>
            Show all
          </button>
        )}
      </p>
      <Tip tip={tip} />
    </div>
  );
}
