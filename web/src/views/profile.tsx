/** A flame graph, and the functions with their callers and callees. */
import type { JSX } from "preact";
import type { Parameters } from "../api";
import { formatDur, formatTime, shortName } from "../format";
import { Flame, FLAME_LIMITS } from "../parts/flame";
import { Grid } from "../parts/grid";
import { Await, Card, Choice } from "../parts/notice";
import { useCommand } from "../remote";
import type { Session } from "../session";
import { type Row, tableFiltered } from "../table";
import { viewportOfKey, windowParameters } from "../timeline/viewport";
import { ThreadPicker } from "./thread_picker";
import { weightParameters, weightsOf } from "./weights";

function Relatives({
  session,
  parameters,
}: {
  readonly session: Session;
  readonly parameters: Parameters;
}): JSX.Element {
  const name = session.state.function;
  const tree = useCommand("tree", ["headline", "callers", "callees"], { ...parameters, function: name, depth: 2 });
  const choose = (row: Row): void => session.go({ function: String(row.function) });
  return (
    <Card title={shortName(name)}>
      <Await remote={tree}>
        {({ headline, tables }) => (
          <>
            <p>{headline}</p>
            {(["Callers", "Callees"] as const).map((title) => {
              const table = tableFiltered(
                title === "Callers" ? tables.callers : tables.callees,
                (row) => row.depth === 1,
              );
              return [
                <h3>{title}</h3>,
                table.rows.length > 0 ? (
                  <Grid table={table} label={title} columns={["total", "total_share", "function"]} onRow={choose} />
                ) : (
                  <p class="faint">None.</p>
                ),
              ];
            })}
          </>
        )}
      </Await>
    </Card>
  );
}

export function Profile({ session }: { readonly session: Session }): JSX.Element {
  const { state } = session;
  const weights = weightsOf(session.trace);
  const [weight] = weights.find(([value]) => value === state.weight) ?? weights[0];
  const range = viewportOfKey(state.range);
  const parameters = { ...weightParameters(weight), ...windowParameters(range), utids: state.utids, upid: state.upid };
  const top = useCommand("top", ["headline", "functions"], { ...parameters, sort: state.sort, limit: 2000 });
  const tree = useCommand("tree", [state.upward ? "bottom_up" : "top_down"], { ...parameters, ...FLAME_LIMITS });
  return (
    <div class="page halves">
      <div class="toolbar wide">
        <Choice
          label="Weight"
          options={weights}
          value={weight}
          onChoose={(value) => session.go({ weight: value, node: "", function: "" })}
        />
        <Choice
          label="Direction"
          options={[
            ["", "Top-down"],
            ["1", "Bottom-up"],
          ]}
          value={state.upward}
          onChoose={(upward) => session.go({ upward, node: "" })}
        />
        <ThreadPicker session={session} />
        {range && (
          <button title="Take the whole trace" onClick={() => session.go({ range: "", node: "" })}>
            {formatDur(range.spanNs)} from {formatTime(range.startNs - session.originNs)} ×
          </button>
        )}
      </div>
      <Card title="Flame graph" wide>
        <Await remote={top}>
          {({ headline }) => <p>{headline || "There is nothing to weigh in this part of the trace."}</p>}
        </Await>
        <Await remote={tree}>
          {({ tables }) => (
            <Flame
              table={Object.values(tables)[0]}
              dark={session.dark}
              widened={state.node ? Number(state.node) : -1}
              onWiden={(index, name) => session.go({ node: index < 0 ? "" : String(index), function: name })}
            />
          )}
        </Await>
      </Card>
      <Card title="Functions" wide={!state.function}>
        <Await remote={top}>
          {({ tables }) => (
            <Grid
              table={tables.functions}
              label="Functions"
              rows={25}
              onRow={(row) => session.go({ function: String(row.function) })}
              onSort={(column) => session.adjust({ sort: column.startsWith("total") ? "total" : "" })}
            />
          )}
        </Await>
      </Card>
      {state.function && <Relatives session={session} parameters={parameters} />}
    </div>
  );
}
