/** One finding, with the tables that its figures come from, its culprit's source, and links to the other views. */
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { type Frames, route, type TraceInfo } from "../api";
import { shortName } from "../format";
import { Flame, FLAME_LIMITS } from "../parts/flame";
import { Grid, rowJump } from "../parts/grid";
import { Await, Card } from "../parts/notice";
import { Source } from "../parts/source";
import { Stack } from "../parts/stack";
import { useCommand, useRemote } from "../remote";
import { type Session, showPath, showTime } from "../session";
import { type State, UNNARROWED } from "../state";
import { integerOf, type Row, rowAt, type Table } from "../table";
import { viewOfCommand, viewsOf, viewTitle } from "./views";
import { Waterfall } from "./waterfall";
import { choosing, functionParameters, profileParameters } from "./weights";

interface Details extends Frames {
  readonly findings: Table;
  /** The command that digs further, with its own options and its scope. A user's rule has none. */
  readonly command: string;
  readonly options: Readonly<Partial<Record<string, string>>>;
  readonly scope: {
    readonly upid: string;
    readonly utids: string;
    readonly route: string;
    readonly start?: string;
    readonly end?: string;
  };
  /** The critical path that it lies on, or "". */
  readonly path: string;
  /** Of the culprit, if that is a frame of a stack. */
  readonly function: string;
  readonly module: string;
  readonly breakdown: readonly { readonly title: string; readonly table: Table }[];
}

interface Props {
  readonly session: Session;
  readonly details: Details;
  readonly row: Row;
}

function weightOfFinding(trace: TraceInfo, { command, options, path }: Details): string {
  if (options.weight) return options.weight;
  if (options.kind === "managed") return "managed";
  if (path) return "wall";
  if (/^(allocs|gc|heap)$/.test(command)) return "bytes";
  if (command === "exceptions") return "throws";
  if (command === "locks") return "locks";
  return trace.counts.sample && command !== "slices" ? "samples" : "slices";
}

/** The state in which other views show the same part of the trace, weighed in the same way. */
function stateOfFinding({ session, details, row }: Props): State {
  const { scope, options } = details;
  return {
    ...session.state,
    ...UNNARROWED,
    upid: scope.upid,
    utids: scope.utids,
    route: scope.route,
    range: scope.start ? `${scope.start}_${scope.end}` : "",
    weight: weightOfFinding(session.trace, details),
    type: options.type ?? "",
    upward: options["bottom-up"] ?? "",
    ...choosing({ function: details.function, module: details.module, line: row.line }),
    top: "",
  };
}

function Links(props: Props): JSX.Element {
  const { session, details, row } = props;
  const state = stateOfFinding(props);
  const [ts, dur] = [integerOf(row.focus_ts), integerOf(row.focus_dur) ?? 0n];
  const focus = ts === undefined ? undefined : { startNs: ts, spanNs: dur };
  const view = state.route ? "requests" : viewOfCommand(session.trace, details.command);
  const hasProfile = viewsOf(session.trace).includes("profile") && (state.function !== "" || view === "profile");
  const isOfRun = details.path === "run";
  return (
    <div class="toolbar">
      {hasProfile && (
        <button onClick={() => session.go({ ...state, view: "profile", topic: state.function && "source" })}>
          {row.line && state.function ? `Show line ${row.line} in the profile` : "Open in Profile"}
        </button>
      )}
      {details.path && !state.route && (
        <button onClick={() => showPath(session, details.path, isOfRun ? undefined : focus)}>
          Show the critical path
        </button>
      )}
      {focus && session.trace.tracks > 0 && !state.route && (
        <button
          onClick={() =>
            isOfRun
              ? showPath(session, "run", focus, `0_${focus.startNs}`)
              : showTime(session, focus.startNs, dur, typeof row.utid === "number" ? row.utid : undefined)
          }
        >
          Show the worst instance
        </button>
      )}
      {!/^(profile|timeline|sql)$/.test(view) && (
        <button onClick={() => session.go({ ...state, view, topic: details.command })}>
          Open in {viewTitle(session.trace, view)}
        </button>
      )}
      <span class="spacer" />
      <code class="faint">{row.command}</code>
    </div>
  );
}

/** The tree that the finding's command gives: the calls of its culprit, or all stacks. */
function Calls(props: Props): JSX.Element {
  const { session, details } = props;
  const state = stateOfFinding(props);
  const [widened, setWidened] = useState(-1);
  const shape = details.options.function ? "callees" : state.upward ? "bottom_up" : "top_down";
  const parameters = {
    ...profileParameters(session.trace, state),
    ...(shape === "callees" && functionParameters(state)),
  };
  const tree = useCommand("tree", [shape], { ...parameters, ...FLAME_LIMITS });
  const titles = {
    callees: `What ${shortName(state.function)} calls`,
    bottom_up: "Stacks, from their innermost frames",
    top_down: "Stacks",
  };
  return (
    <Card title={titles[shape]} wide>
      <Await remote={tree}>
        {({ tables }) =>
          tables[shape].rows.length > 0 ? (
            <Flame table={tables[shape]} dark={session.dark} widened={widened} onWiden={setWidened} />
          ) : (
            <p class="faint">The trace has no stacks for this.</p>
          )
        }
      </Await>
    </Card>
  );
}

/** What the finding's command prints. */
function Result({ session, details, row }: Props): JSX.Element {
  const culprit = String(row.culprit);
  const isCulprit = (cell: unknown): boolean =>
    typeof cell === "string" && (cell === culprit || cell.split(/[/\\]/).at(-1) === culprit);
  const answer = useCommand<string>(details.command, ["headline", "text"], {
    ...details.scope,
    ...details.options,
    limit: 100,
  });
  return (
    <Card title={`What weft ${details.command} says`} wide={details.breakdown.length > 0 || details.stack.length === 0}>
      <Await remote={answer}>
        {({ headline, missing, titles, tables }) => (
          <>
            <p>{headline || missing}</p>
            {Object.entries(tables).map(([name, table]) => (
              <Grid
                key={name}
                table={table}
                label={titles[name]}
                rows={6}
                titled
                wraps
                isChosen={(item) => row.culprit !== null && Object.values(item).some(isCulprit)}
                onRow={rowJump(session, table)}
              />
            ))}
          </>
        )}
      </Await>
    </Card>
  );
}

function Cards(props: Props): JSX.Element {
  const { session, details, row } = props;
  const state = stateOfFinding(props);
  const hasSource = state.function !== "" && row.file !== null;
  const hasBreakdown = details.breakdown.length > 0;
  const request = /^request\.(\d+)$/.exec(details.path)?.[1];
  const result = details.command === "tree" ? <Calls {...props} /> : details.command && <Result {...props} />;
  const choose = (item: Row): void => {
    if (item.function) session.go({ ...state, ...choosing(item), view: "profile", topic: "source" });
  };
  return (
    <div class="page halves">
      <div class={`card wide finding ${row.severity}`}>
        <button class="link" onClick={() => session.go({ finding: "" })}>
          ‹ All findings
        </button>
        <h1>{row.message}</h1>
        <p>{row.advice}</p>
        <Links {...props} />
      </div>
      {hasBreakdown && (
        <Card title="Evidence" wide={details.stack.length === 0 && !hasSource}>
          {details.breakdown.map(({ title, table }) => (
            <Grid
              key={title}
              table={table}
              label={title}
              titled
              wraps
              isChosen={(item) => item.blamed === 1}
              onRow={table.rows.some((_, i) => rowAt(table, i).function) ? choose : undefined}
            />
          ))}
        </Card>
      )}
      {!hasBreakdown && result}
      {(hasSource || details.stack.length > 0) && (
        <Card title={state.function ? shortName(state.function) : "Its costliest stack"}>
          <div class="columns">
            {hasSource && (
              <section class="grow">
                <Source
                  parameters={{ ...profileParameters(session.trace, state), ...functionParameters(state) }}
                  line={Number(row.line)}
                />
              </section>
            )}
            {details.stack.length > 0 && (
              <section class="grow">
                {state.function && <h3>Its costliest stack</h3>}
                <Stack frames={details} most={6} />
                {state.function && !hasSource && (
                  <p class="faint">
                    The trace has no lines for this function. <code>weft symbols</code> says why.
                  </p>
                )}
              </section>
            )}
          </div>
        </Card>
      )}
      {request && <Waterfall session={session} request={request} />}
      {hasBreakdown && result}
    </div>
  );
}

export function Evidence({ session }: { readonly session: Session }): JSX.Element {
  const rank = session.state.finding;
  return (
    <Await remote={useRemote<Details>(route("finding", { rank }))}>
      {(details) => <Cards session={session} details={details} row={rowAt(details.findings, Number(rank) - 1)} />}
    </Await>
  );
}
