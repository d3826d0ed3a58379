import type { Settings } from "../config/schema.ts";
import { withheldFromChecks } from "../config/secrets.ts";
import { withoutOwnGit } from "../git/own-state.ts";
import { inheritedVariables } from "../hosts/launcher.ts";
import { NAMES_CACHE } from "./packages.ts";

/** These lead to what is not there inside, and a proxy's address may hold a password. */
const OF_THIS_MACHINE =
  /^(SSH_\w+|GPG_\w+|DOCKER_\w+|DBUS_\w+|TMUX_\w+|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|GIT_CONFIG_GLOBAL|HOME|TMPDIR|\w+_proxy)$/i;

interface VariableSources {
  /** The program's own, which outrank the person's. */
  env: Record<string, string>;
  /** The secrets that it may have. */
  passed: string[];
  /** The environment with `knownSecrets`. */
  secrets: NodeJS.ProcessEnv;
  proxy: number | null;
}

/** All the variables of a confined program. */
export function variablesInside(
  settings: Settings,
  { env, passed, secrets, proxy }: VariableSources,
): Record<string, string> {
  const wanted = [...passed, ...settings.sandbox_env];
  const withheld = withheldFromChecks({ ...settings, check_env: wanted }, secrets);
  const isKept = (name: string) => wanted.includes(name) || !(OF_THIS_MACHINE.test(name) || NAMES_CACHE.test(name));
  const inherited = inheritedVariables(withheld).flatMap(([name, value = ""]) => (isKept(name) ? [[name, value]] : []));
  return {
    ...Object.fromEntries(inherited),

    ...(proxy && proxyVariables(proxy)),
    ...withoutOwnGit(env),

    // Without it, Claude Code refuses to work unasked for root.
    IS_SANDBOX: "1",
  };
}

function proxyVariables(port: number): Record<string, string> {
  const url = `http://127.0.0.1:${port}`;
  const lower = { http_proxy: url, https_proxy: url, no_proxy: "localhost,127.0.0.1,::1" };
  const upper = Object.entries(lower).map(([name, value]) => [name.toUpperCase(), value]);
  return {
    ...lower,
    ...Object.fromEntries(upper),
    YARN_HTTP_PROXY: url,
    YARN_HTTPS_PROXY: url,
    NODE_USE_ENV_PROXY: "1",
  };
}
