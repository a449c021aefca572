/** The panel under the tracks, for a selected bar or a measured range. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Arrow, type Bar, type BarDetails, type Parameters, placeKey } from "../api";
import { formatDur, formatTime, shortName } from "../format";
import { Flame, FLAME_LIMITS } from "../parts/flame";
import { Grid } from "../parts/grid";
import { Await } from "../parts/notice";
import { useCommand } from "../remote";
import { type Session, showBar, showTime } from "../session";
import { listOf } from "../state";
import { integerOf } from "../table";
import { weightParameters, weightsOf } from "../views/weights";
import type { Tracks } from "./layout";
import { type Viewport, windowParameters } from "./viewport";

function Why({ parameters }: { readonly parameters: Parameters }): JSX.Element {
  const why = useCommand("why", ["headline", "details"], { ...parameters, limit: 50 });
  return (
    <section class="grow">
      <h3>Why</h3>
      <Await remote={why}>
        {({ headline, tables }) => (
          <>
            <p>{headline}</p>
            <Grid table={tables.details} label="Causes" rows={6} />
          </>
        )}
      </Await>
    </section>
  );
}

function Links({
  session,
  title,
  bars,
}: {
  readonly session: Session;
  readonly title: string;
  readonly bars: readonly (readonly [Bar, Arrow])[];
}): JSX.Element | null {
  if (bars.length === 0) return null;
  return (
    <>
      <h3>{title}</h3>
      <ul aria-label={title}>
        {bars.map(([bar, arrow], i) => (
          <li key={i}>
            <button class="link" onClick={() => showBar(session, bar)}>
              {shortName(bar.name)}
            </button>{" "}
            <span class="faint">
              {bar.dur !== "0" && formatDur(BigInt(bar.dur))}
              {arrow.critical && ", critical"}
            </span>
          </li>
        ))}
      </ul>
    </>
  );
}

const LINK_TITLES = {
  task: ["Predecessors", "Successors"],
  flow: ["Flows from", "Flows to"],
  wake: ["Woken from", "Wakes"],
};

/** Numbers are kept as they were written, since they may be ids that a double cannot hold. */
function argumentsOf(json: string): [string, string][] {
  const quoted = json.replace(/"(?:[^"\\]|\\.)*"|(-?\d{16,})(?![\d.eE])|[-+.\deE]+/g, (all, large) =>
    large ? `"${all}"` : all,
  );
  return Object.entries(JSON.parse(quoted) as object).map(([key, value]) => [
    key,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
}

function Fields({ fields }: { readonly fields: readonly (readonly [string, string])[] }): JSX.Element {
  return (
    <dl class={fields.length > 8 ? "many" : ""}>{fields.map(([name, text]) => [<dt>{name}</dt>, <dd>{text}</dd>])}</dl>
  );
}

export function BarPanel({
  session,
  all,
  details,
}: {
  readonly session: Session;
  readonly all: Tracks;
  readonly details: BarDetails;
}): JSX.Element {
  const { place, arrows } = details;
  const { utid, kind } = all.tracks[place.track];
  const args = argumentsOf(details.args ?? "{}");
  const isOwn = (bar: Bar): boolean => placeKey(bar) === placeKey(place);
  const [before, after] = LINK_TITLES[arrows.at(0)?.kind ?? "flow"];
  const why =
    details.frame !== undefined
      ? { frame: details.frame }
      : place.dur === "0" || utid < 0 || kind === "markers"
        ? undefined
        : details.slice_id !== undefined
          ? { slice_id: details.slice_id }
          : { utids: utid, ...windowParameters({ startNs: BigInt(place.ts), spanNs: BigInt(place.dur) }) };
  const fields = details.fields.map(([name, text]) => [name.replace(/_dur$/, "").replaceAll("_", " "), text] as const);
  return (
    <>
      <h2 title={place.name}>{place.name || "No name"}</h2>
      <div class="columns">
        <section>
          <Fields
            fields={[
              ["start", formatTime(BigInt(place.ts) - session.originNs)],
              ["length", formatDur(BigInt(place.dur))],
              ...fields,
            ]}
          />
          {args.length > 0 && [<h3>Arguments</h3>, <Fields fields={args} />]}
        </section>
        {arrows.length > 0 && (
          <section>
            <Links
              session={session}
              title={before}
              bars={arrows
                .filter((arrow) => !isOwn(arrow.from) && (isOwn(arrow.to) || arrow.kind === "wake"))
                .map((arrow) => [arrow.from, arrow])}
            />
            <Links
              session={session}
              title={after}
              bars={arrows.filter((arrow) => isOwn(arrow.from)).map((arrow) => [arrow.to, arrow])}
            />
          </section>
        )}
        {details.stack.length > 0 && (
          <section>
            <h3>Stack</h3>
            <ol class="stack" aria-label="Stack">
              {details.stack.map((name, i) => (
                <li key={i} title={name}>
                  {shortName(name)}
                </li>
              ))}
            </ol>
          </section>
        )}
        {why && <Why key={placeKey(place)} parameters={why} />}
      </div>
    </>
  );
}

export function RangePanel({ session, range }: { readonly session: Session; readonly range: Viewport }): JSX.Element {
  const { utids } = session.state;
  const count = listOf(utids).length;
  const scope = { ...windowParameters(range), utids };
  const weight = weightParameters(weightsOf(session.trace, true).at(0)?.[0] ?? "samples");
  const [widened, setWidened] = useState(-1);
  const slices = useCommand("slices", ["names"], scope);
  const top = useCommand("top", ["headline", "functions"], { ...scope, ...weight });
  const tree = useCommand("tree", ["top_down"], { ...scope, ...weight, ...FLAME_LIMITS });
  const threads = useCommand("threads", ["threads"], scope);
  return (
    <>
      <h2>
        {formatDur(range.spanNs)}{" "}
        <span class="faint">
          from {formatTime(range.startNs - session.originNs)},{" "}
          {count === 0 ? "all threads" : count === 1 ? "1 thread" : `${count} threads`}
        </span>{" "}
        {weightsOf(session.trace).length > 0 && (
          <button
            class="link minor"
            onClick={() => session.go({ view: "profile", weight: weight.weight, upid: "", node: "", function: "" })}
          >
            Open in Profile
          </button>
        )}
      </h2>
      <div class="columns">
        <section class="grow">
          <Await remote={slices}>
            {({ tables }) => (
              <Grid
                table={tables.names}
                label="Slices in the range"
                rows={6}
                columns={["count", "outer_dur", "self_dur", "name"]}
                onRow={(row) => showTime(session, integerOf(row.max_ts) ?? 0n, integerOf(row.max_dur) ?? 0n)}
              />
            )}
          </Await>
          {weight.weight !== "slices" && (
            <Await remote={top}>
              {({ tables }) => <Grid table={tables.functions} label="Functions in the range" rows={6} />}
            </Await>
          )}
          <Await remote={threads}>
            {({ tables }) => (
              <Grid
                table={tables.threads}
                label="Threads in the range"
                rows={6}
                columns={["process", "tid", "thread", "running_dur", "ready_dur", "wait_dur", "switches"]}
              />
            )}
          </Await>
        </section>
        <section class="grow">
          <Await remote={top}>
            {({ headline }) => <p>{headline || `There are no ${weight.weight} in this range.`}</p>}
          </Await>
          <Await remote={tree}>
            {({ tables }) =>
              tables.top_down.rows.length > 0 && (
                <Flame table={tables.top_down} dark={session.dark} widened={widened} onWiden={setWidened} />
              )
            }
          </Await>
        </section>
      </div>
      {count === 1 && <Why parameters={scope} />}
    </>
  );
}
