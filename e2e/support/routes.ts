const NOTHING = '00000000-0000-4000-8000-000000000000';

/** Every operation in the server's own OpenAPI document. */
export async function declaredRoutes(app) {
  const { paths } = await (await fetch(`${app.url}/openapi.json`)).json();
  return Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, operation]) => ({
      name: `${method.toUpperCase()} ${path.replace('/api/v1', '')}`,
      method: method.toUpperCase(),
      path,
      permission: operation['x-permission'],
      keyInBody: operation['x-key-in-body'],
    })),
  );
}

/** Calls a route with an empty body. A path parameter that `target` does not give names nothing that exists. */
export async function call(app, { method, path, keyInBody }, { key, project, target = {} }) {
  const body = keyInBody ? keyInBody.split('.').reduceRight((value, name) => ({ [name]: value }), key) : {};
  const response = await fetch(app.url + path.replace(/\{(\w+)\}/g, (_, name) => target[name] ?? NOTHING), {
    method,
    headers: {
      'content-type': 'application/json',
      ...(key && !keyInBody && { authorization: `Bearer ${key}` }),
      ...(project && { 'x-agentdrift-project': project }),
    },
    ...(method !== 'GET' && { body: JSON.stringify(body) }),
  });
  return { status: response.status, text: await response.text() };
}

/** For each route, parameters that name something in `default`: those given, and an id from the list above it. */
export async function existingTargets(app, routes, given) {
  const targets = new Map();
  for (const route of routes) {
    const list = routes.find(({ method, path }) => method === 'GET' && route.path.startsWith(`${path}/{id}`));
    const listed = list && (await call(app, list, { key: app.adminKey, target: given })).text;
    targets.set(route, { ...given, id: listed?.match(/"id":"([^"]+)"/)?.[1] });
  }
  return targets;
}
