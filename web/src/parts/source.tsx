/** A function's source, with the cost of each line. */
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Parameters } from "../api";
import { formatShare } from "../format";
import { useCommand } from "../remote";
import { rowsOf, type Table, textAt } from "../table";
import { Await } from "./notice";

const CAUTIONS: Readonly<Partial<Record<string, string>>> = {
  missing: "The file cannot be shown. If it has moved, give its folder to weft view --source.",
  newer: "The file is newer than the program. If it has changed, costs may stand beside the wrong lines.",
  differs: "This is not the file that was compiled, so costs may stand beside the wrong lines.",
};

/** `line` is marked, or else the costliest. `whole` is the function's total. */
function Lines({
  table,
  line,
  whole,
}: {
  readonly table: Table;
  readonly line: number;
  readonly whole: number;
}): JSX.Element {
  const box = useRef<HTMLDivElement>(null);
  const rows = rowsOf(table);
  const most = rows.reduce((share, row) => Math.max(share, Number(row.total_share)), 0);
  const wanted = rows.findIndex((row) => row.line === line);
  const marked = wanted >= 0 ? wanted : rows.findIndex((row) => row.total_share === most);
  useLayoutEffect(() => {
    const row = box.current?.querySelector<HTMLElement>("[aria-selected=true]");
    if (box.current && row) box.current.scrollTop = row.offsetTop - box.current.clientHeight / 2;
  }, [table, marked]);
  return (
    <div class="source" ref={box} tabIndex={0}>
      <table aria-label="Source">
        <thead>
          <tr>
            {["self", "total", "%", "line"].map((heading) => (
              <th key={heading} class="number">
                {heading}
              </th>
            ))}
            <th>source</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr
              key={i}
              aria-selected={i === marked}
              class={i > 0 && Number(row.line) !== Number(rows[i - 1].line) + 1 ? "gap" : ""}
            >
              <td class="number">{textAt(table, i, "self")}</td>
              <td class="number">{textAt(table, i, "total")}</td>
              <td class="number share" style={{ "--share": `${(100 * Number(row.total_share)) / most}%` }}>
                {textAt(table, i, "total_share") && formatShare(Number(row.total) / whole)}
              </td>
              <td class="number faint">{row.line}</td>
              <td>
                <code>{row.text}</code>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** `parameters` name the function, the weight and the scope. */
export function Source({ parameters, line }: { readonly parameters: Parameters; readonly line: number }): JSX.Element {
  const source = useCommand("source", ["headline", "summary", "lines"], { ...parameters, limit: 5000 });
  return (
    <Await remote={source}>
      {({ headline, missing, tables }) => {
        const summary = rowsOf(tables.summary).at(0);
        if (!summary?.file) return <p class="faint">{headline || missing}</p>;
        const caution = CAUTIONS[String(summary.match ?? "missing")];
        return (
          <>
            <p class="faint">
              {summary.found_at ?? summary.file}. Shares are of this function's {textAt(tables.summary, 0, "total")}.{" "}
              {caution && <span class="caution">{caution}</span>}
            </p>
            <Lines table={tables.lines} line={line} whole={Number(summary.total)} />
          </>
        );
      }}
    </Await>
  );
}
