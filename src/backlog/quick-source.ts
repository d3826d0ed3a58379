import { UserError } from "../core/errors.ts";
import { QUICK_JOBS } from "../core/names.ts";
import type { Backlog, Source } from "../ports/source.ts";

function refuse(): never {
  throw new UserError("Quick jobs have no backlog. Start one with: whilly do TEXT");
}

const NOTHING: Backlog = {
  ...{ format: "journal", unit: "task", ownUnit: "task", tasks: [], specFiles: [], notes: [], doubts: [] },
  has: () => false,
  shown: (status) => status,
};

/** Quick jobs are in the journal alone, so there is nothing to take in or to write back. */
export const quickSource: Source = {
  path: QUICK_JOBS,
  changed: () => false,
  read: () => NOTHING,
  write: () => null,
  parse: refuse,
  reset: refuse,
  add: refuse,
};
