import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { isInside } from "../../config/places.ts";
import { orUnreadable } from "../../system/disk.ts";
import { realPath } from "../orphans.ts";

/** In a workspace, and ignored by a rule of its own: what stands in there for folders of the person's. */
export const LOCAL_FOLDER = ".whilly/local";
export const LOCAL_VENV = `${LOCAL_FOLDER}/venv`;

/** Turns paths in the person's checkout into the same paths in a workspace. */
export class Redirection {
  readonly #mention: RegExp;

  constructor(
    readonly root: string,
    readonly folder: string,
  ) {
    const escaped = root.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
    this.#mention = new RegExp(`${escaped}(?=$|[/\\s"',;:)])`, "g");
  }

  get venv(): string {
    return join(this.folder, LOCAL_VENV);
  }

  /** The text with each mention of the checkout turned. */
  text(text: string): string {
    return text.replace(this.#mention, () => this.folder);
  }

  /** The same for only those paths that the workspace has too. */
  whereThere(text: string): string {
    return text.replace(this.#mention, (mention, at: number) => {
      const [rest = ""] = /^[^\s"',;:)]*/.exec(text.slice(at + mention.length)) ?? [];
      return existsSync(this.folder + rest) ? this.folder : mention;
    });
  }

  /** The same for one path, which may also lead to the checkout through a link. */
  path(path: string): string {
    const turned = this.text(path);
    if (turned !== path || !isAbsolute(path)) return turned;
    const real = orUnreadable(() => realPath(path)) ?? path;
    return isInside(this.root, real) ? join(this.folder, relative(this.root, real)) : path;
  }

  /** Where a link leads, if that is into the checkout. */
  targetOf(link: string): string | null {
    const target = orUnreadable(() => realpathSync(link));
    return target && isInside(this.root, target) ? target : null;
  }
}
