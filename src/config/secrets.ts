import { orIfBadInput, UserError } from "../core/errors.ts";
import { secretValues, secretVariables } from "../core/secrets.ts";
import { readTextFile } from "../system/text-file.ts";
import { DotenvFiles } from "./dotenv-files.ts";
import { readKeyring } from "./keyring.ts";
import { type Entries, KEYS, SETTINGS, type SettingKey, spellingOf, variableOf } from "./keys/index.ts";
import { readDotenv } from "./layers/dotenv.ts";
import { isOurs, keyOfVariable } from "./layers/variables.ts";
import { pathFrom } from "./places.ts";
import type { Settings } from "./schema.ts";
import { Secret } from "./secret.ts";
import { SecretStore } from "./secret-store.ts";
import { settingsForViewers } from "./settings.ts";

type SecretKey = { [Key in SettingKey]: Entries[Key]["kind"] extends "secret" ? Key : never }[SettingKey];

export const SECRET_KEYS = KEYS.filter((key): key is SecretKey => SETTINGS[key].kind === "secret");

/** The secret's value, fetched now. A missing one is a `UserError` that names it and says where it was looked for. */
export async function resolveSecret(
  settings: Settings,
  key: SecretKey,
  root: string,
  env: NodeJS.ProcessEnv = process.env,
): Promise<string> {
  const secret = settings[key];
  const name = spellingOf(key);
  if (!secret) {
    const fix = `Set ${variableOf(key)}, or write ${name} = "env:NAME", "file:PATH" or "keyring:SERVICE/USER".`;
    throw new UserError(`The secret ${name} is not set. ${fix}`);
  }
  if (secret.barred) throw new UserError(secret.barred);
  try {
    const { reference } = secret;
    if (reference?.store !== "keyring") return withoutKeyring(secret, root, env);
    const value = await readKeyring(reference.service, reference.user);
    if (value) return value;
    throw new UserError(`the keyring has nothing for the service ${reference.service} and the user ${reference.user}`);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`The secret ${name} is ${secret}, but ${error.message.replace(/\.$/, "")}.`);
  }
}

/** The values that can be known without the keyring, under names for which `redactor` blanks them. */
export function knownSecrets(
  settings: Settings,
  root: string,
  env: NodeJS.ProcessEnv = process.env,
): Record<string, string> {
  const inUse = SECRET_KEYS.map((key) => [spellingOf(key), settings[key]] as const);
  // One that a later layer overrides is a secret all the same.
  const variables = [
    ...readDotenv(root).variables.map(({ name, value }) => ({ name, value, label: `.env:${name}` })),
    ...Object.entries(env).map(([name, value]) => ({ name, value, label: name })),
  ].flatMap(({ name, value, label }) => {
    const key = keyOfVariable(name);
    return key && value && SETTINGS[key].kind === "secret" ? [[label, new Secret(value.trim())] as const] : [];
  });
  return Object.fromEntries(
    [...inUse, ...variables].flatMap(([label, secret]) => {
      const value = secret && orIfBadInput(() => withoutKeyring(secret, root, env), null);
      return value ? [[`secret ${label}`, value]] : [];
    }),
  );
}

/** The secrets of the environment, the settings and the dotenv files, in the root and in each of the `copies` of it. */
export function secretStoreFor(root: string, settings: Settings, copies = (): string[] => []): SecretStore {
  const files = new DotenvFiles(root, copies);
  return new SecretStore(secretValues({ ...process.env, ...knownSecrets(settings, root) }), (how) => files.list(how));
}

/** Blanks all of those. Without `settings`, it reads what it can of them. */
export const redactorFor = (root: string, settings = settingsForViewers(root, {})): ((text: string) => string) =>
  secretStoreFor(root, settings).redact;

/** The variables that hold a secret and are not in `check_env`. `secrets` is the environment with `knownSecrets`. */
export function withheldFromChecks({ check_env }: Settings, secrets: NodeJS.ProcessEnv): string[] {
  const values = new Set(secretValues(secrets).map(({ value }) => value));
  const copies = Object.keys(secrets).filter((name) => values.has(secrets[name]?.trim() ?? ""));
  return [...new Set([...secretVariables(secrets), ...copies])].filter((name) => !check_env.includes(name));
}

function withoutKeyring(secret: Secret, root: string, env: NodeJS.ProcessEnv): string {
  const { reference } = secret;
  if (!reference) return secret.reveal();
  if (reference.store === "keyring") throw new UserError("it is in the keyring");
  if (reference.store === "file") {
    const path = pathFrom(root, reference.path, env);
    const value = readTextFile(path, path).text.trim();
    if (!value) throw new UserError(`${path} is empty`);
    return value;
  }
  const { name } = reference;
  const value = env[name]?.trim() || readDotenv(root).variables.findLast((known) => known.name === name)?.value;
  if (value) return value;
  throw new UserError(
    `${name} is not set. Export it${isOurs(name) ? "" : "; whilly does not read that name from .env"}`,
  );
}
