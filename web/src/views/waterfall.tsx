/** One request's awaits, waits and calls, each on a line of its own. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { colourOfActivity } from "../colour";
import { formatDur } from "../format";
import { Await, Card } from "../parts/notice";
import { useCommand } from "../remote";
import { type Session, showPath } from "../session";
import { rowsOf } from "../table";
import { spanOfRow, type Viewport } from "../timeline/viewport";
import { type WaterfallLine, waterfallLines } from "./waterfall_lines";

const MOST_LINES = 30;

interface LinesProps {
  readonly session: Session;
  readonly lines: readonly WaterfallLine[];
  readonly whole: Viewport;
  readonly path: string;
}

function Lines({ session, lines, whole, path }: LinesProps): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const box = ({ startNs, spanNs }: Viewport): JSX.CSSProperties => ({
    left: `${(100 * Number(startNs - whole.startNs)) / Number(whole.spanNs)}%`,
    width: `${(100 * Number(spanNs)) / Number(whole.spanNs)}%`,
  });
  const least = isWhole
    ? 0n
    : (lines
        .map(({ durNs }) => durNs)
        .sort((a, b) => Number(b - a))
        .at(MOST_LINES) ?? -1n) + 1n;
  const shown = lines.filter(({ durNs }) => durNs >= least);
  const follow = ({ steps }: WaterfallLine): void => {
    const longest = steps.toSorted((a, b) => Number(b.spanNs - a.spanNs)).at(0);
    showPath(session, path, whole, longest && `0_${longest.startNs}`);
  };
  return (
    <div class="grid waterfall">
      <table aria-label="Waterfall">
        <thead>
          <tr>
            <th>what</th>
            <th>in</th>
            <th class="number">time</th>
            <th>
              <span>0</span>
              <span>{formatDur(whole.spanNs)}</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {shown.map((line, i) => (
            <tr
              key={i}
              tabIndex={0}
              onClick={() => follow(line)}
              onKeyDown={(event) => event.key === "Enter" && follow(line)}
            >
              <td class={line.failed ? "bad" : ""}>{line.what}</td>
              <td>{line.place}</td>
              <td class="number">{formatDur(line.durNs)}</td>
              <td>
                {line.call && <i class="call" style={box(line.call)} />}
                {line.steps.map((step, k) => (
                  <i key={k} style={{ ...box(step), background: colourOfActivity(line.activity, session.dark) }} />
                ))}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {shown.length < lines.length && (
        <button class="link" onClick={() => setWhole(true)}>
          Show {(lines.length - shown.length).toLocaleString("en")} shorter ones
        </button>
      )}
    </div>
  );
}

export function Waterfall({ session, request }: { readonly session: Session; readonly request: string }): JSX.Element {
  const why = useCommand("why", ["headline", "subject", "steps", "calls"], { request, limit: 20000, plain: 1 });
  const path = `request.${request}`;
  return (
    <Card title={`Request ${request}`} wide>
      <Await remote={why}>
        {({ headline, tables }) => {
          const whole = spanOfRow(rowsOf(tables.subject)[0]);
          return (
            <>
              <p>
                {headline}{" "}
                <button class="link" onClick={() => showPath(session, path, whole)}>
                  Show the critical path
                </button>
              </p>
              <Lines
                key={request}
                session={session}
                lines={waterfallLines(rowsOf(tables.steps), rowsOf(tables.calls), whole)}
                whole={whole}
                path={path}
              />
              {tables.steps.omitted > 0 && <p class="faint">Only its first 20,000 steps are drawn.</p>}
            </>
          );
        }}
      </Await>
    </Card>
  );
}
