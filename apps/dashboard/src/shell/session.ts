import type { Me, Permission } from '@agentdrift/contracts';
import { createContext, use } from 'react';
import { project } from '../api/client.js';

export const Session = createContext<Me | null>(null);

export const useMe = (): Me => use(Session)!;

/** Only decides what is shown. The server checks every request. */
export function useMay(): (permission: Permission) => boolean {
  const permissions = useMe().projects.find(({ name }) => name === project)?.permissions ?? [];
  return (permission) => permissions.includes(permission);
}
