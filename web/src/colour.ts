/** The colours of canvases, in step with base.css. */

const LIGHT = {
  page: "#ffffff",
  band: "#eef0f4",
  line: "#e3e6ec",
  ink: "#1b2230",
  faint: "#5d6778",
  accent: "#3563e9",
  wash: "#3563e922",
  area: "#a9bef7",
  bad: "#d92d3a",
  badWash: "#d92d3a24",
  veil: "#f6f7f9b8",
};

export type Palette = Readonly<typeof LIGHT>;

const DARK: Palette = {
  page: "#1a1e26",
  band: "#232934",
  line: "#2a303c",
  ink: "#eef1f6",
  faint: "#98a2b3",
  accent: "#7da2ff",
  wash: "#7da2ff29",
  area: "#3a4f85",
  bad: "#ff6b74",
  badWash: "#ff6b742e",
  veil: "#12151bb8",
};

export function paletteOf(dark: boolean): Palette {
  return dark ? DARK : LIGHT;
}

/** A fill that `ink` can be read on. `strength` runs from 0 for grey to 1. */
export function tint(hue: number, dark: boolean, strength = 0.55): string {
  return dark ? `oklch(0.52 ${strength * 0.18} ${hue})` : `oklch(0.83 ${strength * 0.15} ${hue})`;
}

/** FNV-1a of the name alone, so that it is the same in every run. Few colours are quicker to draw. */
export function colourOfName(name: string, dark: boolean, strength?: number): string {
  let hash = 2166136261;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  return tint(6 * ((hash >>> 0) % 60), dark, strength);
}

/** Red for what grew and blue for what shrank, by a change from -1 to 1. */
export function colourOfChange(change: number, dark: boolean): string {
  return tint(change > 0 ? 25 : 255, dark, Math.sqrt(Math.min(Math.abs(change), 1)));
}

/** From 0 to 1, growing in contrast with the page. */
export function colourOfHeat(heat: number, dark: boolean): string {
  return dark
    ? `oklch(${0.29 + 0.56 * heat} ${0.02 + 0.15 * heat} ${270 + 160 * heat})`
    : `oklch(${0.96 - 0.5 * heat} ${0.01 + 0.18 * heat} ${235 + 35 * heat})`;
}

/** Of a step of a critical path, by its activity. */
export function colourOfActivity(activity: string, dark: boolean): string {
  const hue = { running: 150, ready: 95, waiting: 40, awaiting: 260 }[activity];
  return tint(hue ?? 0, dark, hue ? 1 : 0);
}

export const SERIES = ["#4c78f0", "#22a39a", "#f0a13c", "#e5607a", "#9a6fe0"];
