import { SecretStore } from "../config/secret-store.ts";
import { type KnownSecret, seenOf } from "../core/blanker.ts";
import { secretValues } from "../core/secrets.ts";
import type { Launch } from "../ports/host.ts";
import { CappedLog } from "../system/capped-log.ts";

/** Output that may be the start of a secret shows in the log meanwhile, if it is no longer than this. */
const MAX_PREVIEW_CHARS = 5;
/** A spinner can draw for ever after what looks like the start of a secret. */
const MAX_HELD_BYTES = 256 * 1024;

export interface LogOrder {
  log: string;
  maxLogMb: number;
  secrets: KnownSecret[];
  /** Dotenv files, which may change while the program runs. */
  files: string[];
}

export function logOrderFor({ log, maxLogMb, cwd, env }: Launch, store: SecretStore): LogOrder {
  const { secrets, files } = store.handOver(cwd);
  return { log, maxLogMb, secrets: [...secrets, ...secretValues(env)], files };
}

/** The one way into a terminal's raw log. It blanks secrets, however the reads divide them, and keeps the cap. */
export class TerminalLog {
  readonly #file: CappedLog;
  readonly #secrets: SecretStore;
  /** Bytes, as latin1, that may prove to be the start of a secret. */
  #held = "";

  constructor({ log, maxLogMb, secrets, files }: LogOrder) {
    this.#file = new CappedLog(log, maxLogMb);
    this.#secrets = new SecretStore(secrets, () => files);
  }

  write(bytes: Buffer): void {
    const blanker = this.#secrets.forBytes();
    const text = this.#held + bytes.toString("latin1");
    const settled = Math.max(blanker.settledLength(text), text.length - MAX_HELD_BYTES);
    this.#held = text.slice(settled);
    const preview = seenOf(this.#held).length <= MAX_PREVIEW_CHARS ? this.#held : "";
    this.#file.write(bytesOf(blanker.blank(text.slice(0, settled))), bytesOf(preview));
  }

  /** Writes what is held back, because the output has ended. */
  flush(): void {
    this.#file.write(bytesOf(this.#secrets.forBytes().blank(this.#held)), bytesOf(""));
    this.#held = "";
  }

  close(): void {
    this.flush();
    this.#file.close();
  }
}

const bytesOf = (text: string): Buffer => Buffer.from(text, "latin1");
