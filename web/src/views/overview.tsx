/** The first screen: what `weft report` says, with links. */
import type { JSX } from "preact";
import { route } from "../api";
import { formatDur, formatShare } from "../format";
import { ColumnChart } from "../parts/chart";
import { Await, Card } from "../parts/notice";
import { useRemote } from "../remote";
import { type Session, showTime } from "../session";
import { UNNARROWED } from "../state";
import { type Row, rowsOf, type Table } from "../table";
import { Evidence } from "./finding";
import { viewOfCommand } from "./views";

interface Subject {
  readonly command: string;
  readonly title: string;
  readonly upid: string;
  readonly headline: string;
  readonly amount: string;
  readonly course: Table;
  readonly leaders: Table;
}

interface Digest {
  readonly about: string;
  readonly missing_names: string | null;
  readonly verdict: string;
  readonly why: string;
  readonly why_ts: string;
  readonly why_dur: string;
  readonly health: Table;
  /** By row of that: whether it is shown although it is only information. */
  readonly told: readonly boolean[];
  readonly findings: Table;
  readonly subjects: readonly Subject[];
  readonly absent: readonly { readonly title: string; readonly advice: string }[];
}

function Health({ health, told }: Pick<Digest, "health" | "told">): JSX.Element {
  const rows = rowsOf(health);
  const lines = (wanted: (row: Row, index: number) => boolean, style: string): JSX.Element[] =>
    rows
      .filter(wanted)
      .slice(0, 20)
      .map((row, i) => (
        <p key={i} class={style}>
          {row.message}
        </p>
      ));
  const [faults, notes] = [
    lines((row, i) => row.severity !== "info" || told[i], "warning"),
    lines((row, i) => row.severity === "info" && !told[i], "faint"),
  ];
  return (
    <div aria-label="Health">
      {faults.length > 0 ? faults : <p class="good">Nothing was lost or repaired.</p>}
      {notes.length > 0 && (
        <details>
          <summary>Notes on reading it ({notes.length})</summary>
          {notes}
        </details>
      )}
    </div>
  );
}

function Finding({ row, follow }: { readonly row: Row; readonly follow: () => void }): JSX.Element {
  return (
    <li class={String(row.severity)}>
      <button onClick={follow}>
        <span>
          {row.message} {row.advice}
        </span>
        <code>{row.command}</code>
      </button>
    </li>
  );
}

function SubjectCard({ session, subject }: { readonly session: Session; readonly subject: Subject }): JSX.Element {
  const heading = subject.course.columns.find(({ name }) => name === subject.amount)?.heading ?? "";
  return (
    <Card
      title={
        <button
          class="link"
          onClick={() =>
            session.go({
              ...UNNARROWED,
              view: viewOfCommand(session.trace, subject.command),
              upid: subject.upid,
              topic: subject.command,
              weight:
                subject.command === "slices"
                  ? "slices"
                  : subject.command === "locks" && !session.trace.counts.contention
                    ? "wall"
                    : "",
            })
          }
        >
          {subject.title}
        </button>
      }
    >
      <p class="headline">{subject.headline}</p>
      <ColumnChart
        session={session}
        table={subject.course}
        column={subject.amount}
        label={`${heading} in each ${formatDur(Number(rowsOf(subject.course).at(0)?.dur))}`}
      />
      <ul class="leaders">
        {rowsOf(subject.leaders).map(({ share, label }, i) => (
          <li key={i} title={String(label)} style={{ "--share": `${100 * Math.min(Number(share), 1)}%` }}>
            <span>{label}</span>
            <b>{formatShare(Number(share))}</b>
          </li>
        ))}
      </ul>
    </Card>
  );
}

function Summary({ session }: { readonly session: Session }): JSX.Element {
  return (
    <Await remote={useRemote<Digest>(route("overview"))}>
      {(digest) => (
        <div class="page">
          <div class="wide">
            <h1>{digest.about}</h1>
            <Health health={digest.health} told={digest.told} />
            {digest.missing_names && <p class="warning">{digest.missing_names}</p>}
          </div>
          <Card title="Findings" wide>
            {digest.verdict && <p>{digest.verdict}</p>}
            <ol class="findings">
              {rowsOf(digest.findings).map((row, i) => (
                <Finding key={i} row={row} follow={() => session.go({ finding: String(row.rank) })} />
              ))}
              {digest.why && (
                <Finding
                  row={{ severity: "why", message: digest.why, command: "weft why TRACE" }}
                  follow={() => showTime(session, BigInt(digest.why_ts), BigInt(digest.why_dur))}
                />
              )}
            </ol>
          </Card>
          {digest.subjects.map((subject) => (
            <SubjectCard key={subject.command} session={session} subject={subject} />
          ))}
          {digest.absent.length > 0 && (
            <Card title="Not in this trace" wide>
              <dl class="absent">{digest.absent.map(({ title, advice }) => [<dt>{title}</dt>, <dd>{advice}</dd>])}</dl>
            </Card>
          )}
        </div>
      )}
    </Await>
  );
}

export function Overview({ session }: { readonly session: Session }): JSX.Element {
  return session.state.finding ? <Evidence session={session} /> : <Summary session={session} />;
}
