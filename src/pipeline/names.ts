import { BadExpression, ITEM_FIELDS, ITER_FIELDS, inspect, piecesOf, STEP_FIELDS } from "../core/expressions.ts";
import { didYouMean } from "../core/nearest.ts";
import type { SourceNode } from "../ports/step.ts";
import { textOf } from "./source-node.ts";

/** The names that the expressions of one file may read. A composite's file also sees those of its caller. */
export class Names {
  /** Each id, with its outputs where those are known. */
  readonly #steps = new Map<string, string[] | undefined>();

  /** `later` takes the checks that must wait until every id is known. */
  constructor(
    private readonly params: string[],
    private readonly outer: Names | null,
    private readonly later: (check: () => void) => void,
  ) {}

  declare(id: string, spot: SourceNode): void {
    if (!/^[A-Za-z_][\w-]*$/.test(id))
      spot.fail(`the id "${id}" should start with a letter, and hold only letters, digits, _ and -`);
    if (this.#steps.has(id)) spot.fail(`the id "${id}" is used twice in this file`);
    this.#steps.set(id, undefined);
  }

  hasOutputs(id: string, outputs: string[] | undefined): void {
    this.#steps.set(id, outputs);
  }

  /** Bare, or in one pair of braces. */
  expression(spot: SourceNode, what: string, variables: string[], types: RegExp): string {
    const written = Array.isArray(spot.value) ? JSON.stringify(spot.value) : textOf(spot, what);
    const expression = written
      .trim()
      .replace(/^\{\{((?:(?!\{\{).)*)\}\}$/s, "$1")
      .trim();
    const type = this.#check(expression, variables, (message) => spot.fail(message));
    if (type && type !== "dyn" && !types.test(type))
      spot.fail(`${what} cannot be \`${expression}\`, which gives a ${type}`);
    return expression;
  }

  template(spot: SourceNode, variables: string[]): string {
    const text = String(spot.value ?? "");
    const pieces = refusing(
      (message) => spot.fail(message, text.lastIndexOf("{{")),
      () => piecesOf(text),
    );
    for (const piece of pieces) {
      if (typeof piece === "string") continue;
      const offset = Math.max(0, text.indexOf(piece.expression, text.indexOf("{{")));
      this.#check(piece.expression, variables, (message) => spot.fail(message, offset));
    }
    return text;
  }

  #check(expression: string, variables: string[], fail: (message: string) => never): string | undefined {
    const { reads, type } = refusing(fail, () => inspect(expression));
    const among = (name: string | undefined, known: string[] | undefined, what: string) => {
      if (name === undefined || !known || known.includes(name)) return;
      fail(
        `\`${expression}\` reads "${name}", which is not ${what}.${didYouMean(name, known) || ` There is: ${known.join(", ") || "none"}.`}`,
      );
    };
    for (const [root, first, second, third] of reads) {
      among(root, ["item", "iter", "steps", "params", ...variables], "known here");
      if (variables.includes(root ?? "")) continue;
      if (root === "item") among(first, ITEM_FIELDS, "a field of item");
      if (root === "iter") among(first, ITER_FIELDS, "a field of iter");
      if (root === "params") among(first, this.params, "a parameter");
      if (root !== "steps") continue;
      among(second, STEP_FIELDS, "a field of a step");
      this.later(() => {
        const steps = this.#visible();
        among(first, [...steps.keys()], "the id of a step");
        if (second === "outputs") among(third, steps.get(first ?? ""), `an output of ${first}`);
      });
    }
    return type;
  }

  #visible(): Map<string, string[] | undefined> {
    return new Map([...(this.outer ? this.outer.#visible() : []), ...this.#steps]);
  }
}

function refusing<T>(fail: (message: string) => never, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof BadExpression) fail(`${error.message}. For plain braces, write {{"{{"}}`);
    throw error;
  }
}
