/** Finds bars by name, on the threads that are listed. */
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { askJson, type Bar, placeKey, route } from "../api";
import { useRemote } from "../remote";
import { selecting, type Session } from "../session";
import { around, type Viewport, viewportKey } from "./viewport";

interface Found {
  readonly count: number;
  /** From 1: the match that is given, and the bar that the search began at, or 0 if that is no match. */
  readonly number: number;
  readonly from_number: number;
  readonly place: Bar | null;
}

interface Props {
  readonly session: Session;
  readonly view: Viewport;
  /** As skippedTracks() gives it. */
  readonly skipped: string;
}

const TYPING_MS = 200;

function counter(count: number, number: number): string {
  const all = count.toLocaleString("en");
  if (count === 0) return "No match";
  return number > 0 ? `${number.toLocaleString("en")} of ${all}` : `${all} ${count === 1 ? "match" : "matches"}`;
}

export function Search({ session, view, skipped }: Props): JSX.Element {
  const { find: text, place } = session.state;
  const urlOf = (from: string, back?: number): string =>
    route("search", { text, skipped, place: from, start: from ? "" : view.startNs, back });
  // The answer to a step says where that ends, so only another way there needs a second search.
  const [stepped, setStepped] = useState<{ url: string; text: string }>();
  const hereUrl = route("search", { text, skipped, place, start: place ? "" : 0 });
  const here = useRemote<Found>(text && stepped?.url !== hereUrl ? hereUrl : undefined, TYPING_MS);
  /** A step waits for the one before, and goes on from where that ended. */
  const queue = useRef({ last: Promise.resolve({ place, view }), length: 0 }).current;
  const step = (back: boolean): void => {
    if (text === "") return;
    const take = async (from: { place: string; view: Viewport }): Promise<typeof from> => {
      const found = await askJson<Found>(urlOf(from.place, back ? 1 : undefined));
      if (!found.place) return from;
      const [ts, dur] = [BigInt(found.place.ts), BigInt(found.place.dur)];
      const { startNs, spanNs } = from.view;
      const isPlain = ts >= startNs && ts < startNs + spanNs && (dur === 0n || dur * 200n > spanNs);
      const next = {
        place: placeKey(found.place),
        view: isPlain ? from.view : around(ts - 2n * dur, 5n * dur, session.whole),
      };
      setStepped({ url: urlOf(next.place), text: counter(found.count, found.number) });
      session.go({ ...selecting(found.place), window: viewportKey(next.view) });
      return next;
    };
    queue.last = (queue.length++ > 0 ? queue.last : Promise.resolve({ place, view }))
      .then(take)
      .catch((error: unknown) => (session.complain(error), { place, view }))
      .finally(() => queue.length--);
  };
  return (
    <div class="choice" role="search">
      <input
        id="find"
        type="search"
        placeholder="Find by name  ( / )"
        aria-label="Find by name"
        value={text}
        onInput={(event) => session.gesture({ find: event.currentTarget.value })}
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
      <output aria-busy={text !== "" && stepped?.url !== hereUrl && here.state === "loading"}>
        {stepped?.url === hereUrl
          ? stepped.text
          : here.state === "ready" && counter(here.value.count, here.value.from_number)}
      </output>
    </div>
  );
}
