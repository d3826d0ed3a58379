import { answerIn, type Shape } from "../core/answers.ts";
import { diagnose } from "../core/diagnose.ts";
import { UserError } from "../core/errors.ts";
import { asText, evaluate, piecesOf, render } from "../core/expressions.ts";
import type { StepResult } from "../core/pipeline.ts";
import { fenced, oneLine, shorten } from "../core/text.ts";
import { dangerIn } from "../guard/guard.ts";
import { valueVariable, withVariables } from "../guard/values.ts";
import { isAbsent, keysOf, millisecondsOf, shapeOf, textOf } from "../pipeline/source-node.ts";
import type { Prepared, SourceNode, Step, StepContext, StepReader } from "../ports/step.ts";
import type { Workspace } from "../ports/workspace.ts";
import { seal } from "./seal.ts";

/** Linux takes no variable of more than 128 kB. */
const MAX_VALUE_BYTES = 100_000;

const COMMAND_PARAMS: Shape = {
  run: { type: ["string", "boolean"], description: "A line for /bin/sh. A {{ }} in it is always data." },
  env: { type: "object", description: "More variables", default: null },
  timeout: {
    type: ["string", "number"],
    description: "Such as 10m; 0 is no limit. The default is verify_timeout.",
    default: null,
  },
  outputs: {
    type: "object",
    description: "The names in a JSON object that it prints, each with a JSON Schema",
    default: null,
  },
};
const GATE_PARAMS: Shape = {
  ...COMMAND_PARAMS,
  required: { type: "boolean", description: "False if a failure only warns", default: true },
};
const SHELL_PARAMS: Shape = {
  ...COMMAND_PARAMS,
  edits: { type: "boolean", description: "False if it changes no file", default: true },
};

interface Params {
  /** As it was written, and with a variable for each of its `values`. */
  run: string;
  line: string;
  values: string[];
  env: Record<string, string>;
  timeoutMs?: number;
  optional?: true;
  outputs: Shape;
}

/** Runs a command. What it changes is part of the task's work. */
export const shellStep: Step = {
  params: SHELL_PARAMS,
  shorthand: true,
  prepare: (given, reader) => ({
    ...prepare("shell", SHELL_PARAMS, given, reader),
    edits: given.at("edits").value !== false,
  }),
  run: async (context) => run(context, await context.workspace(), "step"),
};

/** Runs a command as a check. The files that it leaves are no part of the work. */
export const gateStep: Step = {
  params: GATE_PARAMS,
  shorthand: true,
  edits: false,
  prepare: (given, reader) => prepare("gate.shell", GATE_PARAMS, given, reader),

  async run(context) {
    const workspace = await context.workspace();
    let justSealed = false;
    const work = await context.once("seal", () => {
      justSealed = true;
      return seal(workspace);
    });
    if ("outcome" in work) return work;
    const result = await run(context, workspace, "check");
    // After a restart, a new file could be anyone's.
    if (justSealed) await workspace.disownUntracked(work.commit);
    return result;
  },
};

function prepare(kind: string, shape: Shape, given: SourceNode, reader: StepReader): Prepared {
  const short = typeof given.value === "string";
  if (!short) keysOf(given, kind, Object.keys(shape));
  const spot = short ? given : given.at("run");
  if (isAbsent(spot)) given.fail(`${kind} needs "run"`);
  const written = textOf(spot, "run");
  reader.template(spot);
  const { line, expressions } = failingAt(spot, () => withVariables(piecesOf(written)));
  const danger = dangerIn(line);
  const verdict = danger && `the command ${danger.what} (${danger.rule})`;
  if (danger?.blocks) spot.fail(`${verdict}, which whilly refuses to run`);
  if (danger) reader.warn(`${spot.file}: ${verdict}.`);
  const env = keysOf(given.at("env"), "env").map((name) => {
    if (!/^[A-Za-z_]\w*$/.test(name)) given.at("env").fail(`"${name}" cannot be a variable's name`);
    return [name, reader.template(given.at("env").at(name))];
  });
  const params: Params = {
    run: written.trim(),
    line,
    values: expressions,
    env: Object.fromEntries(env),
    ...(given.at("required").value === false && { optional: true }),
    outputs: shapeOf(given.at("outputs")),
    ...(!isAbsent(given.at("timeout")) && { timeoutMs: millisecondsOf(given.at("timeout"), "timeout") }),
  };
  return {
    params: { ...params },
    label: shorten(oneLine(written), 80),
    outputs: ["exit_code", "stdout", "lines", ...Object.keys(params.outputs)],
  };
}

function failingAt<T>(spot: SourceNode, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof UserError) spot.fail(error.message);
    throw error;
  }
}

async function run(context: StepContext, workspace: Workspace, role: "step" | "check"): Promise<StepResult> {
  const {
    run: written,
    line,
    values,
    env,
    timeoutMs = context.checkTimeoutMs,
    outputs: shape,
    optional,
  } = context.params as unknown as Params;
  const scope = context.scope();
  const variables = [
    ...Object.entries(env).map(([name, template]) => [name, render(template, scope)] as const),
    ...values.map((expression, index) => [valueVariable(index), evaluate(expression, scope)] as const),
  ].map(([name, value]) => [name, asText(value).replaceAll("\0", "")] as const);
  const name = shorten(oneLine(written), 100);
  if (variables.some(([, value]) => Buffer.byteLength(value) > MAX_VALUE_BYTES)) {
    return {
      outcome: "fail",
      summary: `a value for \`${name}\` is over the limit of ${MAX_VALUE_BYTES} bytes`,
      final: true,
    };
  }
  const {
    exitCode,
    ending,
    output,
    printed = "",
  } = await workspace.run({
    key: "run",
    role,
    optional,
    source: "pipeline",
    name,
    line,
    env: Object.fromEntries(variables),
    timeoutMs,
    capture: true,
  });
  const stdout = printed.trim();
  const outputs = {
    exit_code: exitCode,
    stdout,
    lines: stdout
      .split("\n")
      .map((text) => text.trimEnd())
      .filter(Boolean),
  };
  if (exitCode !== 0 && optional) return { outcome: "ok", summary: `optional check \`${name}\` ${ending}`, outputs };
  if (exitCode !== 0) {
    const said = output ? `The end of its output:\n\n${fenced(output)}` : "It printed nothing.";
    return {
      outcome: "fail",
      summary: `\`${name}\` ${ending}`,
      output: `\`${written}\` ${ending}. ${said}`,
      outputs,
      diagnosis: diagnose(output)?.name,
    };
  }
  const answer = answerIn(stdout, shape);
  if ("value" in answer) return { outcome: "ok", output, outputs: { ...outputs, ...answer.value } };
  const summary = `what \`${name}\` printed cannot be used: ${answer.fault}`;
  return { outcome: "fail", summary, output: summary, outputs };
}
