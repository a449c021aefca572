import type { JSX } from "preact";
import type { Parameters } from "../api";
import { useCommand } from "../remote";
import { Grid } from "./grid";
import { Await } from "./notice";

export function Why({ parameters }: { readonly parameters: Parameters }): JSX.Element {
  const why = useCommand("why", ["headline", "details"], { ...parameters, limit: 50 });
  return (
    <section class="grow">
      <h3>Why</h3>
      <Await remote={why}>
        {({ headline, tables }) => (
          <>
            <p>{headline}</p>
            <Grid table={tables.details} label="Causes" rows={6} wraps />
          </>
        )}
      </Await>
    </section>
  );
}
