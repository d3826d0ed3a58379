import { type SettingKey, spellingOf } from "../config/keys/index.ts";
import { listed } from "../core/text.ts";
import type { ComplianceFacts } from "./facts.ts";
import type { Landed } from "./landed.ts";

export const short = (commit: string): string => commit.slice(0, 10);

export const valueText = (value: unknown): string => (value === undefined ? "unset" : JSON.stringify(value));

/** Such as `review = true (whilly.toml:3)`. */
export function citeSetting({ project, given }: ComplianceFacts, key: SettingKey): string {
  const origin = given.find((one) => one.key === key)?.origin.replace(/(:\d+): .*/s, "$1") ?? "default";
  return `${spellingOf(key)} = ${valueText(project.settings[key])} (${origin})`;
}

export const citeEvents = (seqs: number[]): string =>
  `${seqs.length === 1 ? "event" : "events"} ${listed(seqs.map(String))}`;

/** `more` adds what matters about each. */
export const citeLandings = (landings: Landed[], more?: (landed: Landed) => string): string =>
  listed(
    landings.map((landed) => {
      const { task, landing, seq } = landed;
      const what = `${task} (${landing.commit ? short(landing.commit) : "no commit"}, event ${seq})`;
      return more ? `${what} ${more(landed)}` : what;
    }),
  );
