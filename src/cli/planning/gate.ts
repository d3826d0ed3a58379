import { EXIT } from "../../core/errors.ts";
import { refusalOf } from "../../core/planning.ts";
import { requireTask } from "../../core/select.ts";
import { count, oneLine } from "../../core/text.ts";
import { rootOrHere } from "../../git/discover.ts";
import { describeLacks } from "../../planning/rules.ts";
import type { Options, PlanOption } from "../../project/arguments.ts";
import { loadProject } from "../../project/project.ts";
import { lacksIn } from "../../project/readiness.ts";
import { say, sayJson } from "../../terminal/output.ts";
import { ask, leaveText, requirePerson, sayHowToGoOn, whoAmI } from "../ask.ts";
import { here } from "../here.ts";
import { textOf } from "../input.ts";
import { flagsOf } from "../target.ts";
import { openBacklog } from "./backlog.ts";

/** It spends nothing. */
export async function list(named: string | undefined, options: Options & PlanOption & { json?: boolean }) {
  const root = rootOrHere(process.cwd());
  const project = await loadProject(root, flagsOf(root, [named], options));
  const { path, plan, tasks } = await openBacklog(project, named, options);
  const judged = lacksIn(project, plan, tasks);
  const lacking = judged.filter(({ lacks }) => lacks.length > 0);
  const refused = tasks.flatMap(({ spec: { id } }) => {
    const task = plan?.tasks.get(id);
    const refusal = task && refusalOf(task);
    return refusal ? { id, ...refusal } : [];
  });
  const { gate } = project.settings;
  if (options.json) return sayJson({ backlog: path, gate, lacking, refused });
  for (const { id, reason, question } of refused)
    say(`${oneLine(`${id} was refused: ${reason}`)}\n  ${oneLine(question)}`);
  if (refused.length > 0)
    say("Rewrite it in the backlog, or use: whilly gate answer ID TEXT, whilly gate overrule ID\n");
  for (const { id, lacks } of lacking) say(oneLine(`${id} lacks ${describeLacks(lacks)}.`));
  const fate =
    gate === "strict" || gate === "model"
      ? "The gate will skip the rest."
      : 'The rest run too, unless gate = "strict".';
  say(
    `${judged.length - lacking.length} of ${count(judged.length, "pending task")} in ${path} are ready for an agent.${lacking.length > 0 ? ` ${fate}` : ""}`,
  );
}

/** With no words it is overruled. */
export async function settle(id: string, words: string[] | null, options: PlanOption): Promise<void> {
  requirePerson("A refusal");
  const at = here();
  const { plan, task } = requireTask(at.state, id, options.plan);
  const message = leaveText(at.root, words ? await textOf(words, "answer") : "");
  const { exitCode } = await ask(at, { type: "gate", plan, task, by: await whoAmI(at.root), message });
  if (exitCode === EXIT.ok) sayHowToGoOn(at, plan);
}
