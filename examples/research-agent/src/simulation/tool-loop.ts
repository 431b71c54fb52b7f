import type { ChatRequest, ChatResponse, Message } from './model.js';

export interface Tool {
  name: string;
  description: string;
  /** All are required strings. */
  parameters: string[];
  call: (args: Record<string, string>) => unknown;
}

export interface ToolAgent {
  model: string;
  prompt: string;
  tools: Tool[];
  maxTurns: number;
  chat: (request: ChatRequest) => ChatResponse;
}

function declaration({ name, description, parameters }: Tool): object {
  const properties = Object.fromEntries(parameters.map((parameter) => [parameter, { type: 'string' }]));
  const schema = { type: 'object', properties, required: parameters };
  return { type: 'function', function: { name, description, parameters: schema } };
}

/** The model is told of a tool that failed or was blocked, and carries on. */
function resultOf(tool: Tool, args: string): string {
  try {
    return JSON.stringify(tool.call(JSON.parse(args)));
  } catch (error) {
    return String(error);
  }
}

/** The usual agent loop: ask the model, run the tools that it calls, and repeat until it answers. */
export function answerWithTools({ model, prompt, tools, maxTurns, chat }: ToolAgent, question: string): string {
  const declared = tools.map(declaration);
  const messages: Message[] = [
    { role: 'system', content: prompt },
    { role: 'user', content: question },
  ];
  for (let turn = 0; turn < maxTurns; turn++) {
    const [{ message }] = chat({ model, messages, tools: declared }).choices;
    if (!message.tool_calls) return message.content ?? '';
    messages.push(message);
    for (const { id, function: called } of message.tool_calls) {
      const tool = tools.find(({ name }) => name === called.name)!;
      messages.push({ role: 'tool', tool_call_id: id, content: resultOf(tool, called.arguments) });
    }
  }
  throw new Error(`No answer after ${maxTurns} turns`);
}
