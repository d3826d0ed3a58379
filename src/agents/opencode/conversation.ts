import { basename } from "node:path";
import type { Bridge } from "../../ports/adapter.ts";
import { toolListOf } from "../tool-list.ts";
import { judgeVersion } from "../versions.ts";
import type { OpenCodeClient } from "./client.ts";
import { Dialogs } from "./dialogs.ts";
import type { ServerEvent } from "./events.ts";
import { adapter } from "./index.ts";
import { sessionRules } from "./permissions.ts";
import { showProgress } from "./progress.ts";
import { countSpending } from "./spending.ts";
import { ToolGate } from "./tools.ts";
import { type TurnEnd, Turns } from "./turns.ts";
import { UsualRules } from "./usual-rules.ts";

export type OpenCodeConversation = Awaited<ReturnType<typeof openConversation>>;

/** Continues the earlier session or creates one, and signals what happens in it from now on. */
export async function openConversation(bridge: Bridge, client: OpenCodeClient, onEnd: (ending: TurnEnd) => void) {
  const { id, opening, gate, usual } = await openSession(bridge, client);
  // If this fails the server has gone, which the end of its event stream reports.
  const abort = () => client.abort(id).catch(() => {});
  const dialogs = new Dialogs(bridge, client, gate, usual);
  const turns = new Turns(id, {
    signal(signal) {
      if (signal.type !== "working" || !dialogs.anyOpen) bridge.signal(signal);
    },
    abort,
    finalText: () => client.finalText(id),
    onEnd,
  });
  const count = countSpending(bridge);
  const show = bridge.interactive ? () => {} : showProgress(bridge);

  // A server that whilly started runs nothing but this task. Another's may run anything.
  const family = new Set([id]);
  const isOurs = ({ type, properties }: ServerEvent) => {
    if (type === "session.created" && family.has(properties.info.parentID ?? "")) family.add(properties.sessionID);
    return bridge.serverUrl === null || family.has(properties.sessionID);
  };
  const { ended } = await client.listen((event) => {
    if (!isOurs(event)) return;
    count(event);
    show(event);
    usual.take(event);
    dialogs.take(event);
    turns.take(event);
  });

  return {
    id,
    opening,
    disconnected: ended,
    abort,
    async send(text: string) {
      if (await dialogs.answerWith(text)) return;
      turns.expect();
      await client.prompt(id, text, bridge.model);
    },
  };
}

async function openSession(bridge: Bridge, client: OpenCodeClient) {
  // A server that whilly did not start may be older than the program that was asked for its version.
  if (bridge.serverUrl !== null)
    judgeVersion({ ...adapter, title: `The server at ${bridge.serverUrl} with OpenCode` }, await client.version());
  const settings = await client.permissionSettings();
  const earlier = bridge.session === null ? null : await client.continuable(bridge.session);
  const own = sessionRules(bridge, settings, earlier?.permission ?? []);
  const usual = new UsualRules(await client.agents(), own);
  const list = toolListOf(bridge);
  const gate = list && new ToolGate(list, usual.main, await client.root());
  const rules = gate?.rules ?? own;
  if (!earlier) {
    const title = `whilly: ${process.env.WHILLY_TASK_ID ?? basename(process.cwd())}`;
    return { id: await client.create(title, rules), opening: bridge.prompt, gate, usual };
  }
  // A turn outlives a killed pane on a server that whilly did not start.
  if (bridge.serverUrl !== null) await client.abort(earlier.id);
  await client.addRules(earlier.id, rules);
  return { id: earlier.id, opening: bridge.followUp, gate, usual };
}
