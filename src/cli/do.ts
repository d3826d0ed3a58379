import { setTimeout as sleep } from "node:timers/promises";
import { ownFiles } from "../config/places.ts";
import { assertDefined, UserError } from "../core/errors.ts";
import { QUICK_JOBS } from "../core/names.ts";
import { callOf } from "../core/queries.ts";
import { shellWord } from "../core/text.ts";
import { rootOrHere } from "../git/discover.ts";
import { Journal } from "../journal/journal.ts";
import { isRunning, readState } from "../journal/reader.ts";
import type { Options } from "../project/arguments.ts";
import { checkAgent, preflight } from "../project/preflight.ts";
import { loadProject } from "../project/project.ts";
import { note, onTerminal, say, sayJson } from "../terminal/output.ts";
import { taskView } from "../views/view.ts";
import { carryOut, leaveText } from "./ask.ts";
import { attach, panel } from "./attach.ts";
import { textOf } from "./input.ts";
import { startDetached } from "./run/detached.ts";
import { joinRun, refuseNewSettings } from "./run/join.ts";
import { flagsOf } from "./target.ts";

const POLL_MS = 40;

/** Gives an agent a worktree and a pane, in the run that is going or in one of its own. */
export async function quickJob(
  words: string[],
  options: Options & { detach?: boolean; json?: boolean },
): Promise<void> {
  const root = rootOrHere(process.cwd());
  const text = words.length > 0 ? await textOf(words, "job") : "";
  const given = flagsOf(root, [], options);
  // These two are the job's own, and must not become those of a backlog that joins its run.
  const { agent_backend: agent = null, model = null, ...flags } = given as Record<string, string>;
  const project = await loadProject(root, flags);
  if (isRunning(root, readState(root))) refuseNewSettings(options, ["agent_backend", "model"]);
  await preflight(project, QUICK_JOBS);
  const chosen = project.agents(agent ?? project.settings.agent_backend, { attended: true });
  await checkAgent(project, chosen);
  if (!text && !(chosen.type === "program" && chosen.interactive))
    throw new UserError("This agent takes no typing, so say what it should do: whilly do TEXT");

  const job = await carryOut(root, { type: "do", message: leaveText(root, text), flags, agent, model }, flags);
  const { id, plan, branch } = job as { id: string; plan: string; branch: string };
  if (!(isRunning(root, readState(root)) && (await joinRun(project, [QUICK_JOBS])))) {
    for (const warning of project.warnings) note(warning);
    await startDetached(project, readState(root), [QUICK_JOBS], { awaited: false });
  }

  if (options.json) return sayJson({ id, plan, branch });
  const [word, session] = [shellWord(id), readState(root).run?.session];
  say(`${id} will land on ${branch}. Land it with whilly approve ${word}, or drop it with whilly reject ${word}.`);
  if (options.detach || !onTerminal()) return say(`Go to it with: whilly ${session ? `attach ${word}` : "panel"}`);
  if (!session) return panel({});
  await paneOpens(root, plan, id);
  await attach(id, { plan });
}

/** Or until it is plain that none will. */
async function paneOpens(root: string, plan: string, id: string): Promise<void> {
  const journal = Journal.read(ownFiles(root).journal);
  const { state } = journal;
  for (; isRunning(root, state); await sleep(POLL_MS)) {
    journal.catchUp();
    const task = assertDefined(state.plans.get(plan)?.tasks.get(id));
    const { agent, command, status } = taskView(state, task);
    // A set-up may take minutes, and has a pane of its own to watch.
    if (
      agent ||
      command ||
      (callOf(task)?.kind ?? "question") !== "question" ||
      (status === "pending" && state.run?.held)
    )
      break;
  }
  journal.close();
}
