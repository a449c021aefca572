/** Routes with their histograms, the requests of one, and a waterfall of one request. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatAmount, formatDur } from "../format";
import { Grid } from "../parts/grid";
import { Await, Card } from "../parts/notice";
import { useCommand } from "../remote";
import type { Session } from "../session";
import { UNNARROWED } from "../state";
import { type Row, rowsOf, type Table, tableFiltered, textAt } from "../table";
import { viewportOfKey } from "../timeline/viewport";
import { viewsOf } from "./views";
import { Waterfall } from "./waterfall";

const FIGURES = {
  count: "count",
  per_second: "a second",
  failures: "failed",
  p50_dur: "p50",
  p95_dur: "p95",
  p99_dur: "p99",
  max_dur: "max",
};

/** Places durations from 0 to 100, by their logarithms. */
interface Axis {
  readonly least: number;
  readonly most: number;
}

function percentOf({ least, most }: Axis, ns: unknown): number {
  return (100 * Math.log(Math.max(Number(ns), least) / least)) / Math.log(most / least);
}

function axisOf(buckets: readonly Row[]): Axis {
  return {
    least: buckets.reduce((least, row) => Math.min(least, Math.max(Number(row.from_dur), 50)), Infinity),
    most: buckets.reduce((most, row) => Math.max(most, Number(row.to_dur)), 0),
  };
}

interface HistogramProps {
  readonly session: Session;
  readonly route: Row;
  readonly buckets: readonly Row[];
  readonly axis: Axis;
}

/** Heights go by square roots, so that a tail of a few requests shows. */
function Histogram({ session, route, buckets, axis }: HistogramProps): JSX.Element {
  const peak = Math.max(...buckets.map(({ count }) => Number(count)));
  return (
    <div class="histogram" role="group" aria-label={`Histogram of ${route.name}`}>
      {buckets.map(({ from_dur, to_dur, count }) => {
        const bucket = `${from_dur}_${to_dur}`;
        const label = `${formatAmount(Number(count), "count")} from ${formatDur(Number(from_dur))} to ${formatDur(Number(to_dur))}`;
        const left = percentOf(axis, from_dur);
        return (
          <button
            key={bucket}
            title={label}
            aria-label={label}
            aria-pressed={session.state.route === route.name && session.state.bucket === bucket}
            class={Number(from_dur) >= 2 * Number(route.p50_dur) ? "tail" : ""}
            style={{
              left: `${left}%`,
              width: `${percentOf(axis, to_dur) - left}%`,
              "--height": `${Math.max(100 * Math.sqrt(Number(count) / peak), 10)}%`,
            }}
            onClick={(event) => {
              event.stopPropagation();
              session.go({ route: String(route.name), upid: String(route.upid), bucket, request: "" });
            }}
          />
        );
      })}
    </div>
  );
}

function Routes({
  session,
  table,
  histogram,
  chosen,
}: {
  readonly session: Session;
  readonly table: Table;
  readonly histogram: Table;
  readonly chosen: number;
}): JSX.Element {
  const [most, setMost] = useState(Math.max(8, chosen + 1));
  const buckets = rowsOf(histogram);
  const axis = axisOf(buckets);
  const marks = Array.from({ length: 14 }, (_, power) => 10 ** power).filter((ns) => ns > axis.least && ns < axis.most);
  const choose = (route: Row): void =>
    session.go({ route: String(route.name), upid: String(route.upid), bucket: "", request: "" });
  return (
    <div class="grid routes">
      <table aria-label="Routes">
        <thead>
          <tr>
            <th>route</th>
            {Object.values(FIGURES).map((heading) => (
              <th key={heading} class="number">
                {heading}
              </th>
            ))}
            <th>
              {(marks.length > 1 || buckets.length === 0 ? marks : [axis.least, ...marks, axis.most]).map((ns) => (
                <span key={ns} style={{ left: `${percentOf(axis, ns)}%` }}>
                  {formatDur(ns).replace(/\.0+ /, " ")}
                </span>
              ))}
            </th>
          </tr>
        </thead>
        <tbody>
          {rowsOf(table)
            .slice(0, most)
            .map((route, i) => (
              <tr
                key={i}
                tabIndex={0}
                aria-selected={i === chosen}
                onClick={() => choose(route)}
                onKeyDown={(event) => event.key === "Enter" && event.target === event.currentTarget && choose(route)}
              >
                <td title={String(route.name)}>{route.name}</td>
                {Object.keys(FIGURES).map((name) => (
                  <td key={name} class="number">
                    {textAt(table, i, name)}
                  </td>
                ))}
                <td>
                  <Histogram
                    session={session}
                    route={route}
                    axis={axis}
                    buckets={buckets.filter(({ name, upid }) => name === route.name && upid === route.upid)}
                  />
                </td>
              </tr>
            ))}
        </tbody>
      </table>
      {table.rows.length > most && (
        <button class="link" onClick={() => setMost(most + 50)}>
          Show more ({table.rows.length - most} left)
        </button>
      )}
    </div>
  );
}

/** The slowest of a route or of one of its buckets. The first that is not of the warm-up is drawn, until another is chosen. */
function Instances({ session, route }: { readonly session: Session; readonly route: Row }): JSX.Element {
  const { state } = session;
  const bucket = viewportOfKey(state.bucket);
  const scope = { route: String(route.name), upid: String(route.upid) };
  const answer = useCommand("requests", ["slowest", "tails"], {
    ...scope,
    under: bucket && `${bucket.startNs + bucket.spanNs}ns`,
    limit: 200,
  });
  const span = bucket && ` from ${formatDur(bucket.startNs)} to ${formatDur(bucket.startNs + bucket.spanNs)}`;
  return (
    <Await remote={answer}>
      {({ tables }) => {
        const slowest = tableFiltered(
          tables.slowest,
          ({ dur }) => dur !== null && Number(dur) >= Number(bucket?.startNs ?? 0),
        );
        const first = rowsOf(slowest).find((row) => row.warm_up !== 1) ?? rowsOf(slowest).at(0);
        const request = state.request || String(first?.id ?? "");
        return (
          <>
            {request && <Waterfall session={session} request={request} />}
            <Card title={`The slowest of ${route.name}${span ?? ""}`}>
              <Grid
                table={slowest}
                label="Requests"
                rows={6}
                columns={["id", "ts", "dur", "failed", "warm_up"]}
                isChosen={({ id }) => String(id) === request}
                onRow={({ id }) => session.go({ request: String(id) })}
              />
            </Card>
            <Card title="What sets its slow requests apart">
              <Grid
                table={tables.tails}
                label="What sets the slow ones apart"
                rows={6}
                wraps
                columns={["slow_count", "slow_dur", "median_dur", "extra_dur", "what", "function"]}
              />
              {tables.tails.rows.length === 0 && (
                <p class="faint">None takes twice the median, or no one thing explains those that do.</p>
              )}
              {viewsOf(session.trace).includes("profile") && (
                <button onClick={() => session.go({ ...UNNARROWED, ...scope, view: "profile", weight: "wall" })}>
                  Open the route in Profile
                </button>
              )}
            </Card>
          </>
        );
      }}
    </Await>
  );
}

export function Requests({ session }: { readonly session: Session }): JSX.Element {
  const { state } = session;
  const answer = useCommand("requests", ["headline", "routes", "histogram", "calls"], { limit: 100000 });
  return (
    <div class="page halves">
      <Await remote={answer}>
        {({ headline, tables }) => {
          const routes = rowsOf(tables.routes);
          const chosen = Math.max(
            routes.findIndex(
              ({ name, upid }) => name === state.route && (state.upid === "" || String(upid) === state.upid),
            ),
            0,
          );
          return (
            <>
              <Card title="Routes" wide>
                <p>
                  {headline}{" "}
                  {routes.length > 0 && (
                    <span class="faint">Pick a bar for its requests. Those from twice the median up are orange.</span>
                  )}
                </p>
                {routes.length > 0 && (
                  <Routes session={session} table={tables.routes} histogram={tables.histogram} chosen={chosen} />
                )}
              </Card>
              {routes.length > 0 && <Instances session={session} route={routes[chosen]} />}
              {tables.calls.rows.length > 0 && (
                <Card title="Outgoing calls" wide>
                  <Grid table={tables.calls} label="Outgoing calls" />
                </Card>
              )}
            </>
          );
        }}
      </Await>
    </div>
  );
}
