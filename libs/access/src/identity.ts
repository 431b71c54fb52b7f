import type { Me, Role } from '@agentdrift/contracts';
import type { Project } from './project.entity.js';

/** Whom a credential stands for, before a project is chosen. */
export interface Identity extends Pick<Me, 'name' | 'email' | 'via'> {
  actor: string;
  installationAdmin: boolean;
  expiresAt: Date | null;
  /** The highest role in each project, by the project's name. */
  memberships: Map<string, { project: Project; role: Role }>;
}
