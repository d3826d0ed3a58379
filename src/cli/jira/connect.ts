import type { Settings } from "../../config/schema.ts";
import { Secret } from "../../config/secret.ts";
import { loadSettings } from "../../config/settings.ts";
import { UserError } from "../../core/errors.ts";
import { rootOrHere } from "../../git/discover.ts";
import { onTerminal, say, sayWaiting } from "../../terminal/output.ts";
import { Jira, missingCredentials } from "../../trackers/jira/client.ts";
import { readTicket, type Ticket, ticketAt } from "../../trackers/jira/ticket.ts";
import type { ImportOptions } from "../imports.ts";
import { settingFlags } from "../menu/flags.ts";
import { NoSuch } from "../no-such.ts";
import { answerTo } from "../question.ts";

export interface JiraOptions extends ImportOptions {
  planId?: string;
  timeout?: string;
  interactiveConfig?: boolean;
  /** It is Python Whilly's `--from-jira`, whose plan is at the root and whose `--timeout` is the run's. */
  beside?: boolean;
}

export interface Connected {
  root: string;
  settings: Settings;
  jira: Jira;
  ticket: Ticket;
  /** Those given, as a run that follows is to take them. */
  forRun: ImportOptions;
}

export async function connect(reference: string, options: JiraOptions): Promise<Connected> {
  const at = ticketAt(reference.trim());
  if (!at) throw new NoSuch(`"${reference}" names no Jira ticket. Write its key, such as ABC-123, or its URL.`);
  const { timeout = "15", ...rest } = options;
  const [forRun, seconds] = options.beside ? [options, 15] : [rest, Number(timeout)];
  if (!(seconds > 0 && seconds <= 3600))
    throw new UserError(`--timeout should be seconds, up to 3600, not "${timeout}".`);
  const root = rootOrHere(process.cwd());
  const loaded = loadSettings(root, settingFlags(forRun)).settings;
  const asks = options.interactiveConfig !== false && onTerminal() && !options.json;
  const settings = asks && missingCredentials(loaded).length > 0 ? await completed(loaded, at.origin) : loaded;
  const jira = await Jira.open(root, settings, { timeoutMs: Math.ceil(seconds * 1000), onWait: sayWaiting });
  const site = await jira.site();
  if (at.origin && at.origin !== new URL(site).origin)
    throw new UserError(
      `That ticket is on ${at.origin}, and your Jira is ${site}. To use another, set JIRA_SERVER_URL and its token.`,
    );
  return { root, settings, jira, ticket: await readTicket(jira, at.key), forRun };
}

/** What is typed serves this command only. */
async function completed(settings: Settings, origin: string | null): Promise<Settings> {
  const ask = async (prompt: string, usual?: string | null, hidden?: boolean) => {
    const answer = await answerTo(`${prompt}${usual ? ` [${usual}]` : ""}: `, { hidden });
    if (answer === null) throw new UserError("Nothing was imported.");
    return answer || usual || undefined;
  };
  const typed = settings.jira_server_url ?? (await ask("Jira's address", origin)) ?? "";
  const server = /^https?:\/\//i.test(typed) ? typed : `https://${typed}`;
  if (!URL.canParse(server))
    throw new UserError(`"${typed}" is no address. Write one such as https://example.atlassian.net.`);
  const needsUser = settings.jira_auth_scheme === "basic";
  const user =
    settings.jira_username ?? (needsUser ? await ask("Your login (none for a personal access token)") : undefined);
  const token = settings.jira_token ?? (await ask(`Your token for ${new URL(server).origin} (not shown)`, null, true));
  say("To keep these for runs and later imports, write them under [jira] with: whilly config edit");
  return {
    ...settings,
    ...{
      jira_server_url: server,
      jira_username: user,
      jira_token: typeof token === "string" ? new Secret(token) : token,
    },
    ...(!user && { jira_auth_scheme: "bearer" }),
  };
}
