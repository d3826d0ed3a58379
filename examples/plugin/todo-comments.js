// A plugin that turns a repository's TODO comments into tasks, and checks that each one is gone afterwards.
// Use it with plugins = ["./todo-comments.js"] and the pipeline beside this file.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync } from "node:fs";
import { join } from "node:path";

/** @type {import("whilly").Plugin} */
export default function todoComments(whilly) {
  whilly.source("todo_comments", {
    params: { folder: { type: "string", default: "." } },
    tasks: ({ folder }) =>
      grep(whilly.root, String(folder)).map(({ file, text }) => ({
        // From its words, so that it survives a change of line.
        id: `todo-${createHash("sha256").update(`${file}\n${text}`).digest("hex").slice(0, 6)}`,
        title: text,
        description: `${text}\n\nThis is a comment in ${file}. Do what it says, and remove it.`,
        key_files: [file],
      })),
  });

  whilly.step("todo.gone", {
    params: { text: { type: "string", default: "{{item.title}}" } },
    edits: false,
    async run({ params, workspace }) {
      const env = { TEXT: `TODO: ${params.text}` };
      const { exitCode, output } = await (await workspace()).run({ key: "grep", line: 'git grep -nF -e "$TEXT"', env });
      if (exitCode === 1) return { outcome: "ok" };
      return {
        outcome: "fail",
        summary: "the comment is still there",
        output: `The comment is still there:\n\n${output}`,
      };
    },
  });

  whilly.notifier("todo_log", ({ title }) => appendFileSync(join(whilly.root, ".whilly", "todo.log"), `${title}\n`));
}

function grep(root, folder) {
  try {
    const found = execFileSync("git", ["grep", "-zIE", "(//|#) TODO: ", "--", folder], { cwd: root, encoding: "utf8" });
    return [...found.matchAll(/([^\0\n]+)\0.*TODO: (.*)/g)].map(([, file, text]) => ({ file, text: text.trim() }));
  } catch (error) {
    if (error.status === 1) return [];
    throw error;
  }
}
