import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { didYouMean } from "../core/nearest.ts";
import type { SourceNode } from "../ports/step.ts";
import { disk } from "../system/disk.ts";
import { packaged, readPackaged } from "../system/package.ts";
import { readTextFile } from "../system/text-file.ts";
import { textOf } from "./source-node.ts";

export interface OpenedFile {
  text: string;
  /** From the repository's root, or `recipe:NAME`. */
  file: string;
}

export const USUAL_FILES = ["whiletrue.yaml", "whiletrue.yml"];

export const recipeNames = (): string[] =>
  disk
    .list(packaged("profiles", "recipes"))
    .map((name) => basename(name, ".yaml"))
    .sort();

/** The pipeline that a run uses: the setting's, or the one in its usual place, or the default recipe. */
export function pipelineFileOf(root: string, setting: string | undefined): string {
  if (!setting) return USUAL_FILES.find((name) => existsSync(join(root, name))) ?? "recipe:default";
  return setting.startsWith("recipe:") ? setting : relative(root, resolve(root, setting));
}

export function openPipelineFile(root: string, file: string, fail: (message: string) => never): OpenedFile {
  const recipe = /^recipe:(.*)$/s.exec(file)?.[1];
  if (recipe === undefined) {
    return existsSync(resolve(root, file))
      ? { text: readTextFile(resolve(root, file), file).text, file }
      : fail(`there is no file ${file}`);
  }
  const names = recipeNames();
  if (!names.includes(recipe))
    fail(`there is no recipe "${recipe}".${didYouMean(recipe, names) || ` There is: ${names.join(", ")}.`}`);
  return { text: readPackaged("profiles", "recipes", `${recipe}.yaml`), file };
}

/** A path is from the folder of the file that it is written in, or failing that from the repository's root. */
export function pathAt(root: string, spot: SourceNode, written: string): string {
  const candidates = [resolve(root, dirname(spot.file), written), resolve(root, written)];
  return relative(root, candidates.find((path) => existsSync(path)) ?? candidates[0] ?? "");
}

export function openAt(root: string, spot: SourceNode): OpenedFile {
  const written = textOf(spot, "uses");
  if (written.includes("{{"))
    spot.fail("uses is read before any task runs, so it can hold no expression but a whole {{params.NAME}}");
  return openPipelineFile(root, written.startsWith("recipe:") ? written : pathAt(root, spot, written), (message) =>
    spot.fail(message),
  );
}
