/** A flame graph, and the functions with their source, callers and callees. */
import type { JSX } from "preact";
import type { Parameters } from "../api";
import { fileName, formatDur, formatTime, shortName } from "../format";
import { Flame, FLAME_LIMITS } from "../parts/flame";
import { Grid } from "../parts/grid";
import { Await, Card, Check, Choice } from "../parts/notice";
import { Source } from "../parts/source";
import { useCommand } from "../remote";
import type { Session } from "../session";
import { NO_MODULE, type State } from "../state";
import { type Row, tableFiltered } from "../table";
import { viewportOfKey } from "../timeline/viewport";
import { ThreadPicker } from "./thread_picker";
import { choosing, functionParameters, profileParameters, weightOf, weightsOf } from "./weights";

function Relatives({
  session,
  parameters,
}: {
  readonly session: Session;
  readonly parameters: Parameters;
}): JSX.Element {
  const tree = useCommand("tree", ["headline", "callers", "callees"], { ...parameters, depth: 2 });
  const choose = (row: Row): void => session.go(choosing(row));
  return (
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
  );
}

/** A link that came for the source puts it first. */
function Chosen({ session }: { readonly session: Session }): JSX.Element {
  const { state, trace } = session;
  const parameters = { ...profileParameters(trace, state), ...functionParameters(state) };
  const hasLines = trace.counts.location !== undefined && weightOf(trace, state) !== "slices";
  const module = state.module === NO_MODULE ? "" : fileName(state.module);
  return (
    <Card
      title={
        <>
          {shortName(state.function)} <span class="faint minor">{module}</span>
        </>
      }
      first={state.topic === "source"}
    >
      <div class="columns">
        {hasLines && (
          <section class="grow">
            <h3>Source</h3>
            <Source parameters={parameters} line={Number(state.line)} />
          </section>
        )}
        <section class="grow">
          <Relatives session={session} parameters={parameters} />
        </section>
      </div>
    </Card>
  );
}

function Toolbar({ session }: { readonly session: Session }): JSX.Element {
  const { state, trace } = session;
  const weight = weightOf(trace, state);
  const range = viewportOfKey(state.range);
  const reweigh = (change: Partial<State>): void => session.go({ ...change, ...choosing(), node: "" });
  const narrowings = [
    ["range", range && `${formatDur(range.spanNs)} from ${formatTime(range.startNs - session.originNs)}`],
    ["route", state.route],
    ["type", profileParameters(trace, state).type],
  ] as const;
  return (
    <div class="toolbar wide" style={{ order: -2 }}>
      <Choice
        label="Weight"
        options={weightsOf(trace)}
        value={weight}
        onChoose={(value) => reweigh({ weight: value, type: "" })}
      />
      {weight === "samples" && trace.events.length > 1 && (
        <select
          aria-label="Event"
          value={state.event || trace.event}
          onChange={(event) => reweigh({ event: event.currentTarget.value })}
        >
          {!trace.events.includes(trace.event) && <option value={trace.event}>Usual samples</option>}
          {trace.events.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      )}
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
      <input
        type="search"
        placeholder="Search functions"
        aria-label="Search functions"
        value={state.search}
        onInput={(event) => session.gesture({ search: event.currentTarget.value })}
      />
      {trace.own && weight !== "slices" && (
        <Check checked={state.own !== ""} onChange={(own) => reweigh({ own: own ? "1" : "" })}>
          Own code only
        </Check>
      )}
      {trace.inlined && weight !== "slices" && (
        <Check checked={state.folded === ""} onChange={(shown) => reweigh({ folded: shown ? "" : "1" })}>
          Inlined calls
        </Check>
      )}
      {narrowings.map(
        ([key, text]) =>
          text && (
            <button key={key} title="Take all" onClick={() => session.go({ [key]: "", node: "" })}>
              {String(text)} ×
            </button>
          ),
      )}
    </div>
  );
}

export function Profile({ session }: { readonly session: Session }): JSX.Element {
  const { state } = session;
  const parameters = profileParameters(session.trace, state);
  const name = state.search && `*${state.search.replaceAll(",", "?")}*`;
  const top = useCommand("top", ["headline", "functions"], { ...parameters, name, limit: 2000 });
  const tree = useCommand("tree", [state.upward ? "bottom_up" : "top_down"], { ...parameters, ...FLAME_LIMITS });
  return (
    <div class="page halves">
      <Toolbar session={session} />
      <Card title="Flame graph" wide>
        <Await remote={top}>
          {({ headline }) => <p>{headline || "There is nothing to weigh in this part of the trace."}</p>}
        </Await>
        <Await remote={tree}>
          {({ tables }) => (
            <Flame
              table={Object.values(tables)[0]}
              dark={session.dark}
              search={state.search}
              widened={state.node ? Number(state.node) : -1}
              onWiden={(index, row) => session.go({ node: index < 0 ? "" : String(index), ...choosing(row) })}
            />
          )}
        </Await>
      </Card>
      <Card title="Functions" wide={!state.function || state.topic === "source"}>
        <Await remote={top}>
          {({ tables }) =>
            state.search && tables.functions.rows.length === 0 ? (
              <p class="faint">No function matches.</p>
            ) : (
              <Grid
                table={tables.functions}
                label="Functions"
                rows={25}
                isChosen={(row) => row.function === state.function && choosing(row).module === state.module}
                onRow={(row) => session.go({ ...choosing(row), topic: "" })}
              />
            )
          }
        </Await>
      </Card>
      {state.function && <Chosen session={session} />}
    </div>
  );
}
