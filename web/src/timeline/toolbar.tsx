import type { JSX } from "preact";
import { Check } from "../parts/notice";
import { type Session, showPath } from "../session";
import { listOf } from "../state";
import { pathTitle } from "./path_panel";
import { Search } from "./search";
import { type Viewport, viewportKey, zoomed } from "./viewport";

interface Props {
  readonly session: Session;
  readonly view: Viewport;
  readonly skipped: string;
  readonly hasArrows: boolean;
  readonly omitsArrows: boolean;
}

export function Toolbar({ session, view, skipped, hasArrows, omitsArrows }: Props): JSX.Element {
  const { state } = session;
  const hidden = listOf(state.hidden).length;
  const zoom = (factor: number): void =>
    session.gesture({ window: viewportKey(zoomed(view, factor, 0.5, session.whole)) });
  return (
    <div class="toolbar">
      <input
        type="search"
        placeholder="Filter threads"
        aria-label="Filter threads"
        value={state.filter}
        onInput={(event) => session.gesture({ filter: event.currentTarget.value })}
      />
      <Search session={session} view={view} skipped={skipped} />
      {hidden > 0 && <button onClick={() => session.go({ hidden: "" })}>Show {hidden} hidden</button>}
      <span class="spacer" />
      {state.path ? (
        <>
          <Check checked={state.others === ""} onChange={(only) => session.go({ others: only ? "" : "1" })}>
            Only its threads
          </Check>
          <button title="Take the path away" onClick={() => session.go({ path: "", step: "" })}>
            {pathTitle(state.path)} ×
          </button>
        </>
      ) : (
        session.trace.counts.thread_state && <button onClick={() => showPath(session, "run")}>Critical path</button>
      )}
      {hasArrows && !state.path && (
        <Check checked={state.arrows === ""} onChange={(shown) => session.go({ arrows: shown ? "" : "off" })}>
          Arrows{omitsArrows && <span class="faint"> (zoom in to see all)</span>}
        </Check>
      )}
      <div class="choice" role="group" aria-label="Zoom">
        <button aria-label="Zoom out" onClick={() => zoom(2)}>
          −
        </button>
        <button aria-label="Zoom in" onClick={() => zoom(0.5)}>
          +
        </button>
        <button onClick={() => session.go({ window: "" })}>Whole trace</button>
      </div>
    </div>
  );
}
