/** The frame of the panel under the tracks. */
import type { ComponentChildren, JSX } from "preact";
import { followDrag } from "./drag";

const LEAST_CSS_PX = 60;

interface Props {
  readonly heightCssPx: number;
  readonly onResize: (heightCssPx: number) => void;
  readonly onClose: () => void;
  readonly children: ComponentChildren;
}

export function Panel({ heightCssPx, onResize, onClose, children }: Props): JSX.Element {
  const grow = (cssPx: number): void => onResize(Math.max(heightCssPx + cssPx, LEAST_CSS_PX));
  return (
    <aside class="panel" aria-label="Selection" style={{ height: heightCssPx }}>
      <div
        class="handle"
        role="separator"
        tabIndex={0}
        aria-label="Height of the panel"
        aria-valuenow={heightCssPx}
        onPointerDown={(event) => followDrag(event, { move: (drag) => grow(drag.fromY - drag.y) })}
        onKeyDown={(event) => grow(40 * (Number(event.key === "ArrowUp") - Number(event.key === "ArrowDown")))}
      />
      <button class="close" aria-label="Close the selection" onClick={onClose}>
        ×
      </button>
      <div class="inside">{children}</div>
    </aside>
  );
}
