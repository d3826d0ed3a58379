import { describe, expect, test } from "vitest";
import { announcesCompletion, reportIn } from "../../src/agents/marker.ts";
import { parseResult } from "../../src/agents/result-file.ts";

const M = "<promise>COMPLETE</promise>";

describe("the completion marker", () => {
  const prompt = `# Task\n\nКогда закончишь, допиши ${M} в конец.\nEnd your answer with\n${M}\nand nothing more.\n\nOr print ${M} and exit.\n`;
  const escapedJson = JSON.stringify(prompt).replace(
    /[^ -~]/g,
    (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

  test.each([
    ["whole", prompt],
    ["on a terminal", `\x1b[2m${prompt.replaceAll("\n", "\r\n")}\x1b[0m`],
    ["quoted", prompt.replace(/^/gm, "> ")],
    ["rewrapped", prompt.replaceAll(" ", "\n")],
    ["as JSON", escapedJson],
    ["one line of it", `Or print ${M} and exit.`],
  ])("does not count in an echo of the prompt: %s", (_, echo) => {
    expect(announcesCompletion(echo, prompt)).toBe(false);
    expect(announcesCompletion(`${echo}\nAll done. ${M}\n`, prompt)).toBe(true);
  });

  test("counts alone, and is not implied", () => {
    expect([M, "COMPLETE", ""].map((output) => announcesCompletion(output, prompt))).toEqual([true, false, false]);
  });
});

describe("a result file", () => {
  test("is read in Python Whilly's spellings", () => {
    expect(parseResult('{"Status": "HUMAN_LOOP", "result_text": "why", "usage": {"cost_usd": 0.5}}', "r.json")).toEqual(
      {
        report: { status: "human_loop", message: "why" },
        usage: { cost_usd: 0.5 },
      },
    );
  });

  test.each([
    ['{"status": "done"}', /r.json: "status" is "done", but should be one of complete, partial/],
    ["{}", /"status" should be one of/],
    ['"complete"', /the result should be an object/],
    ['{"status": "complete", "usage": {"cost_usd": -1}}', /"usage.cost_usd" should not be negative/],
    ['{"status":', /r.json:1:\d+: invalid JSON/],
  ])("%s is refused with the cause", (text, message) => {
    expect(() => parseResult(text, "r.json")).toThrow(message);
  });
});

describe("a final message", () => {
  test.each([
    [`Added it.\n\n${M}`, "complete", "Added it."],
    [`Added it. ${M}`, "complete", "Added it."],
    [`${M}\n\nAdded it.`, "complete", "Added it."],
    ["No key.\n<promise>BLOCKED</promise>", "blocked", "No key."],
  ])("%j is a result", (text, status, message) => {
    expect(reportIn(text)).toEqual({ status, message });
  });

  test.each([`Shall I print ${M} now?`, `May I say ${M}?`, "All done!", ""])("%j is not", (text) => {
    expect(reportIn(text)).toBe(null);
  });
});
