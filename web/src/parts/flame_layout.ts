/** Where the nodes of a flame graph lie, in units of weight. */

export interface FlameInput {
  readonly name: string;
  readonly depth: number;
  readonly weight: number;
}

export interface FlameNode extends FlameInput {
  readonly left: number;
  /** -1 for a root. */
  readonly parent: number;
}

/** The inputs come depth first. */
export function flameLayout(inputs: readonly FlameInput[]): FlameNode[] {
  const lefts = [0];
  const parents = [-1];
  return inputs.map((input, index) => {
    const node = { ...input, left: lefts[input.depth], parent: parents[input.depth] };
    lefts[input.depth + 1] = node.left;
    parents[input.depth + 1] = index;
    lefts[input.depth] += input.weight;
    return node;
  });
}

/** -1 for none. */
export function flameNodeAt(nodes: readonly FlameNode[], depth: number, weight: number): number {
  return nodes.findIndex((node) => node.depth === depth && node.left <= weight && weight < node.left + node.weight);
}

/** The node that an arrow key leads to; the same if there is none. */
export function flameNeighbour(nodes: readonly FlameNode[], index: number, key: string): number {
  if (index < 0) return 0;
  const { depth, parent } = nodes[index];
  const found =
    key === "ArrowUp"
      ? parent
      : key === "ArrowDown"
        ? nodes.findIndex((node) => node.parent === index)
        : key === "ArrowRight"
          ? nodes.findIndex((node, i) => i > index && node.depth === depth)
          : nodes.findLastIndex((node, i) => i < index && node.depth === depth);
  return found < 0 ? index : found;
}

/** Whether each node matches, and their weight. One under another that matches adds none. */
export function flameMatches(
  nodes: readonly FlameNode[],
  test: (name: string) => boolean,
): { matches: boolean[]; weight: number } {
  const known = new Map(nodes.map(({ name }) => [name, false]));
  for (const name of known.keys()) known.set(name, test(name));
  const matches = nodes.map(({ name }) => known.get(name) === true);
  const isInside: boolean[] = [];
  let weight = 0;
  nodes.forEach((node, index) => {
    const isUnder = node.parent >= 0 && isInside[node.parent];
    isInside[index] = isUnder || matches[index];
    if (matches[index] && !isUnder) weight += node.weight;
  });
  return { matches, weight };
}
