import { createServer } from 'node:http';
import { ApiClient } from '../src/client/api-client.js';
import { printableJson } from '../src/render/output.js';

const NAME = 'a\u001b]0;title\u0007\u009b2J\u202e\nforged';
const SHOWN = String.raw`a\u001b]0;title\u0007\u009b2J\u202e\u000aforged`;

it("spells out the escapes of a stored name in the server's refusal", async () => {
  const server = createServer((_request, response) =>
    response.writeHead(404).end(JSON.stringify({ detail: `It has ${NAME}.` })),
  );
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  const client = new ApiClient({ endpoint: `http://127.0.0.1:${server.address().port}`, apiKey: 'key' });
  await expect(client.get('/agents').finally(() => server.close())).rejects.toThrow(`It has ${SHOWN}.`);
});

it('prints JSON that has none, and reads the same', () => {
  const printed = printableJson({ [NAME]: [NAME] });
  expect(printed).toMatch(/^[ -~\n]+$/);
  expect(JSON.parse(printed)).toEqual({ [NAME]: [NAME] });
});
