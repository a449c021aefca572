/** Narrows a profile to one process, or to some threads. */
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { latest, useCommand } from "../remote";
import type { Session } from "../session";
import { listOf, listToggled } from "../state";
import { rowsOf } from "../table";
import { choosing } from "./weights";

const MOST_SHOWN = 200;

export function ThreadPicker({ session }: { readonly session: Session }): JSX.Element | null {
  const { utids, upid } = session.state;
  const [filter, setFilter] = useState("");
  const picker = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const close = (event: Event): void => {
      if (picker.current && !event.composedPath().includes(picker.current)) picker.current.open = false;
    };
    addEventListener("pointerdown", close);
    return () => removeEventListener("pointerdown", close);
  }, []);
  const tables = latest(useCommand("info", ["processes", "threads"], { plain: 1, limit: 20000 }))?.tables;
  if (!tables || tables.threads.rows.length < 2) return null;
  const chosen = listOf(utids);
  const processes = rowsOf(tables.processes).map(({ upid, pid, process }) => ({
    upid: String(upid),
    pid,
    label: `${process ?? "Process"} (${pid ?? "?"})`,
  }));
  const labels = new Map(processes.map(({ pid, label }) => [pid, processes.length > 1 ? label : ""]));
  const only = processes.find((process) => process.upid === upid);
  const threads = rowsOf(tables.threads)
    .filter(({ pid }) => !only || pid === only.pid)
    .map(({ utid, pid, tid, thread }) => ({
      utid: String(utid),
      name: `${thread ?? "Thread"} ${tid ?? ""}`,
      process: labels.get(pid) ?? "",
    }))
    .filter(({ name, process }) => `${name} ${process}`.toLowerCase().includes(filter.toLowerCase()))
    .sort((a, b) => a.process.localeCompare(b.process));
  const narrow = (change: { utids: string; upid: string }): void => session.go({ ...change, node: "", ...choosing() });
  return (
    <>
      {processes.length > 1 && (
        <select
          aria-label="Process"
          value={upid}
          onChange={(event) => narrow({ utids: "", upid: event.currentTarget.value })}
        >
          <option value="">All processes</option>
          {processes.map(({ upid, label }) => (
            <option key={upid} value={upid}>
              {label}
            </option>
          ))}
        </select>
      )}
      <details
        class="picker"
        ref={picker}
        onKeyDown={(event) => {
          if (event.key !== "Escape") return;
          event.currentTarget.open = false;
          event.currentTarget.querySelector("summary")?.focus();
        }}
      >
        <summary>
          {chosen.length === 0 ? "All threads" : `${chosen.length} of ${tables.threads.rows.length} threads`}
        </summary>
        <div>
          <p>
            <input
              type="search"
              placeholder="Filter"
              aria-label="Filter threads"
              value={filter}
              onInput={(event) => setFilter(event.currentTarget.value)}
            />{" "}
            <button class="link" onClick={() => narrow({ utids: "", upid })}>
              Clear the choice
            </button>
          </p>
          {threads.slice(0, MOST_SHOWN).map(({ utid, name, process }) => (
            <label key={utid}>
              <input
                type="checkbox"
                checked={chosen.includes(utid)}
                onChange={() => narrow({ utids: listToggled(utids, utid), upid })}
              />{" "}
              {name} <span class="faint">{process}</span>
            </label>
          ))}
          {threads.length > MOST_SHOWN && <p class="faint">Filter to see the other {threads.length - MOST_SHOWN}.</p>}
        </div>
      </details>
    </>
  );
}
