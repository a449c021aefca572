/** Quantities and names for canvases and tips. Tables come with their text from the server. */

export type Unit = "" | "count" | "ts" | "dur" | "bytes" | "share" | "function";

function scaled(amount: number, names: readonly string[]): string {
  let step = 0;
  for (; Math.abs(amount) >= 999.5 && step + 1 < names.length; step++) amount /= 1000;
  const size = Math.abs(amount);
  if (size > 0 && size < 0.9995) return String(Number(amount.toPrecision(3))) + names[step];
  const decimals = size >= 99.95 || (step === 0 && Number.isInteger(amount)) ? 0 : size >= 9.995 ? 1 : 2;
  return amount.toFixed(decimals) + names[step];
}

export function formatDur(ns: number | bigint): string {
  return Number(ns) === 0 ? "0" : scaled(Math.round(Number(ns)), [" ns", " µs", " ms", " s"]);
}

export function formatShare(share: number): string {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(Math.abs(share) >= 0.9995 || share === 0 ? 0 : 1)}%`;
}

export function formatAmount(amount: number, unit: Unit): string {
  if (unit === "dur") return formatDur(amount);
  if (unit === "share") return formatShare(amount);
  if (unit === "bytes") return scaled(amount, [" B", " kB", " MB", " GB", " TB"]);
  return unit === "count" ? Math.round(amount).toLocaleString("en") : scaled(amount, ["", "k", "M", "G", "T"]);
}

/** Seconds, with the decimals that a step of `stepNs` needs. */
export function formatTime(ns: bigint, stepNs: bigint = 1000n): string {
  const digits = (ns < 0n ? -ns : ns).toString().padStart(10, "0");
  const decimals = digits.slice(-9).slice(0, Math.max(10 - stepNs.toString().length, 0));
  return `${ns < 0n ? "-" : ""}${digits.slice(0, -9)}${decimals && "."}${decimals}s`;
}

/** Undoes the names that the C# compiler makes, and counts the lambdas and local functions that were among them. */
function asWritten(name: string): [string, number] {
  let [written, depth] = [name.replace(/\+<>c\w*/, "").replace(/\+<(.+)>d\w*(`\d+)?\.MoveNext$/, ".$1"), 0];
  for (let before = ""; before !== written;)
    [before, written] = [
      written,
      written.replace(
        /<([^<>]+)>(?:\$|b__(?:\d+_)?(\d+)|g__(\w+)\|\w+)/,
        (whole, method: string, number?: string, local?: string) =>
          whole.endsWith("$")
            ? method
            : (depth++, `${method}.${local ?? (Number(number) ? `lambda#${Number(number) + 1}` : "lambda")}`),
      ),
    ];
  return [written, depth];
}

/** `Type.Method` of `Namespace.Type.Method(args)`. Any other name stays. */
export function shortName(name: string): string {
  if (!/^[^\s(]+\.[^\s(]+\(/.test(name)) return name;
  let plain = name;
  for (let before = ""; before !== plain;) [before, plain] = [plain, plain.replace(/\[[^[\]]*\]/g, "")];
  const [written, depth] = asWritten(plain.split("(")[0]);
  return new RegExp(`[^.]*(\\.\\.?[^.]+){${1 + depth}}$`).exec(written)?.[0] ?? name;
}

export function fileName(path: string): string {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

/** Whether a function's name holds the text, as it is stored or as it is shown. The text is in lower case. */
export function nameHolds(name: string, text: string): boolean {
  return name.toLowerCase().includes(text) || shortName(name).toLowerCase().includes(text);
}
