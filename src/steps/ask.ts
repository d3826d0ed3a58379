import { answerFormat, answerIn, type Shape, schemaOf } from "../core/answers.ts";
import { asText, renderPrompt } from "../core/expressions.ts";
import { isAbsent, keysOf, shapeOf, textOf } from "../pipeline/source-node.ts";
import { prd } from "../planning/questions/prd.ts";
import { split } from "../planning/questions/split.ts";
import { challenge } from "../planning/questions/triz.ts";
import { taskText } from "../planning/task-text.ts";
import type { Question } from "../ports/question.ts";
import type { Step, StepContext } from "../ports/step.ts";

const PARAMS: Shape = {
  prompt: { type: "string", description: "The name of a prompt file. It gets {{task}} and {{notes}}." },
  notes: { type: "string", description: "What else to tell it", default: null },
  outputs: { type: "object", description: "The names of its answer, each with a JSON Schema", default: null },
};

interface Params {
  prompt: string;
  notes: string;
  outputs: Shape;
}

/** whilly's own questions, as they are asked of one task. Each has its own shape of answer. */
const OWN: Record<string, (context: StepContext, text: string, notes: string) => Question> = {
  prd: (_, text, notes) => prd({ idea: `${text}\n\n${notes}`, isQuoted: true }),
  split: ({ task }, _, notes) => split({ task, notes }),
  challenge: ({ task }, _, notes) => challenge({ tasks: [{ ...task, status: "pending" }], notes }),
};

/** Asks the default agent about the task. It reads what has landed, and its answer is the step's outputs. */
export const askStep: Step = {
  params: PARAMS,
  edits: false,

  prepare(given, reader) {
    keysOf(given, "ask", Object.keys(PARAMS));
    const prompt = reader.prompt(given.at("prompt"));
    const outputs = shapeOf(given.at("outputs"));
    const isOwn = Object.hasOwn(OWN, prompt);
    const names = Object.keys(outputs);
    if (isOwn === names.length > 0)
      given.fail(
        isOwn ? `the prompt ${prompt} has outputs of its own` : 'ask needs "outputs": the shape of the answer',
      );
    const notes = isAbsent(given.at("notes"))
      ? ""
      : textOf(given.at("notes"), "notes") && reader.template(given.at("notes"));
    reader.needsAgent(null, given);
    return { params: { prompt, notes, outputs }, label: prompt, ...(!isOwn && { outputs: names }) };
  },

  async run(context) {
    const { prompt: name, notes: template, outputs } = context.params as unknown as Params;
    const task = taskText(context.task, context.planner.clarifications);
    const notes = renderPrompt(template, context.scope());
    const question: Question = OWN[name]?.(context, task, notes) ?? {
      ...{ name, doing: `answering ${name}`, values: { task, notes }, format: answerFormat(schemaOf(outputs)) },
      read: (message) => answerIn(message, outputs),
    };
    const reply = await context.planner.ask(question);
    if ("failure" in reply) return { outcome: "fail", summary: `${name}: ${reply.failure}` };
    const { value } = reply;
    return { outcome: "ok", output: asText(value), outputs: typeof value === "object" ? { ...value } : {} };
  },
};
