import type { ComponentChildren, JSX } from "preact";
import { latest, type Remote } from "../remote";

export function Problem({ message }: { readonly message: string }): JSX.Element {
  return (
    <p class="problem" role="alert">
      {message}
    </p>
  );
}

/** Draws each state of a request. */
export function Await<T>({
  remote,
  children,
}: {
  readonly remote: Remote<T>;
  readonly children: (value: T) => ComponentChildren;
}): JSX.Element {
  if (remote.state === "failed") return <Problem message={remote.message} />;
  const value = latest(remote);
  return (
    <div class="await" aria-busy={remote.state === "loading"}>
      {value === undefined ? <p class="faint">Loading…</p> : children(value)}
    </div>
  );
}

export function Card({
  title,
  wide,
  first,
  children,
}: {
  readonly title: ComponentChildren;
  readonly wide?: boolean;
  /** Before the others of its page, and wide. */
  readonly first?: boolean;
  readonly children: ComponentChildren;
}): JSX.Element {
  return (
    <section class={first || wide ? "card wide" : "card"} style={first ? { order: -1 } : {}}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}

export interface TipText {
  readonly xClientPx: number;
  readonly yClientPx: number;
  readonly title: string;
  readonly detail: string;
}

export function tipAt(event: MouseEvent, title: string, detail: string): TipText {
  return { xClientPx: event.clientX, yClientPx: event.clientY, title, detail };
}

/** It opens toward the middle of the window. */
export function Tip({ tip }: { readonly tip: TipText | undefined }): JSX.Element | null {
  if (!tip) return null;
  const across =
    tip.xClientPx > innerWidth * 0.6 ? { right: innerWidth - tip.xClientPx + 12 } : { left: tip.xClientPx + 12 };
  const down =
    tip.yClientPx > innerHeight - 100 ? { bottom: innerHeight - tip.yClientPx + 12 } : { top: tip.yClientPx + 16 };
  return (
    <div class="tip" role="tooltip" style={{ ...across, ...down }}>
      <b>{tip.title.slice(0, 400)}</b>
      <span>{tip.detail}</span>
    </div>
  );
}

export function Check({
  checked,
  onChange,
  children,
}: {
  readonly checked: boolean;
  readonly onChange: (checked: boolean) => void;
  readonly children: ComponentChildren;
}): JSX.Element {
  return (
    <label>
      <input type="checkbox" checked={checked} onChange={() => onChange(!checked)} /> {children}
    </label>
  );
}

interface ChoiceProps {
  readonly label: string;
  /** Each one's value, and its text. */
  readonly options: readonly (readonly [string, string])[];
  readonly value: string;
  readonly onChoose: (value: string) => void;
}

export function Choice({ label, options, value, onChoose }: ChoiceProps): JSX.Element {
  return (
    <div class="choice" role="group" aria-label={label}>
      {options.map(([own, text]) => (
        <button key={own} aria-pressed={own === value} onClick={() => onChoose(own)}>
          {text}
        </button>
      ))}
    </div>
  );
}
