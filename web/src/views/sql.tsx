/** An editor, with the schema beside it. */
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { askJson, messageOf, route } from "../api";
import { Grid, rowJump } from "../parts/grid";
import { Await } from "../parts/notice";
import { latest, orderParameters, type Remote, useCommand } from "../remote";
import type { Session } from "../session";
import { type Order, rowsOf, type Table } from "../table";
import { cancelQuery, Download, queryId } from "./sql_download";

function exampleOf({ trace }: Session): string {
  if (trace.counts.slice) return "select name, ts, dur, utid\nfrom slice\norder by dur desc\nlimit 100";
  return trace.counts.sample
    ? "select *\nfrom function_summary\nlimit 100"
    : "select provider, name, count\nfrom event_type\norder by count desc";
}

function Schema({
  session,
  onInsert,
}: {
  readonly session: Session;
  readonly onInsert: (word: string) => void;
}): JSX.Element {
  const schema = useCommand("tables", ["tables", "columns", "functions"], { plain: 1 });
  return (
    <nav class="schema" aria-label="Schema">
      <Await remote={schema}>
        {({ tables }) => {
          const columns = rowsOf(tables.columns);
          const count = (name: unknown): number => session.trace.counts[String(name)] ?? 0;
          return (
            <>
              {rowsOf(tables.tables)
                .sort((a, b) => Number(count(b.name) > 0) - Number(count(a.name) > 0))
                .map(({ name, help }) => (
                  <details key={name}>
                    <summary title={String(help)}>
                      {name} <span class="faint">{count(name) > 0 && count(name).toLocaleString("en")}</span>
                    </summary>
                    <p class="faint">{help}</p>
                    {columns
                      .filter((column) => column.table === name)
                      .map((column) => (
                        <button
                          key={column.name}
                          title={String(column.help)}
                          onClick={() => onInsert(String(column.name))}
                        >
                          {column.name} <span class="faint">{column.unit ?? column.type}</span>
                        </button>
                      ))}
                  </details>
                ))}
              <h3>Functions</h3>
              {rowsOf(tables.functions).map((row) => (
                <button key={row.name} title={String(row.help)} onClick={() => onInsert(`${row.name}(`)}>
                  {row.name}({row.arguments})
                </button>
              ))}
            </>
          );
        }}
      </Await>
    </nav>
  );
}

export function Sql({ session }: { readonly session: Session }): JSX.Element {
  const asked = session.state.sql || exampleOf(session);
  const editor = useRef<HTMLTextAreaElement>(null);
  // An editor that was emptied is told from one that was not touched by a line break at the end.
  const text = session.state.draft ? session.state.draft.slice(0, -1) : asked;
  const [round, setRound] = useState(0);
  const [order, setOrder] = useState<Order & { question: string }>();
  const [result, setResult] = useState<Remote<Table>>({ state: "loading" });
  const running = useRef({ id: 0, question: "" }).current;
  useEffect(() => {
    const id = (running.id = queryId());
    let isWanted = true;
    const settle = (remote: Remote<Table>): void => {
      if (isWanted) setResult(remote);
      isWanted = false;
    };
    setResult({ state: "loading", previous: running.question === `${round} ${asked}` ? latest(result) : undefined });
    running.question = `${round} ${asked}`;
    askJson<Table>(route("sql", { id, ...orderParameters(order?.question === running.question ? order : undefined) }), {
      method: "POST",
      body: asked,
    }).then(
      (value) => settle({ state: "ready", value }),
      (error) => settle({ state: "failed", message: messageOf(error) }),
    );
    return () => {
      if (isWanted) cancelQuery(id);
      isWanted = false;
    };
  }, [asked, round, order]);
  const edit = (next: string): void => session.adjust({ draft: next === asked ? "" : `${next}\n` });
  const run = (): void => {
    session.adjust({ draft: "" });
    session.go({ sql: text });
    setRound(round + 1);
  };
  const insert = (word: string): void => {
    if (!editor.current) return;
    editor.current.setRangeText(word, editor.current.selectionStart, editor.current.selectionEnd, "end");
    editor.current.focus();
    edit(editor.current.value);
  };
  return (
    <div class="sql">
      <Schema session={session} onInsert={insert} />
      <div class="work">
        <textarea
          ref={editor}
          aria-label="SQL"
          rows={7}
          spellcheck={false}
          value={text}
          onInput={(event) => edit(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && run()}
        />
        <div class="toolbar">
          <button class="primary" onClick={run}>
            Run
          </button>
          <button disabled={result.state !== "loading"} onClick={() => cancelQuery(running.id)}>
            Cancel
          </button>
          <Download session={session} sql={asked} disabled={result.state !== "ready"} />
          <span class="faint" role="status">
            {result.state === "ready" &&
              `${result.value.omitted ? "Over " : ""}${result.value.rows.length.toLocaleString("en")} ${result.value.rows.length === 1 ? "row" : "rows"}. `}
            Ctrl+Enter runs. A row with ts and dur leads to the timeline.
          </span>
        </div>
        <Await remote={result}>
          {(table) => (
            <Grid
              table={table}
              label="Result"
              rows={200}
              selectsWords
              onRow={rowJump(session, table)}
              onOrder={(next) => setOrder({ ...next, question: running.question })}
            />
          )}
        </Await>
      </div>
    </div>
  );
}
