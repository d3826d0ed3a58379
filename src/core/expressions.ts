import { type ASTNode, Environment } from "@marcbachmann/cel-js";
import { messageOf } from "./errors.ts";
import type { TaskSpec } from "./task.ts";
import type { Surroundings } from "./walk.ts";

// Conditions and `{{ }}` are CEL. A value is put in once, so braces in a title or an output stay as they are.

let environment: Environment | undefined;

function cel(): Environment {
  environment ??= new Environment({
    unlistedVariablesAreDyn: true,
    homogeneousAggregateLiterals: false,
    enableOptionalTypes: true,
  });
  return environment;
}

export class BadExpression extends Error {
  /** It names a step or an output that is not there, or not yet. */
  readonly missing: boolean;

  constructor(expression: string, cause: unknown) {
    const { summary, code } = cause as { summary?: string; code?: string };
    super(`\`${expression.trim()}\` cannot be worked out: ${summary ?? messageOf(cause)}`);
    this.missing = code === "no_such_key";
  }
}

export type ExpressionScope = Record<string, unknown>;

export const ITEM_FIELDS = [
  "id",
  "title",
  "description",
  "body",
  "criteria",
  "test_steps",
  "key_files",
  "dependencies",
  "phase",
];
export const ITER_FIELDS = ["index", "previous"];
export const STEP_FIELDS = ["outcome", "output", "outputs", "summary"];

export function scopeOf(task: TaskSpec, { previous, round, steps, variables }: Surroundings): ExpressionScope {
  const { id, title, criteria, testSteps, keyFiles, dependencies, phase, items = [] } = task;
  const description = [task.description, ...items.map((item) => `- ${item.id}: ${item.text}`)].join("\n");
  const results = [...steps].map(([name, { outcome, output = "", outputs = {}, summary = "" }]) => [
    name,
    { outcome, output, outputs, summary },
  ]);
  const scope = {
    item: {
      id,
      title,
      description,
      body: description,
      criteria,
      test_steps: testSteps,
      key_files: keyFiles,
      dependencies,
      phase,
    },
    iter: { index: round, previous: previous?.output || previous?.summary || "" },
    steps: Object.fromEntries(results),
    params: {},
    ...variables,
  };
  // CEL keeps whole numbers apart from others, and adds only like to like.
  return JSON.parse(JSON.stringify(scope), (_, value) => (Number.isSafeInteger(value) ? BigInt(value) : value));
}

/** Returns a JSON value. */
export function evaluate(expression: string, scope: ExpressionScope): unknown {
  try {
    const plainly = (_: string, value: unknown) => (typeof value === "bigint" ? Number(value) : value);
    return JSON.parse(JSON.stringify(cel().evaluate(expression, scope), plainly) ?? "null");
  } catch (error) {
    throw new BadExpression(expression, error);
  }
}

export type TemplatePiece = string | { expression: string };

/** Text and expressions in turn. An expression ends at the first `}}` at which it is whole. */
export function piecesOf(template: string): TemplatePiece[] {
  const pieces: TemplatePiece[] = [];
  let copied = 0;
  for (let start = template.indexOf("{{"); start >= 0; start = template.indexOf("{{", copied)) {
    const ends = [...template.slice(start + 2, start + 4000).matchAll(/\}(?=\})/g)].map(
      ({ index }) => start + 2 + index,
    );
    const end =
      ends.slice(0, 8).find((at) => cel().check(template.slice(start + 2, at)).error?.name !== "ParseError") ?? ends[0];
    if (end === undefined) throw new BadExpression(template.slice(start, start + 40), new Error("its }} is missing"));
    pieces.push(template.slice(copied, start), { expression: template.slice(start + 2, end).trim() });
    copied = end + 2;
  }
  return [...pieces, template.slice(copied)].filter((piece) => piece !== "");
}

export function asText(value: unknown): string {
  if (value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** In a prompt, what is not there yet is left empty. */
export function renderPrompt(template: string, scope: ExpressionScope): string {
  const textFor = (expression: string) => {
    try {
      return asText(evaluate(expression, scope));
    } catch (error) {
      if (error instanceof BadExpression && error.missing) return "";
      throw error;
    }
  };
  return piecesOf(template)
    .map((piece) => (typeof piece === "string" ? piece : textFor(piece.expression)))
    .join("");
}

/** Fills each text in a JSON value. One that is a single expression becomes that expression's value. */
export function render(value: unknown, scope: ExpressionScope): unknown {
  if (Array.isArray(value)) return value.map((item) => render(item, scope));
  if (typeof value === "object" && value !== null) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, render(item, scope)]));
  }
  if (typeof value !== "string") return value;
  const values = piecesOf(value).map((piece) =>
    typeof piece === "string" ? piece : evaluate(piece.expression, scope),
  );
  return values.length === 1 ? values[0] : values.map(asText).join("");
}

const TYPE_NAMES = [
  "int",
  "uint",
  "double",
  "bool",
  "string",
  "bytes",
  "list",
  "map",
  "type",
  "null_type",
  "optional",
  "cel",
  "google",
];
const BINDERS = ["map", "filter", "all", "exists", "exists_one", "bind"];

/** What an expression reads, such as `["steps", "plan", "outputs"]`, and its type where that can be known. */
export function inspect(expression: string): { reads: string[][]; type: string | undefined } {
  const { error, type } = cel().check(expression);
  if (error) throw new BadExpression(expression, error);
  return { reads: readsOf(cel().parse(expression).ast, TYPE_NAMES), type };
}

function readsOf(node: ASTNode, bound: string[]): string[][] {
  const chain = chainOf(node);
  if (chain) return bound.includes(chain[0] ?? "") ? [] : [chain];
  const variable = node.op === "rcall" && BINDERS.includes(node.args[0]) ? node.args[2][0] : undefined;
  const inner = variable?.op === "id" ? [...bound, variable.args] : bound;
  const children =
    node.op === "value" ? [] : [node.args as unknown].flat(2).filter((arg): arg is ASTNode => typeof arg === "object");
  return children.flatMap((child) => readsOf(child, inner));
}

function chainOf(node: ASTNode): string[] | null {
  if (node.op === "id") return [node.args];
  if (node.op !== "." && node.op !== "[]") return null;
  const [object, key] = node.args;
  const name = typeof key === "string" ? key : key.op === "value" && key.args;
  const start = chainOf(object);
  return start && typeof name === "string" ? [...start, name] : null;
}
