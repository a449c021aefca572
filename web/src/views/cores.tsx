/** A heat map of cores against intervals. */
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { colourOfHeat, paletteOf } from "../colour";
import { formatAmount, formatDur, formatTime } from "../format";
import { Canvas, useSize } from "../parts/canvas";
import { Grid } from "../parts/grid";
import { Await, Card, Choice, Tip, tipAt, type TipText } from "../parts/notice";
import { useCommand } from "../remote";
import { type Session, showRange } from "../session";
import { integerOf, type Row, rowsOf, type Table, tableFiltered, unitOf } from "../table";
import { roundStep, ticks, timeToCssPx, windowParameters } from "../timeline/viewport";

const MEASURES = {
  busy_share: "Use",
  ready_dur: "Ready time",
  page_faults: "Page faults",
  ipc: "IPC",
  l1_misses: "L1 misses",
  l2_misses: "L2 misses",
  l3_misses: "L3 misses",
  tlb_misses: "TLB misses",
};
const [LABEL_CSS_PX, AXIS_CSS_PX] = [56, 20];

interface MapProps {
  readonly session: Session;
  readonly table: Table;
  readonly measure: string;
  readonly stepNs: bigint;
}

/** A cell is STEP.CPU.SOURCE. Counters name no source. */
function cellOf(row: Row, { session, stepNs }: Pick<MapProps, "session" | "stepNs">): string {
  return `${((integerOf(row.ts) ?? 0n) - session.whole.startNs) / stepNs}.${row.cpu}.${row.source_id ?? ""}`;
}

function HeatMap(props: MapProps): JSX.Element {
  const { session, table, measure, stepNs } = props;
  const { whole, dark } = session;
  const holder = useRef<HTMLDivElement>(null);
  const { widthCssPx } = useSize(holder);
  const [tip, setTip] = useState<TipText>();
  const cells = useMemo(
    () =>
      new Map(
        rowsOf(table).map((row) => [
          cellOf(row, props),
          Number(row.unknown_dur) >= Number(row.dur) ? null : row[measure],
        ]),
      ),
    [table, measure],
  );
  const lanes = useMemo(
    () =>
      [...new Set([...cells.keys()].map((key) => key.slice(key.indexOf(".") + 1)))].sort(
        (a, b) => parseInt(a) - parseInt(b),
      ),
    [cells],
  );
  const peak =
    measure === "busy_share"
      ? 1
      : [...cells.values()].reduce<number>((most, value) => Math.max(most, Number(value)), 0);
  const steps = Number((whole.spanNs + stepNs - 1n) / stepNs);
  const [mapCssPx, rowCssPx] = [widthCssPx - LABEL_CSS_PX, Math.min(Math.max(Math.floor(420 / lanes.length), 5), 30)];
  const x = (step: number): number =>
    LABEL_CSS_PX + Math.round(Math.min(timeToCssPx(whole, mapCssPx, whole.startNs + BigInt(step) * stepNs), mapCssPx));
  const amount = (value: number): string => formatAmount(value, unitOf(table, measure));
  const [chosenStep, chosenLane] = [
    parseInt(session.state.cell),
    lanes.findIndex((lane) => lane.split(".")[0] === session.state.cell.split(".")[1]),
  ];

  const paint = (context: CanvasRenderingContext2D): void => {
    const palette = paletteOf(dark);
    lanes.forEach((lane, row) => {
      context.fillStyle = palette.faint;
      if (row % Math.ceil(14 / rowCssPx) === 0)
        context.fillText(`CPU ${parseInt(lane)}`, 0, (row + 0.5) * rowCssPx + (rowCssPx < 12 ? 4 : 0));
      for (let step = 0; step < steps; step++) {
        const value = cells.get(`${step}.${lane}`);
        context.fillStyle = colourOfHeat(Number(value) / (peak || 1), dark);
        if (typeof value === "number")
          context.fillRect(x(step), row * rowCssPx, x(step + 1) - x(step) - 1, rowCssPx - 1);
        context.fillStyle = palette.faint;
        if (value === null) context.fillRect((x(step) + x(step + 1)) / 2 - 1, (row + 0.5) * rowCssPx - 1, 1, 1);
      }
    });
    const axis = ticks(whole, mapCssPx, session.originNs);
    context.fillStyle = palette.faint;
    for (const ns of axis.timesNs)
      context.fillText(
        formatTime(ns - session.originNs, axis.stepNs),
        LABEL_CSS_PX + timeToCssPx(whole, mapCssPx, ns),
        lanes.length * rowCssPx + AXIS_CSS_PX / 2,
      );
    context.strokeStyle = palette.bad;
    context.lineWidth = 2;
    if (chosenLane >= 0)
      context.strokeRect(x(chosenStep), chosenLane * rowCssPx, x(chosenStep + 1) - x(chosenStep) - 1, rowCssPx - 1);
  };
  const under = (event: MouseEvent): string =>
    `${Math.floor((((event.offsetX - LABEL_CSS_PX) / mapCssPx) * Number(whole.spanNs)) / Number(stepNs))}.${lanes[Math.floor(event.offsetY / rowCssPx)]}`;
  const describe = (event: MouseEvent): void => {
    const [value, [step, cpu]] = [cells.get(under(event)), under(event).split(".")];
    setTip(
      value !== undefined
        ? tipAt(
            event,
            typeof value === "number" ? amount(value) : "Not known",
            `CPU ${cpu} at ${formatTime(whole.startNs - session.originNs + BigInt(step) * stepNs, stepNs)}`,
          )
        : undefined,
    );
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (!event.key.startsWith("Arrow") || event.altKey) return;
    event.preventDefault();
    const by = (less: string, more: string): number => Number(event.key === more) - Number(event.key === less);
    const cell =
      chosenLane < 0
        ? `0.${lanes[0]}`
        : `${chosenStep + by("ArrowLeft", "ArrowRight")}.${lanes[chosenLane + by("ArrowUp", "ArrowDown")]}`;
    if (cells.has(cell)) session.gesture({ cell });
  };
  return (
    <div ref={holder}>
      <Canvas
        size={{ widthCssPx, heightCssPx: lanes.length * rowCssPx + AXIS_CSS_PX }}
        paint={paint}
        tabIndex={0}
        role="application"
        aria-label="Heat map"
        onKeyDown={onKeyDown}
        onClick={(event) => cells.has(under(event)) && session.go({ cell: under(event) })}
        onMouseMove={describe}
        onMouseLeave={() => setTip(undefined)}
      />
      <p class="scale faint">
        0{" "}
        <i
          style={{
            background: `linear-gradient(90deg, ${[0, 0.25, 0.5, 0.75, 1].map((heat) => colourOfHeat(heat, dark)).join()})`,
          }}
        />{" "}
        {amount(peak)} in each {formatDur(stepNs)}. Only time that is known counts, and a dot has none. Choose a cell to
        list its threads.
      </p>
      <Tip tip={tip} />
    </div>
  );
}

function CellCard({ session, stepNs }: Pick<MapProps, "session" | "stepNs">): JSX.Element {
  const [step, cpu, source] = session.state.cell.split(".");
  const span = { startNs: session.whole.startNs + BigInt(step) * stepNs, spanNs: stepNs };
  const answer = useCommand("cores", ["threads", "core_metrics"], {
    ...windowParameters(span),
    interval: `${stepNs}ns`,
    limit: 50000,
  });
  const isOwn = (row: Row): boolean =>
    String(row.cpu) === cpu &&
    (!source || row.source_id === undefined || String(row.source_id) === source) &&
    row.running_dur !== 0;
  const title = [
    `CPU ${cpu} at ${formatTime(span.startNs - session.originNs, stepNs)} `,
    session.trace.tracks > 0 && (
      <button class="link minor" onClick={() => showRange(session, span.startNs, stepNs)}>
        Show on the timeline
      </button>
    ),
  ];
  return (
    <Card title={title} wide>
      <Await remote={answer}>
        {({ tables }) => (
          <>
            <Grid
              table={tableFiltered(tables.threads, isOwn)}
              label="Threads of the cell"
              columns={[
                "owner",
                "process",
                "tid",
                "thread",
                "running_dur",
                "ready_dur",
                "switches",
                "hard_faults",
                "soft_faults",
              ]}
            />
            <Grid table={tableFiltered(tables.core_metrics, isOwn)} label="Counters of the cell" />
          </>
        )}
      </Await>
    </Card>
  );
}

export function Cores({ session }: { readonly session: Session }): JSX.Element {
  const stepNs = roundStep(session.whole.spanNs, 160);
  const map = useCommand("cores", ["split", "split_metrics"], { interval: `${stepNs}ns`, limit: 200000, plain: 1 });
  const summary = useCommand("cores", ["headline", "processes", "cores"]);
  return (
    <div class="page halves">
      <Card title="Cores" wide>
        <Await remote={summary}>{({ headline }) => <p>{headline}</p>}</Await>
        <Await remote={map}>
          {({ tables }) => {
            const tableOf = (measure: string): Table | undefined =>
              [tables.split, tables.split_metrics].find((table) => {
                const column = table.columns.findIndex(({ name }) => name === measure);
                return table.rows.some((row) => row[column]);
              });
            const options = Object.entries(MEASURES).filter(([measure]) => tableOf(measure));
            const measure = (options.find(([value]) => value === session.state.colour) ?? options.at(0))?.[0] ?? "";
            const table = tableOf(measure);
            if (!table) return <p class="faint">Nothing was recorded for each core. `perf stat -A -I 50` does that.</p>;
            return [
              <div class="toolbar">
                <Choice
                  label="Colour"
                  options={options}
                  value={measure}
                  onChoose={(colour) => session.go({ colour })}
                />
              </div>,
              <HeatMap session={session} table={table} measure={measure} stepNs={stepNs} />,
            ];
          }}
        </Await>
      </Card>
      {/^\d+\.\d+\./.test(session.state.cell) && <CellCard session={session} stepNs={stepNs} />}
      <Await remote={summary}>
        {({ tables }) =>
          tables.cores.rows.length > 0 && [
            <Card title="Who ran">
              <Grid
                table={tables.processes}
                label="Processes"
                columns={["process", "pid", "running_dur", "running_share", "ready_dur", "switches"]}
              />
            </Card>,
            <Card title="By core">
              <Grid table={tables.cores} label="By core" />
            </Card>,
          ]
        }
      </Await>
    </div>
  );
}
