import { expect, test } from "vitest";
import { REPOSITORY, scoped } from "../../src/core/events.ts";
import { because, message, notice, reasonOf, reword } from "../../src/core/messages/index.ts";
import { Journal } from "../../src/journal/journal.ts";

const asKey = ([command]) => `<${command}>`;

test("a message has its code, its values and the commands that it offers, quoted for a shell", () => {
  expect(message("has_ended", { task: "a b", status: "failed" })).toEqual({
    code: "has_ended",
    params: { task: "a b", status: "failed" },
    actions: [["rerun", "a b"]],
    text: "a b is failed and has no agent. To start it again: whilly rerun 'a b'",
  });
});

test("a client spells the actions its own way, those of a quoted message too, after a trip through JSON", () => {
  const red = message("base_red", { tasks: ["A", "B"], checks: ["`t`"], base: null });
  const stored = JSON.parse(JSON.stringify(because(message("no_prospects", { late: null, red }))));
  expect(stored.actions).toEqual([["resume"]]);
  expect(reword(reasonOf(stored), asKey)).toBe(stored.reason.replace("whilly resume", "<resume>"));
});

test.each([[{}], [{ code: "of_a_later_release" }]])("a stored message with %j reads as its text", (coded) =>
  expect(reword({ ...coded, text: "Run: whilly resume" }, asKey)).toBe("Run: whilly resume"),
);

test("a secret is blanked in a message's values and actions as it is in its text", () => {
  const journal = Journal.open(":memory:");
  journal.redact = (text) => text.replaceAll("hunter2", "<secret>");
  journal.append(scoped(REPOSITORY, notice("message_too_late", { task: "hunter2" })));
  const [event] = journal.eventsAfter(0);
  expect(event).toMatchObject({ code: "message_too_late", params: { task: "<secret>" } });
  expect(JSON.stringify(event)).not.toContain("hunter2");
});
