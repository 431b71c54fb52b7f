import type { Service } from '@agentdrift/platform';
import { ReplayRunnerModule } from '@agentdrift/replay';

export const replay: Service = { name: 'replay', module: ReplayRunnerModule };
