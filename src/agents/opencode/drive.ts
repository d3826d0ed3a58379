import { messageOf } from "../../core/errors.ts";
import type { Bridge } from "../../ports/adapter.ts";
import type { Signal } from "../../ports/signal.ts";
import { firstExit } from "../first-exit.ts";
import { INTERRUPTED, question } from "../waits.ts";
import { clientOf } from "./client.ts";
import { type OpenCodeConversation, openConversation } from "./conversation.ts";
import { openInterface } from "./interface.ts";
import { openServer, type Server } from "./server.ts";
import type { TurnEnd } from "./turns.ts";

/** Runs until a headless turn ends, the interface is closed, the server goes away or whilly says stop. */
export async function drive(bridge: Bridge): Promise<number> {
  let server: Server | undefined;
  let conversation: OpenCodeConversation | undefined;
  const { exit, exited, isOver } = firstExit();

  function onEnd(ending: TurnEnd): void {
    if (!bridge.interactive) exit(headlessCode(ending), () => tellHeadless(bridge, ending));
    else if (!isOver()) bridge.signal(interactiveSignal(ending));
  }

  async function start(): Promise<void> {
    server = await openServer(bridge);
    conversation = await openConversation(bridge, clientOf(server, process.cwd()), onEnd);
    conversation.disconnected.then(() => exit(1, () => bridge.show("The OpenCode server has gone away.")));
    if (bridge.interactive) {
      const { listening, exited } = await openInterface(bridge, server, conversation.id);
      await Promise.race([listening, exited.then((code) => exit(code))]);
    }
    if (isOver()) return;
    bridge.signal({ type: "ready" });
    bridge.signal({ type: "session", id: conversation.id });
    if (conversation.opening || !bridge.interactive) await conversation.send(conversation.opening);
    if (bridge.interactive) bridge.onMessage(conversation.send);
  }

  const started = start().catch((error: unknown) => exit(1, () => bridge.show(messageOf(error))));
  const code = await exited;
  // A server that is still starting must be waited for, or it would be left running.
  if (!server) await started;
  await conversation?.abort();
  await server?.stop();
  return code;
}

function interactiveSignal(ending: TurnEnd): Signal {
  if (ending.type === "finished") return ending;
  if (ending.type === "set_back") return ending.signal;
  return ending.type === "failed" ? question(`OpenCode stopped: ${ending.text}`) : INTERRUPTED;
}

const headlessCode = ({ type }: TurnEnd): number => (type === "finished" || type === "interrupted" ? 0 : 1);

function tellHeadless(bridge: Bridge, ending: TurnEnd): void {
  if (ending.type === "finished") bridge.signal(ending);
  else if (ending.type === "interrupted") bridge.signal({ type: "finished", text: "" });
  else if (ending.type === "failed") bridge.show(`OpenCode stopped: ${ending.text}`);
  else {
    bridge.signal(ending.signal);
    bridge.show(`OpenCode stopped: ${"text" in ending.signal ? ending.signal.text : "a usage limit was reached"}`);
  }
}
