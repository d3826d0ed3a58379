import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { isInside } from "../config/places.ts";
import { orIfBadInput } from "../core/errors.ts";
import type { Neighbours } from "../ports/format.ts";
import { disk, orMissing } from "../system/disk.ts";
import { readTextFile } from "../system/text-file.ts";

/** What a backlog names goes into prompts, so it can name nothing outside the repository, by a link either. */
export function neighboursIn(root: string): Neighbours {
  const inside = (path: string) => {
    const real = orMissing(() => realpathSync(resolve(root, path)));
    return real && isInside(realpathSync(root), real) ? real : null;
  };
  return {
    read(path) {
      const real = inside(path);
      return real ? orIfBadInput(() => readTextFile(real, path).text, null) : null;
    },
    list(folder) {
      const real = inside(folder);
      return real ? disk.list(real).sort() : [];
    },
  };
}
