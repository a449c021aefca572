/** Follows the pointer from a press until its release. Places are in CSS pixels of the pressed element. */

export interface Drag {
  readonly fromX: number;
  readonly fromY: number;
  readonly x: number;
  readonly y: number;
}

export interface DragHandlers {
  readonly move: (drag: Drag) => void;
  readonly end?: (drag: Drag) => void;
  /** In place of both, if it never moved. */
  readonly click?: (drag: Drag) => void;
}

export function followDrag(press: PointerEvent, handlers: DragHandlers): void {
  const element = press.currentTarget as HTMLElement;
  const box = element.getBoundingClientRect();
  const control = new AbortController();
  const dragOf = (event: PointerEvent): Drag => ({
    fromX: press.clientX - box.left,
    fromY: press.clientY - box.top,
    x: event.clientX - box.left,
    y: event.clientY - box.top,
  });
  let hasMoved = false;
  const move = (event: PointerEvent): void => {
    hasMoved ||= Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 3;
    if (hasMoved) handlers.move(dragOf(event));
  };
  const release = (event: PointerEvent): void => {
    control.abort();
    (hasMoved ? handlers.end : handlers.click)?.(dragOf(event));
  };
  element.setPointerCapture(press.pointerId);
  element.addEventListener("pointermove", move, { signal: control.signal });
  element.addEventListener("pointerup", release, { signal: control.signal });
  element.addEventListener("pointercancel", release, { signal: control.signal });
}
