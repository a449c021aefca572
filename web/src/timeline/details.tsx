/** The panel under the tracks, for a selected bar or a measured range. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Arrow, type Bar, type BarDetails, placeKey } from "../api";
import { formatDur, formatTime, shortName } from "../format";
import { Fields } from "../parts/fields";
import { Flame, FLAME_LIMITS } from "../parts/flame";
import { Grid } from "../parts/grid";
import { Await } from "../parts/notice";
import { Stack } from "../parts/stack";
import { Why } from "../parts/why";
import { useCommand } from "../remote";
import { type Session, showBar, showPath, showTime } from "../session";
import { listOf, UNNARROWED } from "../state";
import { integerOf } from "../table";
import { weightParameters, weightsOf } from "../views/weights";
import type { Tracks } from "./layout";
import { spanOfRow, type Viewport, windowParameters } from "./viewport";

/** The name of a state says little without its thread. */
function linkName(all: Tracks, bar: Bar, arrow: Arrow): string {
  if (arrow.kind !== "wake") return shortName(bar.name);
  const { name, tid } = all.threads[all.tracks[bar.track].utid];
  return `${name || "Thread"} ${tid}: ${bar.name}`;
}

function Links({
  session,
  all,
  title,
  bars,
}: {
  readonly session: Session;
  readonly all: Tracks;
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
              {linkName(all, bar, arrow)}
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
    details.frame_id !== undefined
      ? { frame_id: details.frame_id }
      : place.dur === "0" || utid < 0 || kind === "markers"
        ? undefined
        : details.slice_id !== undefined
          ? { slice_id: details.slice_id }
          : { utids: utid, ...windowParameters({ startNs: BigInt(place.ts), spanNs: BigInt(place.dur) }) };
  const { counts, wakers } = session.trace;
  const path =
    details.request_id !== undefined
      ? `request.${details.request_id}`
      : details.frame_id !== undefined && (counts.task ?? counts.thread_state) && `frame.${details.frame_id}`;
  const lacksWaker = details.blocker === false && !arrows.some((arrow) => !isOwn(arrow.from));
  const fields = details.fields.map(([name, text]) => [name.replace(/_dur$/, "").replaceAll("_", " "), text] as const);
  return (
    <>
      <h2 title={place.name}>
        {place.name || "No name"}
        {path && (
          <button class="link minor" onClick={() => showPath(session, path, spanOfRow(place))}>
            Show its critical path
          </button>
        )}
      </h2>
      <div class="columns">
        <section>
          <Fields
            fields={[
              ["start", formatTime(BigInt(place.ts) - session.originNs)],
              ["length", formatDur(BigInt(place.dur))],
              ...fields,
            ]}
          />
          {lacksWaker && (
            <p class="faint">
              {wakers
                ? "The trace names no thread that ended this wait; a timer or an interrupt may have."
                : "The trace has no wake-ups, so it cannot say who ended this wait."}
            </p>
          )}
        </section>
        {args.length > 0 && (
          <section>
            <h3>Arguments</h3>
            <Fields fields={args} />
          </section>
        )}
        {arrows.length > 0 && (
          <section>
            <Links
              session={session}
              all={all}
              title={before}
              bars={arrows
                .filter((arrow) => !isOwn(arrow.from) && (isOwn(arrow.to) || arrow.kind === "wake"))
                .map((arrow) => [arrow.from, arrow])}
            />
            <Links
              session={session}
              all={all}
              title={after}
              bars={arrows.filter((arrow) => isOwn(arrow.from)).map((arrow) => [arrow.to, arrow])}
            />
          </section>
        )}
        {details.stack.length > 0 && (
          <section>
            <h3>Stack</h3>
            <Stack frames={details} />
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
            onClick={() =>
              session.go({ ...UNNARROWED, view: "profile", weight: weight.weight, range: session.state.range, utids })
            }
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
                titled
                rows={6}
                columns={["count", "outer_dur", "self_dur", "name"]}
                onRow={(row) => showTime(session, integerOf(row.max_ts) ?? 0n, integerOf(row.max_dur) ?? 0n)}
              />
            )}
          </Await>
          {weight.weight !== "slices" && (
            <Await remote={top}>
              {({ tables }) => <Grid table={tables.functions} label="Functions in the range" titled rows={6} />}
            </Await>
          )}
          <Await remote={threads}>
            {({ tables }) => (
              <Grid
                table={tables.threads}
                label="Threads in the range"
                titled
                rows={6}
                columns={["process", "tid", "thread", "running_dur", "ready_dur", "wait_dur", "switches"]}
              />
            )}
          </Await>
        </section>
        <section class="grow">
          <h3>Flame graph of the range</h3>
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
