import type { Bridge } from "../../ports/adapter.ts";
import { disk } from "../../system/disk.ts";
import { INTERRUPTS } from "../../system/interrupts.ts";
import { toolListOf } from "../tool-list.ts";
import { has } from "../versions.ts";
import { CodexConversation } from "./conversation.ts";
import { FEATURES } from "./features.ts";
import { serveHooks } from "./hooks.ts";
import { permissionOptions } from "./permissions.ts";
import { progressOf, threadIn } from "./progress.ts";
import { findRollout } from "./rollout-file.ts";
import { asMessage } from "./screen.ts";
import { watchStartUp } from "./start-up.ts";
import { toolOptions } from "./tools.ts";

/** With no network Codex would otherwise reconnect for ever, and never end its turn. */
const BOUNDED_RETRIES = ["-c", "features.unbounded_connection_retries=false"];
/** The shared server would give every pane the first one's environment, and go on spending after a pane is closed. */
const NO_DAEMON = "--no-daemon";
const NO_UPDATE_DIALOG = ["-c", "check_for_update_on_startup=false"];

/** A login shell sets PATH anew, and would lead back to the person's git and their checkout. */
const NO_LOGIN_SHELL = ["-c", "allow_login_shell=false"];

export async function drive(bridge: Bridge): Promise<number> {
  const conversation = new CodexConversation(bridge);
  const list = toolListOf(bridge);
  const options = [
    ...permissionOptions(bridge.permissions),
    ...(list ? toolOptions(list) : []),
    ...(bridge.model ? [`--model=${bridge.model}`] : []),
    ...BOUNDED_RETRIES,
    ...NO_LOGIN_SHELL,
    ...serveHooks(bridge, (hook) => conversation.answer(hook)),
  ];

  function onTerminal(session: string | null, text: string): Promise<number> {
    const rest = [
      ...(has(bridge.version, FEATURES.noDaemon) ? [NO_DAEMON] : []),
      ...NO_UPDATE_DIALOG,
      ...options,
      "--",
    ];
    const args = session ? ["resume", ...rest, session] : rest;
    if (text) return bridge.runOnTerminal([...args, asMessage(bridge.asArgument(text))]);
    return bridge.runOnTerminal(args, watchStartUp(bridge, session ? "interface-resumed" : "interface"));
  }

  async function headless(session: string | null, input: string): Promise<number> {
    let thread: string | null = null;
    const { code } = await bridge.runPiped(
      ["exec", "--json", "--skip-git-repo-check", ...options, ...(session ? ["resume", session] : []), "-"],
      {
        input,
        onLine(json) {
          thread ??= threadIn(json);
          if (thread) conversation.find(thread);
          const progress = progressOf(json);
          if (progress) bridge.show(progress);
        },
      },
    );
    return code;
  }

  const run = bridge.interactive ? onTerminal : headless;
  const rollout = bridge.session && findRollout(bridge.session);
  if (bridge.session && rollout) {
    // Codex exits with 1 both when it cannot continue a thread and when it is told to stop.
    let stopped = false;
    for (const name of INTERRUPTS) process.once(name, () => (stopped = true));
    conversation.follow(bridge.session, rollout, disk.size(rollout));
    const code = await run(bridge.session, bridge.followUp);
    if (code !== 1 || stopped || conversation.begun) return code;
  }
  return run(null, bridge.prompt);
}
