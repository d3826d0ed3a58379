import { openRequests } from "../core/queries.ts";
import type { RequestAnswer } from "../core/requests.ts";
import { WHY_NOT } from "../core/why-not.ts";
import { attach, post, taskCommand, thenGoOn, whoAmI } from "./command.ts";

interface Answering {
  /** The one that the person has seen. Any other is refused. */
  request?: string;
  always?: boolean;
  note?: string;
}

const answering = <Input extends Answering>(verdict: RequestAnswer["verdict"]) =>
  taskCommand({ decision: "A permission", whyNot: WHY_NOT.answer }, async (at, found, input: Input) => {
    const { plan, task } = found;
    // Settled here, since the command is posted again if its controller dies, when another request may be open.
    const request = input.request ?? openRequests(found).at(-1)?.[1].request ?? null;
    const given = { by: await whoAmI(at.root), message: attach(at.root, input.note ?? "") };
    const reply = await post(at, {
      type: "answer",
      plan,
      task,
      request,
      verdict,
      always: input.always ?? false,
      ...given,
    });
    return thenGoOn(at, found, reply);
  });

export const permit = answering<Omit<Answering, "note">>("permit");

export const deny = answering<Omit<Answering, "always">>("deny");
