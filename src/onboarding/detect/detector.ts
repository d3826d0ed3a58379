/** A command that a project seems to want. */
export interface Suggestion {
  command: string;
  /** The file that gave the evidence, from the repository's root. */
  file: string;
}

export interface CheckSuggestion extends Suggestion {
  kind: "lint" | "typecheck" | "test";
}

export interface Findings {
  checks: CheckSuggestion[];
  /** What a fresh worktree needs before the checks can run. */
  setup: Suggestion[];
}

/** The top of a project, as a detector sees it. A file that cannot be read or parsed is null, and leaves a note. */
export interface Evidence {
  /** The first of these files that exists. */
  first(...names: string[]): string | undefined;
  hasFolder(name: string): boolean;
  isExecutable(name: string): boolean;
  /** With no byte order mark, and with plain line feeds. */
  text(name: string): string | null;
  json(name: string): unknown;
  toml(name: string): unknown;
  yaml(name: string): unknown;
  /** The files in a folder, from the top. */
  list(folder: string): string[];
  note(text: string): void;
}

/** `earlier` holds the checks that the detectors before it have found. */
export type Detector = (evidence: Evidence, earlier: CheckSuggestion[]) => Findings | null;

/** The value at a path of keys, in a document of any shape. */
export const dig = (value: unknown, ...keys: string[]): unknown =>
  keys.reduce((inner, key) => Object.getOwnPropertyDescriptor(inner ?? {}, key)?.value, value);

export const entriesOf = (value: unknown): [string, unknown][] =>
  typeof value === "object" && value !== null ? Object.entries(value) : [];
