import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { ask, route } from "../api";
import { type Tile, tileOf, type TileRequest } from "./tile";
import { windowParameters } from "./viewport";

/** One request is under way at a time, and the newest waits for it: to abort them all would show nothing during a pan. */
export function useTile(request: TileRequest, complain: (error: unknown) => void): Tile | undefined {
  const [tile, setTile] = useState<Tile>();
  const queue = useRef<{ isBusy: boolean; next?: { url: string; request: TileRequest } }>({ isBusy: false }).current;
  const url = route("tiles", {
    ...windowParameters(request.view),
    width: request.widthPx,
    levels: request.levels.join("-"),
  });
  const drain = async (): Promise<void> => {
    queue.isBusy = true;
    for (let next = queue.next; next; next = queue.next) {
      queue.next = undefined;
      setTile(tileOf(next.request, await (await ask(next.url)).arrayBuffer()));
    }
  };
  useLayoutEffect(() => {
    if (request.widthPx < 1 || request.levels.length === 0) return;
    queue.next = { url, request };
    if (!queue.isBusy)
      void drain()
        .catch(complain)
        .finally(() => (queue.isBusy = false));
  }, [url]);
  return tile;
}
