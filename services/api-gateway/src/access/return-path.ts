const OWN_SITE = 'http://own.invalid';
/** It has to fit in a cookie. */
const LONGEST_PATH = 2000;

/** A path on this site, read as a browser would read it. Anything that could lead elsewhere becomes `/`. */
export function returnPath(asked = '/'): string {
  const url = asked.startsWith('/') ? URL.parse(asked, OWN_SITE) : null;
  if (url?.origin !== OWN_SITE) return '/';
  const path = url.pathname + url.search + url.hash;
  return path.startsWith('//') || path.length > LONGEST_PATH ? '/' : path;
}
