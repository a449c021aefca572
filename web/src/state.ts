/** The whole state of the view, as text that fits in the URL. An empty value is the default. */

const EMPTY = {
  view: "",
  theme: "",
  /** The timeline's window, and a measured range, each as START_END in nanoseconds. */
  window: "",
  range: "",
  /** The selected bar. */
  place: "",
  /** The threads of the range, and of the profile. */
  utids: "",
  find: "",
  filter: "",
  /** Keys of the timeline's rows. A toggled one is open or closed against its default. */
  hidden: "",
  pinned: "",
  toggled: "",
  /** KEY:DEPTH for each. */
  depths: "",
  arrows: "",
  weight: "",
  upward: "",
  sort: "",
  function: "",
  /** The flame graph's node that fills its width. */
  node: "",
  normalize: "",
  upid: "",
  /** The command whose card comes first among those of the runtime. */
  topic: "",
  colour: "",
  cell: "",
  sql: "",
};

export type State = Readonly<typeof EMPTY>;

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
