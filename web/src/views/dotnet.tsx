/** The runtime's heap, pauses, allocation, exceptions, compilations and locks, for one process. */
import type { ComponentChildren, JSX } from "preact";
import type { Answer, Parameters } from "../api";
import { formatDur } from "../format";
import { Chart, ColumnChart, type Point } from "../parts/chart";
import { Grid, rowJump } from "../parts/grid";
import { Await, Card } from "../parts/notice";
import { useCommand } from "../remote";
import { type Session, showCollection } from "../session";
import { integerOf, type Row, rowsOf, type Table } from "../table";
import { roundStep } from "../timeline/viewport";

const GENERATIONS = { gen2: "gen 2", loh: "large", poh: "pinned", gen1: "gen 1", gen0: "gen 0" };

/** The parts of the heap, by how their columns start. Java tells only the whole size. */
function heapParts(collections: Table): Record<string, string> {
  return rowsOf(collections).some((row) => row.gen0_after !== null) ? GENERATIONS : { size: "in use" };
}

function heapPoints(collections: Table): Point[] {
  const parts = Object.keys(heapParts(collections));
  const points = rowsOf(collections).flatMap((row) => {
    const [ts, dur] = [integerOf(row.ts) ?? 0n, integerOf(row.dur) ?? 0n];
    return (["before", "after"] as const)
      .filter((when) => parts.some((name) => row[`${name}_${when}`] !== null))
      .map((when) => ({
        ts: when === "before" ? ts : ts + dur,
        dur: 0n,
        amounts: parts.map((name) => Number(row[`${name}_${when}`])),
      }));
  });
  return points.sort((a, b) => Number(a.ts - b.ts));
}

interface TopicProps<Name extends string> {
  readonly title: string;
  readonly command: string;
  readonly tables: readonly Name[];
  readonly parameters: Parameters;
  readonly wide?: boolean;
  /** The command that a link came for. */
  readonly chosen: string;
  readonly children: (tables: Answer<Name>["tables"]) => ComponentChildren;
}

function Topic<Name extends string>({
  title,
  command,
  tables,
  parameters,
  wide,
  chosen,
  children,
}: TopicProps<Name>): JSX.Element {
  const answer = useCommand(command, ["headline" as Name, ...tables], parameters);
  return (
    <Card title={title} wide={wide} first={chosen === command}>
      <Await remote={answer}>
        {({ headline, missing, tables: found }) =>
          headline ? (
            [<p>{headline}</p>, children(found)]
          ) : (
            <p class="faint">{missing.replace("The trace has", "This process has")}</p>
          )
        }
      </Await>
    </Card>
  );
}

function Topics({ session, upid }: { readonly session: Session; readonly upid: string }): JSX.Element {
  const stepNs = roundStep(session.whole.spanNs, 160);
  const parameters = { upid, interval: `${stepNs}ns` };
  const { topic } = session.state;
  const each = `in each ${formatDur(stepNs)}`;
  return (
    <>
      <Topic
        title="Heap and pauses"
        command="gc"
        chosen={topic}
        tables={["collections", "intervals", "longest", "reasons"]}
        parameters={{ ...parameters, limit: 10000 }}
        wide
      >
        {({ collections, intervals, longest, reasons }) => (
          <div class="columns">
            <section class="grow">
              <Chart
                session={session}
                label={collections.omitted ? "Heap size, for the first 10,000 collections" : "Heap size"}
                points={heapPoints(collections)}
                unit="bytes"
                series={Object.values(heapParts(collections))}
              />
              <Grid table={reasons} label="Reasons" rows={6} />
            </section>
            <section class="grow">
              <ColumnChart session={session} label={`Paused ${each}`} table={intervals} column="pause_dur" />
              <Grid
                table={longest}
                label="Longest pauses"
                rows={5}
                columns={["number", "ts", "generation", "reason", "kind", "pause_dur", "size_after"]}
                onRow={({ id, ts, dur }) =>
                  showCollection(session, integerOf(id) ?? 0n, integerOf(ts) ?? 0n, integerOf(dur) ?? 0n)
                }
              />
            </section>
          </div>
        )}
      </Topic>
      <Topic title="Allocation" command="allocs" chosen={topic} tables={["intervals", "types"]} parameters={parameters}>
        {({ intervals, types }) => [
          <ColumnChart session={session} label={`Allocated ${each}`} table={intervals} column="bytes" />,
          <Grid table={types} label="Allocated types" rows={6} />,
        ]}
      </Topic>
      <Topic
        title="Exceptions"
        command="exceptions"
        chosen={topic}
        tables={["intervals", "types"]}
        parameters={parameters}
      >
        {({ intervals, types }) => [
          <ColumnChart session={session} label="Throws a second" table={intervals} column="per_second" />,
          <Grid table={types} label="Exception types" rows={6} columns={["count", "share", "dispatch_dur", "type"]} />,
        ]}
      </Topic>
      <Topic title="JIT" command="jit" chosen={topic} tables={["intervals", "slowest"]} parameters={parameters}>
        {({ intervals, slowest }) => [
          <ColumnChart session={session} label={`Compiling ${each}`} table={intervals} column="self_dur" />,
          <Grid
            table={slowest}
            label="Slowest compilations"
            rows={6}
            columns={["ts", "dur", "tier", "method"]}
            onRow={rowJump(session, slowest)}
          />,
        ]}
      </Topic>
      <Topic title="Locks" command="locks" chosen={topic} tables={["intervals", "sites"]} parameters={parameters}>
        {({ intervals, sites }) => [
          <ColumnChart session={session} label={`Waited ${each}`} table={intervals} column="wait_dur" />,
          <Grid table={sites} label="Where threads waited" rows={6} />,
        ]}
      </Topic>
    </>
  );
}

export function Dotnet({ session }: { readonly session: Session }): JSX.Element {
  const { counts } = session.trace;
  const command = counts.gc
    ? "gc"
    : counts.jit
      ? "jit"
      : counts.exception
        ? "exceptions"
        : counts.allocation
          ? "allocs"
          : "locks";
  const busy = useCommand(command, ["processes"]);
  const info = useCommand("info", ["processes"], { plain: 1, limit: 20000 });
  return (
    <Await remote={busy}>
      {({ tables }) => {
        const others =
          info.state === "ready" ? rowsOf(info.value.tables.processes).filter((row) => row.runtime !== null) : [];
        const amount = (row: Row): number =>
          Number(row.collections ?? row.compilations ?? row.throws ?? row.bytes ?? row.waits);
        const busiest = rowsOf(tables.processes).sort((a, b) => amount(b) - amount(a));
        const processes = [...new Map([...busiest, ...others].map((row) => [String(row.upid), row]))];
        const upid = (processes.find(([value]) => value === session.state.upid) ?? processes.at(0))?.[0] ?? "";
        return (
          <div class="page halves">
            {processes.length > 1 && (
              <label class="toolbar wide" style={{ order: -2 }}>
                Process
                <select value={upid} onChange={(event) => session.go({ upid: event.currentTarget.value })}>
                  {processes.map(([value, row]) => (
                    <option key={value} value={value}>
                      {row.process} ({row.pid})
                    </option>
                  ))}
                </select>
              </label>
            )}
            <Topics session={session} upid={upid} />
          </div>
        );
      }}
    </Await>
  );
}
