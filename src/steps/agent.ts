import type { Role, Step, StepContext, TurnRequest } from "../api/step.ts";
import type { Workspace } from "../api/workspace.ts";
import { agentAt, ROLE_KEYS } from "../config/pipeline/agent-file.ts";
import { parametersOf } from "../config/pipeline/spot.ts";
import { answerIn, type Shape } from "../core/answers.ts";
import { repeatsOfLast } from "../core/diagnose.ts";
import { renderPrompt } from "../core/expressions.ts";
import { shortHash } from "../core/names.ts";
import type { StepResult } from "../core/pipeline.ts";
import type { Report } from "../core/task.ts";
import { listed, oneLine, shorten } from "../core/text.ts";
import { answerFormat, brief, feedback, type SentBack } from "./prompt.ts";

/** How often an answer of the wrong shape is asked for again. */
const MAX_CORRECTIONS = 2;

const PARAMS: Shape = {
  uses: { type: "string", description: "An agent file", default: null },
  prompt: { type: "string", description: "More to tell it, after the file's own prompt", default: null },
  fresh: { type: "boolean", description: "Whether each time starts a new conversation", default: false },
  ...ROLE_KEYS,
};

/** The default loop's step has none of these. */
interface Params {
  prompt?: string;
  role?: Role;
  outputs?: Shape;
  fresh?: boolean;
  seat?: string;
}

/** One turn of an agent. While it is blocked or waits for an answer, the turn stays open. */
export const agentStep: Step = {
  params: PARAMS,

  prepare(given, reader) {
    const { fresh } = parametersOf(given, "agent", PARAMS);
    const { file, name, prompt, role, outputs } = agentAt(given, reader);
    const seat = file || Object.keys(role).length > 0 ? shortHash(JSON.stringify([file, role])) : "";
    const declared = Object.keys(outputs);
    return {
      params: {
        ...(prompt && { prompt }),
        ...(seat && { seat, role }),
        ...(declared.length > 0 && { outputs }),
        ...(fresh === true && { fresh }),
      },
      label: [name, role.permissions === "read" && "(reads only)"].filter(Boolean).join(" "),
      edits: role.permissions !== "read",
      outputs: ["status", ...declared],
    };
  },

  async run(context) {
    const { role = {}, outputs = {} } = context.params as Params;
    const workspace = await context.workspace();
    // A reader is to find the work in git, and to leave it as it was.
    const before =
      role.permissions === "read" && (await context.once("before", async () => (await workspace.seal()).commit));
    let request = requestOf(context, workspace, await context.sentBack());
    let first: Report | undefined;
    for (;;) {
      const { part } = request;
      const turn = () => context.turn(workspace, request);
      const report =
        Object.keys(outputs).length > 0 || before ? await context.once(`turn ${part}`, turn) : await turn();
      first ??= report;
      if (before && report.unguarded) await context.once(`undo ${part}`, () => undoEdits(context, workspace, before));
      if (report.status !== "complete" && report.status !== "partial") return setback(report);
      const answer = answerIn(report.message, outputs);
      if ("values" in answer) {
        const summary = first.status === "partial" ? "reported as partly done" : undefined;
        return { outcome: "ok", summary, output: first.message, outputs: { status: first.status, ...answer.values } };
      }
      const fault = `Your answer cannot be used: ${answer.fault}.`;
      if (part === MAX_CORRECTIONS)
        return {
          outcome: "fail",
          summary: `its answer was wrong ${part + 1} times: ${shorten(answer.fault, 300)}`,
          output: fault,
        };
      const followUp = `${fault} Change nothing more, and answer again.\n\n${answerFormat(outputs)}`;
      request = {
        ...request,
        part: part + 1,
        feedback: `${fault} You said:\n\n${report.message}`,
        followUp,
        fresh: false,
        charged: false,
        aside: true,
      };
    }
  },
};

function requestOf(context: StepContext, workspace: Workspace, sentBack: SentBack): TurnRequest {
  const { prompt = "", role = {}, outputs = {}, fresh = false, seat = "" } = context.params as Params;
  const { previous, history, wired } = context;
  const reads = role.permissions === "read";
  // A conversation that has met the same failure twice is going in circles.
  const repeats =
    previous?.outcome === "fail" && !previous.sentBack ? repeatsOfLast(history.map(({ result }) => result)) : 0;
  const circling = !reads && repeats > 0 && repeats % 2 === 0;
  const instructions = [prompt && renderPrompt(prompt, context.scope()), answerFormat(outputs)]
    .filter(Boolean)
    .join("\n\n");
  const said = previous?.comment?.text ?? previous?.output ?? previous?.summary ?? "";
  // Its own prompt may have told it already, and a reader has nothing to mend.
  const why =
    reads || (prompt && instructions.includes(said.trim()) && !circling)
      ? null
      : feedback(context, workspace, circling);
  const whole = brief(context, workspace, { instructions, reads, sentBack });
  return {
    role,
    seat,
    part: 0,
    brief: whole,
    feedback: why,
    followUp: [instructions, why].filter(Boolean).join("\n\n") || whole,
    fresh: fresh || circling,
    // A reviewer's round is not an attempt.
    charged: !reads && previous?.outcome !== "rejected" && !previous?.comment && !previous?.sentBack,
    aside: reads || Boolean(previous?.comment),
    unparked: wired.includes("needs_human"),
  };
}

function setback({ status, message, final }: Report): StepResult {
  const summary = shorten(oneLine(message), 300) || `reported as ${status}`;
  if (status !== "failed") return { outcome: "needs_human", summary, output: message, outputs: { status } };
  return {
    outcome: "fail",
    summary,
    output: `The last attempt ended in failure. ${message}`.trim(),
    outputs: { status },
    final,
  };
}

/** whilly cannot set the permissions of a program that it does not know. */
async function undoEdits({ task, notice }: StepContext, workspace: Workspace, commit: string): Promise<null> {
  const files = await workspace.undoSince(commit);
  const fate = workspace.branch ? "That is undone, in a commit of its own" : "Those changes stay in your folder";
  if (files.length > 0) notice(`${task.id}: an agent that may only read changed ${listed(files, 5)}. ${fate}.`);
  return null;
}
