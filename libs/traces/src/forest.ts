/**
 * Tells which links to a parent would close a cycle, without climbing the trees: union-find with path halving.
 * Nodes are numbered from 0.
 */
export class Forest {
  private readonly above: number[] = [];

  constructor(nodes: number) {
    for (let node = 0; node < nodes; node++) this.above.push(node);
  }

  /** For a child that has no parent yet. Says whether the link was made. */
  link(child: number, parent: number): boolean {
    const { above } = this;
    let root = parent;
    while (above[root] !== root) {
      above[root] = above[above[root]!]!;
      root = above[root]!;
    }
    if (root === child) return false;
    above[child] = root;
    return true;
  }
}

/**
 * Returns a function that finds a node's nearest ancestor, or the node itself, that `matches`. Results are cached, so
 * all calls together visit each node once.
 */
export function ancestorFinder<Node>(
  parentOf: (node: Node) => Node | undefined,
  matches: (node: Node) => boolean,
): (from: Node | undefined) => Node | undefined {
  let known: Map<Node, Node | undefined> | undefined;
  return (node) => {
    if (node === undefined) return undefined;
    known ??= new Map();
    const passed: Node[] = [];
    for (; node !== undefined && !known.has(node) && !matches(node); node = parentOf(node)) passed.push(node);
    const found = node !== undefined && known.has(node) ? known.get(node) : node;
    for (const below of passed) known.set(below, found);
    return found;
  };
}
