import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { Browser } from 'playwright-core';

export const BROWSER_PATH = process.env
  .PATH!.split(delimiter)
  .flatMap((folder) => ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(folder, name)))
  .find(existsSync);

export async function launchBrowser(): Promise<Browser> {
  if (!BROWSER_PATH) throw new Error('There is no chromium on PATH.');
  const { chromium } = await import('playwright-core');
  return chromium.launch({ executablePath: BROWSER_PATH, args: ['--disable-gpu', '--disable-quic'] });
}
