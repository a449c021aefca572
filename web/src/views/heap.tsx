/** A snapshot of the heap: what keeps what alive, and the path from a root to a type. */
import type { JSX } from "preact";
import { formatTime } from "../format";
import { Grid } from "../parts/grid";
import { Await, Card } from "../parts/notice";
import { latest, useCommand } from "../remote";
import type { Session } from "../session";
import { listOf, listToggled } from "../state";
import { integerOf, type Row, rowsOf, type Table, textAt } from "../table";

/** A node starts open if it retains this share of the heap. */
const OPEN_SHARE = 0.1;

function Tree({ session, table }: { readonly session: Session; readonly table: Table }): JSX.Element {
  const { state } = session;
  const toggled = new Set(listOf(state.toggled).map(Number));
  const rows = rowsOf(table);
  let closedDepth = Infinity;
  const lines = rows.flatMap((row, index) => {
    const depth = Number(row.depth);
    if (depth > closedDepth) return [];
    const isOpen = Number(row.share) >= OPEN_SHARE !== toggled.has(index);
    closedDepth = isOpen ? Infinity : depth;
    return [{ row, index, depth, isOpen, hasChildren: Number(rows.at(index + 1)?.depth) > depth }];
  });
  const choose = (index: number): void => session.go({ type: String(rows[index].type ?? ""), retained: String(index) });
  return (
    <div class="grid tree">
      <table aria-label="Retained sizes">
        <thead>
          <tr>
            {["retained", "%", "own", "objects"].map((heading) => (
              <th key={heading} class="number">
                {heading}
              </th>
            ))}
            <th>type</th>
          </tr>
        </thead>
        <tbody>
          {lines.map(({ row, index, depth, isOpen, hasChildren }) => (
            <tr
              key={index}
              tabIndex={0}
              aria-selected={state.retained ? state.retained === String(index) : row.type === state.type}
              onClick={() => choose(index)}
              onKeyDown={(event) => event.key === "Enter" && event.target === event.currentTarget && choose(index)}
            >
              <td class="number">{textAt(table, index, "retained_bytes")}</td>
              <td class="number share" style={{ "--share": `${100 * Number(row.share)}%` }}>
                {textAt(table, index, "share")}
              </td>
              <td class="number">{textAt(table, index, "bytes")}</td>
              <td class="number">{textAt(table, index, "count")}</td>
              <td title={String(row.type ?? "")} style={{ paddingLeft: 4 + 12 * depth }}>
                <button
                  class="twist"
                  disabled={!hasChildren}
                  aria-label={`What ${row.type} keeps alive`}
                  aria-expanded={hasChildren ? isOpen : undefined}
                  onClick={(event) => {
                    event.stopPropagation();
                    session.go({ toggled: listToggled(state.toggled, String(index)) });
                  }}
                />
                {row.root && (
                  <span class="faint">
                    {row.root}
                    {String(row.root).endsWith(String(row.type)) ? "" : ": "}
                  </span>
                )}
                {!String(row.root).endsWith(String(row.type)) && (row.type ?? "A type with no name")}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The root and the types that keep a node alive, outermost first. */
function Retainers({ table, node }: { readonly table: Table; readonly node: number }): JSX.Element {
  const chain: Row[] = [];
  for (const row of rowsOf(table).slice(0, node + 1)) chain.splice(Number(row.depth), Infinity, row);
  return (
    <Card title="What keeps the chosen objects alive" wide>
      <p>{[chain.at(0)?.root, ...chain.map((row) => row.type ?? "a type with no name")].join(" › ")}</p>
    </Card>
  );
}

export function Heap({ session }: { readonly session: Session }): JSX.Element {
  const { snapshot, type, upid, retained } = session.state;
  const all = latest(useCommand("heap", ["snapshots"]))?.tables.snapshots;
  const snapshots = all ? rowsOf(all) : [];
  const chosen = snapshot || String(snapshots.findLast((row) => String(row.upid) === upid)?.snapshot_id ?? "");
  const heap = useCommand("heap", ["headline", "tree", "types", "roots"], { snapshot: chosen, limit: 20000 });
  const path = useCommand("heap", ["path"], { snapshot: chosen, type: type.replaceAll(",", "?") });
  return (
    <div class="page halves">
      {snapshots.length > 1 && (
        <label class="toolbar wide">
          Snapshot
          <select
            value={chosen || String(snapshots.at(-1)?.snapshot_id)}
            onChange={(event) => session.go({ snapshot: event.currentTarget.value, toggled: "", retained: "" })}
          >
            {snapshots.map((row) => (
              <option key={row.snapshot_id} value={String(row.snapshot_id)}>
                {row.process} ({row.pid}) at {formatTime((integerOf(row.ts) ?? 0n) - session.originNs, 1000000n)}
              </option>
            ))}
          </select>
        </label>
      )}
      <Await remote={heap}>
        {({ headline, tables }) => (
          <>
            <Card title="What keeps what alive" wide>
              <p>{headline}</p>
              {tables.tree.rows.length > 0 ? (
                <Tree session={session} table={tables.tree} />
              ) : (
                <p class="faint">The snapshot has no roots.</p>
              )}
            </Card>
            {retained && <Retainers table={tables.tree} node={Number(retained)} />}
            <Card title={`From a root to the largest ${type || "type"} of the whole heap`} wide>
              <Await remote={path}>
                {({ tables: { path: steps } }) =>
                  steps.rows.length > 0 ? (
                    <Grid table={steps} label="Path from a root" rows={40} wraps />
                  ) : (
                    <p class="faint">No root reaches it.</p>
                  )
                }
              </Await>
            </Card>
            <Card title="Types, by their own size">
              <Grid
                table={tables.types}
                label="Types"
                isChosen={(row) => row.type === type}
                onRow={(row) => session.go({ type: String(row.type ?? ""), retained: "" })}
              />
            </Card>
            <Card title="Roots, by what they keep alive">
              <Grid table={tables.roots} label="Roots" />
            </Card>
          </>
        )}
      </Await>
    </div>
  );
}
