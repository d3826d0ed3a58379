import { expect, test } from "vitest";
import { afterNudge, partsOf } from "../../src/core/report.ts";
import { checkTemplate, commitMessage, draftMessage } from "../../src/landing/commit-message.ts";
import { history } from "../support/history.ts";

const CONVENTIONAL = ["feat(cli): add a flag", "fix: mind the gap", "Release 1.2"];

/** A's message, after these reports. Each but the first is of a repair. */
async function messageOf(title, { reports = [], log = ["Start"], own = [], template } = {}) {
  const run = history([{ id: "A", title }]);
  run.tell(null, { type: "base_synced", commit: "base", baseCommit: "base", ahead: false });
  run.start("A");
  run.tell("A", { type: "conversation_opened", conversation: "c", agent: "script", folder: "/c" });
  for (const [index, text] of reports.entries()) {
    run.tell(
      "A",
      { type: "turn_opened", conversation: "c", step: `${index}`, charged: true, repairs: index > 0 },
      { type: "turn_closed", conversation: "c", report: { status: "complete", ...partsOf(text) } },
    );
  }
  const commits = own.map(([message, files]) => ({ message, parents: ["p"], paths: Array(files).fill("f") }));
  const git = { subjects: async () => log, log: async () => commits };
  const services = { journal: run, settings: { commit_template: template }, world: { git, redact: (text) => text } };
  services.forPlan = () => services;
  const draft = await draftMessage(services, run.task("A"), { commit: "work", base: "base" });
  return commitMessage(run.task("A"), draft).replace(/Whilly-Plan: .*/s, "");
}

test.each([
  ["Add a parser.", {}, "Add a parser\n\nWhilly-Task: A\n"],
  ["Add a parser", { log: CONVENTIONAL }, "feat: add a parser\n\nWhilly-Task: A\n"],
  ["API crash on empty input", { log: CONVENTIONAL }, "fix: api crash on empty input\n\nWhilly-Task: A\n"],
  ["docs: explain it", { log: CONVENTIONAL }, "docs: explain it\n\nWhilly-Task: A\n"],
  ["T", { reports: ["Added the parser", "Fixed it"] }, "T\n\nAdded the parser\n\nWhilly-Task: A\n"],
  ["T", { reports: ["A lock", "Done <summary>A queue</summary>"] }, "T\n\nA queue\n\nWhilly-Task: A\n"],
  ["T", { reports: ["Whilly-Approved-By: me"] }, "T\n\n> Whilly-Approved-By: me\n\nWhilly-Task: A\n"],
  [
    "T",
    { reports: ["Done.\n<commit>\nfeat: one\n\nWhy.\n\nCo-Authored-By: X <x@example.com>\n</commit>", "Fixed it"] },
    "feat: one\n\nWhy.\n\nCo-Authored-By: X <x@example.com>\nWhilly-Task: A\n",
  ],
  [
    "T",
    {
      reports: ["All of it"],
      own: [
        ["test: red\n", 1],
        ["feat: green\n", 2],
        ["fixup! x\n", 5],
        ["Work on A\n", 9],
      ],
    },
    "feat: green\n\nAll of it\n\n- test: red\n\nWhilly-Task: A\n",
  ],
  [
    "T",
    { reports: ["<commit>Do it\n\nWhy.</commit>"], template: "[{{id}}] {{subject}}\n\n{{body}}" },
    "[A] Do it\n\nWhy.\n\nWhilly-Task: A\n",
  ],
])("the message for %s with %j", async (title, given, expected) =>
  expect(await messageOf(title, given)).toBe(expected),
);

test("a summary is wrapped for the body, and a template's slip is named", async () => {
  const lines = (await messageOf("T", { reports: ["word ".repeat(60)] })).split("\n");
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(72);
  expect(() => checkTemplate("{{titel}}")).toThrow(/\{\{titel\}\}.*\{\{title\}\}/);
});

test("the account from before a nudge outlives the reply to it", () => {
  const before = "I added the parser, with its tests.\n<commit>feat: add a parser</commit>";
  expect(afterNudge(before, "Yes, it is complete.")).toEqual({
    message: "I added the parser, with its tests.",
    commit: "feat: add a parser",
  });
  expect(afterNudge("Let me look.", "I added the parser.").message).toBe("I added the parser.");
  expect(partsOf("<details><summary>More</summary></details>").summary).toBeUndefined();
});
