import type { Settings } from "../../config/schema.ts";
import { Secret } from "../../config/secret.ts";
import { loadSettings } from "../../config/settings.ts";
import { assertDefined, NoSuch, UserError } from "../../core/errors.ts";
import { rootOrHere } from "../../git/discover.ts";
import { Jira, missingCredentials } from "../../trackers/jira/client.ts";
import { readTicket, type Ticket, ticketAt } from "../../trackers/jira/ticket.ts";
import type { Client } from "../client.ts";
import { tellWaiting } from "../client.ts";
import type { ImportOptions } from "../imports.ts";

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
}

export async function connect(client: Client, reference: string, options: JiraOptions): Promise<Connected> {
  const at = ticketAt(reference.trim());
  if (!at) throw new NoSuch(`"${reference}" names no Jira ticket. Write its key, such as ABC-123, or its URL.`);
  const { timeout = "15" } = options;
  const seconds = options.beside ? 15 : Number(timeout);
  if (!(seconds > 0 && seconds <= 3600))
    throw new UserError(`--timeout should be seconds, up to 3600, not "${timeout}".`);
  const root = rootOrHere(client.folder);
  const loaded = loadSettings(root, options.flags).settings;
  const asks = options.interactiveConfig !== false && client.prompt;
  const settings = asks && missingCredentials(loaded).length > 0 ? await completed(client, loaded, at.origin) : loaded;
  const jira = await Jira.open(root, settings, { timeoutMs: Math.ceil(seconds * 1000), onWait: tellWaiting(client) });
  const site = await jira.site();
  if (at.origin && at.origin !== new URL(site).origin)
    throw new UserError(
      `That ticket is on ${at.origin}, and your Jira is ${site}. To use another, set JIRA_SERVER_URL and its token.`,
    );
  return { root, settings, jira, ticket: await readTicket(jira, at.key) };
}

/** What is typed serves this command only. */
async function completed(client: Client, settings: Settings, origin: string | null): Promise<Settings> {
  const ask = async (prompt: string, usual?: string | null, hidden?: boolean) => {
    const answer = await assertDefined(client.prompt).answerTo(`${prompt}${usual ? ` [${usual}]` : ""}: `, { hidden });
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
  client.tell("To keep these for runs and later imports, write them under [jira] with: whilly config edit");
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
