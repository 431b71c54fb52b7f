import { useSyncExternalStore } from 'react';

const STORED_AS = 'agentdrift-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');
const listeners = new Set<() => void>();

const systemTheme = (): string => (systemIsDark.matches ? 'dark' : 'light');
const theme = (): string => localStorage.getItem(STORED_AS) ?? systemTheme();

function apply(): void {
  document.documentElement.dataset.theme = theme();
  for (const listener of listeners) listener();
}
systemIsDark.addEventListener('change', apply);
apply();

/** Switching back to the system's theme follows the system again. */
export function toggleTheme(): void {
  const next = theme() === 'dark' ? 'light' : 'dark';
  if (next === systemTheme()) localStorage.removeItem(STORED_AS);
  else localStorage.setItem(STORED_AS, next);
  apply();
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export const useTheme = (): string => useSyncExternalStore(subscribe, theme);
