import * as z from "zod";
import { UserError } from "../core/errors.ts";
import type { StepResult } from "../core/pipeline.ts";
import { TEST_FILE } from "../core/test-changes.ts";
import { bullets, listed, shorten } from "../core/text.ts";
import { runChecks } from "../landing/checks.ts";
import type { Step, StepContext } from "../ports/step.ts";
import type { Sealed, Workspace } from "../ports/workspace.ts";
import { seal } from "./seal.ts";

// Three gates on what a change does to the tests. They run only the user's own checks, never a command of an agent's.

const INLINE_TESTS = /#\[(cfg\(test\)|test)\]/;

const holdsTests = (workspace: Workspace, path: string): boolean =>
  TEST_FILE.test(path) || INLINE_TESTS.test(workspace.read(path) ?? "");

const fail = (summary: string, fix: string): StepResult => ({
  outcome: "fail",
  summary,
  output: `whilly cannot accept this: ${summary}. ${fix}`,
});

const onSealed =
  (judge: (context: StepContext, workspace: Workspace, work: Sealed) => Promise<StepResult>): Step["run"] =>
  async (context) => {
    const workspace = await context.workspace();
    const work = await context.once("seal", () => seal(workspace));
    return "outcome" in work ? work : judge(context, workspace, work);
  };

function paramsOf<T>(schema: z.ZodType<T>, params: unknown): T {
  const { data, error } = schema.safeParse(params);
  if (error) throw new UserError(`A gate on the tests has bad parameters: ${z.prettifyError(error)}`);
  return data;
}

/** Passes if the work so far is tests alone, and the checks fail with them. */
export const failingStep: Step = {
  edits: false,
  needsChecks: true,

  run: onSealed(async ({ checks, checkTimeoutMs: timeoutMs, once, inCleanRoom }, workspace, { commit }) => {
    const files = await once("files", () => workspace.changedFiles());
    const others = files.filter((path) => !holdsTests(workspace, path));
    if (files.length === 0) return fail("there is no new test", "Write one that fails because of the bug.");
    if (others.length > 0)
      return fail(`more than tests has changed: ${listed(others)}`, "Put those files back. The fix comes later.");
    // As optional checks, since their failure is no sign of a red base or of a flake.
    const expected = checks.map((check) => ({
      ...check,
      name: `before the fix: ${check.name}`,
      optional: true as const,
      source: "reproduction",
    }));
    const terms = { key: "failing", commit, timeoutMs, reruns: 0 };
    const base = workspace.env().WHILLY_BASE_SHA ?? commit;
    const failure = await once("checks", () => inCleanRoom(commit, base, (room) => runChecks(room, expected, terms)));
    if (failure?.rewrite) return fail(failure.summary, "The checks must leave tracked files alone.");
    if (!failure)
      return fail(
        "the checks pass with the new test",
        "It must be one that they run, and that fails until the bug is fixed.",
      );
    return { outcome: "ok", output: failure.output, outputs: { files, commit } };
  }),
};

/** Passes if no test has changed, or none of `files` since a commit. */
export const unchangedStep: Step = {
  edits: false,
  params: {
    since: { type: "string", description: "A commit. The default is the task's base.", default: null },
    files: { type: "array", description: "Only these. The default is every test file.", default: null },
    new: { type: "boolean", description: "Test files may be added.", default: false },
  },

  run: onSealed(async ({ params }, workspace, { commit }) => {
    const shape = z.object({
      since: z
        .string()
        .regex(/^[\da-f]{7,64}$/)
        .optional(),
      files: z.array(z.string()).optional(),
    });
    const { since, files } = paramsOf(shape, params);
    const added = params.new ? await workspace.addedFiles(commit) : [];
    const changed = (await (since ? workspace.changedSince(since) : workspace.changedFiles())).filter(
      (path) => TEST_FILE.test(path) && (files?.includes(path) ?? true) && !added.includes(path),
    );
    if (changed.length === 0) return { outcome: "ok" };
    const fix = `Put them back as they are in ${since ?? workspace.env().WHILLY_BASE_SHA}, and make the code pass them.`;
    return fail(`tests that must stay as they are have changed: ${listed(changed)}`, fix);
  }),
};

/** Passes if each criterion has a test that is really there. */
export const coveredStep: Step = {
  edits: false,
  params: {
    criteria: { type: "array", description: "Their texts" },
    tests: { type: "array", description: "Each with the number of its criterion, from 1, its file and its name" },
  },

  run: onSealed(async ({ params }, workspace) => {
    const test = z.object({ criterion: z.int(), file: z.string(), name: z.string() });
    const { criteria, tests } = paramsOf(z.object({ criteria: z.array(z.string()), tests: z.array(test) }), params);
    const faults = [
      ...(tests.length + criteria.length === 0 ? ["no test is named"] : []),
      ...criteria.flatMap((text, index) =>
        tests.some(({ criterion }) => criterion === index + 1) ? [] : `criterion ${index + 1} has no test: ${text}`,
      ),
      ...tests.flatMap(({ file, name }) => {
        if (!holdsTests(workspace, file)) return `${file} is no test file`;
        return name.trim() && workspace.read(file)?.includes(name) ? [] : `${file} has no test named "${name}"`;
      }),
    ];
    if (faults[0])
      return fail(shorten(faults[0], 200), `Mend each of these, and list the tests again:\n\n${bullets(faults)}`);
    const ties = tests.map(({ criterion, file, name }) => `${criteria[criterion - 1]}: "${name}" in ${file}`);
    return { outcome: "ok", output: bullets(ties) };
  }),
};
