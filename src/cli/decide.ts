import { EXIT, UserError } from "../core/errors.ts";
import { openReview } from "../core/queries.ts";
import { requireTask } from "../core/select.ts";
import type { Decision } from "../core/task.ts";
import type { PlanOption } from "../project/arguments.ts";
import { ask, leaveText, requirePerson, sayHowToGoOn, whoAmI } from "./ask.ts";
import { here } from "./here.ts";
import { textOf } from "./input.ts";

/** `words` are the note or the comment. A lone dash reads it from stdin. */
export async function decide(
  verdict: Decision["verdict"],
  id: string,
  words: string[],
  options: PlanOption & { commit?: string; at?: string },
): Promise<void> {
  requirePerson("A review");
  const at = here();
  const found = requireTask(at.state, id, options.plan);
  const { plan, task, execution } = found;
  if (options.at && words.length === 0) throw new UserError("--at needs a --note that says what should change there.");
  const said = words.length > 0 ? await textOf(words, verdict === "commented" ? "comment" : "note") : "";
  const text = options.at ? `At ${options.at}: ${said}` : said;
  const by = await whoAmI(at.root);
  const message = leaveText(at.root, text);
  const { exitCode } = await ask(at, { type: "decide", plan, task, verdict, by, message, commit: options.commit });
  const isOver = verdict === "approved" ? !execution : !text && execution && !openReview(found);
  if (exitCode === EXIT.ok && !isOver) sayHowToGoOn(at, plan);
}
