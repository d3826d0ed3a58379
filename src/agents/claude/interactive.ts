import type { Bridge } from "../../ports/adapter.ts";
import type { Signal } from "../../ports/signal.ts";
import { permissionAnswer } from "../hook-server.ts";
import { nobodyApproves, tellRefused } from "../refusal.ts";
import { INTERRUPTED, question } from "../waits.ts";
import { failureSignal } from "./failure.ts";
import {
  answeringHook,
  type ClaudeHook,
  HELD_HOOK_SECONDS,
  hookSettings,
  interactiveHooks,
  readHook,
  TOOL_HOOKS,
} from "./hooks.ts";
import { type Exit, freshLog, launchEnv, launchFlags, type Opening } from "./launch.ts";
import { ClaudeRequests } from "./requests.ts";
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
  const requests = new ClaudeRequests(bridge, turn);
  const stop = new AbortController();

  function tell(signal: Signal): void {
    bridge.signal(signal);
    if (signal.type !== "waiting" || signal.kind === "question") requests.dropAll();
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

  /** A question or a plan is left in its dialog, since more than a yes or a no answers it. */
  function decide(json: unknown) {
    const hook = readHook(json);
    readHooks();
    const questions = hook?.tool_input?.questions;
    if (questions) {
      turn.asks({ type: "waiting", kind: "choice", text: questions.map(({ question }) => question).join(" ") });
      return null;
    }
    if (bridge.unattended) {
      tellRefused(bridge, hook ? describeUse(hook) : "a tool");
      turn.works();
      return permissionAnswer({ behavior: "deny", message: nobodyApproves(bridge) });
    }
    // A subagent's dialog opens only once its hook has ended.
    if (hook && !hook.agent_id && hook.tool_name !== "ExitPlanMode") return requests.hold(hook, json);
    const text = `May it use ${hook?.tool_name ?? "a tool"}? ${subjectOf(hook?.tool_input)}`.trim();
    turn.asks({ type: "waiting", kind: "permission", text });
    return null;
  }

  const listening = hookSettings(interactiveHooks(bridge.version), hookLog);
  if (bridge.underBudget) for (const name of TOOL_HOOKS) listening.hooks[name]?.push(awaitStatusLine(statusLog));
  const deciding = {
    ...answeringHook(bridge, opening.resume ? "asks-resumed" : "asks", decide),
    timeout: HELD_HOOK_SECONDS,
  };
  const settings = {
    ...listening,
    hooks: { ...listening.hooks, PermissionRequest: [{ hooks: [deciding] }] },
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
