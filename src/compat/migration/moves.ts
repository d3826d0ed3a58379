import { readKeyring } from "../../config/keyring.ts";
import { SETTINGS } from "../../config/keys/index.ts";
import type { Given } from "../../config/layers/given.ts";
import { faultIn, winners } from "../../config/layers/merge.ts";
import { fromVariables } from "../../config/layers/variables.ts";
import { settingsSchema } from "../../config/schema.ts";
import { Secret } from "../../config/secret.ts";
import type { DotenvVariable } from "../../core/dotenv.ts";
import { UserError } from "../../core/errors.ts";
import { redactor } from "../../core/secrets.ts";

export const SERVICE = "whilly";

const TOKEN_LIKE =
  /\b(gh[pousr]_|github_pat_|xox[a-z]-|sk-|AKIA)[\w-]{8}|hooks\.slack\.com|Bearer +[^$\s]|:\/\/[^\s/]+:[^$\s/]+@|(TOKEN|SECRET|PASSWORD|API_?KEY)=["']?[^$\s"']/i;

/** One setting on its way out of `.env`. */
export interface SettingMove {
  from: Given;
  /** What `whilly.toml` is to say. */
  value: unknown;
  /** What it says now, if that is something else. */
  replaces: Given[];
  /** It says so already. */
  written: boolean;
  keyring?: { account: string; secret: string; replaces: boolean };
}

/** Decides what moves, and says why anything else of whilly's stays. It reads the keyring, and writes nothing. */
export async function planMoves(
  assignments: DotenvVariable[],
  inToml: Given[],
  secrets: Record<string, string | undefined>,
) {
  const { given, warnings: notes } = fromVariables(assignments, "dotenv");
  const redact = redactor(secrets);
  const moves: SettingMove[] = [];
  const sound = given.filter((one) => !faultIn(one));
  // `winners` also derives `isolation` from `worktree`, which is no line of the file.
  for (const from of sound.filter((one) => winners(sound.filter(({ key }) => key === one.key)).includes(one))) {
    const { key, origin } = from;
    const present = inToml.filter((one) => one.key === key);
    if (from.fallback && present.length > 0) continue;
    const parsed = parse(from);
    let keyring: SettingMove["keyring"];
    if (parsed instanceof Secret && !parsed.reference) {
      const account = SETTINGS[key].account ?? key;
      const secret = parsed.reveal();
      try {
        keyring = { account, secret, replaces: ((await readKeyring(SERVICE, account)) ?? secret) !== secret };
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        notes.push(`${origin} stays, because ${error.message}.`);
        continue;
      }
    } else if (TOKEN_LIKE.test(String(from.value)) || redact(String(from.value)) !== from.value) {
      notes.push(`${origin} stays, because it seems to hold a secret.`);
      continue;
    } else if (key === "worktree" && inToml.some((one) => one.key === "isolation")) {
      notes.push(`${origin} stays, because in whilly.toml it would lose to isolation.`);
      continue;
    }
    const written = parsed instanceof Secret ? `${parsed}` : parsed;
    const value = keyring ? `keyring:${SERVICE}/${keyring.account}` : written;
    const replaces = present.filter((one) => JSON.stringify(parse(one)) !== JSON.stringify(value));
    moves.push({ from, value, replaces, written: replaces.length < present.length, keyring });
  }
  return { moves, notes };
}

const parse = ({ key, value }: Given): unknown => settingsSchema.shape[key].parse(value);
