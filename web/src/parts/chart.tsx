/** Amounts over the whole run. A click shows that time on the timeline. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { SERIES } from "../colour";
import { formatAmount, formatDur, formatTime, type Unit } from "../format";
import { type Session, showTime } from "../session";
import { integerOf, rowsOf, type Table, unitOf } from "../table";
import { timeToCssPx } from "../timeline/viewport";
import { Tip, tipAt, type TipText } from "./notice";

export interface Point {
  readonly ts: bigint;
  readonly dur: bigint;
  /** One for each series. */
  readonly amounts: readonly number[];
}

interface Props {
  readonly session: Session;
  readonly label: string;
  readonly points: readonly Point[];
  readonly unit: Unit;
  /** With these it is a stack of areas, and else bars. */
  readonly series?: readonly string[];
}

const WIDTH = 1000;

function sum(amounts: readonly number[]): number {
  return amounts.reduce((total, amount) => total + amount, 0);
}

export function Chart({ session, label, points, unit, series }: Props): JSX.Element | null {
  const [tip, setTip] = useState<TipText>();
  const { whole, originNs } = session;
  const peak = points.reduce((most, point) => Math.max(most, sum(point.amounts)), 0);
  if (peak <= 0 || whole.spanNs <= 1n) return null;
  const x = (ts: bigint): number => timeToCssPx(whole, WIDTH, ts);
  const y = (point: Point, count: number): number => 100 - (100 * sum(point.amounts.slice(0, count))) / peak;
  const bars = (): string =>
    points
      .map(
        (point) =>
          `M${x(point.ts)} 100V${y(point, 1)}h${Math.max(0.8 * (x(point.ts + point.dur) - x(point.ts)), 3)}V100z`,
      )
      .join("");
  const area = (count: number): string =>
    `M${x(points[0].ts)} 100${points.map((point) => `L${x(point.ts)} ${y(point, count)}`).join("")}V100z`;
  const nearest = (event: JSX.TargetedMouseEvent<SVGSVGElement>): Point => {
    const box = event.currentTarget.getBoundingClientRect();
    const distance = (point: Point): number =>
      Math.abs(x(point.ts + point.dur / 2n) - (WIDTH * (event.clientX - box.left)) / box.width);
    return points.reduce((best, point) => (distance(point) < distance(best) ? point : best));
  };
  const describe = (event: JSX.TargetedMouseEvent<SVGSVGElement>): void => {
    const point = nearest(event);
    const parts = series?.map((name, i) => `${name} ${formatAmount(point.amounts[i], unit)}`) ?? [];
    setTip(
      tipAt(
        event,
        formatAmount(sum(point.amounts), unit),
        [`at ${formatTime(point.ts - originNs, whole.spanNs / 1000n)}`, ...parts].join(", "),
      ),
    );
  };
  return (
    <figure class="chart">
      <figcaption>
        <span>{label}</span>
        {series?.map((name, i) => (
          <span key={name} class="key" style={{ "--key": SERIES[i] }}>
            {name}
          </span>
        ))}
        <span>peak {formatAmount(peak, unit)}</span>
      </figcaption>
      <svg
        role="img"
        aria-label={label}
        viewBox={`0 0 ${WIDTH} 100`}
        preserveAspectRatio="none"
        onMouseMove={describe}
        onMouseLeave={() => setTip(undefined)}
        onClick={(event) => session.trace.tracks > 0 && showTime(session, nearest(event).ts, nearest(event).dur)}
      >
        {series ? (
          series.map((name, i) => <path key={name} d={area(i + 1)} fill={SERIES[i]} />).reverse()
        ) : (
          <path d={bars()} class="bars" />
        )}
      </svg>
      <div class="axis">
        <span>{formatDur(whole.startNs - originNs)}</span>
        <span>{formatDur(whole.startNs + whole.spanNs - originNs)}</span>
      </div>
      <Tip tip={tip} />
    </figure>
  );
}

/** One column of a table whose rows have a `ts` and a `dur`. */
export function ColumnChart({
  table,
  column,
  ...rest
}: Pick<Props, "session" | "label"> & { readonly table: Table; readonly column: string }): JSX.Element {
  const points = rowsOf(table).map((row) => ({
    ts: integerOf(row.ts) ?? 0n,
    dur: integerOf(row.dur) ?? 0n,
    amounts: [Number(row[column] ?? 0)],
  }));
  return <Chart {...rest} points={points} unit={unitOf(table, column)} />;
}
