export { BROWSER_PATH, launchBrowser } from './browser.js';
export {
  cleanVariables,
  CLI,
  ClusterDeployment,
  Deployment,
  LocalDeployment,
  queryOnce,
  runCli,
} from './deployment.js';
export { type Infrastructure, startInfrastructure } from './infrastructure.js';
export * from './local-servers.js';
export { Daemon, eventually, freePort, isInstalled } from './processes.js';
export { type Received, Receiver } from './receiver.js';
export { type LocalServer, Unavailable } from './server.js';
