// Fake credentials. They are put together here, so that no file of this project holds one.
import { createHash, generateKeyPairSync } from 'node:crypto';

/** Letters and digits that are the same in every run. */
export const noise = (seed: string, length: number): string =>
  createHash('shake256', { outputLength: 2 * length })
    .update(seed)
    .digest('base64')
    .replace(/[^A-Za-z0-9]/g, '')
    .slice(0, length);

export const githubToken = (seed = 'github'): string => ['ghp', noise(seed, 36)].join('_');

export const awsSecret = noise('aws', 40);
export const awsSetting = `${['AWS', 'SECRET', 'ACCESS', 'KEY'].join('_')}="${awsSecret}"`;

export function privateKey(type: 'rsa' | 'ec' | 'ed25519'): string {
  const pair = generateKeyPairSync(type as any, { modulusLength: 2048, namedCurve: 'P-256' });
  return pair.privateKey.export({ format: 'pem', type: type === 'ec' ? 'sec1' : 'pkcs8' }) as string;
}

export const keyLines = (key: string): string[] => key.split('\n').filter((line) => /^[^-]/.test(line));
