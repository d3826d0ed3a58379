import { UserError } from "../core/errors.ts";

const MAX_TASKS = 100_000;

/** Each item of a stage waits for each of the stage before, so two wide stages multiply. */
const MAX_LINKS = 2_000_000;

export function requireFewTasks(count: number, file: string): void {
  if (count > MAX_TASKS) throw new UserError(`${file}: its tasks are over the limit of ${MAX_TASKS}. Split the file.`);
}

export function requireFewLinks(count: number, file: string): void {
  if (count <= MAX_LINKS) return;
  throw new UserError(
    `${file}: its order needs more dependencies than the limit of ${MAX_LINKS}. Split the file, or use --unit group.`,
  );
}
