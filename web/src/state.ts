/** The whole state of the view, as text that fits in the URL. An empty value is the default. */

const EMPTY = {
  view: "",
  theme: "",
  /** The rank of the finding whose evidence the overview shows. */
  finding: "",
  /** How far the page, the timeline's rows and its pinned rows are scrolled, in CSS pixels. */
  top: "",
  scroll: "",
  pinnedScroll: "",
  /** The timeline's window, and a measured range, each as START_END in nanoseconds. */
  window: "",
  range: "",
  /** The selected bar. */
  place: "",
  /** 1 until the timeline has made the selection's row, and then 2 until it has scrolled there. */
  reveal: "",
  /** The critical path that is drawn: `run`, `frame.ID` or `request.ID`. */
  path: "",
  /** Its selected step, as DEPTH_TS, and whether the threads that are not on it are shown. */
  step: "",
  others: "",
  /** The threads of the range, and of the profile. */
  utids: "",
  find: "",
  filter: "",
  /** Keys of the timeline's rows. One that is neither opened nor closed has its default. */
  hidden: "",
  pinned: "",
  opened: "",
  closed: "",
  /** KEY:DEPTH for each. */
  depths: "",
  arrows: "",
  weight: "",
  upward: "",
  event: "",
  type: "",
  own: "",
  /** Set to count inlined calls as part of their callers. */
  folded: "",
  search: "",
  /** The chosen function, its module or NO_MODULE, and the line of its source that is marked. */
  function: "",
  module: "",
  line: "",
  /** The flame graph's node that fills its width. */
  node: "",
  normalize: "",
  upid: "",
  route: "",
  /** The bucket of its histogram, as FROM_TO in nanoseconds, and the request whose waterfall is shown. */
  bucket: "",
  request: "",
  snapshot: "",
  /** Rows of the heap's tree that are open or closed against their default. */
  toggled: "",
  /** Its chosen row. */
  retained: "",
  /** The command whose card comes first. */
  topic: "",
  colour: "",
  cell: "",
  /** The query that was run, and what was typed since. */
  sql: "",
  draft: "",
};

export type State = Readonly<typeof EMPTY>;

export const NO_MODULE = "-";

/** Clears what narrows a view. A link starts from this, and so shows what its text is about. */
export const UNNARROWED: Partial<State> = Object.fromEntries(
  "finding range place path step utids upid route bucket request weight event type retained own folded search upward node function module line topic"
    .split(" ")
    .map((key) => [key, ""]),
);

export function stateOfHash(hash: string): State {
  const given = new URLSearchParams(hash.replace(/^#/, ""));
  return Object.fromEntries(Object.keys(EMPTY).map((key) => [key, given.get(key) ?? ""])) as State;
}

export function hashOfState(state: State): string {
  return `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value !== "")).toString()}`;
}

export function listOf(text: string): string[] {
  return text === "" ? [] : text.split(",");
}

export function listToggled(text: string, item: string): string {
  const items = listOf(text);
  return (items.includes(item) ? items.filter((other) => other !== item) : [...items, item]).join();
}

export function listWith(text: string, item: string, has: boolean): string {
  return listOf(text).includes(item) === has ? text : listToggled(text, item);
}
