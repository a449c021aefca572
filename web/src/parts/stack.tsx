import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Frames } from "../api";
import { fileName, shortName } from "../format";

/** Innermost first, with own code in bold. It ends a little past the first own frames, until the user asks for all. */
export function Stack({ frames, most = Infinity }: { readonly frames: Frames; readonly most?: number }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  const count = isWhole ? Infinity : Math.max(most, frames.sources.findIndex(({ own }) => own) + 4);
  return (
    <>
      <ol class="stack" aria-label="Stack">
        {frames.stack.slice(0, count).map((name, i) => {
          const { file, line, module, inlined, own } = frames.sources[i];
          const place = file ? `${fileName(file)}${line ? `:${line}` : ""}` : fileName(module);
          return (
            <li key={i} title={`${name} ${file}`.trim()} class={own ? "own" : ""}>
              {shortName(name)}{" "}
              <span class="faint">
                {place}
                {inlined && " (inlined)"}
              </span>
            </li>
          );
        })}
      </ol>
      {count < frames.stack.length && (
        <button class="link" onClick={() => setWhole(true)}>
          Show {frames.stack.length - count} more
        </button>
      )}
    </>
  );
}
