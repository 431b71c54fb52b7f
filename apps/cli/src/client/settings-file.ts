import { settingsPatchSchema } from '@agentdrift/contracts';
import { type Document, isMap, isNode, isScalar, isSeq, LineCounter, parseAllDocuments } from 'yaml';
import { z } from 'zod';

export interface AgentEntry {
  name: string;
  /** Exactly as written in the file. The server fills in the defaults. */
  settings: unknown;
  line: number;
}

export interface SettingsFile {
  agents: AgentEntry[];
  problems: { line: number; message: string }[];
}

const fileSchema = z.strictObject({
  agents: z.record(z.string(), settingsPatchSchema.nullable(), {
    error: "expected each agent's name, with its settings under it",
  }),
});

/** The character offset of the path's last key, or of its nearest ancestor that is in the document. */
function offsetOf(document: Document, path: readonly PropertyKey[]): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const pair = isMap(node)
      ? node.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
      : undefined;
    node = isSeq(node) ? node.items[Number(key)] : pair?.value;
    const written = pair?.key ?? node;
    if (isNode(written)) offset = written.range![0];
  }
  return offset;
}

function describe(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string }[] {
  if (issue.code !== 'unrecognized_keys')
    return [{ path: issue.path, message: issue.message.replace('Invalid input: ', '') }];
  return issue.keys.map((key) => ({
    path: [...issue.path, key],
    message: issue.path.length > 0 ? 'is not a setting' : 'belongs under "agents"',
  }));
}

/** Reads `agents: {NAME: {SETTING: VALUE}}` from each YAML document of the text. */
export function parseSettingsFile(text: string): SettingsFile {
  const lineCounter = new LineCounter();
  const file: SettingsFile = { agents: [], problems: [] };
  for (const document of parseAllDocuments(text, { lineCounter, merge: true, stringKeys: true, prettyErrors: false })) {
    const lineOf = (path: readonly PropertyKey[]): number => lineCounter.linePos(offsetOf(document, path)).line;
    file.problems.push(
      ...document.errors.map(({ pos, message }) => ({ line: lineCounter.linePos(pos[0]).line, message })),
    );
    if (document.errors.length > 0) continue;
    let content: z.input<typeof fileSchema> | null;
    try {
      content = document.toJS() as typeof content;
    } catch (error) {
      file.problems.push({ line: lineOf([]), message: (error as Error).message });
      continue;
    }
    if (content === null) continue;
    const issues = fileSchema.safeParse(content).error?.issues.flatMap(describe) ?? [];
    file.problems.push(
      ...issues.map(({ path, message }) => ({
        line: lineOf(path),
        message: `${path.join('.') || 'the file'}: ${message}`,
      })),
    );
    if (issues.length > 0) continue;
    for (const [name, settings] of Object.entries(content.agents))
      file.agents.push({ name, settings: settings ?? {}, line: lineOf(['agents', name]) });
  }
  file.problems.sort((a, b) => a.line - b.line);
  return file;
}
