// The variables that a confined job gets.
import { hasSecretName } from '../../text/redact';

type Env = Record<string, string>;

/** These lead to the user's other programs, which hold keys or can start anything. */
const SESSION = /^(SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_SESSION_BUS_ADDRESS|DISPLAY|WAYLAND_DISPLAY|TMUX)$/;
const ALSO_SECRET = /WEBHOOK|CONNECTION_?STRING|PRIVATE_?KEY|(^|_)(JWT|BEARER|SALT|PW)(_|$)|^(OP|BW)_SESSION/i;
const SECRET_VALUES = [
  // A URL with a password, or with a token in place of a name.
  /:\/\/(?:[^\s/:@]{0,200}:[^\s/@]{1,500}|[\w-]{20,500})@/,
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY|\b(authorization: |bearer \S|(password|pwd|token)=[^\s;&])/i,
  /^(sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abpr]-|npm_|hf_|AKIA|ASIA|AIza|eyJ)[\w.-]{16}/,
];
/** The sandbox has a proxy of its own, which uses the user's. */
export const PROXY_VARIABLE = /^(npm_config_)?(https?_|all_|ftp_|no_?)?proxy$/i;

const looksSecret = (name: string, value: string): boolean =>
  ((hasSecretName(name) || ALSO_SECRET.test(name)) && !/^(true|false|0|1|)$/i.test(value)) ||
  SECRET_VALUES.some((pattern) => pattern.test(value));

/** `named` pass whatever they look like. `withheld` are the names of the secrets that don't. */
export function withoutSecrets(shell: Env, named: string[]): { env: Env; withheld: string[] } {
  const passes = (name: string): boolean => named.includes(name);
  const entries = Object.entries(shell).filter(
    ([name]) => !PROXY_VARIABLE.test(name) && (passes(name) || !SESSION.test(name)),
  );
  const withheld = entries.filter(([name, value]) => !passes(name) && looksSecret(name, value)).map(([name]) => name);
  // Git refuses to start if a setting that this counts is missing.
  const dropped = withheld.some((name) => name.startsWith('GIT_CONFIG_')) ? ['GIT_CONFIG_COUNT'] : [];
  const kept = entries.filter(([name]) => !withheld.includes(name) && !dropped.includes(name));
  return { env: Object.fromEntries(kept), withheld };
}

/** Sends all but the job's own loopback to the proxy on this port. */
export function withProxy(env: Env, port: number): Env {
  const [url, direct] = [`http://127.0.0.1:${port}`, 'localhost,127.0.0.1,::1,0.0.0.0'];
  const forJava = ['http', 'https'].map((scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${port}`);
  const javaOptions = (name: string, ...more: string[]): string =>
    [env[name] ?? '', ...forJava, ...more].join(' ').trim();
  return {
    ...env,
    ...{ HTTP_PROXY: url, HTTPS_PROXY: url, NO_PROXY: direct, http_proxy: url, https_proxy: url, no_proxy: direct },
    // These programs don't read the usual variables unless told to.
    ...{ NODE_USE_ENV_PROXY: '1', YARN_HTTP_PROXY: url, YARN_HTTPS_PROXY: url },
    GRADLE_OPTS: javaOptions('GRADLE_OPTS'),
    MAVEN_OPTS: javaOptions('MAVEN_OPTS', '-Daether.connector.http.useSystemProperties=true'),
  };
}
