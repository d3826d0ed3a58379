/** What a setting holds. `values.ts` has a parser for each, and a list of words is a choice among them. */
export type Kind =
  | "text"
  | "boolean"
  | "number"
  | "count"
  | "positive"
  | "percent"
  | "time"
  | "url"
  | "secret"
  | "commands"
  | "checks"
  | "ids"
  | "hosts"
  | "agents"
  | "prices"
  | "columns"
  | "fields"
  | readonly string[];

/** All that is known of one setting. It is plain data, so the menu can list the flags without loading a parser. */
export interface Setting {
  kind: Kind;
  /** Markdown, for the reference and the example file. */
  meaning: string;
  /** Without one, a list or a table is empty and anything else is undefined. */
  default?: string | number | boolean;
  /** What having no value comes to, in the reference's words. */
  unset?: string;
  /** TOML for the example file, where there is no default to show. */
  example?: string;
  /** As commander spells it, then its line in the help. A flag is journalled, so a secret has none. */
  flag?: readonly [spelling: string, help: string];
  /** It changes which tasks a backlog gives, so the commands that only read one take its flag too. */
  reading?: true;
  /** Variables that give it besides `WHILLY_<KEY>`. The last wins, and that one beats them all. */
  names?: readonly string[];
  /** Variables that other programs use too. They count only if nothing else gives the setting. */
  fallbacks?: readonly string[];
  /** The table in which it is usually written, without that prefix: `jira_token` is `token` under `[jira]`. */
  table?: string;
  /** More words for a choice, each with the one that it stands for. */
  synonyms?: Readonly<Record<string, string>>;

  /** For a secret: the setting with the URL that it goes to. */
  sentTo?: string;
  /** Its user name under the service `whilly`, when `config migrate` puts it in the keyring. */
  account?: string;
}

export type Topic = Record<string, Setting>;

export const isList = ({ kind }: Setting): boolean =>
  kind === "commands" || kind === "checks" || kind === "ids" || kind === "hosts";

/** Its keys are the user's to choose, and it can be given only in a TOML file. */
export const isTable = ({ kind }: Setting): boolean =>
  kind === "agents" || kind === "prices" || kind === "columns" || kind === "fields";
