import fc from 'fast-check';
import { returnPath } from '../src/access/return-path.js';

describe('the path to return to after signing in', () => {
  it('keeps a path on this site, with its query and fragment', () => {
    expect(returnPath('/agents/é?from=1#runs')).toBe('/agents/%C3%A9?from=1#runs');
  });

  it('never leads a browser to another site, and always fits in a header', () => {
    const piece = fc.constantFrom(
      '/',
      '/',
      '\\',
      '.',
      '..',
      '\t',
      '\r\n',
      '@',
      'https:',
      'example.com',
      '%2e',
      '?',
      '#',
      '日',
    );
    fc.assert(
      fc.property(fc.array(piece), (pieces) => {
        const path = returnPath(pieces.join(''));
        expect(new URL(path, 'https://drift.test').origin).toBe('https://drift.test');
        expect(path).toMatch(/^\/[!-~]*$/);
      }),
      { seed: 1, numRuns: 5000 },
    );
  });
});
