import { createInterface } from "node:readline";
import { EXIT, UserError } from "../core/errors.ts";
import { say } from "./output.ts";

/** Asks on the terminal until `understand` makes something of a line. Null if the person leaves. */
export async function askUntil<T>(
  prompt: string,
  understand: (line: string) => T | undefined,
  { hidden = false } = {},
): Promise<T | null> {
  const output = hidden ? undefined : process.stdout;
  const lines = createInterface({ input: process.stdin, output, prompt, ...(hidden && { terminal: true }) });
  const show = () => (hidden ? process.stdout.write(prompt) : lines.prompt());
  lines.on("SIGINT", () => {
    process.exitCode = EXIT.interrupted;
    lines.close();
  });
  try {
    show();
    for await (const line of lines) {
      if (hidden) say("");
      const answer = understand(line.trim());
      if (answer !== undefined) return answer;
      show();
    }
    say("");
    return null;
  } finally {
    lines.close();
  }
}

/** One line from the person; null if they leave. */
export const answerTo = (prompt: string, options?: { hidden?: boolean }): Promise<string | null> =>
  askUntil(prompt, (line) => line, options);

export const agreesTo = async (question: string): Promise<boolean> =>
  /^y/i.test((await answerTo(`${question} [y/N] `)) ?? "");

/** One of these words, which its first letters are enough to name. */
export async function choiceOf(question: string, words: string[], usual: string): Promise<string> {
  const choice = await askUntil(`${question} ${words.join(", ")} [${usual}]: `, (line) => {
    const [meant, rival] = line ? words.filter((word) => word.startsWith(line.toLowerCase())) : [usual];
    return rival ? undefined : meant;
  });
  if (choice === null) throw new UserError("Nothing more was done.");
  return choice;
}
