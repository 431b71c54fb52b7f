import type { Report } from '@agentdrift/contracts';
import dagre from '@dagrejs/dagre';
import { type ReactNode, useMemo } from 'react';
import { type Edge, edgesOf } from './graph-edges.js';

type Point = { x: number; y: number };
type Node = Point & { name: string; width: number };
type Route = Edge & { points: Point[]; middle: Point };

const CHAR_PX = 6.7;
const NODE_HEIGHT = 26;
const LOOP_HEIGHT = 34;
const LONGEST_NAME = 30;

const shortened = (name: string): string => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 1)}…` : name);
const named = ({ from, to, both }: Edge): string => `${from} ${both ? '⇄' : '→'} ${to}`;

function layOut(edges: Edge[]): { width: number; height: number; nodes: Node[]; routes: Route[] } {
  const names = [...new Set(edges.flatMap(({ from, to }) => [from, to]))].sort(
    (a, b) => Number(b === 'START') - Number(a === 'START'),
  );
  // Nodes go by number, because a step may be called `constructor`.
  const id = (name: string): string => String(names.indexOf(name));
  const loops = new Set(edges.filter(({ from, to }) => from === to).map(({ from }) => from));
  const graph = new dagre.graphlib.Graph().setGraph({
    rankdir: 'LR',
    nodesep: 10,
    ranksep: 170,
    marginx: 16,
    marginy: 8,
  });
  for (const name of names) {
    const room = loops.has(name) ? 2 * (LOOP_HEIGHT + 8) : 0;
    graph.setNode(id(name), { name, width: CHAR_PX * shortened(name).length + 20, height: NODE_HEIGHT + room });
  }
  for (const { from, to, kind, label } of edges.filter((edge) => edge.from !== edge.to))
    graph.setEdge(id(from), id(to), { width: kind === 'same' ? 1 : 6.5 * label.length, height: 12, labelpos: 'c' });
  dagre.layout(graph);

  const node = (name: string): Node => graph.node(id(name)) as Node;
  const side = ({ x, y, width }: Node, towards: Point): Point => ({ x: x + (Math.sign(towards.x - x) * width) / 2, y });
  const route = (edge: Edge): Route => {
    const [from, to] = [node(edge.from), node(edge.to)];
    if (from === to) return { ...edge, points: [], middle: { x: from.x, y: from.y - NODE_HEIGHT / 2 - LOOP_HEIGHT } };
    const { points, x, y, width } = graph.edge(id(edge.from), id(edge.to)) as Node & { points: Point[] };
    const reach = (Math.sign(to.x - from.x) * width) / 2;
    // The line runs level under its label.
    const between = points.slice(1, -1).flatMap((point) =>
      point.x === x
        ? [
            { x: x - reach, y },
            { x: x + reach, y },
          ]
        : point,
    );
    return { ...edge, points: [side(from, to), ...between, side(to, from)], middle: { x, y } };
  };
  const { width, height } = graph.graph() as { width: number; height: number };
  return { width, height, nodes: names.map(node), routes: edges.map(route) };
}

function curve(points: Point[]): string {
  return points
    .map(({ x, y }, at) => {
      const before = points[at - 1];
      return before ? `C${(before.x + x) / 2},${before.y} ${(before.x + x) / 2},${y} ${x},${y}` : `M${x},${y}`;
    })
    .join('');
}

function Arrowhead({ at, degrees }: { at: Point; degrees: number }): ReactNode {
  return <polygon points="1,0 -8,-4 -8,4" transform={`translate(${at.x} ${at.y}) rotate(${degrees})`} />;
}

function Line({ route: { points, middle, both, perRun } }: { route: Route }): ReactNode {
  const strokeWidth = Math.min(0.6 + Math.sqrt(perRun), 3);
  const [first, last] = [points[0], points.at(-1)];
  if (!first || !last) {
    const y = middle.y + LOOP_HEIGHT;
    return (
      <>
        <path d={`M${middle.x - 10},${y}c0,-${LOOP_HEIGHT} 20,-${LOOP_HEIGHT} 20,0`} strokeWidth={strokeWidth} />
        <Arrowhead at={{ x: middle.x + 10, y }} degrees={90} />
      </>
    );
  }
  const heading = last.x > first.x ? 0 : 180;
  return (
    <>
      <path d={curve(points)} strokeWidth={strokeWidth} />
      <Arrowhead at={last} degrees={heading} />
      {both && <Arrowhead at={first} degrees={heading + 180} />}
    </>
  );
}

export function TransitionGraph({ report }: { report: Report }): ReactNode {
  const { width, height, nodes, routes } = useMemo(() => layOut(edgesOf(report)), [report]);
  const changed = routes.filter(({ kind }) => kind !== 'same');
  const description = changed.map((route) => `${route.kind} ${named(route)}, ${route.label}`).join('; ');
  return (
    <svg
      className="graph"
      width={width}
      height={height}
      role="img"
      aria-label={`Step transitions: ${description || 'none gained or lost'}`}
    >
      {routes.toReversed().map((route) => (
        <g key={named(route)} className={`edge ${route.kind}`}>
          <title>{`${named(route)}: ${route.label}`}</title>
          <Line route={route} />
        </g>
      ))}
      {changed.map((route) => (
        <text key={named(route)} className={`label ${route.kind}`} {...route.middle}>
          {route.label}
        </text>
      ))}
      {nodes.map(({ name, x, y, width: across }) => (
        <g key={name} transform={`translate(${x} ${y})`}>
          <title>{name}</title>
          <rect
            x={-across / 2}
            y={-NODE_HEIGHT / 2}
            width={across}
            height={NODE_HEIGHT}
            rx={name === 'START' || name === 'END' ? NODE_HEIGHT / 2 : 5}
          />
          <text>{shortened(name)}</text>
        </g>
      ))}
    </svg>
  );
}
