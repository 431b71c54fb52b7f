import { ClusterDeployment, LocalDeployment } from '@agentdrift/testbed';

export const mode = globalThis.MODE;

export const infrastructure = () => JSON.parse(process.env.TEST_INFRASTRUCTURE);

const skipReason = mode === 'cluster' && process.env.TEST_SKIP_REASON;

/** `describe`, or a skip with the reason when this mode's servers cannot be had. */
export const describeWithServers = (title, body) =>
  skipReason ? describe.skip(`${title} (${skipReason})`, body) : describe(title, body);

const deployments = [];

/** Starts the built product in this project's mode, until the end of the test file. */
export async function deploy(variables = {}, servers) {
  const deployment = await (mode === 'cluster'
    ? ClusterDeployment.start(servers ?? infrastructure(), variables)
    : LocalDeployment.start(variables));
  deployments.push(deployment);
  return deployment;
}

afterAll(() => Promise.all(deployments.map((deployment) => deployment.dispose())));
