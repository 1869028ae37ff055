// The `sandbox` key, of a graph and of the user's config.
import { z } from 'zod';
import { unique } from './collections';
import { PUBLIC, type SandboxSettings } from './model';
import { listOf, refuse, text } from './values';

const MAX_ENTRIES = 200;
const NONE = 'none';
const HOST = /^(\*\.)?([a-z\d_-]+(?:\.[a-z\d_-]+)*|\[[\da-f:.]+\])(?::(\d{1,5}))?$/;
const SEVERAL = 'looks like several in one. Write a list: [one, two].';

function hostFault(host: string): string | undefined {
  const [, , name, port = '1'] = HOST.exec(host) ?? [];
  if (/^(true|yes|on|all|any|\*)$/.test(host)) return `is no host. Write ${PUBLIC} for the whole internet.`;
  if (/^(false|no|off)$/.test(host)) return `is no host. Write ${NONE} for no network.`;
  if (/[\s,;]/.test(host)) return SEVERAL;
  if (host.includes('/')) return 'is not a host. Give only the name, as in example.com or *.example.com.';
  if (!name || !URL.canParse(`http://${name}`) || Number(port) < 1 || Number(port) > 65_535)
    return 'is not a host. Write it as example.com, *.example.com, example.com:8443 or [2001:db8::1], in ASCII.';
  if (/^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(name))
    return 'is this machine. List its port under `ports`.';
  return undefined;
}

const host = text.max(260).transform((written, context) => {
  const value = written.toLowerCase().replace(/\.(?=:\d+$|$)/, '');
  const fault = hostFault(value);
  return fault ? refuse(context, written, fault) : value;
});

const network = z
  .array(host)
  .max(MAX_ENTRIES)
  .refine((hosts) => hosts.length < 2 || !hosts.includes(NONE), `has ${NONE} beside hosts. Keep one or the other.`)
  .transform((hosts) => unique(hosts).filter((one) => one !== NONE));

const port = z
  .int()
  .refine((value) => value >= 1024 && value <= 65_535, 'must be from 1024 to 65535: a sandbox cannot offer others.');

const path = text.max(1000).transform((written, context) => {
  const value = written.replace(/^\$(HOME|\{HOME\})(?=\/|$)/, '~');
  const names = value.split('/').filter((name, index) => index === 0 || (name !== '' && name !== '.'));
  if (/, |\n/.test(value)) return refuse(context, written, SEVERAL);
  if (!/^(\/|~\/|~$)/.test(value) || names.includes('..'))
    return refuse(context, written, 'is not a whole path. Start it with / or ~/, and leave out "..".');
  if (/[*$]/.test(value)) return refuse(context, written, 'has a wildcard or a variable. Name the folder itself.');
  return names.length > 1 ? names.join('/') : refuse(context, written, 'would open everything. Name folders in it.');
});

const variable = text.transform((name, context) =>
  /^[A-Za-z_]\w*$/.test(name)
    ? name
    : refuse(context, name, "is not a variable's name. List names only; `workspace.env` sets values."),
);

const settings = z.strictObject({
  network: network
    .optional()
    .describe(
      '`public` (default), `none`, or a list of hosts, which may include `public`. An agent always reaches its provider.',
    ),
  ports: listOf(port, "Services on this machine's loopback to let through."),
  read: listOf(path, 'Further files and folders that jobs may read.'),
  write: listOf(path, 'Further files and folders that jobs may write.'),
  env: listOf(variable, 'Variables to pass in although they look like secrets.'),
});

export const sandboxSchema = z
  .union([z.boolean(), settings])
  .transform((written, context): SandboxSettings | false => {
    if (written === false) return false;
    const { network, ports, read, write, env }: z.output<typeof settings> = written === true ? {} : written;
    const lists = { ports: unique(ports), read: unique(read), write: unique(write), env: unique(env) };
    for (const [key, list] of Object.entries(lists))
      if (list.length > MAX_ENTRIES) refuse(context, key, `is longer than the limit of ${MAX_ENTRIES} entries.`);
    return { ...(network && { network }), ...lists };
  })
  .describe('Confines agents, checks and setup. `true` takes the defaults.');
