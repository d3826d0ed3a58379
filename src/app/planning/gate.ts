import { refusalOf } from "../../core/planning.ts";
import { count, oneLine } from "../../core/text.ts";
import { rootOrHere } from "../../git/discover.ts";
import { describeLacks } from "../../planning/rules.ts";
import { loadProject } from "../../project/project.ts";
import { lacksIn } from "../../project/readiness.ts";
import { flagsOf } from "../../project/target.ts";
import type { Client, Reply, Target, WithFlags } from "../client.ts";
import { openForPlanning } from "./backlog.ts";

/** It spends nothing. */
export async function gateList(client: Client, named: string | undefined, options: WithFlags & Target): Promise<Reply> {
  const root = rootOrHere(client.folder);
  const project = await loadProject(root, flagsOf(root, [named], options));
  const { path, plan, tasks } = await openForPlanning(client, project, named, options);
  const judged = lacksIn(project, plan, tasks);
  const lacking = judged.filter(({ lacks }) => lacks.length > 0);
  const refused = tasks.flatMap(({ spec: { id } }) => {
    const task = plan?.tasks.get(id);
    const refusal = task && refusalOf(task);
    return refusal ? { id, ...refusal } : [];
  });
  const { gate } = project.settings;

  const fate =
    gate === "strict" || gate === "model"
      ? "The gate will skip the rest."
      : 'The rest run too, unless gate = "strict".';
  const lines = [
    ...refused.map(({ id, reason, question }) => `${oneLine(`${id} was refused: ${reason}`)}\n  ${oneLine(question)}`),
    refused.length > 0 && "Rewrite it in the backlog, or use: whilly gate answer ID TEXT, whilly gate overrule ID\n",
    ...lacking.map(({ id, lacks }) => oneLine(`${id} lacks ${describeLacks(lacks)}.`)),
    `${judged.length - lacking.length} of ${count(judged.length, "pending task")} in ${path} are ready for an agent.${lacking.length > 0 ? ` ${fate}` : ""}`,
  ];
  return { data: { backlog: path, gate, lacking, refused }, text: lines.filter(Boolean).join("\n") };
}
