import { REMOTE_PREFIX } from "../core/pull.ts";

export const refOf = (branch: string | null): string =>
  branch === null ? "HEAD" : `refs/${branch.startsWith(REMOTE_PREFIX) ? "" : "heads/"}${branch}`;
