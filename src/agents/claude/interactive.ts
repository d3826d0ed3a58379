import type { Bridge } from "../../ports/adapter.ts";
import type { Signal } from "../../ports/signal.ts";
import { permissionAnswer } from "../hook-server.ts";
import { nobodyApproves, tellRefused } from "../refusal.ts";
import { INTERRUPTED, question } from "../waits.ts";
import { failureSignal } from "./failure.ts";
import { answeringHook, type ClaudeHook, hookSettings, interactiveHooks, readHook, TOOL_HOOKS } from "./hooks.ts";
import { type Exit, freshLog, launchEnv, launchFlags, type Opening } from "./launch.ts";
import { asLiteral, asWritten } from "./screen.ts";
import { describeUse, isSubagent, subjectOf } from "./shapes.ts";
import { ClaudeSpending } from "./spending.ts";
import { awaitStatusLine, readStatus, statusLineSettings } from "./status-line.ts";
import { ClaudeTurn } from "./turn.ts";
import { activityOf } from "./user-files.ts";

/** What Claude Code submits to itself. */
const OWN_PROMPT = /^\s*(<task-notification>|Your \S+ usage limit has reset)/;

/** Claude Code in its own terminal interface, heard through its hooks and its status line. */
export async function runInteractive(bridge: Bridge, opening: Opening): Promise<Exit> {
  const hookLog = freshLog(bridge, opening, "hooks");
  const statusLog = freshLog(bridge, opening, "status");
  let session = "";
  const spending = new ClaudeSpending(bridge);
  const turn = new ClaudeTurn(tell, () => activityOf(session));
  const stop = new AbortController();

  function tell(signal: Signal): void {
    bridge.signal(signal);
    // A distant reset opens a menu of ways to pay, which a pasted message would answer. whilly resumes it later.
    if (signal.type === "limit") turn.ifMenuOpens(() => stop.abort());
  }

  function hear(hook: ClaudeHook): void {
    switch (hook.hook_event_name) {
      case "SessionStart":
        if (!session) bridge.signal({ type: "ready" });
        if (hook.session_id !== session) bridge.signal({ type: "session", id: hook.session_id });
        session = hook.session_id;
        if (hook.transcript_path) spending.watch(session, hook.transcript_path);
        break;
      case "UserPromptSubmit":
        if (!OWN_PROMPT.test(hook.prompt)) bridge.signal({ type: "prompted", text: asWritten(hook.prompt) });
        turn.works();
        break;
      case "PermissionRequest":
        turn.asks(request(hook));
        break;
      case "Stop":
        if (hook.background_tasks.some(({ status, type }) => status === "running" && isSubagent(type))) turn.works();
        else endTurn(() => ({ type: "finished", text: hook.last_assistant_message }));
        break;
      case "StopFailure": {
        const { error, last_assistant_message: text } = hook;
        const failure = () => failureSignal(error, text, spending.transcriptOf(session)?.quota);
        endTurn(() => failure() ?? question(`Claude Code stopped: ${text || error}`));
        break;
      }
      case "Interrupt":
        endTurn(() => INTERRUPTED);
        break;
      default:
        turn.works();
    }
  }

  const endTurn = (outcome: () => Signal) =>
    turn.ends(() => {
      readStatuses();
      spending.catchUp();
      return outcome();
    });

  const readHooks = bridge.follow(hookLog, (json) => {
    const hook = readHook(json);
    if (hook) hear(hook);
  });
  const readStatuses = bridge.follow(statusLog, (json) => {
    const status = readStatus(json);
    if (!status) return;
    for (const signal of status.rate_limits) bridge.signal(signal);
    spending.model = status.model?.id;
    spending.costIs(status.session_id, status.cost.total_cost_usd);
    spending.catchUp();
    turn.costWasRead();
  });

  /** A question is left in its dialog, for whoever comes. */
  function refuse(json: unknown): object | null {
    const hook = readHook(json);
    readHooks();
    if (hook?.tool_input?.questions) {
      hear(hook);
      return null;
    }
    tellRefused(bridge, hook ? describeUse(hook) : "a tool");
    turn.works();
    return permissionAnswer({ behavior: "deny", message: nobodyApproves(bridge) });
  }

  const listening = hookSettings(interactiveHooks(bridge.version), hookLog);
  if (bridge.underBudget) for (const name of TOOL_HOOKS) listening.hooks[name]?.push(awaitStatusLine(statusLog));
  const refusing = bridge.unattended && {
    PermissionRequest: [{ hooks: [answeringHook(bridge, opening.resume ? "asks-resumed" : "asks", refuse)] }],
  };
  const settings = {
    ...listening,
    hooks: { ...listening.hooks, ...refusing },
    ...statusLineSettings(statusLog),
    // With this off, every usage limit opens a menu. whilly's own message to go on comes sooner and cancels the wait.
    autoContinueAtUsageLimit: true,
  };
  const firstMessage = opening.prompt ? ["--", asLiteral(bridge.asArgument(opening.prompt))] : [];
  const args = [...launchFlags(bridge, opening, settings), ...firstMessage];
  const code = await bridge.runOnTerminal(args, launchEnv(), stop.signal);
  spending.catchUp();
  turn.close();
  return { code, began: session !== "" };
}

function request({ tool_name, tool_input }: ClaudeHook): Signal {
  const questions = tool_input?.questions;
  if (questions) return { type: "waiting", kind: "choice", text: questions.map(({ question }) => question).join(" ") };
  return { type: "waiting", kind: "permission", text: `May it use ${tool_name}? ${subjectOf(tool_input)}`.trim() };
}
