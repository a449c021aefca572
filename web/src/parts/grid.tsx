/** A table that can be sorted, and whose rows may lead somewhere. */
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { shortName } from "../format";
import { type Session, showTime } from "../session";
import { compareCells, integerOf, type Row, rowAt, type Table } from "../table";

interface Props {
  readonly table: Table;
  readonly label: string;
  /** Shown until the user asks for more. */
  readonly rows?: number;
  /** In place of the columns that the terminal shows. */
  readonly columns?: readonly string[];
  readonly onRow?: (row: Row) => void;
  readonly onSort?: (column: string) => void;
}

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
  if (!isNumeric) return <td title={text}>{unit === "function" ? shortName(text) : text}</td>;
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

export function Grid({ table, label, rows = 10, columns, onRow, onSort }: Props): JSX.Element | null {
  const [sort, setSort] = useState<{ name: string; index: number; sign: number }>();
  const [more, setMore] = useState(0);
  const shown = useMemo(
    () =>
      table.columns
        .map((column, index) => ({
          ...column,
          index,
          isNumeric: table.rows.some((row, i) => typeof row[index] === "number" || table.texts.at(i)?.[index]),
        }))
        .filter(
          ({ name, shown, index }) =>
            (columns ? columns.includes(name) : shown) &&
            (table.texts.length === 0 || table.rows.some((row) => row[index] !== null)),
        ),
    [table],
  );
  const order = useMemo(() => {
    const indexes = table.rows.map((_, index) => index);
    return sort && table.columns.at(sort.index)?.name === sort.name
      ? indexes.sort((a, b) => sort.sign * compareCells(table.rows[a][sort.index], table.rows[b][sort.index]))
      : indexes;
  }, [table, sort]);
  if (table.rows.length === 0) return null;
  const left = order.length - rows - more;
  return (
    <div class="grid">
      <table aria-label={label}>
        <thead>
          <tr>
            {shown.map(({ name, heading, index, isNumeric }) => (
              <th
                key={index}
                class={isNumeric ? "number" : ""}
                aria-sort={
                  sort?.name !== name || sort.index !== index ? "none" : sort.sign > 0 ? "ascending" : "descending"
                }
              >
                <button
                  title={name}
                  onClick={() => {
                    setSort({
                      name,
                      index,
                      sign: sort?.name === name && sort.index === index ? -sort.sign : isNumeric ? -1 : 1,
                    });
                    onSort?.(name);
                  }}
                >
                  {heading}
                </button>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {order.slice(0, rows + more).map((row) => (
            <tr
              key={row}
              tabIndex={onRow && 0}
              onClick={() => onRow?.(rowAt(table, row))}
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
        <p class="faint">Only the first {order.length.toLocaleString("en")} rows were fetched.</p>
      )}
    </div>
  );
}
