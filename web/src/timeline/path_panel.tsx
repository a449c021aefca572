/** The panel for a critical path, and for one of its steps. */
import type { JSX } from "preact";
import type { Frames } from "../api";
import { formatDur } from "../format";
import { Fields } from "../parts/fields";
import { Grid } from "../parts/grid";
import { Stack } from "../parts/stack";
import { Why } from "../parts/why";
import { NO_SELECTION, type Session, showPath } from "../session";
import { UNNARROWED } from "../state";
import { rowAt, type Table, textAt } from "../table";
import type { PathSummary } from "./path";
import { spanOfRow } from "./viewport";

export interface StepDetails extends Frames {
  /** Has one row. */
  readonly steps: Table;
}

export function pathTitle(path: string): string {
  return `Critical path of ${path === "run" ? "the run" : path.startsWith("frame") ? "a frame" : path.replace(".", " ")}`;
}

export function PathPanel({
  session,
  summary,
}: {
  readonly session: Session;
  readonly summary: PathSummary;
}): JSX.Element {
  const { path } = session.state;
  const [kind, id] = path.split(".");
  const holders = summary.utids.length - summary.thread_count;
  return (
    <>
      <h2>
        {pathTitle(path)}{" "}
        <span class="faint">
          {formatDur(BigInt(summary.dur))} on {summary.thread_count} thread{summary.thread_count === 1 ? "" : "s"}
          {holders > 0 && `, beside ${holders} that held a lock`}
        </span>
        {kind === "request" && (
          <button class="link minor" onClick={() => session.go({ ...UNNARROWED, view: "requests", request: id })}>
            Open its waterfall
          </button>
        )}
      </h2>
      <div class="columns broad">
        <Why parameters={kind === "run" ? { run: 1 } : kind === "frame" ? { frame_id: id } : { request: id }} />
        <section class="grow">
          <Grid
            table={summary.steps}
            label="The longest step of each kind"
            rows={6}
            titled
            wraps
            columns={["dur", "thread", "what", "object", "blocker", "place"]}
            onRow={(row) => showPath(session, path, spanOfRow(row), `${row.depth}_${row.ts}`)}
          />
        </section>
      </div>
    </>
  );
}

export function StepPanel({
  session,
  details,
}: {
  readonly session: Session;
  readonly details: StepDetails;
}): JSX.Element {
  const row = rowAt(details.steps, 0);
  const names = {
    ts: "start",
    dur: "length",
    share: "of the path",
    call: "call",
    object: "object",
    blocker: "blocker",
    place: "in",
  };
  const fields = Object.entries(names).flatMap(([column, name]) =>
    row[column] === null ? [] : [[name, textAt(details.steps, 0, column)] as const],
  );
  return (
    <>
      <h2>
        {row.thread ?? "It"} {row.what}
        <button class="link minor" onClick={() => session.go(NO_SELECTION)}>
          Back to the whole path
        </button>
      </h2>
      <div class="columns">
        <section>
          <Fields fields={fields} />
          {Number(row.depth) > 0 && <p class="faint">Meanwhile the path goes on in the thread that it waits for.</p>}
        </section>
        {details.stack.length > 0 && (
          <section class="grow">
            <h3>{row.activity === "running" ? "A sample's stack" : "Stack"}</h3>
            <Stack frames={details} />
          </section>
        )}
      </div>
    </>
  );
}
