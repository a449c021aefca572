import { useLayoutEffect, useState } from "preact/hooks";
import { type Answer, askJson, messageOf, type Parameters, route } from "./api";
import type { Order, Table } from "./table";

export type Remote<T> =
  | { readonly state: "loading"; readonly previous?: T }
  | { readonly state: "ready"; readonly value: T }
  | { readonly state: "failed"; readonly message: string };

/** What there is to draw: while loading, the answer before. */
export function latest<T>(remote: Remote<T>): T | undefined {
  return remote.state === "ready" ? remote.value : remote.state === "loading" ? remote.previous : undefined;
}

/** Asks whenever the URL has stayed the same for `delayMs`, and aborts the request before. No URL gives no value. */
export function useRemote<T>(url: string | undefined, delayMs = 0, finish = (value: T): T => value): Remote<T> {
  const [settled, setSettled] = useState<{ url?: string; remote: Remote<T> }>({ remote: { state: "loading" } });
  useLayoutEffect(() => {
    if (url === undefined) return undefined;
    const control = new AbortController();
    const settle = (remote: Remote<T>): void => {
      if (!control.signal.aborted) setSettled({ url, remote });
    };
    const send = (): void => {
      askJson<T>(url, { signal: control.signal }).then(
        (value) => settle({ state: "ready", value: finish(value) }),
        (error) => settle({ state: "failed", message: messageOf(error) }),
      );
    };
    const timer = delayMs > 0 ? setTimeout(send, delayMs) : void send();
    return () => {
      clearTimeout(timer);
      control.abort();
    };
  }, [url, delayMs]);
  if (url === undefined) return { state: "loading" };
  return settled.url === url ? settled.remote : { state: "loading", previous: latest(settled.remote) };
}

export function orderParameters(order: Order | undefined): Parameters {
  return { order: order?.column, descending: order?.descending ? 1 : undefined };
}

/** Tables of one of the terminal's commands. The name `headline` asks for its sentence, and `text` for all that the terminal shows. */
export function useCommand<Name extends string>(
  command: string,
  tables: readonly Name[],
  parameters: Parameters = {},
): Remote<Answer<Name>> {
  const url = (names: string, order?: Order): string =>
    route("run", { command, ...parameters, tables: names, ...orderParameters(order) });
  return useRemote<Answer<Name>>(url(tables.join()), 0, (answer) => {
    for (const [name, table] of Object.entries<Table>(answer.tables)) table.orderedUrl = (order) => url(name, order);
    return answer;
  });
}
