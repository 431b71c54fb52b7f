import type { MappedSpan } from '@agentdrift/contracts';
import { Forest } from '../forest.js';
import { partitionPoint } from './bisect.js';

export interface SpanNode {
  /** Its place in the order of starting. */
  index: number;
  span: MappedSpan;
  parent: SpanNode | undefined;
  /** The nearest ancestor that is about AI. */
  enclosingStep: SpanNode | undefined;
  /** The root span of this span's process, if it has arrived. */
  entry: SpanNode | undefined;
  /** A span between this one and the root span of its process has not arrived. */
  hasMissingAncestor: boolean;
}

/** Parents before children, as far as clocks tell, and the same for any order of arrival. */
const outermostFirst = (a: MappedSpan, b: MappedSpan): number =>
  a.start - b.start || b.end - a.end || (a.span_id < b.span_id ? -1 : 1);

/** For a node with no parent yet. Leaves it alone where the link would close a loop. */
function link(forest: Forest, node: SpanNode, parent: SpanNode | undefined): void {
  if (parent && forest.link(node.index, parent.index)) node.parent = parent;
}

/**
 * Attaches a span whose parent is missing (dropped, filtered out or late) to the innermost root or agent span that was
 * running around it.
 */
function attachOrphans(forest: Forest, nodes: SpanNode[]): void {
  // For each service, a stack of possible parents with descending end times. A new span replaces those that end no
  // later than it does.
  const candidatesByService = new Map<string, SpanNode[]>();
  for (const node of nodes) {
    const { span } = node;
    const candidates = candidatesByService.get(span.service) ?? [];
    if (!node.parent && !span.entry) {
      node.hasMissingAncestor = true;
      const end = Math.max(span.start, span.end);
      link(forest, node, candidates[partitionPoint(candidates, (around) => around.span.end >= end) - 1]);
    }
    if (!span.entry && !span.invocation) continue;
    candidates.length = partitionPoint(candidates, (around) => around.span.end > span.end);
    candidates.push(node);
    candidatesByService.set(span.service, candidates);
  }
}

/**
 * How far `move` looks for a cycle. No real call is this deep, and the bound keeps the work linear in the number of
 * spans.
 */
const DEEPEST_REPEATED_CALL = 200;

/** Leaves the node where it is if the move would close a loop. */
function move(node: SpanNode, parent: SpanNode): void {
  let ancestor: SpanNode | undefined = parent;
  for (let depth = 0; ancestor && ancestor !== node && depth < DEEPEST_REPEATED_CALL; depth++)
    ancestor = ancestor.parent;
  if (!ancestor) node.parent = parent;
}

/** Two instrumentations of one client report one call twice, side by side. The shorter is put inside the longer. */
function nestRepeatedCalls(nodes: SpanNode[]): void {
  const byResponse = new Map<string, SpanNode>();
  for (const node of nodes) {
    const { response_id, step, end } = node.span;
    if (response_id === undefined || step?.type !== 'llm') continue;
    const earlier = byResponse.get(response_id);
    if (earlier && earlier.span.end >= end && earlier.span.end > earlier.span.start) move(node, earlier);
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
      if (parent?.hasMissingAncestor && !node.span.entry) node.hasMissingAncestor = true;
      settled.add(node);
    }
  }
}

/** One trace's spans, each once, linked and in the order that they started. */
export function spanTree(spans: readonly MappedSpan[]): SpanNode[] {
  const firstSent = new Map<string, MappedSpan>();
  for (const span of spans) if (!firstSent.has(span.span_id)) firstSent.set(span.span_id, span);
  const byId = new Map<string | undefined, SpanNode>();
  const nodes: SpanNode[] = [...firstSent.values()].sort(outermostFirst).map((span, index) => {
    const node = {
      index,
      span,
      parent: undefined,
      enclosingStep: undefined,
      entry: undefined,
      hasMissingAncestor: false,
    };
    byId.set(span.span_id, node);
    return node;
  });
  const forest = new Forest(nodes.length);
  for (const node of nodes) link(forest, node, byId.get(node.span.parent_id));
  attachOrphans(forest, nodes);
  nestRepeatedCalls(nodes);
  inherit(nodes);
  return nodes;
}
