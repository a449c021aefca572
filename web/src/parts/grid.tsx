/** A table that can be sorted, and whose rows may lead somewhere. */
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Answer } from "../api";
import { shortName } from "../format";
import { useRemote } from "../remote";
import { type Session, showTime } from "../session";
import { compareCells, integerOf, type Order, type Row, rowAt, type Table } from "../table";
import { Problem } from "./notice";

interface Props {
  readonly table: Table;
  readonly label: string;
  /** Shown until the user asks for more. */
  readonly rows?: number;
  /** In place of the columns that the terminal shows. */
  readonly columns?: readonly string[];
  /** Whether the label is also a heading above it, and whether long text takes more lines instead of being cut. */
  readonly titled?: boolean;
  readonly wraps?: boolean;
  readonly isChosen?: (row: Row) => boolean;
  readonly onRow?: (row: Row) => void;
  /** Whether a click waits to see if it is a double click, which selects a word. */
  readonly selectsWords?: boolean;
  /** For a table that the caller fetches anew when it has only the first rows. */
  readonly onOrder?: (order: Order) => void;
}

const DOUBLE_CLICK_MS = 300;

/** For a table whose rows have a `ts` and a `dur`; else undefined. */
export function rowJump(session: Session, table: Table): ((row: Row) => void) | undefined {
  if (
    session.trace.tracks === 0 ||
    !["ts", "dur"].every((name) => table.columns.some((column) => column.name === name))
  )
    return undefined;
  return (row) => {
    const [ts, dur] = [integerOf(row.ts), integerOf(row.dur) ?? 0n];
    if (ts !== undefined) showTime(session, ts, dur, typeof row.utid === "number" ? row.utid : undefined);
  };
}

function cellOf(table: Table, row: number, column: number, isNumeric: boolean): JSX.Element {
  const value = table.rows[row][column];
  const { unit } = table.columns[column];
  if (value === null) return <td class={isNumeric ? "number faint" : "faint"}>{table.texts.length ? "" : "NULL"}</td>;
  const text = table.texts.at(row)?.[column] ?? String(value);
  if (unit === "function")
    return (
      <td title={text}>
        {shortName(text)}
        {rowAt(table, row).inlined === 1 && <span class="faint"> (inlined)</span>}
      </td>
    );
  if (!isNumeric) return <td title={text}>{text}</td>;
  const isBar = unit === "share" && !/^[+-]/.test(text);
  return (
    <td
      class={isBar ? "number share" : "number"}
      style={isBar ? { "--share": `${100 * Math.min(Number(value), 1)}%` } : {}}
    >
      {text}
    </td>
  );
}

function hasSelectedText(element: Element): boolean {
  const selection = getSelection();
  return selection !== null && !selection.isCollapsed && element.contains(selection.focusNode);
}

export function Grid(props: Props): JSX.Element | null {
  const { table: given, label, rows = 10, columns, onRow } = props;
  const [sort, setSort] = useState<Order & { name: string }>();
  const [more, setMore] = useState(0);
  const order = sort && given.columns.at(sort.column)?.name === sort.name ? sort : undefined;
  // Rows that were not fetched may come first, so only the server can sort a table that has such rows.
  const isPartial = given.omitted > 0;
  const ordered = useRemote<Answer<string>>(order && isPartial ? given.orderedUrl?.(order) : undefined);
  const table = ordered.state === "ready" ? Object.values(ordered.value.tables)[0] : given;
  const shown = useMemo(
    () =>
      given.columns
        .map((column, index) => ({
          ...column,
          index,
          isNumeric: given.rows.some((row, i) => typeof row[index] === "number" || given.texts.at(i)?.[index]),
        }))
        .filter(
          ({ name, shown, index }) =>
            (columns ? columns.includes(name) : shown) &&
            (given.texts.length === 0 ||
              given.rows.some((row, i) => row[index] !== null && given.texts[i][index] !== "")),
        ),
    [given],
  );
  const indexes = useMemo(() => {
    const all = table.rows.map((_, index) => index);
    if (!order || isPartial) return all;
    return all.sort(
      (a, b) => (order.descending ? -1 : 1) * compareCells(table.rows[a][order.column], table.rows[b][order.column]),
    );
  }, [table, order]);
  if (table.rows.length === 0) return null;
  const left = indexes.length - rows - more;
  const sortBy = (column: number, isNumeric: boolean): void => {
    const descending = order?.column === column ? !order.descending : isNumeric;
    setSort({ name: given.columns[column].name, column, descending });
    if (isPartial) props.onOrder?.({ column, descending });
  };
  const click = (element: Element, row: number): void => {
    const follow = (): void => {
      if (element.isConnected && !hasSelectedText(element.parentElement ?? element)) onRow?.(rowAt(table, row));
    };
    if (props.selectsWords) setTimeout(follow, DOUBLE_CLICK_MS);
    else follow();
  };
  return (
    <div
      class={props.wraps ? "grid wraps" : "grid"}
      aria-busy={Boolean(order && isPartial && given.orderedUrl && ordered.state === "loading")}
    >
      {props.titled && <h3>{label}</h3>}
      {ordered.state === "failed" && <Problem message={ordered.message} />}
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ name, heading, index, isNumeric }) => (
              <th
                key={index}
                class={isNumeric ? "number" : ""}
                aria-sort={order?.column !== index ? "none" : order.descending ? "descending" : "ascending"}
              >
                <button title={name} onClick={() => sortBy(index, isNumeric)}>
                  {heading}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {indexes.slice(0, rows + more).map((row) => (
            <tr
              key={row}
              tabIndex={onRow && 0}
              aria-selected={props.isChosen?.(rowAt(table, row))}
              onClick={(event) => click(event.currentTarget, row)}
              onKeyDown={(event) => event.key === "Enter" && onRow?.(rowAt(table, row))}
            >
              {shown.map(({ index, isNumeric }) => cellOf(table, row, index, isNumeric))}
            </tr>
          ))}
        </tbody>
      </table>
      {left > 0 && (
        <button class="link" onClick={() => setMore(more + 200)}>
          Show more ({left.toLocaleString("en")} left)
        </button>
      )}
      {left <= 0 && table.omitted > 0 && (
        <p class="faint">Only the first {indexes.length.toLocaleString("en")} rows were fetched.</p>
      )}
    </div>
  );
}
