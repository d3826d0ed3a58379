import { setTimeout as sleep } from "node:timers/promises";
import { type ClientContext, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import type * as z from "zod";
import type { Bridge } from "../../ports/adapter.ts";
import { version } from "../../system/package.ts";
import type { Preset } from "./preset.ts";
import { initializedSchema, newSessionSchema, sessionSchema } from "./shapes.ts";

/** Some agents answer a load before they have replayed its history, which is over once they are this long silent. */
const REPLAY_GAP_MS = 200;

/** An answer that is not what the protocol says. The message follows the agent's name. */
export class Nonsense extends Error {}

/** Sends a request, and returns its answer in this shape. */
export async function ask<T>(agent: ClientContext, method: string, params: object, shape: z.ZodType<T>): Promise<T> {
  const { data, error } = shape.safeParse((await agent.request(method, params)) ?? {});
  const issue = error?.issues[0];
  if (issue) throw new Nonsense(`gave a malformed answer to ${method}: ${[...issue.path, issue.message].join(": ")}`);
  return data as T;
}

interface SessionContext {
  bridge: Bridge;
  preset: Preset;
  /** How many pieces of text, tool calls and the like have come so far. */
  updates(): number;
  note(text: string): void;
}

/** Continues the earlier session where the agent can, or else makes one. `opening` is what it has to hear first. */
export async function openSession(agent: ClientContext, around: SessionContext) {
  const { bridge, preset, note } = around;
  const hello = {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: {},
    clientInfo: { name: "whilly", version: version() },
  };
  const { protocolVersion, agentCapabilities: can } = await ask(agent, "initialize", hello, initializedSchema);
  if (protocolVersion !== PROTOCOL_VERSION)
    throw new Nonsense(`speaks version ${protocolVersion} of the protocol, and whilly version ${PROTOCOL_VERSION}.`);

  const place = { cwd: process.cwd(), mcpServers: [] };
  const ways = [can?.sessionCapabilities?.resume && "session/resume", can?.loadSession && "session/load"];
  for (const method of ways) {
    if (!method || bridge.session === null) continue;
    const found = await ask(agent, method, { ...place, sessionId: bridge.session }, sessionSchema).catch(() => null);
    if (!found) continue;
    for (let seen = -1; seen !== around.updates(); await sleep(REPLAY_GAP_MS)) seen = around.updates();
    // It was stopped during its first turn, and has forgotten the task.
    if (preset.forgetsOnCancel && around.updates() === 0) continue;
    await configure(agent, { ...found, sessionId: bridge.session }, around);
    note("The earlier conversation goes on.");
    return { id: bridge.session, opening: bridge.followUp };
  }
  const session = await ask(agent, "session/new", place, newSessionSchema);
  await configure(agent, session, around);
  if (bridge.session !== null) note("The earlier conversation cannot be continued, so it gets the whole task again.");
  return { id: session.sessionId, opening: bridge.prompt };
}

async function configure(
  agent: ClientContext,
  { sessionId, configOptions = [], models }: z.output<typeof newSessionSchema>,
  { bridge: { model }, preset, note }: SessionContext,
): Promise<void> {
  const wanted = new Map(Object.entries(preset.options ?? {}));
  if (model && !preset.takesModel) {
    const option = configOptions.find(({ category }) => category === "model");
    if (option) wanted.set(option.id, model);
    else if (models) await agent.request("session/set_model", { sessionId, modelId: model });
    else note(`It offers no choice of model, so it may not use ${model}.`);
  }
  for (const { id: configId, currentValue } of configOptions) {
    const value = wanted.get(configId);
    if (value && value !== currentValue)
      await agent.request("session/set_config_option", { sessionId, configId, value });
  }
}
