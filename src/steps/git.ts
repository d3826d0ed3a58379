import { branchName } from "../core/names.ts";
import { listed } from "../core/text.ts";
import type { Step } from "../ports/step.ts";
import { seal } from "./seal.ts";

/** Commits the work on the task's branch. Landing still squashes that branch into one commit. */
export const commitStep: Step = {
  params: { message: { type: "string", description: "The commit's message", default: "{{item.title}}" } },

  async run(context) {
    const work = await seal(await context.workspace(), String(context.params.message).trim() || undefined);
    return "outcome" in work ? work : { outcome: "ok", outputs: { commit: work.commit } };
  },
};

/** Gives the `files` that the task has changed so far. */
export const diffStep: Step = {
  edits: false,

  async run(context) {
    const workspace = await context.workspace();
    await workspace.seal();
    const files = await workspace.changedFiles();
    return { outcome: "ok", output: files.join("\n"), outputs: { files, changed: files.length > 0 } };
  },
};

/** Merges in what other tasks have landed. A conflict is a failure, and is left for an agent to resolve. */
export const syncStep: Step = {
  async run(context) {
    const workspace = await context.workspace();
    const work = await context.once("seal", () => seal(workspace));
    if ("outcome" in work) return work;
    const { reconciles } = context.task;
    const tip = await context.once("tip", context.upstream);
    const conflicts = await context.once("merge", () =>
      workspace.mergeIn(tip, reconciles ? { unresolved: [] } : undefined),
    );
    if (conflicts.length === 0) return { outcome: "ok", outputs: { conflicts } };
    const summary = `conflict in ${listed(conflicts, 30)}`;
    const output = `Merging ${reconciles ? "the user's new commits" : "the work that has landed meanwhile"} gave a ${summary}. Resolve it so that both changes keep their purpose.`;
    return { outcome: "fail", summary, output, outputs: { conflicts } };
  },
};

/** Pushes the task's branch, never by force. */
export const pushStep: Step = {
  edits: false,
  params: {
    remote: { type: "string", description: "The remote's name", default: "origin" },
    branch: { type: "string", description: "The remote branch. The default is the task's own.", default: null },
  },

  async run(context) {
    const workspace = await context.workspace();
    if (!workspace.branch)
      return { outcome: "fail", summary: 'with isolation = "none" a task has no branch to push', final: true };
    const work = await context.once("seal", () => seal(workspace));
    if ("outcome" in work) return work;
    const branch = branchName(String(context.params.branch ?? "")) || workspace.branch;
    const { exitCode, ending, output } = await workspace.run({
      key: "push",
      name: `git push ${branch}`,
      line: 'GIT_TERMINAL_PROMPT=0 git push -- "$REMOTE" "$REFSPEC"',
      env: { REMOTE: String(context.params.remote), REFSPEC: `${work.commit}:refs/heads/${branch}` },
      timeoutMs: context.checkTimeoutMs,
    });
    return exitCode === 0
      ? { outcome: "ok", outputs: { branch, commit: work.commit } }
      : { outcome: "fail", summary: `git push ${ending}`, output };
  },
};
