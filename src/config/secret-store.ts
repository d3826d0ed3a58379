import { statSync } from "node:fs";
import { basename } from "node:path";
import { Blanker, type KnownSecret } from "../core/blanker.ts";
import { assignmentsIn, isDotenv } from "../core/dotenv.ts";
import { dotenvSecrets } from "../core/secrets.ts";
import { disk } from "../system/disk.ts";

export const DOTENV_NAME = /^\.env(rc)?([._-].*)?$|\.env$|^\.(flaskenv|dev\.vars)$/;
/** A template is there to be committed, and its values are stand-ins wherever they are copied to. */
const TEMPLATE_NAME = /(^|[._-])(example|sample|template|dist|defaults?)(\.|$)/i;

const MAX_FILE_BYTES = 256 * 1024;
/** `redact` is called for string after string, and looks at the files no more often than this. */
const FRESH_MS = 5;

const asBytes = (text: string): string => Buffer.from(text).toString("latin1");

/** The secrets that are known by value. It follows the dotenv files as they change, and forgets no value. */
export class SecretStore {
  readonly #fromFiles = new Map<string, KnownSecret>();
  readonly #standIns = new Set<string>();
  readonly #versions = new Map<string, string>();
  #blankers: { text: Blanker; bytes: Blanker } | null = null;
  #lookedAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly given: KnownSecret[],
    private readonly files: (launch?: { cwd: string }) => string[],
  ) {}

  readonly redact = (text: string): string => {
    if (performance.now() - this.#lookedAtMs > FRESH_MS) this.#look(this.files());
    return this.#current.text.blank(text);
  };

  /** For bytes that are read as latin1. */
  forBytes(): Blanker {
    this.#look(this.files());
    return this.#current.bytes;
  }

  /** What another process needs to know the same secrets, beside a program that runs in this folder. */
  handOver(cwd: string): { secrets: KnownSecret[]; files: string[] } {
    const files = this.files({ cwd });
    this.#look(files);
    return { secrets: this.#all, files };
  }

  get #all(): KnownSecret[] {
    return [...this.given, ...[...this.#fromFiles.values()].filter(({ value }) => !this.#standIns.has(value))];
  }

  get #current() {
    this.#blankers ??= { text: new Blanker(this.#all), bytes: new Blanker(this.#all, asBytes) };
    return this.#blankers;
  }

  #look(files: string[]): void {
    // Templates first. One that is filled in from a real file later makes no stand-ins of that file's secrets.
    const isTemplate = (path: string) => DOTENV_NAME.test(basename(path)) && TEMPLATE_NAME.test(basename(path));
    for (const path of files.filter(isTemplate)) {
      for (const { value } of this.#newIn(path)) if (!this.#fromFiles.has(value)) this.#standIns.add(value);
    }
    for (const path of files.filter((other) => !isTemplate(other))) {
      for (const secret of this.#newIn(path))
        if (!this.#fromFiles.has(secret.value)) this.#fromFiles.set(secret.value, secret);
    }
    this.#lookedAtMs = performance.now();
  }

  /** The file's secrets, if it has changed. */
  #newIn(path: string): KnownSecret[] {
    const version = versionOf(path);
    if (version === (this.#versions.get(path) ?? "")) return [];
    this.#versions.set(path, version);
    this.#blankers = null;
    const text = readSmall(path);
    return DOTENV_NAME.test(basename(path)) || isDotenv(text) ? assignmentsIn(text).flatMap(dotenvSecrets) : [];
  }
}

function versionOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "";
  } catch {
    return "";
  }
}

/** Empty for what is no small file that this user may read. */
export function readSmall(path: string): string {
  try {
    return disk.size(path) > MAX_FILE_BYTES ? "" : (disk.read(path) ?? "");
  } catch {
    return "";
  }
}
