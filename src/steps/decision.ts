import { describeRefusal, type Refusal } from "../core/planning.ts";
import { gate } from "../planning/questions/gate.ts";
import { lacksOf, refusalFor } from "../planning/rules.ts";
import type { Step, StepContext } from "../ports/step.ts";

/** The Decision Gate. It skips a task that cannot succeed as it stands, until a person answers or overrules it. */
export const decisionStep: Step = {
  edits: false,
  params: {
    by: { enum: ["strict", "model"], description: "The free rules, or those and then a cheap model", default: null },
    question: { type: "string", description: "Unless it is empty, the task is refused with this", default: null },
    reason: { type: "string", description: "Why that is asked", default: "it is not clear enough" },
  },

  async run(context) {
    const { planner } = context;
    const refusal = planner.isUntried && planner.clarifications.length === 0 && (await judge(context));
    if (!refusal) return { outcome: "ok" };
    planner.refuse(refusal);
    return { outcome: "skip", summary: describeRefusal(refusal) };
  },
};

async function judge({ params, task, checks, planner, notice }: StepContext): Promise<Refusal | null> {
  const { by = "question" in params ? null : "strict", question, reason } = params;
  if (String(question ?? "").trim()) return { by: "model", reason: String(reason), question: String(question).trim() };
  const lacks = by ? lacksOf(task, { hasChecks: checks.length > 0 }) : [];
  if (lacks.length > 0) return refusalFor(lacks);
  if (by !== "model") return null;
  const reply = await planner.ask(gate({ task }));
  if ("failure" in reply) notice(`${task.id} goes ahead, since the gate's model gave no verdict: ${reply.failure}`);
  if ("failure" in reply || reply.value.decision === "proceed") return null;
  return { by: "model", reason: reply.value.reason, question: reply.value.question ?? "" };
}
