import type { JSX } from "preact";
import { useState } from "preact/hooks";

const MOST_LETTERS = 90;

/** Long text is cut until the user asks for it, so that it leaves room for the rest. */
function Text({ text }: { readonly text: string }): JSX.Element {
  const [isWhole, setWhole] = useState(false);
  if (isWhole || text.length <= MOST_LETTERS) return <>{text}</>;
  return (
    <>
      {text.slice(0, MOST_LETTERS - 10)}…{" "}
      <button class="link" onClick={() => setWhole(true)}>
        Show all
      </button>
    </>
  );
}

export function Fields({ fields }: { readonly fields: readonly (readonly [string, string])[] }): JSX.Element {
  return (
    <dl class={fields.length > 8 ? "many" : ""}>
      {fields.map(([name, text]) => [
        <dt>{name}</dt>,
        <dd>
          <Text key={text} text={text} />
        </dd>,
      ])}
    </dl>
  );
}
