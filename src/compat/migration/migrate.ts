import fs from "node:fs";
import { join } from "node:path";
import { readKeyring, writeKeyring } from "../../config/keyring.ts";
import { DOTENV, parseDotenv } from "../../config/layers/dotenv.ts";
import { fromToml } from "../../config/layers/toml-file.ts";
import { keyOfVariable } from "../../config/layers/variables.ts";
import { SETTINGS_FILE } from "../../config/places.ts";
import { knownSecrets, resolveSecret, SECRET_KEYS } from "../../config/secrets.ts";
import { loadSettings } from "../../config/settings.ts";
import { messageOf, UserError } from "../../core/errors.ts";
import { disk } from "../../system/disk.ts";
import { readTextFile, replaceTextFile, type TextFile } from "../../system/text-file.ts";
import { planMoves, SERVICE, type SettingMove } from "./moves.ts";
import { withMoves } from "./toml-text.ts";

const BACKUP = ".env.bak";
const IGNORE_RULE = `/${BACKUP}*`;

/** Returns what to tell the user. `.env` is changed last, so a failure at any point loses nothing. */
export async function migrateDotenv(
  root: string,
  { force, env = process.env }: { force: boolean; env?: NodeJS.ProcessEnv },
): Promise<string[]> {
  const dotenvPath = join(root, DOTENV);
  const tomlPath = join(root, SETTINGS_FILE);
  if (!fs.statSync(dotenvPath, { throwIfNoEntry: false })?.isFile()) {
    return [`There is no ${DOTENV} file in ${root}, so there is nothing to migrate.`];
  }
  const dotenv = readTextFile(dotenvPath, DOTENV);
  const toml = fs.existsSync(tomlPath) ? readTextFile(tomlPath, SETTINGS_FILE) : null;
  const { settings } = loadSettings(root, {}, env);
  const assignments = parseDotenv(dotenv.text);
  const inToml = fromToml(toml?.text ?? "", SETTINGS_FILE, "repository").given;
  const secrets = { ...env, ...knownSecrets(settings, root, env) };
  // One that an earlier migration put in the keyring may still be part of a command line in `.env`.
  for (const key of SECRET_KEYS) {
    secrets[`resolved secret ${key}`] = await resolveSecret(settings, key, root, env).catch(() => undefined);
  }
  const { moves, notes } = await planMoves(assignments, inToml, secrets);
  // A name without the prefix may be another program's too, so its line stays.
  const leaving = assignments.filter(
    ({ name }) => name.startsWith("WHILLY_") && moves.some(({ from }) => from.key === keyOfVariable(name)),
  );
  if (leaving.length === 0 && moves.every(({ written }) => written)) {
    return [...notes, `Nothing in ${DOTENV} is left to migrate.`];
  }
  if (!force) refuseToReplace(moves);
  const newToml = withMoves(toml?.text ?? "", moves);
  const rest = leaving.reduceRight((text, { start, end }) => text.slice(0, start) + text.slice(end), dotenv.text);

  try {
    for (const { keyring } of moves) if (keyring) await store(keyring.account, keyring.secret);
    const backedUp = backUp(root, dotenv.bytes);
    if (toml) replace(tomlPath, toml, newToml);
    else fs.writeFileSync(tomlPath, newToml, { flag: "wx" });
    if (leaving.length > 0) replace(dotenvPath, dotenv, rest);
    // A secret in the keyring is the user's, and no longer this repository's to send anywhere.
    const after = loadSettings(root, {}, env).settings;
    const barred = SECRET_KEYS.flatMap((key) => after[key]?.barred ?? []);
    return [...moves.map(describe), ...notes, ...barred, ...backedUp];
  } catch (error) {
    throw new UserError(`The migration stopped, and ${DOTENV} is as it was: ${messageOf(error)}.`);
  }
}

function refuseToReplace(moves: SettingMove[]): void {
  const taken = moves.flatMap(({ from, replaces, keyring }) => [
    ...replaces.map(({ origin }) => `  ${origin} differs from ${from.origin}`),
    ...(keyring?.replaces ? [`  keyring:${SERVICE}/${keyring.account} differs from ${from.origin}`] : []),
  ]);
  if (taken.length === 0) return;
  const fix = `To take the values of ${DOTENV}: whilly config migrate --force`;
  throw new UserError(["Nothing was changed, because:", ...taken, fix].join("\n"));
}

async function store(account: string, secret: string): Promise<void> {
  await writeKeyring(SERVICE, account, secret);
  if ((await readKeyring(SERVICE, account)) !== secret)
    throw new Error(`the keyring did not keep ${SERVICE}/${account}`);
}

/** A rule for `.env` does not cover its backup. An earlier backup is never replaced. */
function backUp(root: string, bytes: Buffer): string[] {
  const rulesPath = join(root, ".gitignore");
  const rules = disk.read(rulesPath) ?? "";
  const ignored = rules.split(/\r?\n/).includes(IGNORE_RULE);
  if (!ignored) fs.appendFileSync(rulesPath, `${/[^\n]$/.test(rules) ? "\n" : ""}${IGNORE_RULE}\n`);
  let name = BACKUP;
  for (let n = 2; fs.lstatSync(join(root, name), { throwIfNoEntry: false }); n++) name = `${BACKUP}.${n}`;
  fs.writeFileSync(join(root, name), bytes, { mode: 0o600, flag: "wx", flush: true });
  return [`The old ${DOTENV} is kept as ${name}${ignored ? "" : ", which .gitignore now names"}.`];
}

function replace(path: string, was: TextFile, text: string): void {
  if (!replaceTextFile(path, was, text)) throw new Error(`${path} was saved meanwhile`);
}

function describe({ from, value, keyring }: SettingMove): string {
  const place = keyring ? `${value}, which ${from.key} in ${SETTINGS_FILE} names` : `${from.key} in ${SETTINGS_FILE}`;
  return from.shared
    ? `${from.origin} is copied to ${place}. Delete its line if no other program reads it.`
    : `${from.origin} is moved to ${place}.`;
}
