import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { askJson, type Bar, placeKey, route } from "../api";
import type { Session } from "../session";
import { listOf } from "../state";
import { around, type Viewport, viewportKey, zoomed } from "./viewport";

interface Found {
  readonly count: number;
  readonly number: number;
  readonly place: Bar | null;
}

function Search({ session, view }: { readonly session: Session; readonly view: Viewport }): JSX.Element {
  const { state } = session;
  const [found, setFound] = useState<Found & { text: string }>();
  const step = (back: boolean): void => {
    if (state.find === "") return;
    const url = route("search", {
      text: state.find,
      place: state.place,
      start: view.startNs,
      back: back ? 1 : undefined,
    });
    askJson<Found>(url).then((answer) => {
      setFound({ ...answer, text: state.find });
      if (!answer.place) return;
      const [ts, dur] = [BigInt(answer.place.ts), BigInt(answer.place.dur)];
      const isPlain = ts >= view.startNs && ts < view.startNs + view.spanNs && (dur === 0n || dur * 200n > view.spanNs);
      session.go({
        place: placeKey(answer.place),
        range: "",
        window: viewportKey(isPlain ? view : around(ts - 2n * dur, 5n * dur, session.whole)),
      });
    }, session.complain);
  };
  return (
    <div class="choice" role="search">
      <input
        id="find"
        type="search"
        placeholder="Find by name  ( / )"
        aria-label="Find by name"
        value={state.find}
        onInput={(event) => session.adjust({ find: event.currentTarget.value })}
        onKeyDown={(event) =>
          event.key === "Enter" ? step(event.shiftKey) : event.key === "Escape" && event.currentTarget.blur()
        }
      />
      <button aria-label="Previous match" onClick={() => step(true)}>
        ‹
      </button>
      <button aria-label="Next match" onClick={() => step(false)}>
        ›
      </button>
      <output>
        {found?.text !== state.find
          ? ""
          : found.count
            ? `${found.number.toLocaleString("en")} of ${found.count.toLocaleString("en")}`
            : "No match"}
      </output>
    </div>
  );
}

interface Props {
  readonly session: Session;
  readonly view: Viewport;
  readonly hasArrows: boolean;
  readonly omitsArrows: boolean;
}

export function Toolbar({ session, view, hasArrows, omitsArrows }: Props): JSX.Element {
  const { state } = session;
  const hidden = listOf(state.hidden).length;
  const zoom = (factor: number): void =>
    session.adjust({ window: viewportKey(zoomed(view, factor, 0.5, session.whole)) });
  return (
    <div class="toolbar">
      <input
        type="search"
        placeholder="Filter threads"
        aria-label="Filter threads"
        value={state.filter}
        onInput={(event) => session.adjust({ filter: event.currentTarget.value })}
      />
      <Search session={session} view={view} />
      {hidden > 0 && <button onClick={() => session.go({ hidden: "" })}>Show {hidden} hidden</button>}
      <span class="spacer" />
      {hasArrows && (
        <label>
          {omitsArrows && <span class="faint">Zoom in to see all </span>}
          <input
            type="checkbox"
            checked={state.arrows === ""}
            onChange={() => session.adjust({ arrows: state.arrows ? "" : "off" })}
          />{" "}
          Arrows
        </label>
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
