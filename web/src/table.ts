/** A table from the server, and ways to read it by column names. */
import type { Unit } from "./format";

export type Cell = string | number | null;

export interface Column {
  readonly name: string;
  readonly heading: string;
  readonly unit: Unit;
  readonly shown: boolean;
}

export interface Order {
  readonly column: number;
  readonly descending: boolean;
}

export interface Table {
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly Cell[])[];
  /** Numbers as the terminal shows them; empty for SQL. */
  readonly texts: readonly (readonly (string | null)[])[];
  readonly omitted: number;
  /** Where to get the first rows of the whole in another order. */
  orderedUrl?: (order: Order) => string;
}

export type Row = Readonly<Partial<Record<string, Cell>>>;

export function rowAt(table: Table, index: number): Row {
  return Object.fromEntries(table.columns.map((column, i) => [column.name, table.rows[index][i]]));
}

export function rowsOf(table: Table): Row[] {
  return table.rows.map((_, index) => rowAt(table, index));
}

export function textAt(table: Table, index: number, name: string): string {
  const column = table.columns.findIndex((one) => one.name === name);
  return table.texts.at(index)?.[column] ?? String(table.rows[index][column] ?? "");
}

export function unitOf(table: Table, name: string): Unit {
  return table.columns.find((column) => column.name === name)?.unit ?? "";
}

export function tableFiltered(table: Table, keeps: (row: Row) => boolean): Table {
  const kept = rowsOf(table).map(keeps);
  return {
    ...table,
    omitted: 0,
    rows: table.rows.filter((_, i) => kept[i]),
    texts: table.texts.filter((_, i) => kept[i]),
  };
}

export function integerOf(cell: Cell | undefined): bigint | undefined {
  if (typeof cell === "number") return Number.isFinite(cell) ? BigInt(Math.round(cell)) : undefined;
  return typeof cell === "string" && /^-?\d+$/.test(cell) ? BigInt(cell) : undefined;
}

/** NULL is least. Large integers are strings, and still sort as numbers. */
export function compareCells(a: Cell, b: Cell): number {
  if (a === null || b === null) return Number(a !== null) - Number(b !== null);
  const [x, y] = [a, b].map((cell) => (typeof cell === "number" ? cell : integerOf(cell)));
  if (x !== undefined && y !== undefined) return x < y ? -1 : x > y ? 1 : 0;
  return String(a).localeCompare(String(b));
}
