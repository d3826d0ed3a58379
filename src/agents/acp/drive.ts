import { client } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { duration } from "../../core/text.ts";
import type { Bridge } from "../../ports/adapter.ts";
import { firstExit } from "../first-exit.ts";
import { INTERRUPTED, question } from "../waits.ts";
import { Conversation } from "./conversation.ts";
import type { PromptEnd } from "./ending.ts";
import { describeError, setbackIn } from "./failure.ts";
import { toolsOff } from "./fitness.ts";
import { ChatPane } from "./pane.ts";
import type { Preset } from "./preset.ts";
import { Nonsense, openSession } from "./session.ts";
import { notificationSchema, permissionSchema } from "./shapes.ts";
import { KEYS_HELP, noteLine } from "./transcript.ts";
import { AcpWire, type AgentFault } from "./wire.ts";

const START_MS = 120_000;

/** Runs until a headless turn ends, the agent is at fault, the person leaves or whilly says stop. */
export async function drive(bridge: Bridge, preset: Preset): Promise<number> {
  let conversation: Conversation | undefined;
  let updates = 0;
  const { exit, exited, isOver } = firstExit();

  const pane = new ChatPane(bridge, {
    typed: (text) => conversation?.typed(text),
    interrupt: () => conversation?.interrupt(),
    leave: () => exit(0),
  });
  const note = (text: string) => pane.show(noteLine(text));
  const fault = ({ cause, code }: AgentFault) =>
    exit(code, () => {
      // An agent that goes before it is ready stops the whole run, and this is to cost only its attempt.
      bridge.signal({ type: "ready" });
      pane.show(`Error: ${preset.title} ${cause}`);
    });
  const onFault = (cause: string) => fault({ cause, code: 1 });

  function onEnd(ending: PromptEnd): void {
    if (isOver()) return;
    if (ending.type === "finished") bridge.signal(ending);
    if (ending.type === "set_back") bridge.signal(ending.signal);
    if (ending.type === "interrupted") bridge.signal(bridge.interactive ? INTERRUPTED : { type: "finished", text: "" });
    const stopped =
      (ending.type === "failed" || ending.type === "set_back") && `${preset.title} stopped: ${ending.text}`;
    if (stopped) pane.show(`Error: ${stopped}`);
    if (!bridge.interactive) exit(stopped ? 1 : 0);
    else if (stopped && ending.type === "failed") bridge.signal(question(stopped));
    else if (ending.type === "interrupted") note("Interrupted.");
  }

  function onUpdate(params: unknown): void {
    const { sessionId, update } = notificationSchema.parse(params);
    if (update) updates++;
    if (!isOver() && sessionId === conversation?.id) conversation?.take(update);
  }

  const { args = [], env } = preset.launch?.(bridge, toolsOff(preset, bridge)) ?? {};
  const wire = new AcpWire(
    { program: bridge.program, args: [...preset.command.slice(1), ...args], env },
    { fault, stray: note, update: onUpdate },
  );
  const { agent } = client({ name: "whilly" })
    .onRequest("session/request_permission", z.unknown(), ({ params }) => {
      const request = permissionSchema.safeParse(params).data;
      if (!request) onFault("asked for a permission, and did not say for what, or with which options.");
      const isLive = request && conversation && !isOver();
      return isLive ? conversation?.permit(request) : { outcome: { outcome: "cancelled" } };
    })
    .connect(wire.stream);

  async function start(): Promise<void> {
    const late = setTimeout(() => onFault(`had opened no session after ${duration(START_MS)}.`), START_MS);
    const { id, opening } = await openSession(agent, { bridge, preset, note, updates: () => updates });
    clearTimeout(late);
    if (isOver()) return;
    const opened = new Conversation(agent, id, { bridge, preset, pane, onEnd, onFault });
    conversation = opened;
    bridge.signal({ type: "ready" });
    if (opening || !bridge.interactive) opened.send(opening);
    if (bridge.interactive) bridge.onMessage(async (text) => opened.send(text));
  }

  pane.show(
    `${preset.title}${bridge.model ? ` (${bridge.model})` : ""}. ${bridge.interactive ? KEYS_HELP : ""}`.trim(),
  );
  start().catch((error: unknown) => {
    const text = describeError(error);
    const setback = !(error instanceof Nonsense) && !isOver() && setbackIn(text);
    if (setback) bridge.signal(setback);
    onFault(error instanceof Nonsense ? text : `could not open a session: ${text}`);
  });

  const exitCode = await exited;
  await wire.close(exitCode !== 0);
  pane.show();
  conversation?.spending.read();
  return exitCode;
}
