import { assertDefined, Halt } from "../core/errors.ts";
import type { Scope, Sha } from "../core/events.ts";
import { scoped } from "../core/events.ts";
import { message, notice } from "../core/messages/index.ts";
import { goesByPull, howToMerge } from "../core/pull.ts";
import { planOf } from "../core/queries.ts";
import { SignerFailed } from "../ports/git.ts";
import type { Services } from "../workspaces/services.ts";

type Draft = { tree: Sha; parents: Sha[]; message: string; like?: Sha };

/** Makes the commits that a person will push, signed as git is set to sign. */
export class Signer {
  /** Once it has failed it is not asked again, since each time may put up a prompt and wait. */
  #isAway = false;

  constructor(private readonly services: Services) {}

  /** Whether a commit that is made now would be signed. */
  async isOn(): Promise<boolean> {
    return !this.#isAway && this.services.world.git.signs();
  }

  /**
   * With a signer that needs a person, the work goes on unsigned, and the merge signs it. A commit that is `leaving`,
   * for the person's branch or a remote, cannot be signed later, so then this throws.
   */
  async commit(scope: Scope, { tree, parents, message: text, like }: Draft, { leaving = false } = {}): Promise<Sha> {
    const { journal, world } = this.services;
    const plan = assertDefined(planOf(journal.state, scope));
    const isLastChance = leaving || goesByPull(plan);
    const sign = await (isLastChance ? world.git.signs() : this.isOn());
    try {
      const commit = await world.git.commitTree(tree, parents, text, { sign, like });
      this.#isAway &&= !sign;
      return commit;
    } catch (error) {
      if (!(error instanceof SignerFailed)) throw error;
      const said = world.redact(error.message);
      if (isLastChance) throw new Halt(message("cannot_sign", { said, command: howToMerge(plan) }).text);
      this.#isAway = true;
      journal.append(scoped(plan, { ...notice("signer_away", { said }), topic: "signer" }));
      return world.git.commitTree(tree, parents, text, { like });
    }
  }
}
