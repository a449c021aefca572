/** All rows of a query as a CSV file, with how far that is and a way to stop it. */
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { ask, askJson, route } from "../api";
import type { Session } from "../session";

const POLL_MS = 250;

export function queryId(): number {
  return Math.floor(Math.random() * 2 ** 50);
}

export function cancelQuery(id: number): void {
  askJson(route("cancel", { id }), { method: "POST" }).catch(
    () => undefined /* The query's own request tells of it. */,
  );
}

export function Download({
  session,
  sql,
  disabled,
}: {
  readonly session: Session;
  readonly sql: string;
  readonly disabled: boolean;
}): JSX.Element {
  const [job, setJob] = useState<{ id: number; sql: string }>();
  const [rows, setRows] = useState(0);
  useEffect(() => {
    if (!job) return undefined;
    const control = new AbortController();
    const { signal } = control;
    let isDone = false;
    const poll = (): void => {
      askJson<{ rows: number }>(route("progress", { id: job.id }), { signal }).then(
        (progress) => setRows(progress.rows),
        () => undefined /* So does the download's. */,
      );
    };
    const timer = setInterval(poll, POLL_MS);
    const save = async (): Promise<void> => {
      const response = await ask(route("sql", { id: job.id, csv: 1 }), { method: "POST", body: job.sql, signal });
      const href = URL.createObjectURL(await response.blob());
      Object.assign(document.createElement("a"), { href, download: "result.csv" }).click();
      URL.revokeObjectURL(href);
    };
    setRows(0);
    void save()
      .catch((error: unknown) => signal.aborted || session.complain(error))
      .finally(() => {
        isDone = true;
        if (!signal.aborted) setJob(undefined);
      });
    return () => {
      clearInterval(timer);
      control.abort();
      if (!isDone) cancelQuery(job.id);
    };
  }, [job]);
  return (
    <>
      <button disabled={disabled && !job} onClick={() => setJob(job ? undefined : { id: queryId(), sql })}>
        {job ? "Cancel the download" : "Download CSV"}
      </button>
      {job && (
        <span role="status" aria-label="Download">
          <progress /> {rows.toLocaleString("en")} rows so far
        </span>
      )}
    </>
  );
}
