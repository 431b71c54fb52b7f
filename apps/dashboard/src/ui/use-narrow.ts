import { useSyncExternalStore } from 'react';

/** The width at which the style sheets go to one column. */
const narrow = matchMedia('(width < 900px)');

function subscribe(listener: () => void): () => void {
  narrow.addEventListener('change', listener);
  return () => narrow.removeEventListener('change', listener);
}

export const useNarrow = (): boolean => useSyncExternalStore(subscribe, () => narrow.matches);
