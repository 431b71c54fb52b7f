/** Every series that the processes report, by its name and labels as Prometheus writes them, added up. */
export async function scrape(app) {
  const series = {};
  for (const { daemon } of app.daemons.filter(({ daemon }) => daemon.pid)) {
    const text = await (await fetch(`${daemon.internalUrl}/metrics`)).text();
    for (const [, name, value] of text.matchAll(/^(\w.*) (\S+)$/gm)) series[name] = (series[name] ?? 0) + Number(value);
  }
  return series;
}

export const probe = async (daemon, kind) => (await fetch(`${daemon.internalUrl}/health/${kind}`)).status;
