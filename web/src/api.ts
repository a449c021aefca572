/** Requests to the server, and the shapes of its answers. Times that may pass 2^53 come as strings. */
import type { Table } from "./table";

export type Parameters = Readonly<Record<string, string | number | bigint | null | undefined>>;

export interface TraceInfo {
  readonly path: string;
  readonly name: string;
  readonly against: string;
  readonly origin_ts: string;
  readonly start_ts: string;
  readonly end_ts: string;
  readonly tracks: number;
  /** Whether its samples tell managed code from the rest, and whether it has slices beside the runtime's own. */
  readonly managed: boolean;
  readonly slices: boolean;
  /** Whether its only runtime is Java's. */
  readonly java: boolean;
  /** Whether any wake-up names its waker, any frame is inlined, and any is own code. */
  readonly wakers: boolean;
  readonly inlined: boolean;
  readonly own: boolean;
  /** The kinds of sample to choose from, and the usual one. */
  readonly events: readonly string[];
  readonly event: string;
  /** Rows of each table that has any. */
  readonly counts: Readonly<Partial<Record<string, number>>>;
}

export interface Answer<Name extends string> {
  readonly tables: Readonly<Record<Name, Table>>;
  readonly titles: Readonly<Record<Name, string>>;
  readonly headline: string;
  readonly missing: string;
}

export interface Place {
  readonly track: number;
  readonly depth: number;
  readonly index: number;
}

export interface Bar extends Place {
  readonly ts: string;
  readonly dur: string;
  readonly name: string;
}

export interface Arrow {
  readonly kind: "flow" | "wake" | "task";
  readonly critical: boolean;
  readonly from: Bar;
  readonly to: Bar;
  readonly from_ts: string;
  readonly to_ts: string;
}

/** Innermost first, with a source for each function. */
export interface Frames {
  readonly stack: readonly string[];
  readonly sources: readonly {
    readonly module: string;
    readonly file: string;
    readonly line: number;
    readonly inlined: boolean;
    readonly own: boolean;
  }[];
}

export interface BarDetails extends Frames {
  readonly place: Bar;
  readonly fields: readonly (readonly [string, string])[];
  readonly arrows: readonly Arrow[];
  /** Only for a wait: whether the thread that it waits for is known. */
  readonly blocker?: boolean;
  readonly frame_id?: number;
  readonly request_id?: number;
  readonly slice_id?: number;
  readonly args?: string;
}

/** An empty or undefined parameter is left out, and null is sent as empty. */
export function route(name: string, parameters: Parameters = {}): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(parameters)) {
    if (value !== undefined && value !== "") query.set(key, String(value ?? ""));
  }
  return `api/${name}?${query.toString()}`;
}

export async function ask(url: string, options: RequestInit = {}): Promise<Response> {
  const token = new URLSearchParams(location.search).get("token") ?? "";
  const response = await fetch(`${url}&token=${encodeURIComponent(token)}`, options).catch(() => {
    throw new Error("Weft is not answering. If it was stopped, run `weft view` again and open the new address.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function askJson<T>(url: string, options: RequestInit = {}): Promise<T> {
  return (await (await ask(url, options)).json()) as T;
}

export function messageOf(error: unknown): string {
  const text = error instanceof Error ? error.message : String(error);
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function placeKey(place: Place): string {
  return `${place.track}.${place.depth}.${place.index}`;
}

export function placeOfKey(key: string): Place | undefined {
  if (!/^\d+\.\d+\.\d+$/.test(key)) return undefined;
  const [track, depth, index] = key.split(".").map(Number);
  return { track, depth, index };
}
