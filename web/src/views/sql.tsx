/** An editor, with the schema beside it. */
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { ask, askJson, messageOf, route } from "../api";
import { Grid, rowJump } from "../parts/grid";
import { Await } from "../parts/notice";
import { type Remote, useCommand } from "../remote";
import type { Session } from "../session";
import { rowsOf, type Table } from "../table";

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

/** What is typed outlasts a visit to another view. */
let typed = { asked: "", text: "" };

export function Sql({ session }: { readonly session: Session }): JSX.Element {
  const asked = session.state.sql || exampleOf(session);
  const editor = useRef<HTMLTextAreaElement>(null);
  const opening = typed.asked === asked ? typed.text : asked;
  const [text, setText] = useState(opening);
  const [round, setRound] = useState(0);
  const [result, setResult] = useState<Remote<Table>>({ state: "loading" });
  const running = useRef(0);
  const cancel = (): void =>
    void ask(route("cancel", { id: running.current }), { method: "POST" }).catch(
      () => undefined /* The query's own request tells of it. */,
    );
  useEffect(() => {
    const id = (running.current = Math.floor(Math.random() * 2 ** 50));
    let isWanted = true;
    const settle = (remote: Remote<Table>): void => {
      if (isWanted) setResult(remote);
      isWanted = false;
    };
    setText(opening);
    setResult({ state: "loading" });
    askJson<Table>(route("sql", { id }), { method: "POST", body: asked }).then(
      (value) => settle({ state: "ready", value }),
      (error) => settle({ state: "failed", message: messageOf(error) }),
    );
    return () => {
      if (isWanted) cancel();
      isWanted = false;
    };
  }, [asked, round]);
  const edit = (next: string): void => setText((typed = { asked, text: next }).text);
  const run = (): void => {
    typed = { asked: text, text };
    session.go({ sql: text });
    setRound(round + 1);
  };
  const download = async (): Promise<void> => {
    const href = URL.createObjectURL(
      await (await ask(route("sql", { csv: 1 }), { method: "POST", body: asked })).blob(),
    );
    Object.assign(document.createElement("a"), { href, download: "result.csv" }).click();
    URL.revokeObjectURL(href);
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
          <button disabled={result.state !== "loading"} onClick={cancel}>
            Cancel
          </button>
          <button disabled={result.state !== "ready"} onClick={() => void download().catch(session.complain)}>
            Download CSV
          </button>
          <span class="faint" role="status">
            {result.state === "ready" &&
              `${result.value.omitted ? "Over " : ""}${result.value.rows.length.toLocaleString("en")} ${result.value.rows.length === 1 ? "row" : "rows"}. `}
            Ctrl+Enter runs. A row with ts and dur leads to the timeline.
          </span>
        </div>
        <Await remote={result}>
          {(table) => <Grid table={table} label="Result" rows={200} onRow={rowJump(session, table)} />}
        </Await>
      </div>
    </div>
  );
}
