import { Keyring, MissingKeyError } from '../src/encryption/keyring.js';

const binding = { projectId: 1, purpose: 'block' };

it('opens a value only for its own project and purpose, and only if it is intact', async () => {
  const keyring = new Keyring(['first']);
  const sealed = await keyring.seal(binding, 'text');
  expect(String(await keyring.open(binding, sealed))).toBe('text');
  await expect(keyring.open({ ...binding, projectId: 2 }, sealed)).rejects.toThrow('authenticate');
  await expect(keyring.open({ ...binding, purpose: 'config' }, sealed)).rejects.toThrow('authenticate');
  sealed[18] ^= 1;
  expect(keyring.reseal(binding, sealed)).toBeUndefined();
});

it('moves a value to a new key, after which the old one is not needed', async () => {
  const sealed = await new Keyring(['old']).seal(binding, 'text');
  await expect(new Keyring(['new']).open(binding, sealed)).rejects.toThrow(MissingKeyError);
  expect(String(await new Keyring(['new']).open(binding, new Keyring(['new', 'old']).reseal(binding, sealed)))).toBe(
    'text',
  );
});
