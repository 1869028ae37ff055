import { alternativesOf } from './patterns';

const LOCK_FILES = new Map([
  [
    'package.json',
    ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
  ],
  ['deno.json', ['deno.lock']],
  ['pyproject.toml', ['uv.lock', 'poetry.lock', 'pdm.lock']],
  ['Pipfile', ['Pipfile.lock']],
  ['go.mod', ['go.sum']],
  ['Cargo.toml', ['Cargo.lock']],
  ['Gemfile', ['Gemfile.lock']],
  ['composer.json', ['composer.lock']],
  ['mix.exs', ['mix.lock']],
  ['pubspec.yaml', ['pubspec.lock']],
  ['Package.swift', ['Package.resolved']],
  ['flake.nix', ['flake.lock']],
]);

/** The lock files that may change with a manifest: beside it, or at the root, as in a monorepo. */
export const lockFilesOf = (pattern: string): string[] =>
  (alternativesOf(pattern) ?? []).flatMap((path) => {
    const folder = path.slice(0, path.lastIndexOf('/') + 1);
    return (LOCK_FILES.get(path.slice(folder.length)) ?? []).flatMap((lock) => [folder + lock, lock]);
  });
