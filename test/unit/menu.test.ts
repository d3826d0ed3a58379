import { expect, test } from "vitest";
import { buildProgram, MENU } from "../../src/cli/program.ts";

const withInner = (entry, above = []) => {
  const names = [...above, entry.usage.split(" ")[0]];
  return [{ name: names.join(" "), entry }, ...(entry.commands ?? []).flatMap((inner) => withInner(inner, names))];
};
const commands = Object.values(MENU).flatMap((entries) => entries.flatMap((entry) => withInner(entry)));

/** The words that a shell would pass on, up to a pipe or a redirection. */
const wordsOf = (line) =>
  [...line.replace(/ [<>|] .*/, "").matchAll(/(?:"[^"]*"|'[^']*'|\S)+/g)].map(([word]) => word.replace(/["']/g, ""));

/** The command that the line would run. */
function reachedBy(line) {
  let reached = null;
  const disarm = (command, names) => {
    if (command.commands.length === 0) command.action(() => (reached = names.join(" ")));
    for (const inner of command.commands) disarm(inner, [...names, inner.name()]);
  };
  const program = buildProgram();
  disarm(program, []);
  const [first, ...words] = wordsOf(line.slice(line.indexOf("whilly")));
  expect(first).toBe("whilly");
  program.parse(words, { from: "user" });
  return reached;
}

test("only whilly's own commands go without an example", () => {
  const hidden = commands.filter(({ entry }) => entry.examples.length === 0);
  expect(hidden.map(({ name }) => name).sort()).toEqual(["bridge", "controller"]);
});

test.each(commands.flatMap(({ name, entry }) => entry.examples.map((example) => [example, name])))(
  "%s is a valid use of %s",
  (example, name) => expect(`${reachedBy(example)} `).toMatch(new RegExp(`^${name} `)),
);
