import type { Job } from "../ports/job.ts";

/** Lets jobs through one at a time, in the order in which they came. A job that is stopped leaves the line. */
export class Mutex {
  readonly #lines = new Map<string, Job[]>();

  /** A job also leaves the line once `instead` has its result. */
  async pass<T>(name: string, job: Job, body: () => Promise<T>, instead = (): T | undefined => undefined): Promise<T> {
    const line = this.#lines.get(name) ?? [];
    this.#lines.set(name, line);
    line.push(job);
    try {
      await job.until(() => line[0] === job || instead());
      return instead() ?? (await body());
    } finally {
      line.splice(line.indexOf(job), 1);
      if (line.length === 0) this.#lines.delete(name);
      job.wake();
    }
  }
}
