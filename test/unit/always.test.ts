import { expect, test } from "vitest";
import { userSettingsFile } from "../../src/config/places.ts";
import { saveToList } from "../../src/config/save-to-list.ts";
import { allowEntryFor } from "../../src/guard/allow-entry.ts";
import { sandbox } from "../support/project.ts";

test.each([
  ["npx tsc --noEmit", "npx tsc"],
  ["npx -y prettier --check .", "npx -y prettier"],
  ["npm install left-pad", "npm install"],
  ["npm run build -- --watch", "npm run build"],
  ["uv run python -m pytest tests/a.py", "uv run python -m pytest"],
  ["sh scripts/gen.sh all", "sh scripts/gen.sh"],
  ["gh pr view 12", "gh pr view"],
  ["./gradlew --offline test", "./gradlew"],
])("%s is allowed as %s", (line, entry) => expect(allowEntryFor(line)).toEqual({ entry }));

test.each([
  ["/bin/bash -c 'make'", "/bin/bash"],
  ["zsh -c make", "zsh"],
  ["python3.12 -c pass", "python3.12"],
  ["node -", "node"],
  ["npx node -e 1", "npx node"],
  ["npx --package=x y", "npx"],
  ["yarn node -e 1", "yarn node"],
  ["sudo make install", "sudo"],
  ["CI=1 make", "CI=1"],
  ["rm -rf build", "rm"],
  ["git -C .. push", "git"],
  ["git config core.pager less", "git config"],
  ["docker compose run --rm web", "docker compose run"],
])("%s would allow any %s", (line, tooWide) => expect(allowEntryFor(line)).toEqual({ tooWide }));

test.each(["make && make install", "make $(cat targets)", "make 'open"])("%s is not one command", (line) =>
  expect(allowEntryFor(line)).toBeNull(),
);

test.each([
  [null, 'allow = ["x y"]\n'],
  ["allow = [] # none\n", 'allow = ["x y"] # none\n'],
  ["# allow = []\nallow = [ 'a]#' ]", "# allow = []\nallow = [ 'a]#', \"x y\" ]"],
  ['allow = "a" # one\nchecks = ["b"]\n', 'allow = ["a", "x y"] # one\nchecks = ["b"]\n'],
  ['allow = [\r\n\t"a" # ]\r\n]\r\n', 'allow = [\r\n\t"a", # ]\r\n\t"x y"\r\n]\r\n'],
  ['allow = ["x y"]\n', 'allow = ["x y"]\n'],
  ['checks = [\n"a"] # b\n\n# Jira\n[jira]\n', 'checks = [\n"a"] # b\nallow = ["x y"]\n\n# Jira\n[jira]\n'],
  ["[jira]\n", 'allow = ["x y"]\n\n[jira]\n'],
  ['model = "m"', 'model = "m"\nallow = ["x y"]\n'],
])("a value is saved to %j", (before, after) => {
  const box = sandbox();
  if (before !== null) box.write("whilly.toml", before);
  saveToList(box.root, {}, "allow", "x y", box.env);
  expect(box.read("whilly.toml")).toBe(after);
});

test("a new list keeps an earlier layer's values, and one that a later layer sets is refused", () => {
  const box = sandbox();
  const env = { XDG_CONFIG_HOME: box.home, HOME: box.home };
  box.write(userSettingsFile(env), 'allow = ["make"]');
  saveToList(box.root, {}, "allow", "x", env);
  expect(() => saveToList(box.root, {}, "allow", "y", { ...env, WHILLY_ALLOW: "z" })).toThrow(/WHILLY_ALLOW.*outranks/);
  expect(box.read("whilly.toml")).toBe('allow = ["make", "x"]\n');
});
