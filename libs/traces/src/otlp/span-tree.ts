import type { MappedSpan } from '@agentdrift/contracts';

export interface SpanNode {
  span: MappedSpan;
  parent: SpanNode | undefined;
  /** The nearest ancestor that is about AI. */
  enclosingStep: SpanNode | undefined;
  /** The first span of this one's process, if it has come. */
  entry: SpanNode | undefined;
  /** A span between this one and the first of its process is missing. */
  cutOff: boolean;
}

/** Parents before children, as far as clocks tell, and the same for any order of arrival. */
const outermostFirst = ({ span: a }: SpanNode, { span: b }: SpanNode): number =>
  a.start - b.start || b.end - a.end || (a.span_id < b.span_id ? -1 : 1);

/** No real trace is this deep, and the bound keeps the work linear in the number of spans. */
const DEEPEST_SPAN = 1000;

/** Leaves the node alone where the link would close a loop. */
function link(node: SpanNode, parent: SpanNode | undefined): void {
  let ancestor = parent;
  for (let depth = 0; ancestor && ancestor !== node && depth < DEEPEST_SPAN; depth++) ancestor = ancestor.parent;
  if (parent && !ancestor) node.parent = parent;
}

/** A span whose parent was dropped, filtered out or is still to come belongs to what was running around it. */
function adoptOrphans(nodes: SpanNode[]): void {
  const guardians: SpanNode[] = [];
  for (const node of nodes) {
    const { span } = node;
    while (guardians.length > 0 && guardians.at(-1)!.span.end < span.start) guardians.pop();
    if (!node.parent && !span.entry) {
      node.cutOff = true;
      link(
        node,
        guardians.findLast(({ span: around }) => around.service === span.service && around.end >= span.end),
      );
    }
    if (span.entry || span.invocation) guardians.push(node);
  }
}

/** Two instrumentations of one client report one call twice, side by side. The shorter is put inside the longer. */
function nestRepeatedCalls(nodes: SpanNode[]): void {
  const byResponse = new Map<string, SpanNode>();
  for (const node of nodes) {
    const { response_id, step, end } = node.span;
    if (response_id === undefined || step?.type !== 'llm') continue;
    const earlier = byResponse.get(response_id);
    if (earlier && earlier.span.end >= end && earlier.span.end > earlier.span.start) link(node, earlier);
    byResponse.set(response_id, node);
  }
}

function inherit(nodes: SpanNode[]): void {
  const settled = new Set<SpanNode>();
  for (const first of nodes) {
    const lineage: SpanNode[] = [];
    for (let node: SpanNode | undefined = first; node && !settled.has(node); node = node.parent) lineage.push(node);
    for (const node of lineage.reverse()) {
      const { parent } = node;
      node.enclosingStep = parent?.span.step ? parent : parent?.enclosingStep;
      node.entry = node.span.entry ? node : parent?.entry;
      if (parent?.cutOff && !node.span.entry) node.cutOff = true;
      settled.add(node);
    }
  }
}

/** One trace's spans, each once, linked and in the order that they started. */
export function spanTree(spans: readonly MappedSpan[]): SpanNode[] {
  const byId = new Map<string | undefined, SpanNode>();
  for (const span of spans) {
    if (!byId.has(span.span_id)) {
      byId.set(span.span_id, { span, parent: undefined, enclosingStep: undefined, entry: undefined, cutOff: false });
    }
  }
  const nodes = [...byId.values()].sort(outermostFirst);
  for (const node of nodes) link(node, byId.get(node.span.parent_id));
  adoptOrphans(nodes);
  nestRepeatedCalls(nodes);
  inherit(nodes);
  return nodes;
}
