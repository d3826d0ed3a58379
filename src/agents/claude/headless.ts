import type { Bridge, Pipe } from "../../ports/adapter.ts";
import { SIGN_OF_LIFE_MS } from "../../ports/signal.ts";
import { tellRefused } from "../refusal.ts";
import { failureSignal } from "./failure.ts";
import { hookSettings, readHook } from "./hooks.ts";
import { type Exit, freshLog, launchEnv, launchFlags, type Opening } from "./launch.ts";
import { progressOf } from "./progress.ts";
import { asLiteral } from "./screen.ts";
import { describeUse, isSubagent, type QuotaLine, windowsIn } from "./shapes.ts";
import { ClaudeSpending } from "./spending.ts";
import { costIn, costRequest, type Result, readLine, STREAM_FLAGS, type StreamLine, userMessage } from "./stream.ts";
import { hookRefuses } from "./tools.ts";

/** One turn of `claude --print`. Its stdin stays open, so that it can be asked its cost after each model call. */
export const runHeadless = (bridge: Bridge, opening: Opening): Promise<Exit> => new Headless(bridge).run(opening);

class Headless {
  readonly #bridge: Bridge;
  readonly #spending: ClaudeSpending;
  #pipe: Pipe | undefined;
  #readHooks = () => {};
  #session = "";
  #began = false;
  #requests = 0;
  #aliveAt = Number.NEGATIVE_INFINITY;
  #background: (string | undefined)[] = [];
  #error: string | undefined;
  #quota: QuotaLine;
  /** The result that ended its work. */
  #result: Result | undefined;

  constructor(bridge: Bridge) {
    this.#bridge = bridge;
    this.#spending = new ClaudeSpending(bridge);
  }

  async run(opening: Opening): Promise<Exit> {
    const bridge = this.#bridge;
    this.#session = opening.resume ?? "";
    // Only a hook tells where the transcript is, and only that has the subagents' tokens.
    const hookLog = freshLog(bridge, opening, "hooks");
    this.#readHooks = bridge.follow(hookLog, (json) => {
      const hook = readHook(json);
      if (hook?.transcript_path) this.#spending.watch(hook.session_id, hook.transcript_path);
    });

    const flags = launchFlags(bridge, opening, hookSettings(["SessionStart"], hookLog));
    const { code } = await bridge.runPiped([...STREAM_FLAGS, ...flags], {
      env: launchEnv(),
      input: (pipe) => {
        this.#pipe = pipe;
        // After a kill the total starts lower than it was left.
        if (opening.resume) this.#askCost();
        pipe.write(userMessage(asLiteral(opening.prompt)));
      },
      onLine: (json) => {
        const line = readLine(json);
        if (line) this.#hear(line);
      },
    });
    this.#spending.catchUp();
    return { code: this.#result ? this.#conclude(this.#result) : code, began: this.#began };
  }

  #hear(line: StreamLine): void {
    for (const text of progressOf(line)) this.#bridge.show(text);
    switch (line.type) {
      case "system":
        if (line.subtype === "init") this.#spending.model = line.model;
        if (line.subtype === "init") this.#begin(line.session_id);
        if (line.subtype === "background_tasks_changed") this.#background = (line.tasks ?? []).map((t) => t.task_type);
        if (line.subtype === "task_notification") this.#askCost();
        break;
      case "assistant":
        if (!line.parent_tool_use_id) this.#error = line.error;
        break;
      case "stream_event":
        this.#alive();
        if (line.event.type === "message_stop") this.#callEnded();
        break;
      // A subagent's calls are not streamed, but the results of its tools are.
      case "user":
        this.#alive();
        this.#askCost();
        break;
      case "rate_limit_event":
        this.#quota = line.rate_limit_info;
        for (const signal of windowsIn(this.#quota)) this.#bridge.signal(signal);
        break;
      case "control_response":
        this.#costIs(costIn(line.response.response.text));
        break;
      case "result":
        this.#turnEnded(line);
    }
  }

  #begin(session: string): void {
    if (!this.#began) this.#bridge.signal({ type: "ready" });
    if (!this.#began || session !== this.#session) this.#bridge.signal({ type: "session", id: session });
    this.#began = true;
    this.#session = session;
  }

  #alive(): void {
    if (performance.now() - this.#aliveAt < SIGN_OF_LIFE_MS) return;
    this.#aliveAt = performance.now();
    this.#bridge.signal({ type: "working" });
  }

  #callEnded(): void {
    this.#readHooks();
    // Where a policy forbids hooks there is no transcript to count the calls in.
    if (!this.#spending.transcriptOf(this.#session))
      this.#bridge.signal({ type: "usage", calls: 1, cost_usd: 0, model: this.#spending.model });
    this.#askCost();
  }

  #askCost(): void {
    this.#pipe?.write(costRequest(++this.#requests));
    this.#spending.catchUp();
  }

  #costIs(usd: number | null | undefined): void {
    if (typeof usd === "number") this.#spending.costIs(this.#session, usd);
  }

  #turnEnded(result: Result): void {
    if (this.#began) this.#costIs(result.total_cost_usd);
    if (result.modelUsage) this.#spending.transcriptOf(this.#session)?.totalIs(result.modelUsage);
    for (const use of result.permission_denials)
      if (!hookRefuses(this.#bridge, use)) tellRefused(this.#bridge, describeUse(use));
    if (!result.is_error && (result.queued_turn_count > 0 || this.#background.some(isSubagent))) return;
    this.#result = result;
    // It would wait for whatever it left running in the background, which for a server is for ever.
    if (this.#background.length > 0) this.#pipe?.stop();
    this.#pipe?.end();
  }

  #conclude({ is_error, result, errors }: Result): number {
    if (!is_error) {
      this.#bridge.signal({ type: "finished", text: result });
      return 0;
    }
    const failure = this.#error && failureSignal(this.#error, result, this.#quota);
    if (failure) this.#bridge.signal(failure);
    else if (this.#began) for (const error of errors) this.#bridge.show(error);
    return 1;
  }
}
