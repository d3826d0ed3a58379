type Environment = Record<string, string | undefined>;

export const SECRET_NAME = /TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY/i;

/** Keys that their issuers have made recognisable. */
export const KEY_SHAPES = new RegExp(
  [
    /\b(?:AKIA|ASIA)[0-9A-Z]{16}\b/,
    /\b(?:gh[pousr]_|npm_|hf_)[A-Za-z0-9]{30,255}\b/,
    /\b(?:github_pat_|glpat-|xox[abeprs]-|[sr]k_live_|ATATT)[\w=-]{20,400}/,
    /\bsk-(?=[\w-]{0,40}\d)(?=[\w-]{0,60}[A-Za-z0-9]{12})[\w-]{24,400}/,
    /\bAIza[\w-]{35}/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const URL_PASSWORD = /\w:\/\/[^\s/:@]{0,200}:([^\s/@]{1,200})@/;
const PRIVATE_KEY = /-----BEGIN [A-Z ]{0,20}PRIVATE KEY/;
const ASSIGNED = /(?:token|secret|password|passwd|api_?key)["']?\s{0,3}[:=]\s{0,3}["']([\w+/=.!@#%&*-]{12,200})["']/i;
const STAND_IN = /^[$<{%]|example|dummy|fake|test|xxx|changeme|placeholder|^(pass(word)?|secret|postgres|root)$/i;

/** Whether this line of a file seems to hold a real secret. */
export function holdsSecret(line: string): boolean {
  if (line.search(KEY_SHAPES) >= 0 || PRIVATE_KEY.test(line)) return true;
  const assigned = ASSIGNED.exec(line)?.[1];
  const value = URL_PASSWORD.exec(line)?.[1] ?? (assigned && /\d/.test(assigned) ? assigned : undefined);
  return value !== undefined && !STAND_IN.test(value);
}

/** The variables that hold a secret, by their name or their value. Without its proxy a program reaches nothing. */
export const secretVariables = (env: Environment): string[] =>
  Object.entries(env).flatMap(([name, value = ""]) => {
    const isSwitch = /^(\d{0,6}|true|false|yes|no|on|off)$/i.test(value);
    return !isSwitch && !/_proxy$/i.test(name) && (SECRET_NAME.test(name) || holdsSecret(value)) ? [name] : [];
  });

/** Longest first. A short one would be found in other words. */
export const secretValues = (env: Environment): { name: string; value: string }[] =>
  Object.entries(env)
    .flatMap(([name, whole = ""]) => {
      const value = SECRET_NAME.test(name) ? whole : (URL_PASSWORD.exec(whole)?.[1] ?? "");
      return value.length >= 8 && (value === whole || !STAND_IN.test(value)) ? [{ name, value }] : [];
    })
    .sort((a, b) => b.value.length - a.value.length);

/** Returns a function that blanks the environment's secrets, and any key of a known shape. */
export function redactor(env: Environment): (text: string) => string {
  const secrets = secretValues(env);
  return (text) =>
    secrets
      .reduce((rest, { name, value }) => rest.replaceAll(value, () => `<${name}>`), text)
      .replace(KEY_SHAPES, "<secret>");
}
