/** `weft diff` of the trace against an earlier one. */
import type { JSX } from "preact";
import { colourOfChange } from "../colour";
import { Flame, FLAME_LIMITS } from "../parts/flame";
import { Grid } from "../parts/grid";
import { Await, Card, Check, Choice } from "../parts/notice";
import { useCommand } from "../remote";
import type { Session } from "../session";
import { rowsOf } from "../table";
import { weightOf, weightParameters, weightsOf } from "./weights";

const TITLES = {
  changes: "Largest effects",
  metrics: "Metrics",
  functions: "Functions",
  waits: "Waits on the critical path",
  slices: "Slices",
  allocations: "Allocated types",
  heap: "Types in the heap snapshots",
  exceptions: "Exceptions",
  methods: "Compiled methods",
  modules: "Modules",
};
const NAMES = Object.keys(TITLES) as (keyof typeof TITLES)[];

export function Compare({ session }: { readonly session: Session }): JSX.Element {
  const { state, dark } = session;
  const weights = weightsOf(session.trace);
  const weight = weightOf(session.trace, state);
  const parameters = { ...weightParameters(weight), normalize: state.normalize };
  const diff = useCommand("diff", ["headline", "notes", ...NAMES], parameters);
  const tree = useCommand("diff", ["tree"], { ...parameters, ...FLAME_LIMITS });
  return (
    <div class="page halves">
      <div class="toolbar wide">
        <Choice
          label="Weight"
          options={weights}
          value={weight}
          onChoose={(value) => session.go({ weight: value, node: "" })}
        />
        <Check
          checked={state.normalize !== ""}
          onChange={(scales) => session.go({ normalize: scales ? "1" : "", node: "" })}
        >
          Scale to one length <span class="faint">(--normalize)</span>
        </Check>
        <span class="faint">Before: {session.trace.against}</span>
      </div>
      <Card title="What changed" wide>
        <Await remote={diff}>
          {({ headline, tables }) => [
            <p>{headline}</p>,
            rowsOf(tables.notes).map(({ kind, note }) => (
              <p key={note} class={kind === "warning" ? "warning" : "faint"}>
                {note}
              </p>
            )),
          ]}
        </Await>
        <p class="faint">
          <span class="key" style={{ "--key": colourOfChange(1, dark) }}>
            grew
          </span>{" "}
          <span class="key" style={{ "--key": colourOfChange(-1, dark) }}>
            shrank
          </span>{" "}
          A call is as wide as its weight in both runs together.
        </p>
        <Await remote={tree}>
          {({ tables }) => (
            <Flame
              table={tables.tree}
              dark={dark}
              widened={state.node ? Number(state.node) : -1}
              onWiden={(index) => session.go({ node: index < 0 ? "" : String(index) })}
            />
          )}
        </Await>
      </Card>
      <Await remote={diff}>
        {({ tables }) =>
          NAMES.filter((name) => tables[name].rows.length > 0).map((name) => (
            <Card key={name} title={TITLES[name]} wide={name === "functions" || name === "slices"}>
              <Grid table={tables[name]} label={TITLES[name]} rows={8} />
            </Card>
          ))
        }
      </Await>
    </div>
  );
}
