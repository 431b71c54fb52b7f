// A stand-in for OpenAI's chat API, so that the examples need no account. It calls the first tool that it is offered,
// and answers once it has the result. Every call uses 100 input tokens and 20 output tokens.
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

function reply({ messages, tools = [] }) {
  if (tools.length === 0 || messages.some(({ role }) => role === 'tool')) {
    return { finish_reason: 'stop', message: { role: 'assistant', content: 'Order 7 has shipped.' } };
  }
  const call = { id: 'call_1', type: 'function', function: { name: tools[0].function.name, arguments: '{"id":"7"}' } };
  return { finish_reason: 'tool_calls', message: { role: 'assistant', content: null, tool_calls: [call] } };
}

const server = createServer((request, response) => {
  json(request)
    .then((body) => {
      const completion = {
        id: `chatcmpl-${randomUUID()}`,
        object: 'chat.completion',
        created: Math.floor(Date.now() / 1000),
        model: body.model,
        choices: [{ index: 0, ...reply(body) }],
        usage: { prompt_tokens: 100, completion_tokens: 20, total_tokens: 120 },
      };
      response.setHeader('content-type', 'application/json').end(JSON.stringify(completion));
    })
    .catch(() => response.writeHead(400).end());
});
server.listen(Number(process.argv[2] ?? 8901), '127.0.0.1');
