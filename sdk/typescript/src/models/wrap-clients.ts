import { startModelCall } from '../context.js';
import { callInside } from '../follow.js';
import type { ModelOptions } from './llm-span.js';

export type WrapOptions = Omit<ModelOptions, 'model'>;

type Method = (...args: unknown[]) => unknown;

const wrapped = new WeakSet<object>();

function recordCalls(resource: { create: Method }, name: string, options: ModelOptions): void {
  const { create } = resource;
  resource.create = (...args) => {
    const span = startModelCall(name, options);
    span?.setRequest(Object(args[0]));
    return callInside(span, create, resource, args);
  };
}

/** The clients' `stream`, `parse` and tool runners all go through `create`. */
function wrapClient<Client extends object>(client: Client, paths: string[], options: ModelOptions): Client {
  if (wrapped.has(client)) return client;
  const resources = paths
    .map((path) => ({
      path,
      resource: path.split('.').reduce((parent, key) => Reflect.get(Object(parent), key), client),
    }))
    .filter(({ resource }) => typeof Reflect.get(Object(resource), 'create') === 'function');
  if (resources.length === 0) throw new TypeError(`This client has no ${paths[0]}.create to record.`);
  wrapped.add(client);
  for (const { path, resource } of resources) recordCalls(resource as { create: Method }, path, options);
  const copyable = client as { withOptions?: Method };
  const { withOptions } = copyable;
  if (withOptions)
    copyable.withOptions = (...args) => wrapClient(withOptions.apply(client, args) as object, paths, options);
  return client;
}

/** Records the client's chat completions and responses, and gives the same client back. */
export const wrapOpenAI = <Client extends object>(client: Client, options: WrapOptions = {}): Client =>
  wrapClient(client, ['chat.completions', 'responses'], { provider: 'openai', ...options });

/** Records the client's messages, and gives the same client back. */
export const wrapAnthropic = <Client extends object>(client: Client, options: WrapOptions = {}): Client =>
  wrapClient(client, ['messages', 'beta.messages'], { provider: 'anthropic', ...options });
