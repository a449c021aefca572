import type { JSX, Ref } from "preact";

const KEYS = [
  ["1 … 9", "Go to a view"],
  ["W, S", "Zoom in and out; also Ctrl and the wheel"],
  ["A, D", "Pan; also Shift and a drag, or Shift and the wheel"],
  ["Drag", "Measure a range: on the threads crossed, or on the ruler for all"],
  ["Arrow keys", "Move the selection in the tracks, a flame graph or the heat map"],
  ["Enter", "Widen a call of a flame graph, or follow a row"],
  ["F", "Fit the selection; also a double click"],
  ["M", "Measure the selected bar, or else the screen"],
  ["0", "Show the whole trace"],
  ["/", "Find by name. Enter gives the next, and Shift+Enter the one before"],
  ["Esc", "Clear the selection"],
  ["?", "Show this list"],
];

const MARKS = [
  ["Red shading", "Events were lost"],
  ["Red hatching", "A slice that was repaired"],
  ["Red underline or arrow", "A frame's critical tasks"],
  ["Red line through threads", "The critical path. An outlined bar waits for the thread that the path is on"],
  ["Thin strip of a thread", "Green is running, yellow ready, orange blocked and grey asleep"],
  ["Bar beside a thread", "Its share of GC (orange), JIT (violet) and other time"],
];

export function Help({ dialog }: { readonly dialog: Ref<HTMLDialogElement> }): JSX.Element {
  return (
    <dialog ref={dialog} aria-label="Keys" onClick={(event) => event.currentTarget.close()}>
      <h2>Keys</h2>
      <dl>
        {KEYS.map(([key, text]) => [
          <dt>
            <kbd>{key}</kbd>
          </dt>,
          <dd>{text}</dd>,
        ])}
      </dl>
      <h2>On the timeline</h2>
      <dl>{MARKS.map(([mark, text]) => [<dt>{mark}</dt>, <dd>{text}</dd>])}</dl>
      <button>Close</button>
    </dialog>
  );
}
