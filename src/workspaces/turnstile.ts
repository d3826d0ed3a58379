import type { Job } from "../api/job.ts";

/** Lets jobs through one at a time, in the order in which they came. A job that is stopped leaves the line. */
export class Turnstile {
  readonly #lines = new Map<string, Job[]>();

  async pass<T>(name: string, job: Job, body: () => Promise<T>): Promise<T> {
    const line = this.#lines.get(name) ?? [];
    this.#lines.set(name, line);
    line.push(job);
    try {
      await job.until(() => line[0] === job);
      return await body();
    } finally {
      line.splice(line.indexOf(job), 1);
      if (line.length === 0) this.#lines.delete(name);
      job.wake();
    }
  }
}
