import fs from "node:fs";
import { basename, join } from "node:path";
import { tasksUnderWay } from "../core/queries.ts";
import type { Projection } from "../ports/projection.ts";
import { orMissing } from "../system/disk.ts";
import type { Archive } from "./archive.ts";
import { CONTROLLER_LOG, filesNamed, markIn, markOf, RAW_LOG, rawLogFolder } from "./files.ts";

const DAY_MS = 24 * 60 * 60 * 1000;

/**
 * Deletes the logs and prompts that are older than `log_ttl_days` when a run starts. The folder may be the user's own,
 * so a file goes only if its header or its whole name shows that whilly wrote it.
 */
export const expiry = (archive: Archive): Projection => ({
  name: "log_ttl_days",
  delivery: "at most once",
  hear(event, state) {
    const days = archive.settings.log_ttl_days;
    if (event.type !== "run_started" || days === 0 || archive.isReplayed(event)) return;
    const folder = archive.folder(state);
    const plans = [...state.plans.values()];
    const underWay = tasksUnderWay(state);
    const sparedMarks = new Set(underWay.map(markOf));
    const sparedFolders = new Set(underWay.map(({ plan, slug }) => join(folder, rawLogFolder(plan, slug ?? ""))));
    const planFolders = plans.map(({ plan }) => join(folder, rawLogFolder(plan)));
    const isOld = (path: string) =>
      (fs.lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < event.atMs - days * DAY_MS;

    // Synchronous, so that no task starts to use a file between the look and the removal.
    return () => {
      for (const path of inside(folder, "files").filter((path) => path.endsWith(".log") && isOld(path))) {
        if (CONTROLLER_LOG.test(basename(path))) fs.rmSync(path);
        const { prompt, events } = filesNamed(folder, basename(path, ".log"));
        const mark = isReadable(path) && markIn(path);
        if (!mark || sparedMarks.has(mark) || !isOld(prompt) || !isOld(events)) continue;
        // The log goes last, because its header is what shows the other two to be whilly's.
        for (const file of [prompt, events, path]) fs.rmSync(file, { force: true });
      }
      for (const taskFolder of planFolders.flatMap((planFolder) => inside(planFolder, "folders"))) {
        if (sparedFolders.has(taskFolder)) continue;
        const old = inside(taskFolder, "files").filter((path) => RAW_LOG.test(basename(path)) && isOld(path));
        for (const path of old) fs.rmSync(path);
        if (old.length > 0 && fs.readdirSync(taskFolder).length === 0) fs.rmdirSync(taskFolder);
      }
    };
  },
});

/** A link is neither a file nor a folder, so none is followed. */
function inside(folder: string, kind: "files" | "folders"): string[] {
  const entries =
    fs.existsSync(folder) && isReadable(folder)
      ? orMissing(() => fs.readdirSync(folder, { withFileTypes: true }))
      : null;
  return (entries ?? [])
    .filter((entry) => (kind === "files" ? entry.isFile() : entry.isDirectory()))
    .map(({ name }) => join(folder, name));
}

function isReadable(path: string): boolean {
  try {
    fs.accessSync(path, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
